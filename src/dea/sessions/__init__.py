"""Debugging sessions: their state, and all that dea does alike for every backend."""

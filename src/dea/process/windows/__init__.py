"""Pipes and guardians on Windows."""

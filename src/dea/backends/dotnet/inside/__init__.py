"""Holds what runs beside an adapter, with only the standard library."""

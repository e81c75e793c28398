"""Reads what a recording holds: the code, the events and their values, the calls, and the moments within them."""

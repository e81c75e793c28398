"""Runs the code cells of a notebook as the program."""

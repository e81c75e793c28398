"""What dea does by stopping and stepping, for a debugger that cannot do it alone."""

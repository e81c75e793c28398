"""The shared part of the code that runs inside a native debugger: Python 3.9+, standard library only."""

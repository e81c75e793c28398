"""Lets the agent into a Python that is already running, and out again. It needs Python 3.14."""

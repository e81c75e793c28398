"""Runs a command on another machine, or as another user, and carries all that it says over stdin and stdout."""

"""Pipes, terminals and guardians on Linux and macOS."""

"""Seeing and operating the windows of a debugged program."""

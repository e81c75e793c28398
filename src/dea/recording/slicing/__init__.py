"""Finds all that a value depends on, and what of that matters.

`search` keeps a queue of `goals`. The rules for what one depends on are in `values`, `contents`, `texts`, `control`
and `libraries`.
"""

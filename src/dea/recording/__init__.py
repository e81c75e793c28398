"""A recorded run, and the questions about it. It reads the files of `portable.recording`, and knows no language.

units, events, calls        what the files hold
moments, flow, history, parts, branches    what one value directly depends on
focus, slicing, ranking     all that it depends on, and what of that matters
why, call_lists, comparing  the questions
"""

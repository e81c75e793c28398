"""A recorded run, and the questions about it. It reads the files of `portable.recording`, and knows no language.

`files` says what happened, `copies` where one value came from, and `slicing` all that it depends on. The modules here
answer with those: `why`, `call_lists`, `call_lines`, `call_tree` and `comparing`.
"""

"""Applies edited source to the running program, by giving its functions new code. No module is run again."""

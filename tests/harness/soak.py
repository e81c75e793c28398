"""The tests in tests/soak are small by default, and full-size with DEA_SOAK set. Only then do they mind the clock."""

import os

FULL = bool(os.environ.get("DEA_SOAK"))


def size(small, full):
    return full if FULL else small

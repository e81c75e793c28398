"""The parts that differ by operating system. Both have the same names and shapes."""

import sys

if sys.platform == "win32":
    from dea.process.windows.guardian import Guardian, write_order
    from dea.process.windows.pipes import Sink, Source, describe_channel, open_channel, open_pipe, open_terminal
else:
    from dea.process.posix.guardian import Guardian, write_order
    from dea.process.posix.pipes import Sink, Source, describe_channel, open_channel, open_pipe, open_terminal

__all__ = [
    "Guardian",
    "Sink",
    "Source",
    "describe_channel",
    "open_channel",
    "open_pipe",
    "open_terminal",
    "write_order",
]

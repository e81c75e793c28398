"""The background server, as the client starts it."""

import gc
import sys

gc.disable()  # it would take a fifth of the start-up time, and find nothing
from dea.shell.server import main  # noqa: E402

gc.freeze()
gc.enable()
main(sys.argv[1])

"""Times work, or reads the time that a program has taken of itself."""

import re
import time

RUNS = 5


def milliseconds(work):
    start = time.perf_counter()
    work()
    return 1000 * (time.perf_counter() - start)


def told(output):
    """The milliseconds of a program that times itself."""
    return 1000 * float(re.search(r"seconds ([\d.e-]+)", output)[1])

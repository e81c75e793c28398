"""Prints how deep each kind of call gets, and what its RecursionError shows."""

import sys
import threading
import traceback

depth = 0


def plain():
    global depth
    depth += 1
    plain()


def with_values(number=0, path=(), box=None):
    global depth
    depth += 1
    box = {"name": f"level {number}", "kind": type("Kind", (), {})}
    box["name"] += "!"
    return with_values(number + 1, [number], box)


def generator():
    global depth
    depth += 1
    yield from generator()


def measure(work):
    global depth
    depth = 0
    try:
        work()
    except RecursionError as error:
        files = {it.filename for it in traceback.extract_tb(error.__traceback__)}
        print(depth, sys.getrecursionlimit(), error.__context__, files == {__file__})


sys.setrecursionlimit(300)
for work in (plain, with_values, lambda: list(generator())):
    measure(work)
thread = threading.Thread(target=measure, args=[plain])
thread.start()
thread.join()
measure(plain)

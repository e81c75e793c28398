"""`hot.py WORK` prints the seconds that this work took."""

import sys
import time

settings = {f"key{number}": number for number in range(2000)}


def loop():
    total = 0
    for index in range(1_000_000):
        total += index  # @hot
    return total


def calls():
    total = 0
    for index in range(500_000):
        total = add(total, index)
    return total


def few_calls():
    for index in range(50_000):
        add(1, index)


def add(left, right):
    return left + right  # @small


def library():
    from docutils.core import publish_string

    section = "Part {0}\n========\n\nSome *text*, ``code`` and a link_.\n\n- one\n- **two**\n\n.. note:: Mind it.\n\n"
    publish_string("".join(map(section.format, range(300))) + ".. _link: other.html\n", writer="html5")


def timed(work):
    start = time.perf_counter()
    work()
    print("seconds", time.perf_counter() - start, flush=True)


timed(globals()[sys.argv[1]])

"""Prints the seconds that a loop took, or code that makes many calls."""

import difflib
import sys
import time


def loop():
    total = 0
    for index in range(1_000_000):
        total += index  # @hot
    return total


def calls():
    lines = [f"line {number * number % 97}" for number in range(1200)]
    return len(list(difflib.unified_diff(lines, lines[::-1]))) + fibonacci(27)


def fibonacci(n):
    return n if n < 2 else fibonacci(n - 1) + fibonacci(n - 2)


def never():
    return 0  # @cold


def timed(work):
    start = time.perf_counter()
    work()
    print("seconds", time.perf_counter() - start, flush=True)


timed(loop if sys.argv[1] == "loop" else calls)

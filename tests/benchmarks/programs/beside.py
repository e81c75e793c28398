"""A loop to step through, beside a list of as many numbers as its argument, and a string ten times as long."""

import sys


def main(size):
    numbers, text = list(range(size)), "x" * (10 * size)
    for index in range(1000):
        numbers[size - 1] = -index  # @start
    return text


main(int(sys.argv[1]))

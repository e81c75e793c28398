"""`python main.py LIBRARY` prints what the library makes of 200 inputs."""

import sys
from importlib import import_module
from random import Random

CASES = 200


def load(library):
    program, random = import_module(f"use_{library}"), Random(0)
    return program, [program.case(random) for _ in range(CASES)]


def line(program, number, case):
    try:
        return f"{number}: {program.result(case)}"
    except Exception as error:  # noqa: BLE001
        return f"{number}: raised {type(error).__name__}"


if __name__ == "__main__":
    program, cases = load(sys.argv[1])
    for number, case in enumerate(cases):
        print(line(program, number, case))

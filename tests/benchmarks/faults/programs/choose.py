"""`python choose.py LIBRARY SEED COUNT` chooses faults at random among those that make a result wrong.

Each constant and operator in a function that runs is equally likely. A fault is kept if the program still ends, and no
input makes it raise. Each is printed as a line of JSON.
"""

import ast
import gc
import json
import os
import re
import signal
import sys
from pathlib import Path
from random import Random
from types import CodeType, FunctionType

from main import line, load

OTHER = {
    "<": "<=",
    "<=": "<",
    ">": ">=",
    ">=": ">",
    "==": "!=",
    "!=": "==",
    "+": "-",
    "-": "+",
    "*": "+",
    "//": "*",
    "and": "or",
    "or": "and",
    "in": "not in",
    "not in": "in",
    "is": "is not",
    "is not": "is",
    "+=": "-=",
    "-=": "+=",
}


def lines_that_run(folder, work):
    found = set()

    def trace(frame, event, argument):
        if frame.f_code.co_filename.startswith(folder) and frame.f_code.co_name != "<module>":
            found.add((frame.f_code.co_filename, frame.f_lineno))
            return trace
        return None

    sys.settrace(trace)
    work()
    sys.settrace(None)
    return found


def edits(file):
    """Yields each change as a line's number, the columns that it replaces, and the new text."""
    lines = Path(file).read_bytes().splitlines()
    functions = (it for it in ast.walk(ast.parse(b"\n".join(lines))) if isinstance(it, ast.FunctionDef))
    for node in {it for function in functions for statement in function.body for it in ast.walk(statement)}:
        if isinstance(node, ast.Constant) and node.lineno == node.end_lineno:
            text = lines[node.lineno - 1][node.col_offset : node.end_col_offset].decode()
            if type(node.value) in (bool, int):
                new = repr(not node.value if type(node.value) is bool else node.value + 1)
                yield node.lineno, node.col_offset, node.end_col_offset, new
            elif re.fullmatch(r"""(["'])[^"']{1,20}\1""", text):
                yield node.lineno, node.col_offset, node.end_col_offset, f"{text[:-1]}_{text[-1]}"
        operands = [getattr(node, it, None) for it in ("left", "target", "right", "value")]
        operands = [*filter(None, operands), *getattr(node, "comparators", ()), *getattr(node, "values", ())]
        if isinstance(node, ast.Compare | ast.BinOp | ast.BoolOp | ast.AugAssign):
            left, right = operands[:2]
            gap = lines[left.end_lineno - 1][
                left.end_col_offset : right.col_offset if right.lineno == left.end_lineno else 0
            ]
            if (old := gap.decode().strip("() ")) in OTHER:
                start = left.end_col_offset + gap.index(old.encode())
                yield left.end_lineno, start, start + len(old), OTHER[old]


def edited(file, number, start, end, new):
    lines = Path(file).read_bytes().splitlines(keepends=True)
    lines[number - 1] = lines[number - 1][:start] + new.encode() + lines[number - 1][end:]
    return b"".join(lines)


def codes(code):
    yield code
    for it in code.co_consts:
        yield from codes(it) if isinstance(it, CodeType) else ()


def spoils(functions, file, source, work):
    """Tries a fault in a fork, by swapping the code of the functions."""
    if pid := os.fork():
        return os.waitpid(pid, 0)[1] == 0
    try:
        signal.setitimer(signal.ITIMER_PROF, 5)
        new = {(it.co_qualname, it.co_firstlineno): it for it in codes(compile(source, file, "exec"))}
        for function in (it for it in functions if it.__code__.co_filename == file):
            function.__code__ = new[function.__code__.co_qualname, function.__code__.co_firstlineno]
        os._exit(0 if work() else 1)
    finally:
        os._exit(1)


def choose(library, seed, count):
    program, cases = load(library)
    folder, right, covered = os.path.abspath(library) + os.sep, [], []
    for number, case in enumerate(cases):
        covered.append(lines_that_run(folder, lambda: right.append(line(program, number, case))))  # noqa: B023
    ran = set().union(*covered)
    possible = sorted((file, *it) for file in {it[0] for it in ran} for it in edits(file) if (file, it[0]) in ran)
    Random(f"{library} {seed}").shuffle(possible)
    functions = [it for it in gc.get_objects() if type(it) is FunctionType]
    for file, *edit in possible:

        def is_only_wrong():
            wrong = False
            for number in (at for at, it in enumerate(covered) if (file, edit[0]) in it):  # noqa: B023
                if (found := line(program, number, cases[number])) != right[number]:
                    wrong = True
                    if ": raised " in found:
                        return False
            return wrong

        if count and spoils(functions, file, source := edited(file, *edit), is_only_wrong):
            count -= 1
            print(json.dumps({"file": os.path.relpath(file), "line": edit[0], "source": source.decode()}), flush=True)


choose(sys.argv[1], sys.argv[2], int(sys.argv[3]))

"""Reads the names of functions and calls, such as `Cart.total#-1` or `cart.py:total#412`."""

import re
from difflib import get_close_matches

from dea.api import DeaError
from dea.recording.files.calls import Call
from dea.recording.run import Recording, Run

Function = tuple[str, str]
"""Its file, and its name with the classes and functions around it."""


def find_function(recording: Recording, text: str) -> Function:
    file, _, name = text.strip().removesuffix("()").rpartition(":")
    functions = recording.functions()

    def fitting(known: list[Function]) -> list[Function]:
        in_file = [
            it
            for it in known
            if not file or f"/{it[0]}".replace("\\", "/").endswith(f"/{file}") or recording.name_file(it[0]) == file
        ]
        endings = f".{name}", f".{name}.__init__"
        return [it for it in in_file if it[1] == name] or [it for it in in_file if f".{it[1]}".endswith(endings)]

    found = [it for it, label in functions.items() if label == text] or fitting(list(functions))
    if len(found) > 1:
        names = ", ".join(sorted(functions[it] for it in found)[:6])
        raise DeaError("ambiguous", f"{len(found)} functions are named {name}", f"Pass one of {names}")
    if not found and fitting([(it.unit.path, it.name) for run in recording.runs for it in run.functions()]):
        if any(it.events.dropped for it in recording.runs):
            message = f"No call of {text} began in the part of the recording that is kept"
            raise DeaError("not_found", message, "DEA_MAX_RECORDING keeps more")
        raise DeaError("not_found", f"{text} was never called", "trace_why(line=FILE:LINE) for a line of it says why")
    if not found:
        nearest = get_close_matches(name, functions.values(), n=3, cutoff=0.5)
        hint = f"Did you mean {' or '.join(nearest)}?" if nearest else "trace_calls() lists those that were"
        raise DeaError("not_found", f"No function {text} was recorded", hint)
    return found[0]


def find_call(recording: Recording, text: str) -> tuple[Run, Call]:
    if not (found := re.fullmatch(r"\s*(.+?)\s*#\s*(-?\d{1,12})\s*", text)):
        raise DeaError(
            "bad_argument",
            f"{text} names no call",
            f"A call is FUNCTION#N, such as {text.partition('#')[0] or 'total'}#-1",
        )
    listed = recording.calls(find_function(recording, found[1]))
    total, number = sum(len(numbers) for _, numbers in listed), int(found[2])
    index = number - 1 if number > 0 else total + number
    for run, numbers in listed if number and index >= 0 else ():
        if index < len(numbers):
            return run, run.flow.calls.numbered(int(numbers[index]))
        index -= len(numbers)
    raise DeaError("not_found", f"There is no call {text}", f"{found[1]} has #1 to #{total}, or #-1 for the last")

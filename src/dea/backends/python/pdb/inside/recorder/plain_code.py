"""Shows the program its functions' code as it was written.

Compilers such as numba's, `dis`, and whatever sends a function to another process all read `function.__code__`. So that
attribute gives the plain code, while the function goes on running the code that records.
"""

from __future__ import annotations

import gc
import sys
import warnings
from collections import defaultdict
from types import CodeType, FunctionType
from typing import Any

from . import is_recording

_running = vars(FunctionType)["__code__"]
_plain: dict[int, tuple[CodeType, CodeType]] = {}
"""By the id of code that records: that code, which keeps the id in use, and its plain twin."""
_OWN_PACKAGE = __name__.partition(".")[0] + "."


def pair(recording: CodeType, plain: CodeType) -> None:
    if not _plain:
        _replace_attribute()
    _plain[id(recording)] = recording, plain
    twins = defaultdict(list)
    for it in reversed(plain.co_consts):
        if type(it) is CodeType:
            twins[it.co_name, it.co_firstlineno].append(it)
    for it in recording.co_consts:
        is_users = type(it) is CodeType and (it.co_name != "<lambda>" or is_recording(it))  # the recorder has lambdas
        if is_users and (found := twins[it.co_name, it.co_firstlineno]):
            pair(it, found.pop())


def twin_of(code: CodeType) -> CodeType:
    return _plain.get(id(code), (code, code))[1]


def _replace_attribute() -> None:
    (names,) = gc.get_referents(vars(FunctionType))
    names["__code__"] = property(_code_of, _running.__set__, _running.__delete__)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        sys._clear_type_cache()


def _code_of(function: FunctionType) -> Any:
    """Code that also reads a frame's is about to compare the two, and so gets what runs. So does dea."""
    code = _running.__get__(function)
    if twins := _plain.get(id(code)):
        reader = sys._getframe().f_back
        if reader and (
            "f_code" in reader.f_code.co_names or reader.f_globals.get("__name__", "").startswith(_OWN_PACKAGE)
        ):
            return code
        return twins[1] if twins[1].co_freevars == code.co_freevars else code
    return code

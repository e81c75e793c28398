"""Shows the program its functions' code as it was written.

Compilers such as numba's, `dis`, and whatever sends a function to another process all read `function.__code__`. So that
attribute gives the plain code, while the function goes on running the code that records, or that has traps.
"""

from __future__ import annotations

import gc
import sys
import warnings
from types import CodeType, FunctionType
from typing import Any

from .code_readers import needs_running_code

_running = vars(FunctionType)["__code__"]
_plain: dict[int, tuple[CodeType, CodeType]] = {}
"""By the id of rewritten code: that code, which keeps the id in use, and its plain twin."""
_rewritten: dict[int, CodeType] = {}
"""The other way round."""


def pair(running: CodeType, plain: CodeType) -> None:
    if not _plain:
        _replace_attribute()
    _plain[id(running)], _rewritten[id(plain)] = (running, plain), running


def twin_of(code: CodeType) -> CodeType:
    return _plain.get(id(code), (code, code))[1]


def _replace_attribute() -> None:
    (names,) = gc.get_referents(vars(FunctionType))
    names["__code__"] = property(_code_of, _set_code, _running.__delete__)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        sys._clear_type_cache()


def _code_of(function: FunctionType) -> Any:
    code = _running.__get__(function)
    plain, reader = twin_of(code), sys._getframe().f_back
    if plain is code or plain.co_freevars != code.co_freevars or (reader and needs_running_code(reader)):
        return code
    return plain


def _set_code(function: FunctionType, code: CodeType) -> None:
    """Code that the program has read from one function goes on running rewritten in another."""
    twin = _rewritten.get(id(code))
    _running.__set__(function, twin if twin and twin.co_freevars == code.co_freevars else code)

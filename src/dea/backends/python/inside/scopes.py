"""Reads and writes a frame's variables, which is done differently in every version of Python."""

from __future__ import annotations

import sys
from dis import get_instructions
from functools import partial
from types import BuiltinFunctionType, FrameType, FunctionType, ModuleType
from typing import Any

from .classes import of_type

try:
    import ctypes
except ImportError:  # some builds lack it; then locals are read-only before 3.13
    ctypes = None  # type: ignore[assignment]

CO_OPTIMIZED, CO_VARARGS, CO_VARKEYWORDS = 0x1, 0x4, 0x8
_DEFINITIONS = (ModuleType, FunctionType, BuiltinFunctionType, type)
_OF_IMPORTS = ("typing", "__future__")
_LOCALS_ARE_COPIED = sys.version_info < (3, 13)
LEAVES_COPY = bool(_LOCALS_ARE_COPIED and sys.version_info >= (3, 11) and ctypes)
"""Whether `drop_locals_copy` has work to do. Older Pythons renew the copy at each traced line, and depend on it."""
WRITES_BACK = sys.version_info < (3, 11)
"""Whether a trace function needs `RenewOnReturn`."""
if _LOCALS_ARE_COPIED and ctypes:
    _write_back = ctypes.PYFUNCTYPE(None, ctypes.py_object, ctypes.c_int)(("PyFrame_LocalsToFast", ctypes.pythonapi))


not_the_programs: dict[str, int] = {}
"""By name, the id of each global that IPython has put in a notebook's namespace."""


def variables_of(frame: FrameType, scope: str) -> dict[str, Any]:
    code = frame.f_code
    in_function = code.co_flags & CO_OPTIMIZED
    if scope == "globals" or (scope == "locals" and not in_function):
        names = frame.f_globals if scope == "globals" else frame.f_locals
        return {name: value for name, value in list(names.items()) if is_data(name, value)}
    values = {name: value for name, value in list(frame.f_locals.items()) if str(name).isidentifier()}
    values.pop("__class__", None)  # the compiler adds it to a method that calls `super()`
    if scope == "args":
        starred = bool(code.co_flags & CO_VARARGS) + bool(code.co_flags & CO_VARKEYWORDS)
        arguments = code.co_varnames[: code.co_argcount + code.co_kwonlyargcount + starred]
        return {name: values[name] for name in arguments if name in values}
    return values


def is_local(frame: FrameType, name: str) -> bool:
    code = frame.f_code
    return name in code.co_varnames or name in code.co_cellvars or name in code.co_freevars


def is_unassigned(frame: FrameType, name: str) -> bool:
    """Says whether a name is a function's variable that has no value. A global of that name is then out of reach."""
    code = frame.f_code
    if not (code.co_flags & CO_OPTIMIZED and is_local(frame, name)) or name in frame.f_locals:
        return False
    # From 3.12 a comprehension's variables are listed with the function's, but exist only inside it.
    return not any(it.opname == "LOAD_FAST_AND_CLEAR" and it.argval == name for it in get_instructions(code))


def set_local(frame: FrameType, name: str, value: Any) -> None:
    if _LOCALS_ARE_COPIED and not ctypes:
        raise RuntimeError("this Python has no ctypes, which assigning to a local variable needs")
    frame.f_locals[name] = value
    if _LOCALS_ARE_COPIED:
        _write_back(frame, 0)


def drop_locals_copy(frame: FrameType, *, in_trap: bool = False) -> None:
    """Empties the copy of a frame's variables that reading `f_locals` has left in it, where Python allows that.

    A stale copy would keep objects alive after the program drops them. When a trace function returns, it would also
    be written over cells that an evaluation or another thread has changed. Outside a trace function, as `in_trap`,
    every Python allows it.
    """
    code = frame.f_code
    if (LEAVES_COPY or in_trap) and code.co_flags & CO_OPTIMIZED:
        copy = frame.f_locals  # no other thread runs between this line and the next
        _write_back(frame, 0)  # marks the copy as spent, so that emptying it unbinds nothing
        if sys.getrefcount(copy) <= 3:  # else the program has it too, from `locals()`
            for name in code.co_varnames + code.co_cellvars + code.co_freevars:
                copy.pop(name, None)


class RenewOnReturn(partial):  # type: ignore[type-arg]
    """Keeps Python 3.9 and 3.10 from undoing what other threads do to a frame's cells while a trace function runs.

    They copy the variables before the call, and write the copy back after it. So a trace function keeps
    `RenewOnReturn(getattr, frame, "f_locals")` in a variable. That renews the copy as the function ends, and wholly in
    C, where no other thread can come between.
    """

    __del__ = partial.__call__


def is_data(name: object, value: object) -> bool:
    """Says whether a global is part of a module's state, as its imports, functions and classes are not."""
    if not isinstance(name, str) or not name.isidentifier() or name.startswith("__"):
        return False
    if not_the_programs.get(name) == id(value):
        return False
    return not issubclass(type(value), _DEFINITIONS) and of_type(type(value), "__module__") not in _OF_IMPORTS

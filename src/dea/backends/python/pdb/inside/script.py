"""Has `python script.py` run the script's rewritten code, with no frame beneath it.

Python compiles a script in C, where nothing can step in. But first it asks the path hooks whether the script is an
archive, and if one says so, it calls `runpy._run_module_as_main`. For that one call, a stand-in takes runpy's place.
"""

from __future__ import annotations

import os
import sys
from collections import defaultdict
from functools import partial
from importlib.machinery import SourceFileLoader
from types import CodeType, FunctionType, ModuleType
from typing import Any, Callable

from ...inside.files import file_named
from ...inside.isolation import real_sys
from ...inside.scopes import ctypes  # type: ignore[attr-defined]


def take_over(rewrite: Callable[[CodeType], CodeType]) -> None:
    script = real_sys.argv[0]
    if not (os.path.isfile(script) and file_named(script).user) or script.endswith((".pyc", ".pyz", ".zip")):
        return

    def hook(path: str) -> object:
        if os.path.abspath(path) != os.path.abspath(script) or sys._getframe().f_back:
            raise ImportError
        real_sys.path_hooks = [it for it in real_sys.path_hooks if it is not hook]  # Python is walking the old list
        try:
            with open(path, "rb") as file:
                code = rewrite(compile(file.read(), path, "exec", dont_inherit=True))
        except (OSError, SyntaxError, ValueError):  # Python will say so itself
            raise ImportError from None
        runpy, real_sys.modules["runpy"] = real_sys.modules.get("runpy"), ModuleType("runpy")
        vars(real_sys.modules["runpy"])["__getattr__"] = partial(_runner, runpy, code, path)
        return hook

    real_sys.path_hooks.insert(0, hook)


def _runner(runpy: ModuleType | None, code: CodeType, path: str, name: str) -> Any:
    """Sets the process up as for a script, and returns a callable in C that runs the code and ignores its arguments."""
    if name != "_run_module_as_main":
        raise AttributeError(name)
    real_sys.modules["runpy"], real_sys.path_importer_cache[path] = runpy, None
    if not runpy:
        del real_sys.modules["runpy"]
    is_safe = getattr(real_sys.flags, "safe_path", False)
    real_sys.path[:1] = [] if is_safe else [os.path.dirname(os.path.realpath(path))]
    names = vars(real_sys.modules["__main__"])
    names.update(__file__=path, __cached__=None, __loader__=SourceFileLoader("__main__", path))
    _give_back_depth()
    return _in_c(FunctionType(code, names))


def _in_c(function: Callable[[], object]) -> Callable[..., str]:
    return partial("{0[run]}".format, defaultdict(function))


def _give_back_depth() -> None:
    """Before 3.12, the calls in C that lead to the script count toward the recursion limit."""
    if sys.version_info < (3, 12) and ctypes:
        for _ in range(int(_in_c(_depth)()) - _depth()):
            ctypes.pythonapi.Py_LeaveRecursiveCall()


def _depth() -> int:
    """Gives the depth as the limit counts it, which Python tells only when it refuses a limit."""
    try:
        sys.setrecursionlimit(1)
    except RecursionError as refusal:
        return int(str(refusal).partition("depth ")[2].partition(":")[0])
    raise AssertionError

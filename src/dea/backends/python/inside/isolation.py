"""Gives dea's code its own copies of the built-ins and the standard modules, out of reach of the program's patches.

Tests mock `json.loads`, `os.stat`, `time.sleep` or `open`, and gevent replaces many more. dea must neither call those
nor be counted by them. So each module that dea imports is copied as it is, with its functions bound to the copy.
Classes are shared. dea's own modules are then taken out of `sys.modules`, where pyfakefs and freezegun would find them.
"""

from __future__ import annotations

import _imp
import builtins
import sys
from importlib.machinery import ModuleSpec
from types import FunctionType, ModuleType
from typing import Any

real_sys: Any = sys
"""The program's `sys`, for its hooks and whatever else the program may replace there."""

_SHARED = {"builtins", "ctypes", "importlib", "logging", "threading", "typing", "warnings"}
"""These have state that dea must see, or that a copy would split."""
_PACKAGE = __name__.partition(".")[0]
_copies: dict[int, tuple[ModuleType, ModuleType]] = {}
"""By the id of a module's names: the module and its copy."""
own_namespaces: list[dict[str, Any]] = [globals()]
"""Those of dea's modules, and of the copies."""
_original_import = builtins.__import__
_BUILTINS = {**vars(builtins), "__import__": lambda *how, **named: private(_original_import(*how, **named))}


def import_isolated(name: str, *others: str, nameless: bool = False) -> ModuleType:
    """Imports some of dea's modules, and all that they need. Returns the first.

    With `nameless`, their code names no file, so that tools such as coverage pass it over when the program calls it.
    """
    finder: Any = _Finder(nameless)
    sys.meta_path.insert(0, finder)
    try:
        for it in (name, *others):
            _original_import(it)
        return sys.modules[name]
    finally:
        sys.meta_path.remove(finder)
        for loaded in [it for it in sys.modules if it.partition(".")[0] == _PACKAGE]:
            del sys.modules[loaded]


def private(value: Any) -> Any:
    """Gives dea's copy of a module or of a module's function, and any other value as it is."""
    if type(value) is ModuleType and _is_copied(value):
        return _copy(value)
    if type(value) is FunctionType:
        home = sys.modules.get(value.__globals__.get("__name__", ""))
        if type(home) is ModuleType and vars(home) is value.__globals__ and _is_copied(home):
            bound = FunctionType(value.__code__, vars(_copy(home)), None, value.__defaults__, value.__closure__)
            bound.__kwdefaults__ = value.__kwdefaults__
            vars(bound).update(vars(value))
            return bound
    return value


def _is_copied(module: ModuleType) -> bool:
    top = module.__name__.partition(".")[0]
    return top not in _SHARED and top != _PACKAGE and not top.startswith("_frozen") and "<copy>" not in vars(module)


def _copy(module: ModuleType) -> ModuleType:
    if id(vars(module)) not in _copies:
        copy = ModuleType(module.__name__)
        _copies[id(vars(module))] = module, copy
        own_namespaces.append(vars(copy))
        vars(copy).update({"<copy>": True, "__builtins__": _BUILTINS})
        names = {name: private(value) for name, value in list(vars(module).items()) if name != "__builtins__"}
        vars(copy).update(names, __getattr__=lambda name: private(getattr(module, name)))  # a later submodule
    return _copies[id(vars(module))][1]


class _Finder:
    """Finds dea's modules by the other finders, and has them run with dea's built-ins."""

    def __init__(self, nameless: bool) -> None:
        self._nameless = nameless

    def find_spec(self, name: str, *where: Any) -> ModuleSpec | None:
        others = sys.meta_path[1:] if name.partition(".")[0] == _PACKAGE else ()
        spec: Any = next(filter(None, (it.find_spec(name, *where) for it in others if hasattr(it, "find_spec"))), None)
        if spec:
            spec.loader = _Loader(spec.loader, self._nameless)
        return spec  # type: ignore[no-any-return]


class _Loader:
    def __init__(self, loader: Any, nameless: bool) -> None:
        self._loader, self._nameless = loader, nameless

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        vars(module)["__builtins__"] = _BUILTINS
        own_namespaces.append(vars(module))
        if not self._nameless:
            self._loader.exec_module(module)
            return
        code = self._loader.get_code(module.__name__)
        _imp._fix_co_filename(code, f"<dea>/{module.__name__}")  # type: ignore[attr-defined,unused-ignore]
        exec(code, vars(module))

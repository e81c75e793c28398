"""Works out how one edited file is applied, and refuses an edit that cannot be."""

from __future__ import annotations

import ast
import contextlib
import os
from collections.abc import Iterable, Iterator
from functools import cache, cached_property, partial
from types import CodeType, FunctionType
from typing import Any, Callable, NamedTuple

from .....messages import PlaceInfo, RefusalError
from ....inside.classes import defines, of_type
from ....inside.files import File, file_of, nested
from ....inside.outline import compile_quietly
from ....inside.scopes import ctypes  # type: ignore[attr-defined]
from ....inside.stacks import StackEntry, place_at
from ..plain_code import twin_of
from ..recorder import Recording
from . import additions
from .additions import Bindings, Runner, bound_name, names_in
from .comparison import FUNCTIONS, Comparison, Pair, Slot, Statement, is_namespace, name_of, shape, slot_of
from .survey import Loaded

CO_ITERABLE_COROUTINE = 0x100
"""The flag that `types.coroutine` adds to a function's code."""
RESTART = "Nothing has changed. session_restart runs the edited code"
_PLAIN_DECORATORS = ("staticmethod", "classmethod", "property", "setter", "deleter", "cached_property", "override")
_PLAIN_METACLASSES = ("builtins", "abc", "enum", "typing")


class Swap(NamedTuple):
    """A function, and the code that it is to get."""

    function: Any
    code: CodeType
    pair: Pair


class Plan:
    """Making one changes nothing. `steps` runs the program's code, and can be taken back; `commit` cannot fail."""

    def __init__(self, file: File, text: bytes, loaded: Loaded, recording: Recording | None) -> None:
        self.file, self._text, self._loaded, self._recording = file, text, loaded, recording
        self._name = os.path.basename(file.path)
        self.notes: list[str] = []
        self._tree, self._module = self._compile(next((it.co_filename for it in loaded.codes()), file.path))
        self._comparisons: dict[bytes, Comparison] = {}
        self._edit = self._comparison(file)
        for obstacle in self._edit.obstacles:
            if not obstacle.scope.is_local or obstacle.scope.qualified_name in loaded.classes:
                raise self._refusal(obstacle.line, obstacle.what)
        self._codes = self._final_codes()
        self._swaps = [Swap(it, *found) for it in loaded.functions if (found := self._successor(it.__code__))]
        self._swaps = [it for it in self._swaps if self._fits(it)]
        self._check_undefined()
        self._defaults: list[tuple[FunctionType, tuple[Any, ...], dict[str, Any]]] = []

    def steps(self, bindings: Bindings) -> Iterator[tuple[int, Callable[[], None]]]:
        """Yields the work that runs the program's code, each with its line."""
        runner = Runner(self._module, self._codes, bindings)
        for node, scope in self._edit.added:
            for namespace in () if scope.parent else self._loaded.namespaces.values():
                yield node.lineno, partial(runner.in_module, node, namespace)
            for kind, namespace in self._classes(scope):
                yield node.lineno, partial(runner.in_class, node, kind, namespace)
        for swap in self._swaps:
            if _changes_defaults(swap.pair):
                yield swap.pair.new.lineno, partial(self._make_defaults, swap, runner)

    def commit(self) -> None:
        old = {id(it): it for code in self._loaded.codes() for it in nested(code)}
        under_way = [it.f_code for it in self._loaded.frames]
        successors = {
            key: found[0] for key, it in old.items() if (found := self._successor(it)) and _can_replace(it, *found)
        }
        self.file.replace_source(self._text, old.values())
        for function, code, pair in self._swaps:
            awaitable = function.__code__.co_flags & CO_ITERABLE_COROUTINE
            function.__code__ = code.replace(co_flags=code.co_flags | awaitable) if awaitable else code
            if isinstance(pair.new, FUNCTIONS) and ast.get_docstring(pair.old) != ast.get_docstring(pair.new):
                function.__doc__ = ast.get_docstring(pair.new, clean=False)
        for function, positional, named in self._defaults:
            function.__defaults__, function.__kwdefaults__ = positional or None, named or None
        for code in under_way:
            _replace_constants(code, successors)
        for statement in self._edit.removed:
            self._remove(statement)

    def clear_caches(self) -> None:
        """Drops the results that `lru_cache` has of the old code."""
        edited = {id(it.function) for it in self._swaps if it.pair.is_edited}
        for wrapper in self._loaded.caches:
            if id(wrapper.__wrapped__) in edited:
                wrapper.cache_clear()

    def functions(self) -> list[PlaceInfo]:
        """Lists those that are edited or new."""
        pairs = (it for found in self._edit.pairs.values() for it in found)
        edited = [it for it in pairs if isinstance(it.new, FUNCTIONS) and it.is_edited]
        added = [Pair(None, it.node, it.scope) for it in self._edit.added if hasattr(it.node, "name")]
        names = {it.new.lineno: it.qualified_name.replace(".<locals>", "") for it in (*edited, *added)}
        return [PlaceInfo(self.file.path, line, name) for line, name in sorted(names.items())]

    def under_way(self) -> list[PlaceInfo]:
        """Says where the calls are that go on in code which the edit has changed."""
        frames = (it for it in self._loaded.frames if (found := self._successor(it.f_code)) and found[1].is_edited)
        return list(dict.fromkeys(place_at(StackEntry(it, it.f_lineno or it.f_code.co_firstlineno)) for it in frames))

    def _compile(self, path: str) -> tuple[ast.Module, CodeType]:
        try:
            return compile_quietly(self._text, path, ast.PyCF_ONLY_AST), compile_quietly(self._text, path)
        except (SyntaxError, ValueError, RecursionError) as error:
            where = f"{self._name}:{error.lineno}" if isinstance(error, SyntaxError) and error.lineno else self._name
            message = f"{where} {type(error).__name__}: {getattr(error, 'msg', error)}"
            raise RefusalError("build_failed", message, "Nothing has changed. Fix it, and reload again") from None

    def _final_codes(self) -> dict[Slot, list[CodeType]]:
        """Gives the code that functions are to get. While the run is recorded, that records too."""
        codes = _by_slot(self._module)
        if not self._recording:
            return codes
        recorded = nested(self._recording.code_for(self._module, self._text))
        twins = {id(twin_of(it)): it for it in recorded}
        return {slot: [twins.get(id(it), it) for it in found] for slot, found in codes.items()}

    def _comparison(self, file: File) -> Comparison:
        """Compares the edit with the text that some code is of, which may be older than the last reload."""
        if (text := file.source()) not in self._comparisons:
            self._comparisons[text] = Comparison(compile_quietly(text, file.real, ast.PyCF_ONLY_AST), self._tree)
        return self._comparisons[text]

    def _successor(self, code: CodeType) -> tuple[CodeType, Pair] | None:
        pairs = self._comparison(file_of(code)).pairs.get(slot := (code.co_name, code.co_firstlineno))
        candidates = self._codes.get(slot_of(pairs[0].new), []) if pairs else []
        if not (pairs and candidates):
            return None
        if code.co_name != "<lambda>":
            return candidates[0], pairs[0]
        siblings = self._earlier_codes(file_of(code).source(), code.co_filename).get(slot, [])
        if len(siblings) == len(candidates) == 1:
            return candidates[0], pairs[0]
        code = twin_of(code)
        if len(siblings) == len(candidates) and code in siblings and not any(map(_changes_defaults, pairs)):
            return candidates[siblings.index(code)], max(pairs, key=lambda it: it.is_edited)
        return None

    @cached_property
    def _earlier_codes(self) -> Callable[[bytes, str], dict[Slot, list[CodeType]]]:
        """Compiles an earlier text. Only their order there tells the lambdas of one line apart."""
        return cache(lambda text, path: _by_slot(compile_quietly(text, path)))

    def _fits(self, swap: Swap) -> bool:
        """Refuses code that a function cannot take. One that missed an earlier reload is only left as it is."""
        function, code, pair = swap
        name, why = pair.qualified_name.replace(".<locals>", ""), None
        if differing := set(function.__code__.co_freevars) ^ set(code.co_freevars):
            why = f"the closure variables of {name} have changed: {', '.join(sorted(differing))}"
            why = why.replace("__class__", "super()")
        elif pair.is_local and _changes_defaults(pair) and not all(map(_is_literal, _new_defaults(pair).values())):
            why = f"the defaults of the nested function {name} have changed"
        elif shape(pair.old) != shape(pair.new) and isinstance(pair.new, FUNCTIONS) and _is_decorated(pair.new):
            why = f"the signature of {name} has changed, and its decorator has seen the old one"
            if type(pair.old) is type(pair.new) and not self._is_bound_as_it_is(swap):
                self.notes.append(why)
                return True
        if why and not file_of(function.__code__).is_earlier:
            raise self._refusal(pair.new.lineno, why)
        return why is None

    def _is_bound_as_it_is(self, swap: Swap) -> bool:
        """Says whether its decorator has only registered it, as a web framework's does, having read the signature."""
        assert swap.pair.parent
        holders = [swap.function.__globals__, *(kind for kind, _ in self._classes(swap.pair.parent))]
        return any(names_in(it).get(swap.pair.new.name) is swap.function for it in holders)

    def _check_undefined(self) -> None:
        """A module that is under way will define its later functions with the old signatures."""
        reached = [it.f_lineno for it in self._loaded.frames if it.f_code.co_name == "<module>"]
        defined = {it.pair.new for it in self._swaps}
        for pair in (it for found in self._edit.pairs.values() for it in found if reached and it.new not in defined):
            if pair.parent and not pair.parent.parent and isinstance(pair.new, FUNCTIONS) and _changes_defaults(pair):
                raise self._refusal(
                    pair.new.lineno, f"the defaults of {pair.new.name} have changed before it is defined"
                )
        for node, scope in self._edit.added:
            for kind, _ in self._classes(scope):
                if scope.is_local and any(
                    set(it.co_freevars) - {"__class__"} for it in self._codes.get(slot_of(node), ())
                ):
                    raise self._refusal(node.lineno, f"the new {name_of(node)} needs closure variables")
                if _is_decorated(node) and of_type(type(kind), "__module__") not in _PLAIN_METACLASSES:
                    raise self._refusal(node.lineno, f"the metaclass of {scope.new.name} would not see {node.name}")

    def _make_defaults(self, swap: Swap, runner: Runner) -> None:
        """Evaluates those that have changed. The others keep their objects."""
        function, _, pair = swap
        positional = [it.arg for it in (*pair.old.args.posonlyargs, *pair.old.args.args)]
        values = {**dict(zip(positional[::-1], (function.__defaults__ or ())[::-1])), **(function.__kwdefaults__ or {})}
        names: Any = next((names_in(kind) for kind, _ in self._classes(pair.parent or pair)), {})
        values.update((name, runner.value(it, function.__globals__, names)) for name, it in _new_defaults(pair).items())
        wanted = {name: values[name] for name in _defaults(pair.new) if name in values}
        named = {it.arg: wanted.pop(it.arg) for it in pair.new.args.kwonlyargs if it.arg in wanted}
        self._defaults.append((function, tuple(wanted.values()), named))

    def _remove(self, statement: Statement) -> None:
        """Removes a method where that changes what a call means. Any other may yet be needed by a call under way."""
        node, scope = statement
        name = bound_name(node, getattr(scope.old, "name", ""))
        for kind, _ in self._classes(scope):
            if name.endswith("__") or any(defines(it, name) for it in of_type(kind, "__bases__")):
                additions.remove(kind, name)
        codes = (it.__code__ for it in self._loaded.functions)
        is_alive = any((it.co_name, it.co_firstlineno) == slot_of(node) and file_of(it).is_earlier for it in codes)
        if is_alive and (not is_namespace(scope.new) or _is_decorated(node)):
            self.notes.append(f"{node.name} is gone from {self._name}, but whatever holds it runs its old code")

    def _classes(self, scope: Pair) -> Iterable[tuple[type, dict[str, Any]]]:
        return self._loaded.classes.get(scope.qualified_name, ()) if isinstance(scope.new, ast.ClassDef) else ()

    def _refusal(self, line: int, why: str) -> RefusalError:
        return RefusalError("unsupported", f"{self._name}:{line} cannot be reloaded: {why}", RESTART)


def _by_slot(module: CodeType) -> dict[Slot, list[CodeType]]:
    codes: dict[Slot, list[CodeType]] = {}
    for code in nested(module):
        codes.setdefault((code.co_name, code.co_firstlineno), []).append(code)
    return codes


def _defaults(node: Any) -> dict[str, ast.expr]:
    arguments = node.args
    positional = [*arguments.posonlyargs, *arguments.args]
    given = [*zip(positional[len(positional) - len(arguments.defaults) :], arguments.defaults)]
    return {it.arg: value for it, value in (*given, *zip(arguments.kwonlyargs, arguments.kw_defaults)) if value}


def _new_defaults(pair: Pair) -> dict[str, ast.expr]:
    old = _defaults(pair.old)
    return {name: it for name, it in _defaults(pair.new).items() if shape(it) != shape(old.get(name))}


def _changes_defaults(pair: Pair) -> bool:
    def layout(node: Any) -> object:
        return list(_defaults(node)), shape([node.args.defaults, node.args.kw_defaults])

    return not isinstance(pair.new, ast.ClassDef) and layout(pair.old) != layout(pair.new)


def _is_literal(node: ast.expr) -> bool:
    with contextlib.suppress(ValueError, TypeError):
        ast.literal_eval(node)
        return True
    return False


def _is_decorated(node: Any) -> bool:
    """Leaves out the decorators that make nothing of a function's signature."""
    names = (getattr(it, "attr", getattr(it, "id", "")) for it in getattr(node, "decorator_list", ()))
    return any(name not in _PLAIN_DECORATORS for name in names)


def _can_replace(old: CodeType, new: CodeType, pair: Pair) -> bool:
    """Says whether the instructions that make a function of the old code would make a sound one of the new."""
    is_other_class = isinstance(pair.new, ast.ClassDef) and shape(pair.old) != shape(pair.new)
    return old.co_freevars == new.co_freevars and not (is_other_class or _changes_defaults(pair))


def _replace_constants(code: CodeType, successors: dict[int, CodeType]) -> None:
    """Has a call that is under way, such as a script's top level, define the edited functions from now on.

    Python offers no way to change a running frame's constants, so the tuple is written in place.
    """
    constants = code.co_consts
    for index, constant in enumerate(constants) if ctypes else ():
        if new := successors.get(id(constant)):
            ctypes.pythonapi.Py_IncRef(ctypes.py_object(new))  # the old one keeps its count, as it may be on a stack
            address = id(constants) + tuple.__basicsize__ + index * tuple.__itemsize__
            ctypes.c_void_p.from_address(address).value = id(new)
        elif type(constant) is CodeType:
            _replace_constants(constant, successors)

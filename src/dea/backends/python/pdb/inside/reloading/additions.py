"""Runs the imports and definitions that an edit adds, and takes them back if one fails."""

from __future__ import annotations
import __future__

import ast
from collections.abc import Iterator
from types import CodeType, FunctionType
from typing import Any, Callable

from ....inside.classes import of_type
from ....inside.outline import compile_quietly
from .comparison import Slot

_MISSING = object()
_IMPLICIT: dict[str, Callable[[Any], Any]] = {
    "__new__": staticmethod,
    "__init_subclass__": classmethod,
    "__class_getitem__": classmethod,
}
_METACLASS = "<metaclass>"


class Bindings:
    """Changes the names of modules and classes, and remembers what they were."""

    def __init__(self) -> None:
        self._before: list[tuple[Any, str, Any]] = []

    def note(self, holder: Any, name: str) -> None:
        """`holder` is a class, or a module's namespace."""
        self._before.append((holder, name, names_in(holder).get(name, _MISSING)))

    def restore(self) -> None:
        while self._before:
            _bind(*self._before.pop())


def names_in(holder: Any) -> Any:
    return holder if isinstance(holder, dict) else of_type(holder, "__dict__")


def bound_name(node: Any, owner: str = "") -> str:
    """Gives the name that a definition or an import of one name binds, in the class `owner` if there is one."""
    alias = node.names[0] if hasattr(node, "names") else None
    name: str = (alias.asname or alias.name.partition(".")[0]) if alias else node.name
    is_private = owner.strip("_") and name.startswith("__") and not name.endswith("__")
    return f"_{owner.lstrip('_')}{name}" if is_private else name


class Runner:
    """Runs single statements of an edited file. What they define gets its code from the whole file's."""

    def __init__(self, module: CodeType, codes: dict[Slot, list[CodeType]], bindings: Bindings) -> None:
        self._path, self._flags = module.co_filename, module.co_flags & __future__.annotations.compiler_flag
        self._codes, self._bindings = codes, bindings

    def in_module(self, node: Any, namespace: dict[str, Any]) -> None:
        self._bindings.note(namespace, bound_name(node))
        exec(self._compiled(node), namespace)

    def in_class(self, node: Any, kind: type, namespace: dict[str, Any]) -> None:
        """Runs it as the body of a class whose metaclass gives the old class back, so that `super()` works."""
        owner = of_type(kind, "__name__")
        body, name = dict(names_in(kind)), bound_name(node, owner)

        def metaclass(*_: object) -> type:
            if "__classcell__" in body:
                body["__classcell__"].cell_contents = kind
            return kind

        vars(metaclass)["__prepare__"] = lambda *_: body
        holder: Any = ast.parse("class _(metaclass=_): pass").body[0]
        holder.name, holder.body, holder.keywords[0].value.id = owner, [node], _METACLASS
        exec(self._compiled(holder, stand_in=owner), namespace, {_METACLASS: metaclass})
        value = body[name]
        self._bindings.note(kind, name)
        _bind(kind, name, _IMPLICIT[name](value) if name in _IMPLICIT and type(value) is FunctionType else value)
        if hasattr(type(value), "__set_name__"):
            value.__set_name__(kind, name)
        if name in (abstract := names_in(kind).get("__abstractmethods__", ())):
            self._bindings.note(kind, "__abstractmethods__")
            _bind(kind, "__abstractmethods__", abstract - {name})

    def value(self, node: ast.expr, namespace: dict[str, Any], names: Any) -> Any:
        """Evaluates a parameter's default."""
        result = ast.copy_location(ast.Assign([ast.Name("<value>", ast.Store())], node), node)
        exec(self._compiled(result), namespace, scope := dict(names))
        return scope["<value>"]

    def _compiled(self, node: ast.stmt, stand_in: str = "") -> CodeType:
        module = ast.fix_missing_locations(ast.Module([node], []))
        code = compile_quietly(module, self._path, self._flags).replace(co_name="<reload>")  # this is no import
        return self._with_final_code(code, stand_in)

    def _with_final_code(self, code: CodeType, stand_in: str = "") -> CodeType:
        def constants() -> Iterator[Any]:
            for it in code.co_consts:
                if type(it) is CodeType:
                    final = self._codes.get((it.co_name, it.co_firstlineno), []) if it.co_name != stand_in else []
                    fits = len(final) == 1 and final[0].co_freevars == it.co_freevars and it.co_name != "__annotate__"
                    yield final[0] if fits else self._with_final_code(it)
                else:
                    yield it

        return code.replace(co_consts=tuple(constants()))


def remove(kind: type, name: str) -> None:
    _bind(kind, name, _MISSING)


def _bind(holder: Any, name: str, value: Any) -> None:
    """Passes a metaclass's own `__setattr__` by, as the making of a class does."""
    kind: Any = dict if isinstance(holder, dict) else type
    if value is not _MISSING:
        (kind.__setitem__ if kind is dict else kind.__setattr__)(holder, name, value)
    elif name in names_in(holder):
        (kind.__delitem__ if kind is dict else kind.__delattr__)(holder, name)

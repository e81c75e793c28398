"""Decides which exceptions a `throw` breakpoint means."""

from __future__ import annotations

import builtins
import contextlib

from ...messages import RefusalError
from .files import File

_GROUPS = getattr(builtins, "BaseExceptionGroup", ())


class ExceptionFilter:
    """Takes the class with a given name and its subclasses; or, with no name, every fault."""

    def __init__(self, name: str | None) -> None:
        if name and not all(map(str.isidentifier, name.split("."))):
            raise RefusalError("bad_argument", f"{name} is not an exception's name", "Use throw:KeyError")
        self._package, _, self._name = (name or "").rpartition(".")

    def catches(self, error: BaseException) -> bool:
        """Looks inside a group too, as `except*` does."""
        if not self._name:
            return is_fault(error)
        members = error.exceptions if issubclass(type(error), _GROUPS) else ()  # type: ignore[attr-defined]
        return any(map(self._names, type(error).__mro__)) or any(map(self.catches, members))

    def is_defined(self) -> bool:
        """Says whether the program has such a class by now."""
        return not self._name or any(map(self._names, _family(BaseException)))

    def may_mean_warnings(self) -> bool:
        """Says whether it names a category of warning, or a class that is yet to be defined."""
        return any(map(self._names, _family(Warning))) or not self.is_defined()

    def is_declared_in(self, file: File) -> bool:
        with contextlib.suppress(OSError):
            return f"class {self._name}".encode() in file.source()
        return False

    def _names(self, kind: type) -> bool:
        home = f"{kind.__module__}.{kind.__qualname__}".split(".")
        return kind.__name__ == self._name and (not self._package or set(self._package.split(".")).issubset(home))


def _family(base: type) -> list[type]:
    kinds = [base]
    for kind in kinds:
        kinds += type.__subclasses__(kind)
    return kinds


def is_fault(error: BaseException) -> bool:
    """Says whether an exception reports a problem, unlike those that end a loop, a task or the program."""
    return isinstance(error, Exception) and not isinstance(error, (StopIteration, StopAsyncIteration))

"""Finds what the program has made of some files: their functions, classes, namespaces and calls under way."""

from __future__ import annotations

import gc
from collections.abc import Collection
from functools import _lru_cache_wrapper
from types import AsyncGeneratorType, CodeType, CoroutineType, FrameType, FunctionType, GeneratorType
from typing import Any

from ....inside.classes import namespace_of, of_type
from ....inside.files import file_of, loaded_modules
from ....inside.stacks import callers, other_threads

FROZEN_BY_PYTHON = 1000
"""Python 3.12 itself freezes a few hundred objects."""
_SUSPENDED = {id(GeneratorType): "gi", id(CoroutineType): "cr", id(AsyncGeneratorType): "ag"}
_WANTED = {id(FunctionType), id(_lru_cache_wrapper), *_SUSPENDED}


class Loaded:
    """What exists of one file. It may have been loaded twice, as a script that is also imported is."""

    def __init__(self) -> None:
        self.functions: list[FunctionType] = []
        self.frames: list[FrameType] = []
        self.namespaces: dict[int, dict[str, Any]] = {}
        self.classes: dict[str, list[tuple[type, dict[str, Any]]]] = {}
        """By qualified name, each with its module's namespace."""
        self.caches: list[Any] = []
        """The `lru_cache` wrappers of its functions."""

    def codes(self) -> list[CodeType]:
        return [*(it.__code__ for it in self.functions), *(it.f_code for it in self.frames)]


def survey(paths: Collection[str]) -> dict[str, Loaded]:
    """Searches the whole heap, since a function may be anywhere: in a closure, a registry, or a library's wrapper."""
    found = {path: Loaded() for path in paths}

    def home(code: CodeType) -> Loaded:
        return found.get(file_of(code).real) or Loaded()

    frames, classes = [frame for top in other_threads().values() for frame in callers(top)], []
    for it in [it for it in _heap() if id(type(it)) in _WANTED or issubclass(type(it), type)]:
        if type(it) is FunctionType:
            home(it.__code__).functions.append(it)
        elif prefix := _SUSPENDED.get(id(type(it))):
            if file_of(getattr(it, f"{prefix}_code")).real in found and (frame := getattr(it, f"{prefix}_frame")):
                frames.append(frame)
        elif issubclass(type(it), type):
            classes.append(it)
        elif type(wrapped := vars(it).get("__wrapped__")) is FunctionType:
            home(wrapped.__code__).caches.append(it)
    for frame in dict.fromkeys(frames):
        home(frame.f_code).frames.append(frame)
    for module, file in loaded_modules():
        if file.real in found:
            found[file.real].namespaces[id(namespace_of(module))] = namespace_of(module)
    for loaded in found.values():
        _add_classes(loaded, classes)
    return found


def _add_classes(loaded: Loaded, classes: list[type]) -> None:
    if not loaded.namespaces:  # `runpy` or a plugin loader has run it, and has listed no module
        spaces = (*(it.__globals__ for it in loaded.functions), *(it.f_globals for it in loaded.frames))
        loaded.namespaces = {id(it): it for it in spaces}
    by_name = {it.get("__name__"): it for it in loaded.namespaces.values()}
    for kind in classes:
        if type(module := of_type(kind, "__module__")) is str and module in by_name:
            loaded.classes.setdefault(of_type(kind, "__qualname__"), []).append((kind, by_name[module]))


def _heap() -> list[Any]:
    """Includes what a server has frozen before it forked."""
    if gc.get_freeze_count() < FROZEN_BY_PYTHON:
        return gc.get_objects()
    gc.unfreeze()
    try:
        return gc.get_objects()
    finally:
        gc.freeze()

"""Compiles a module so that it records, and keeps the result in a cache of dea's own."""

from __future__ import annotations

import ast
import contextlib
import marshal
import os
import sys
import warnings
from hashlib import sha256
from importlib.util import MAGIC_NUMBER, decode_source
from types import CodeType
from typing import Callable, NamedTuple

from ..recursion import with_headroom
from . import events, plain_code
from .log import write_whole
from .rewriting import rewrite
from .table import PLACEHOLDER, RECORDER

_TREE_DEPTH = 20_000


class Compiled(NamedTuple):
    code: CodeType
    """With placeholders among its constants."""
    unit: bytes
    size: int
    previewed: list[int]


class Compiler:
    def __init__(self, cache: str, version: str, warn: Callable[[str], None], start: Callable[[], None]) -> None:
        """`version` changes whenever the recorder's code does. `start` is called before each unit is added."""
        self._cache, self.warn, self._start = cache, warn, start
        self._salt = f"{version} {sys.version} {MAGIC_NUMBER!r} {sys.flags.optimize}"

    def recording(
        self,
        plain: CodeType,
        source: bytes,
        change: Callable[[ast.Module], None] | None = None,
        variant: str = "",
    ) -> CodeType:
        """Returns the code that does what `plain` does, and records it; or `plain`, with a warning.

        `change` does to the tree what else was done to make `plain`, and `variant` names that for the cache.
        """
        path = plain.co_filename
        salt = f"{self._salt} {variant} {path} {os.path.realpath(path)}\0".encode("utf-8", "surrogatepass")
        digest = sha256(salt + source).hexdigest()[:32]
        try:
            compiled = self._cached(digest) or with_headroom(
                self._compile, digest, plain, source, change, room=_TREE_DEPTH
            )
        except (SyntaxError, ValueError, TypeError, RecursionError, MemoryError, SystemError) as error:
            self.warn(f"{os.path.basename(path)} is not recorded: {getattr(error, 'msg', None) or repr(error)}")
            return plain
        self._start()
        first = events.add_unit(digest, compiled.unit, compiled.size, compiled.previewed)
        plain_code.pair(code := _linked(compiled.code, first), plain)
        return code

    def _cached(self, digest: str) -> Compiled | None:
        try:
            with open(os.path.join(self._cache, digest), "rb") as file:
                return Compiled(*marshal.loads(file.read()))
        except (OSError, EOFError, ValueError, TypeError):
            return None

    def _compile(
        self, digest: str, plain: CodeType, source: bytes, change: Callable[[ast.Module], None] | None
    ) -> Compiled:
        path = plain.co_filename
        with warnings.catch_warnings():  # compiling `plain` has given them
            warnings.simplefilter("ignore")
            tree = compile(source, path, "exec", ast.PyCF_ONLY_AST | ast.PyCF_ALLOW_TOP_LEVEL_AWAIT, dont_inherit=True)
            table = rewrite(tree, path if path.startswith("<") else os.path.abspath(path), decode_source(source))
            if change:
                change(tree)
            code = compile(tree, path, "exec", ast.PyCF_ALLOW_TOP_LEVEL_AWAIT, dont_inherit=True)
        compiled = Compiled(code, table.unit(), len(table.nodes), table.previewed)
        with contextlib.suppress(OSError):
            write_whole(os.path.join(self._cache, digest), marshal.dumps(tuple(compiled)))
        return compiled


def _linked(code: CodeType, first: int) -> CodeType:
    """Puts the recorder and this process's sites in the place of the placeholders."""
    constants = list(code.co_consts)
    for index, it in enumerate(constants):
        if type(it) is CodeType:
            constants[index] = _linked(it, first)
        elif type(it) is str and it.startswith(PLACEHOLDER):
            node, *event = (0,) if it == RECORDER else map(int, it.split()[2:])
            constants[index] = (
                events.RECORDER if it == RECORDER else events.packed(first + node, *event) if event else first + node
            )
    return code.replace(co_consts=tuple(constants))

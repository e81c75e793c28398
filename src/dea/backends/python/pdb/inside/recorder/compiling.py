"""Compiles a module so that it records, and keeps the result in a cache of dea's own."""

from __future__ import annotations

import ast
import contextlib
import marshal
import os
import sys
import warnings
from collections import defaultdict
from collections.abc import Iterator
from hashlib import sha256
from importlib.util import MAGIC_NUMBER, decode_source
from types import CodeType
from typing import Any, Callable, NamedTuple

from .. import plain_code
from ..recursion import with_headroom
from . import is_recording
from .events import RECORDER
from .log import write_whole
from .rewriting import rewrite
from .tracebacks import pass_on_signal
from .trees import PLACEHOLDER
from .writer import pack

_TREE_DEPTH = 20_000
_CHECKSUM_SIZE = 32


class Compiled(NamedTuple):
    code: CodeType
    """With placeholders among its constants."""
    unit: bytes
    size: int
    previewed: list[int]


class Compiler:
    def __init__(
        self, cache: str, version: str, warn: Callable[[str], None], add_unit: Callable[[str, Compiled], int]
    ) -> None:
        """`version` changes whenever the recorder's code does. `add_unit` takes a digest, and gives the first site."""
        self._cache, self.warn, self._add_unit = cache, warn, add_unit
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
            code = _linked(compiled.code, self._add_unit(digest, compiled))
        except Exception as error:  # noqa: BLE001 - the program has to run on
            pass_on_signal(error)
            self.warn(f"{os.path.basename(path)} is not recorded: {getattr(error, 'msg', None) or repr(error)}")
            return plain
        _pair(code, plain)
        return code

    def _cached(self, digest: str) -> Compiled | None:
        """An entry starts with a checksum, since damaged bytecode could crash the program or change what it does."""
        try:
            with open(os.path.join(self._cache, digest), "rb") as file:
                checksum, data = file.read(_CHECKSUM_SIZE), file.read()
        except OSError:
            return None
        return Compiled(*marshal.loads(data)) if checksum == sha256(data).digest() else None

    def _compile(
        self, digest: str, plain: CodeType, source: bytes, change: Callable[[ast.Module], None] | None
    ) -> Compiled:
        path = plain.co_filename
        with _without_syntax_warnings():  # compiling `plain` has given them
            tree = compile(source, path, "exec", ast.PyCF_ONLY_AST | ast.PyCF_ALLOW_TOP_LEVEL_AWAIT, dont_inherit=True)
            table = rewrite(tree, path if path.startswith("<") else os.path.abspath(path), decode_source(source))
            if change:
                change(tree)
            code = compile(tree, path, "exec", ast.PyCF_ALLOW_TOP_LEVEL_AWAIT, dont_inherit=True)
        compiled = Compiled(code, table.unit(), len(table.nodes), table.previewed)
        data = marshal.dumps(tuple(compiled))
        with contextlib.suppress(OSError):
            write_whole(os.path.join(self._cache, digest), sha256(data).digest() + data)
        return compiled


@contextlib.contextmanager
def _without_syntax_warnings() -> Iterator[None]:
    """`catch_warnings` would have Python forget which warnings it has shown, and undo what other threads filter."""
    filters: Any = warnings.filters
    ours = [("ignore", None, (SyntaxWarning, DeprecationWarning), None, 0)]
    filters[:0] = ours
    try:
        yield
    finally:
        filters[:] = [it for it in filters if it is not ours[0]]


def _pair(recording: CodeType, plain: CodeType) -> None:
    """Gives the code, and each function in it, its plain twin."""
    plain_code.pair(recording, plain)
    twins = defaultdict(list)
    for it in reversed(plain.co_consts):
        if type(it) is CodeType:
            twins[it.co_name, it.co_firstlineno].append(it)
    for it in recording.co_consts:
        is_users = type(it) is CodeType and (it.co_name != "<lambda>" or is_recording(it))  # the recorder has lambdas
        if is_users and (found := twins[it.co_name, it.co_firstlineno]):
            _pair(it, found.pop())


def _linked(code: CodeType, first: int) -> CodeType:
    """Puts the recorder and this process's sites in the place of the placeholders."""
    constants = list(code.co_consts)
    for index, it in enumerate(constants):
        if type(it) is CodeType:
            constants[index] = _linked(it, first)
        elif type(it) is str and it.startswith(PLACEHOLDER):
            constants[index] = _standing_for(first, *map(int, it[len(PLACEHOLDER) :].split()))
    return code.replace(co_consts=tuple(constants))


def _standing_for(first: int, node: int | None = None, *event: int) -> object:
    if node is None:
        return RECORDER
    return pack(first + node, *event) if event else first + node

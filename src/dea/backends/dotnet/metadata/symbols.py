"""Reads a portable PDB: which files an assembly was built from, and which of their lines have code."""

import hashlib
import struct
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import NamedTuple
from uuid import UUID

from dea.backends.dotnet.metadata.tables import Blob, Tables, choice

_AWAITS = UUID("54FD2AC5-E925-401A-9C2A-F94F171072F8")
_HOISTED_SCOPES = UUID("6DA9A61E-F8C7-4874-BE62-68BC5630DF71")


class Statement(NamedTuple):
    """Gives a statement's first and last line as the compiler counts them, its method's row, and its first column."""

    file: str
    first: int
    last: int
    method: int
    column: int
    end_column: int
    offset: int
    """Where its instructions begin in the method's body."""


class Symbols:
    """Holds one portable PDB."""

    def __init__(self, data: bytes) -> None:
        self._tables = Tables(data)
        self.id = self._tables.streams["#Pdb"][:16]
        documents = list(self._tables.rows("Document"))
        self.files = [self._name(document[0]) for document in documents]
        self._hashes = {file: self._tables.blob(it[2]) for file, it in zip(self.files, documents, strict=True)}

    def is_stale(self, file: str, local: Path) -> bool:
        """Says whether the file here differs from the one that was compiled."""
        digest = self._hashes[file]
        algorithm = {20: "sha1", 32: "sha256"}.get(len(digest))
        return bool(algorithm and local.is_file() and hashlib.new(algorithm, local.read_bytes()).digest() != digest)

    @cached_property
    def kickoffs(self) -> dict[int, int]:
        """Maps the `MoveNext` of each state machine to the async method or the iterator that starts it."""
        return {row[0]: row[1] for row in self._tables.rows("StateMachine")}

    def start_of(self, method: int) -> Statement | None:
        body = next((body for body, kickoff in self.kickoffs.items() if kickoff == method), method)
        return next(self._statements(body), None)

    def statements_in(self, file: str) -> list[Statement]:
        document = self.files.index(file) + 1
        methods = [n for n, row in enumerate(self._tables.rows("MethodLines"), 1) if row[0] in (0, document)]
        return [it for method in methods for it in self._statements(method) if it.file == file]

    def awaits_in(self, method: int) -> list[int]:
        """Lists the offsets at which an async method's `MoveNext` yields. Its state is an index into them."""
        blob, offsets = Blob(self._information.get((method, _AWAITS), b""), 4), []
        while blob:
            offsets.append(struct.unpack_from("<I", blob.data, blob.at)[0])
            blob.at += 8
            blob.unsigned()
        return offsets

    def hoisted_scopes(self, method: int) -> list[range]:
        """Lists the offsets at which each local that a state machine keeps is in scope."""
        spans = struct.iter_unpack("<II", self._information.get((method, _HOISTED_SCOPES), b""))
        return [range(start, start + length) for start, length in spans]

    def statement_at(self, method: int, offset: int) -> Statement | None:
        return next((it for it in reversed([*self._statements(method)]) if it.offset <= offset), None)

    @cached_property
    def has_async_methods(self) -> bool:
        return any(kind == _AWAITS for _, kind in self._information)

    @cached_property
    def _information(self) -> dict[tuple[int, UUID], bytes]:
        return {
            (method, self._tables.guid(kind)): self._tables.blob(value)
            for owner, kind, value in self._tables.rows("DebugInformation")
            for table, method in [choice("HasDebugInformation", owner)]
            if table == "Method"
        }

    def _statements(self, method: int) -> Iterator[Statement]:
        document, points = self._tables.row("MethodLines", method)
        if not (blob := Blob(self._tables.blob(points))):
            return
        blob.unsigned()  # the signature of its locals
        document = document or blob.unsigned()
        line, column, offset, begun = 0, 0, 0, False
        while blob:
            if not (advance := blob.unsigned()) and begun:
                document = blob.unsigned()
                continue
            offset, begun = offset + advance, True
            lines = blob.unsigned()
            columns = blob.signed() if lines else blob.unsigned()
            if lines or columns:  # else it is hidden
                delta = blob.signed if line else blob.unsigned
                line, column = line + delta(), column + delta()
                yield Statement(self.files[document - 1], line, line + lines, method, column, column + columns, offset)

    def _name(self, offset: int) -> str:
        blob = Blob(self._tables.blob(offset), 1)
        parts = []
        while blob:
            parts.append(self._tables.blob(blob.unsigned()))
        return blob.data[:1].strip(b"\0").join(parts).decode(errors="replace")

"""Reads the metadata tables of ECMA-335 (partition II, 22 and 24), which assemblies and portable PDBs both use."""

import struct
from collections.abc import Iterator
from uuid import UUID

MALFORMED = (OSError, ValueError, LookupError, struct.error)
"""What reading a missing, cut or foreign file raises."""

# In the order of their numbers. A column is a width in bytes, a heap, a table, or a choice of tables.
_ASSEMBLY_TABLES = """
Module 2 str guid guid guid; TypeRef Scope str str; TypeDef 4 str str Type Field Method; FieldPtr Field
Field 2 str blob; MethodPtr Method; Method 4 2 2 str blob Param; ParamPtr Param; Param 2 2 str
InterfaceImpl TypeDef Type; MemberRef Parent str blob; Constant 2 HasConstant blob
Attribute HasAttribute Constructor blob; FieldMarshal HasMarshal blob; Security 2 HasSecurity blob
ClassLayout 2 4 TypeDef; FieldLayout 4 Field; Signature blob; EventMap TypeDef Event; EventPtr Event
Event 2 str Type; PropertyMap TypeDef Property; PropertyPtr Property; Property 2 str blob
Semantics 2 Method HasSemantics; MethodImpl TypeDef Callee Callee; ModuleRef str; TypeSpec blob
ImplMap 2 Forwarded str ModuleRef; FieldRva 4 Field; EncLog 4 4; EncMap 4; Assembly 4 2 2 2 2 4 blob str str
AssemblyCpu 4; AssemblyOs 4 4 4; AssemblyRef 2 2 2 2 4 blob str str blob; AssemblyRefCpu 4 AssemblyRef
AssemblyRefOs 4 4 4 AssemblyRef; File 4 str blob; ExportedType 4 4 str str Implementation
Resource 4 4 str Implementation; NestedClass TypeDef TypeDef; GenericParam 2 2 Owner str
"""
_PDB_TABLES = """
Document blob guid blob guid; MethodLines Document blob; LocalScope Method ImportScope Local LocalConstant 4 4
Local 2 2 str; LocalConstant str blob; ImportScope ImportScope blob; StateMachine Method Method
DebugInformation HasDebugInformation guid blob
"""
_CHOICES = {
    "Type": "TypeDef TypeRef TypeSpec",
    "Scope": "Module ModuleRef AssemblyRef TypeRef",
    "Parent": "TypeDef TypeRef ModuleRef Method TypeSpec",
    "HasConstant": "Field Param Property",
    "HasAttribute": "Method Field TypeRef TypeDef Param InterfaceImpl MemberRef Module Security Property Event "
    "Signature ModuleRef TypeSpec Assembly AssemblyRef File ExportedType Resource GenericParam Constraint MethodSpec",
    "Constructor": "- - Method MemberRef -",
    "HasMarshal": "Field Param",
    "HasSecurity": "TypeDef Method Assembly",
    "HasSemantics": "Event Property",
    "Callee": "Method MemberRef",
    "Forwarded": "Field Method",
    "Implementation": "File AssemblyRef ExportedType",
    "Owner": "TypeDef Method",
}
_CHOICES["HasDebugInformation"] = f"{_CHOICES['HasAttribute']} Document LocalScope Local LocalConstant ImportScope"
_SCHEMA = {
    number: table.split()
    for first, text in (
        (0, f"{_ASSEMBLY_TABLES}MethodSpec Callee blob; Constraint GenericParam Type"),
        (48, _PDB_TABLES),
    )
    for number, table in enumerate(text.strip().replace("\n", ";").split(";"), first)
}


class Blob:
    """Reads the compressed integers of signatures and sequence points."""

    def __init__(self, data: bytes, at: int = 0) -> None:
        self.data, self.at = data, at

    def __bool__(self) -> bool:
        return self.at < len(self.data)

    def unsigned(self) -> int:
        first = self.data[self.at]
        size, mask = (1, 0x7F) if first < 0x80 else (2, 0x3FFF) if first < 0xC0 else (4, 0x1FFFFFFF)
        self.at += size
        return int.from_bytes(self.data[self.at - size : self.at], "big") & mask

    def signed(self) -> int:
        start, rotated = self.at, self.unsigned()
        return (rotated >> 1) - (rotated & 1) * {1: 1 << 6, 2: 1 << 13, 4: 1 << 28}[self.at - start]


class Tables:
    """Gives the rows and heaps of one file's metadata. Rows count from 1, and are decoded only when asked for."""

    def __init__(self, data: bytes) -> None:
        self.streams = dict(_streams(data))
        self._data = self.streams["#~"]
        heaps, present = struct.unpack_from("<6xBxQ", self._data)
        self._counts = _counts(present, self._data, 24)
        at = 24 + 4 * present.bit_count() + (4 if heaps & 0x40 else 0)
        sizes = dict(self._counts)
        if pdb := self.streams.get("#Pdb"):  # its rows point into the tables of its assembly
            sizes |= _counts(struct.unpack_from("<Q", pdb, 24)[0], pdb, 32)
        self._layouts: dict[str, tuple[int, struct.Struct]] = {}
        for name, *columns in _SCHEMA.values():
            row = struct.Struct("<" + "".join("I" if _is_wide(it, heaps, sizes) else "H" for it in columns))
            self._layouts[name] = at, row
            at += row.size * self.count(name)

    def count(self, table: str) -> int:
        return self._counts.get(table, 0)

    def row(self, table: str, number: int) -> tuple[int, ...]:
        start, row = self._layouts[table]
        return row.unpack_from(self._data, start + row.size * (number - 1))

    def rows(self, table: str) -> Iterator[tuple[int, ...]]:
        start, row = self._layouts[table]
        return row.iter_unpack(self._data[start : start + row.size * self.count(table)])

    def run(self, table: str, number: int, column: int, members: str) -> range:
        """Returns the rows of `members` that a row owns: up to where the next row's begin."""
        last = number == self.count(table)
        return range(
            self.row(table, number)[column], self.count(members) + 1 if last else self.row(table, number + 1)[column]
        )

    def string(self, offset: int) -> str:
        heap = self.streams["#Strings"]
        return heap[offset : heap.index(0, offset)].decode(errors="replace")

    def guid(self, number: int) -> UUID:
        return UUID(bytes_le=self.streams["#GUID"][16 * (number - 1) : 16 * number])

    def blob(self, offset: int) -> bytes:
        reader = Blob(self.streams["#Blob"], offset)
        size = reader.unsigned()
        return reader.data[reader.at : reader.at + size]


def choice(kind: str, coded: int) -> tuple[str, int]:
    """Returns the table and the row that a coded index stands for."""
    tables = _CHOICES[kind].split()
    bits = (len(tables) - 1).bit_length()
    return tables[coded & (1 << bits) - 1], coded >> bits


def _streams(data: bytes) -> Iterator[tuple[str, bytes]]:
    if data[:4] != b"BSJB":
        raise ValueError("not .NET metadata")
    at = 20 + struct.unpack_from("<I", data, 12)[0]
    for _ in range(struct.unpack_from("<H", data, at - 2)[0]):
        start, size = struct.unpack_from("<II", data, at)
        end = data.index(0, at + 8)
        yield data[at + 8 : end].decode(), data[start : start + size]
        at = (end + 4) & ~3


def _counts(present: int, data: bytes, at: int) -> dict[str, int]:
    numbers = [number for number in range(64) if present >> number & 1]
    counts = zip(numbers, struct.unpack_from(f"<{len(numbers)}I", data, at), strict=True)
    return {_SCHEMA[number][0]: count for number, count in counts if number in _SCHEMA}


def _is_wide(column: str, heaps: int, sizes: dict[str, int]) -> bool:
    if column.isdigit():
        return column == "4"
    if column in ("str", "guid", "blob"):
        return bool(heaps >> ("str", "guid", "blob").index(column) & 1)
    tables = _CHOICES.get(column, column).split()
    return max(sizes.get(table, 0) for table in tables) >= 1 << 16 - (len(tables) - 1).bit_length()

"""Reads the types and methods of an assembly from its file."""

import struct
import zlib
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property, lru_cache
from pathlib import Path

from dea.backends.dotnet.metadata.instructions import Instruction, decode
from dea.backends.dotnet.metadata.symbols import Symbols
from dea.backends.dotnet.metadata.tables import MALFORMED, Blob, Tables, choice

PRIMITIVES = dict(
    enumerate("void bool char sbyte byte short ushort int uint long ulong float double string".split(), 1)  # noqa: SIM905
) | {0x16: "TypedReference", 0x18: "nint", 0x19: "nuint", 0x1C: "object"}
_STATIC, _GETTER = 0x10, 0x2
_DEBUG_DIRECTORY, _CLR_DIRECTORY = 6, 14
_TOKENS = {0x04: "Field", 0x06: "Method", 0x0A: "MemberRef", 0x2B: "MethodSpec"}
_CODEVIEW, _EMBEDDED_PDB = 2, 17


class Assembly:
    """Holds one assembly's metadata. Types and methods are known by their rows in its tables."""

    def __init__(self, path: Path) -> None:
        import pefile

        self.path = path
        data = path.read_bytes()
        try:
            image = pefile.PE(data=data, fast_load=True)
            image.parse_data_directories([_DEBUG_DIRECTORY])
            header = image.get_data(image.OPTIONAL_HEADER.DATA_DIRECTORY[_CLR_DIRECTORY].VirtualAddress, 24)
            address, size, token = struct.unpack("<8xII4xI", header)
            self.tables = Tables(image.get_data(address, size))
        except pefile.PEFormatError as error:
            raise ValueError(error) from None
        self._image = b"" if path.name.startswith("System.") else data  # whose code is never looked at
        self._sections = [(it.VirtualAddress, it.PointerToRawData) for it in image.sections]
        self.entry_point: int = token & 0xFFFFFF
        entries = [entry.struct for entry in getattr(image, "DIRECTORY_ENTRY_DEBUG", ())]
        self._debug = {it.Type: data[it.PointerToRawData : it.PointerToRawData + it.SizeOfData] for it in entries}

    @property
    def of_framework(self) -> bool:
        return self.path.name.startswith(("System.", "Microsoft.")) and not self.symbols

    @cached_property
    def symbols(self) -> Symbols | None:
        """Loads its PDB from beside it or inside it, which is where both adapters look."""
        try:
            embedded = self._debug.get(_EMBEDDED_PDB)
            found = Symbols(zlib.decompress(embedded[8:], -15) if embedded else self.pdb.read_bytes())
            return found if found.id == self._debug[_CODEVIEW][4:20] else None
        except (*MALFORMED, zlib.error):
            return None

    @property
    def pdb(self) -> Path:
        return self.path.with_suffix(".pdb")

    @property
    def symbols_status(self) -> str:
        if self.symbols:
            return "embedded" if _EMBEDDED_PDB in self._debug else self.pdb.name
        return f"{self.pdb.name} is {'from another build, or not portable' if self.pdb.exists() else 'missing'}"

    @cached_property
    def optimized(self) -> bool:
        blob = self._attributes.get(("Assembly", 1, "DebuggableAttribute"))
        return not (blob and len(blob) > 3 and blob[3] & 1)

    @cached_property
    def types(self) -> dict[str, int]:
        """Gives each type's row by its full name, such as ``Shop.Cart`1.Line``."""
        return {self.type_name("TypeDef", row): row for row in range(1, self.tables.count("TypeDef") + 1)}

    def type_name(self, table: str, row: int) -> str:
        tables = self.tables
        if table == "TypeSpec":  # of a generic type, without its arguments
            return self.type_name(*choice("Type", Blob(tables.blob(tables.row(table, row)[0]), 2).unsigned()))
        first, name, namespace, *_ = tables.row(table, row)
        outer = (table, self._outer.get(row, 0)) if table == "TypeDef" else choice("Scope", first)
        prefix = self.type_name(*outer) if outer[0] == table and outer[1] else tables.string(namespace)
        return f"{prefix}.{tables.string(name)}".lstrip(".")

    def base_of(self, row: int) -> str | None:
        table, base = choice("Type", self.tables.row("TypeDef", row)[3])
        return self.type_name(table, base) if base else None

    def fields_of(self, row: int) -> list[str]:
        """Lists an instance's fields, with those that the compiler made."""
        fields = [self.tables.row("Field", it) for it in self.tables.run("TypeDef", row, 4, "Field")]
        return [self.tables.string(name) for flags, name, _ in fields if not flags & _STATIC]

    @cached_property
    def captured_names(self) -> set[str]:
        """The parameters of primary constructors that its types keep."""
        names = (self.tables.string(name) for _, name, _ in self.tables.rows("Field"))
        return {name[1:-2] for name in names if name.endswith(">P")}

    @cached_property
    def computed_names(self) -> set[str]:
        """The properties of its types that run code."""
        return {name for row in self.types.values() for name, stored in self.members_of(row) if not stored}

    def members_of(self, row: int) -> list[tuple[str, bool]]:
        """Lists an instance's fields and then its properties, each with whether it is stored and not computed."""
        tables, names = self.tables, self.fields_of(row)
        members = [(name, True) for name in names if not name.startswith(("<", "CS$<"))]
        for number in self._properties.get(row, ()):
            getter = self._getters.get(number)
            hidden = self._attributes.get(("Property", number, "DebuggerBrowsableAttribute"), b"")[2:3] == b"\0"
            if getter and not hidden and not tables.row("Method", getter)[2] & _STATIC:
                name = tables.string(tables.row("Property", number)[1])
                members.append((name, any(field.startswith(f"<{name}>") for field in names)))
        return members

    def display_of(self, row: int) -> str | None:
        """Gives the text of a type's `DebuggerDisplay` attribute."""
        blob = Blob(self._attributes.get(("TypeDef", row, "DebuggerDisplayAttribute"), b""), 2)
        if not blob or blob.data[2] == 0xFF:  # which stands for null
            return None
        size = blob.unsigned()
        return blob.data[blob.at : blob.at + size].decode(errors="replace")

    def owner_of(self, member: int, table: str = "Method") -> int:
        """Finds the row of the type that has a method, or a `Field`."""
        rows, column = range(1, self.tables.count("TypeDef") + 1), 5 if table == "Method" else 4
        return bisect_right(rows, member, key=lambda row: self.tables.row("TypeDef", row)[column])

    def methods(self) -> Iterator[tuple[int, str, str]]:
        """Yields each method's row, the name of its type, and its own name."""
        for owner, row in self.types.items():
            for method in self.tables.run("TypeDef", row, 5, "Method"):
                yield method, owner, self.tables.string(self.tables.row("Method", method)[3])

    def methods_named(self, row: int, name: str) -> list[int]:
        tables = self.tables
        return [
            it for it in tables.run("TypeDef", row, 5, "Method") if tables.string(tables.row("Method", it)[3]) == name
        ]

    def instructions(self, method: int) -> Iterator[Instruction]:
        address = self.tables.row("Method", method)[0]
        start, place = max(it for it in self._sections if it[0] <= address)
        return decode(self._image, place + address - start)

    def callee(self, token: int) -> tuple[str, str]:
        """Names the method or the field in an instruction's operand: its type, and itself."""
        tables, table, row = self.tables, _TOKENS[token >> 24], token & 0xFFFFFF
        if table == "MethodSpec":
            table, row = choice("Callee", tables.row(table, row)[0])
        if table == "MemberRef":
            parent, name, _ = tables.row(table, row)
            return self.type_name(*choice("Parent", parent)), tables.string(name)
        name = tables.row(table, row)[3 if table == "Method" else 1]
        return self.type_name("TypeDef", self.owner_of(row, table)), tables.string(name)

    def result_type(self, method: int) -> str:
        return self._types_of(method, self.owner_of(method))[1][0]

    def parameter_names(self, method: int) -> list[str]:
        rows = (self.tables.row("Param", it) for it in self.tables.run("Method", method, 5, "Param"))
        return [self.tables.string(name) for _, position, name in rows if position]

    def signature(self, method: int, owner: str) -> tuple[int, list[str]]:
        """Returns a method's generic arity, and its parameters' types as C# spells them, without namespaces."""
        arity, types = self._types_of(method, self.types[owner])
        return arity, types[1:]

    def _types_of(self, method: int, owner: int) -> tuple[int, list[str]]:
        blob = Blob(self.tables.blob(self.tables.row("Method", method)[4]))
        arity = blob.unsigned() if blob.unsigned() & 0x10 else 0
        generics = {0x13: self._generics["TypeDef", owner], 0x1E: self._generics["Method", method]}
        return arity, [self._spell(blob, generics) for _ in range(blob.unsigned() + 1)]

    def _spell(self, blob: Blob, generics: dict[int, list[str]]) -> str:
        match kind := blob.unsigned():
            case 0x0F | 0x10 | 0x1D:
                return self._spell(blob, generics) + {0x0F: "*", 0x10: "", 0x1D: "[]"}[kind]
            case 0x11 | 0x12:
                return self.type_name(*choice("Type", blob.unsigned())).rpartition(".")[2].partition("`")[0]
            case 0x13 | 0x1E:
                return generics[kind][blob.unsigned()]
            case 0x14:
                element, rank = self._spell(blob, generics), blob.unsigned()
                for _ in range(2):  # the sizes, and the lower bounds
                    for _ in range(blob.unsigned()):
                        blob.unsigned()
                return f"{element}[{',' * (rank - 1)}]"
            case 0x15:
                name = self._spell(blob, generics)
                arguments = ",".join(self._spell(blob, generics) for _ in range(blob.unsigned()))
                return f"{arguments}?" if name == "Nullable" else f"{name}<{arguments}>"
            case 0x1B:
                blob.unsigned()
                return f"delegate*<{','.join(self._spell(blob, generics) for _ in range(blob.unsigned() + 1))}>"
            case 0x1F | 0x20:  # a modifier
                blob.unsigned()
                return self._spell(blob, generics)
        return PRIMITIVES.get(kind, "?")

    @cached_property
    def _outer(self) -> dict[int, int]:
        return {row[0]: row[1] for row in self.tables.rows("NestedClass")}

    @cached_property
    def _properties(self) -> dict[int, range]:
        maps = enumerate(self.tables.rows("PropertyMap"), 1)
        return {owner: self.tables.run("PropertyMap", number, 1, "Property") for number, (owner, _) in maps}

    @cached_property
    def _getters(self) -> dict[int, int]:
        return {owner >> 1: method for kind, method, owner in self.tables.rows("Semantics") if kind & _GETTER}

    @cached_property
    def _generics(self) -> dict[tuple[str, int], list[str]]:
        names = defaultdict(list)
        for _, _, owner, name in self.tables.rows("GenericParam"):
            names[choice("Owner", owner)].append(self.tables.string(name))
        return names

    @cached_property
    def _attributes(self) -> dict[tuple[str, int, str], bytes]:
        """Gives the arguments of each `Debugg...` attribute, by the table and row that bear it, and its name."""
        tables, names = self.tables, {}
        for number, (parent, _, _) in enumerate(tables.rows("MemberRef"), 1):
            table, row = choice("Parent", parent)
            if table == "TypeRef" and (name := tables.string(tables.row(table, row)[1])).startswith("Debugg"):
                names[number << 3 | 3] = name
        if own := self.types.get("System.Diagnostics.DebuggerBrowsableAttribute"):  # this is the core library
            names[tables.row("TypeDef", own)[5] << 3 | 2] = "DebuggerBrowsableAttribute"
        return {
            (*choice("HasAttribute", bearer), names[constructor]): tables.blob(value)
            for bearer, constructor, value in tables.rows("Attribute")
            if constructor in names
        }


def read_assembly(path: Path) -> Assembly | None:
    """Reads an assembly, or returns None for any other kind of file."""
    try:
        pdb = path.with_suffix(".pdb")
        return _read(path, path.stat().st_mtime_ns, pdb.exists() and pdb.stat().st_mtime_ns)
    except MALFORMED:
        return None


@lru_cache(maxsize=512)
def _read(path: Path, *versions: int) -> Assembly:
    return Assembly(path)

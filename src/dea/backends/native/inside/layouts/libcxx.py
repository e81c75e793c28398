"""Reads the types of LLVM's C++ library, mostly by the order of their words: their members have been renamed."""

from __future__ import annotations

import contextlib
import platform
import sys
from functools import lru_cache

from ..kinds import ArrayView, FixedTextView, PointerView, SequenceView, StringView
from ..raw import RawValue, Type, UnknownLayoutError, UnreadableError
from ..views import Reader, View
from . import common
from .common import MAX_ENTRIES, Layout, Nodes, require, words


@lru_cache(maxsize=256)
def _has_text_first(string: Type) -> bool:
    """Says whether a string has the alternate layout, as on Apple's Arm. If its type does not tell, the host does."""
    level = list(string.fields)
    while level:
        for long in (it.type for it in level if it.name == "__l" and it.type.fields):
            return long.fields[0].name == "__data_"
        level = [inner for it in level for inner in it.type.fields]
    return sys.platform == "darwin" and platform.machine() == "arm64"


def _string(reader: Reader, raw: RawValue) -> View:
    """A short string lies in the object itself, beside one byte that holds its length and says that it is short."""
    found, (_, width) = words(reader, raw, 3), common.character_of(raw)
    if text_first := _has_text_first(raw.type):
        is_long, length = divmod(found[2] >> 8 * (reader.word_size - 1), 128)
    else:
        length, is_long = divmod(found[0] & 0xFF, 2)
    if is_long:
        return common.string(reader, raw, found[0 if text_first else 2], found[1])
    if not (address := raw.address()):
        raise UnknownLayoutError(raw.type.name)
    require((length + 1) * width < 3 * reader.word_size)
    return common.string(reader, raw, address + width * (not text_first), length)


def _string_view(reader: Reader, raw: RawValue) -> View:
    return common.string(reader, raw, *words(reader, raw, 2))


def _vector(reader: Reader, raw: RawValue) -> View:
    (first, end, limit), element = words(reader, raw, 3), raw.type.argument(0)
    count, rest = divmod(end - first, element.size or 1)
    require(not rest and end <= limit)
    return ArrayView(reader, reader.at(element, first), count)


def _bit_vector(reader: Reader, raw: RawValue) -> View:
    return common.bits(reader, *words(reader, raw, 2))


def _array(reader: Reader, raw: RawValue) -> View:
    return reader.view(raw.member("__elems_"))


def _span(reader: Reader, raw: RawValue) -> View:
    fixed = raw.type.size == reader.word_size
    count = int(raw.type.canonical.rpartition(",")[2].strip(" >UuLl")) if fixed else words(reader, raw, 2)[1]
    return ArrayView(reader, reader.at(raw.type.argument(0), words(reader, raw, 1)[0]), count)


def _deque(reader: Reader, raw: RawValue) -> View:
    (_, table, end, _, start, count), element = words(reader, raw, 6), raw.type.argument(0)
    per_block = 4096 // element.size if 0 < element.size < 256 else 16
    require(start + count <= (end - table) // reader.word_size * per_block)
    return common.blocks(reader, element, table, per_block, start, count)


def _tree(reader: Reader, raw: RawValue) -> View:
    """A node begins with its left and right children, its parent, and its colour."""
    (_, root, count), nodes, address = words(reader, raw, 3), Nodes(reader, raw, links=4, padded=False), raw.address()
    require(count < MAX_ENTRIES and (not (count and address) or nodes.link(root, 2) == address + nodes.word))
    return nodes.tree(root, count, left=0)


def _hash_table(reader: Reader, raw: RawValue) -> View:
    _, _, first, count = words(reader, raw, 4)
    require(count < MAX_ENTRIES and bool(count) == bool(first))
    return Nodes(reader, raw, links=2).chain(first, count)


def _list(reader: Reader, raw: RawValue) -> View:
    (_, first, count), nodes = words(reader, raw, 3), Nodes(reader, raw, links=2)
    require(count < MAX_ENTRIES and raw.address() in (None, nodes.link(first, 0)))
    return nodes.chain(first, count, forward=1)


def _forward_list(reader: Reader, raw: RawValue) -> View:
    return Nodes(reader, raw, links=1).chain(words(reader, raw, 1)[0], None)


def _optional(reader: Reader, raw: RawValue) -> View:
    return common.optional(reader, raw.member("__engaged_"), raw.member("__val_"))


def _variant(reader: Reader, raw: RawValue) -> View:
    inner = raw.member(next(iter(raw.type.members), ""))
    return common.alternative(reader, inner.member("__index"), inner.member("__data"), ("__head", "__tail"), 1)


def _tuple(reader: Reader, raw: RawValue) -> View:
    elements = [member for _, member in raw.member("__base_").members()] if raw.type.members else []
    return SequenceView(reader, len(elements), elements.__getitem__)


def _smart_pointer(reader: Reader, raw: RawValue) -> View:
    return common.smart_pointer(reader, raw, raw.member("__ptr_").pointer())


def _iterator(reader: Reader, raw: RawValue) -> View:
    """Reads the iterator of a vector or a string."""
    return PointerView(reader, raw.type.argument(0).target, words(reader, raw, 1)[0])


def _tree_iterator(reader: Reader, raw: RawValue) -> View:
    (node,), of_map = words(reader, raw, 1), "__map_" in raw.type.canonical.partition("<")[0]
    entry = _pair_in(raw.type.argument(0).argument(0)) if of_map else raw.type.argument(0)
    if not node or _is_tree_end(reader, node):
        return FixedTextView("end" if node else "0x0")
    return PointerView(reader, entry, node + common.aligned(3 * reader.word_size + 1, entry.alignment))


def _is_tree_end(reader: Reader, node: int) -> bool:
    """The end is the tree's own link to its root, between its first node and its size. No parent has it as a child."""

    def link(node: int, index: int) -> int:
        return int.from_bytes(reader.peek(node + index * reader.word_size, reader.word_size), sys.byteorder)

    with contextlib.suppress(UnreadableError):
        right, parent = link(node, 1), link(node, 2)
        if not right or link(right, 2) == node:
            return link(node, -1) == node or not (link(parent, 0) == node or link(parent, 1) == node)
    return True


def _hash_iterator(reader: Reader, raw: RawValue) -> View:
    (node,), of_map = words(reader, raw, 1), "_map_" in raw.type.canonical.partition("<")[0]
    if not node:
        return FixedTextView("end")
    held = (raw.type.argument(0) if of_map else raw.type).argument(0).target.argument(0)
    entry = _pair_in(held) if of_map else held
    return PointerView(reader, entry, node + common.aligned(2 * reader.word_size, entry.alignment))


def _pair_in(wrapper: Type) -> Type:
    if not wrapper.fields:
        raise UnknownLayoutError(wrapper.name)
    return wrapper.fields[0].type


def _string_stream(reader: Reader, raw: RawValue) -> View:
    """Reads what `str()` gives. After two words, its buffer has three pointers for reading and three for writing."""
    buffer = raw.member("__sb_")
    _, _, read, _, read_end, written, written_end = words(reader, buffer, 7)
    start, end = (written, max(written_end, buffer.member("__hm_").integer())) if written else (read, read_end)
    return StringView(reader, start, end - start)


def _path(reader: Reader, raw: RawValue) -> View:
    return reader.view(raw.member("__pn_"))


_BY_NAME: dict[str, Layout] = {
    "basic_string<": _string,
    "basic_string_view<": _string_view,
    "vector<bool(?=[,>])": _bit_vector,
    "vector<": _vector,
    "array<": _array,
    "span<": _span,
    "deque<": _deque,
    "(stack|queue|priority_queue)<": common.adapted,
    "(multi)?(map|set)<": _tree,
    "unordered_(multi)?(map|set)<": _hash_table,
    "list<": _list,
    "forward_list<": _forward_list,
    "tuple<": _tuple,
    "optional<": _optional,
    "variant<": _variant,
    "(unique|shared|weak)_ptr<": _smart_pointer,
    "__wrap_iter<": _iterator,
    "__(tree|map)_(const_)?iterator<": _tree_iterator,
    "__hash_(map_)?(const_)?iterator<": _hash_iterator,
    "basic_[io]?stringstream<char(?=[,>])": _string_stream,
    "bitset<": common.bitset,
    "atomic<": common.atomic,
    "basic_[io]?fstream<": common.file_stream,
}
LAYOUTS = {f"std::__(1|ndk1)::{name}.*>$": read for name, read in _BY_NAME.items()}
LAYOUTS[r"std::__(1|ndk1)::__fs::filesystem::path$"] = _path

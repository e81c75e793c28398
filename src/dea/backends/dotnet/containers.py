"""Lists what the framework's collections hold, from their private fields and in the order of a `foreach`.

A reader raises `LookupError` or `ValueError` if the fields are not as it knows them.
"""

import asyncio
import math
import re
from collections.abc import AsyncIterator, Awaitable, Callable, Collection
from functools import partial
from typing import NamedTuple, Protocol

from dea.dap import Body

MAX_ENTRIES = 200
"""Entries read at a time of a collection in which each costs a request."""
MAX_UNCOUNTED = 2000
"""Nodes or buckets visited of a collection that does not say where its entries are, or how many."""
BUCKETS_AT_ONCE = 32


class Entry(NamedTuple):
    value: Body
    key: Body | None = None
    path: str = ""
    """What leads from the collection to the value, where that outlasts a removal better than an index."""


Listing = tuple[list[Entry], int]
"""A range of entries, and how many there are in all."""


class Fetcher(Protocol):
    async def fields(self, holder: Body, names: Collection[str] | None = None) -> dict[str, Body]: ...

    async def elements(self, array: Body, start: int, count: int) -> list[Body]: ...

    async def entries(self, collection: Body, start: int, count: int) -> Listing: ...


class Container(NamedTuple):
    kind: str
    access: str
    """The C# that follows the collection to give an entry, with `{}` for its index."""
    read: Callable[[Fetcher, Body, int, int], Awaitable[Listing]]


def sizes(array: Body) -> list[int]:
    """Gives the size of each of an array's dimensions."""
    found = re.search(r"\[(\d[\d, ]*)\]", array["value"])
    return list(map(int, found[1].split(","))) if found else [0]


def length_of(array: Body) -> int:
    return math.prod(sizes(array))


def number_of(field: Body) -> int:
    return int(field["value"])


def is_null(field: Body) -> bool:
    if field["value"] != "null" and not field.get("variablesReference"):
        raise ValueError(field["value"])  # it could not be read
    return bool(field["value"] == "null")


async def named(fetcher: Fetcher, holder: Body, *names: str) -> list[Body]:
    """Fetches these fields of an object."""
    found = await fetcher.fields(holder, names)
    return [found[name] for name in names]


async def _slice(fetcher: Fetcher, array: Body, first: int, size: int, start: int, count: int) -> Listing:
    """Reads from the `size` elements that begin at `first`, and go on at the array's start if they reach its end."""
    if (count := min(count, size - start)) <= 0:
        return [], size
    first = (first + start) % length_of(array)
    found = await fetcher.elements(array, first, min(count, length_of(array) - first))
    found = found + await fetcher.elements(array, 0, count - len(found)) if len(found) < count else found
    return list(map(Entry, found)), size


async def _buffer(names: tuple[str, ...], fetcher: Fetcher, holder: Body, start: int, count: int) -> Listing:
    """Takes the names of an array, of how much of it is used, and perhaps of where that begins."""
    array, size, *first = await named(fetcher, holder, *names)
    if number_of(size) and not (array.get("type") or "").endswith("]"):
        raise ValueError(array["value"])
    offset = number_of(first[0]) & 0x7FFFFFFF if first else 0  # in a Memory, the top bit says that it is pinned
    return await _slice(fetcher, array, offset, number_of(size), start, count)


async def _stack(fetcher: Fetcher, holder: Body, start: int, count: int) -> Listing:
    array, size = await named(fetcher, holder, "_array", "_size")
    end = number_of(size) - start
    found, _ = await _slice(fetcher, array, 0, end, max(0, end - count), count)
    return found[::-1], number_of(size)


async def _parallel_arrays(names: tuple[str, ...], fetcher: Fetcher, holder: Body, start: int, count: int) -> Listing:
    keys, values, *used = await named(fetcher, holder, *names)
    size = number_of(used[0]) if used else length_of(keys)
    found = [(await _slice(fetcher, it, 0, size, start, min(count, MAX_ENTRIES)))[0] for it in (keys, values)]
    return [Entry(value.value, key.value) for key, value in zip(*found, strict=True)], size


async def _wrapper(name: str, fetcher: Fetcher, holder: Body, start: int, count: int) -> Listing:
    (inner,) = await named(fetcher, holder, name)
    found, size = await fetcher.entries(inner, start, count)
    return [it._replace(path="") for it in found], size


async def _view(part: str, fetcher: Fetcher, holder: Body, start: int, count: int) -> Listing:
    """Reads the `Keys` or the `Values` of a dictionary."""
    found, size = await _wrapper("_dictionary", fetcher, holder, start, count)
    return [Entry(getattr(it, part)) for it in found], size


async def _single(fetcher: Fetcher, holder: Body, start: int, count: int) -> Listing:
    return list(map(Entry, await named(fetcher, holder, "_item")))[start : start + count], 1


async def _pair(fetcher: Fetcher, entry: Entry, names: tuple[str, str] = ("key", "value")) -> Entry:
    key, value = await named(fetcher, entry.value, *names)
    return Entry(value, key)


async def _sorted_dictionary(fetcher: Fetcher, holder: Body, start: int, count: int) -> Listing:
    found, size = await _wrapper("_set", fetcher, holder, start, count)
    return [await _pair(fetcher, it) for it in found], size


async def _ordered_dictionary(fetcher: Fetcher, holder: Body, start: int, count: int) -> Listing:
    found, size = await _buffer(("_entries", "_count"), fetcher, holder, start, min(count, MAX_ENTRIES))
    return [await _pair(fetcher, it, ("Key", "Value")) for it in found], size


async def _hash_table(fetcher: Fetcher, holder: Body, start: int, count: int) -> Listing:
    fields = await fetcher.fields(holder, ("_entries", "_count", "_freeCount"))
    used, free = number_of(fields["_count"]), number_of(fields["_freeCount"])
    count = min(count, MAX_ENTRIES)
    first = skipped = 0 if free else start  # with holes, the place of an entry is only found by counting
    found: list[Entry] = []
    while first < used and skipped + len(found) < start + count:
        batch = min(used - first, start + count - skipped - len(found))
        slots = await asyncio.gather(*map(fetcher.fields, await fetcher.elements(fields["_entries"], first, batch)))
        for number, slot in enumerate(slots, first):
            if number_of(slot.get("next") or slot["Next"]) >= -1:  # else it is on the free list
                name = "value" if "key" in slot else "Value"
                found.append(Entry(slot[name], slot.get("key"), f"._entries[{number}].{name}"))
        first += batch
    return found[start - skipped :], used - free


async def _take(walk: AsyncIterator[Entry], size: int | None, start: int, count: int) -> Listing:
    """Takes a range of what a walk gives. Without a size, it walks to the end to find that out."""
    end = start + min(count, MAX_ENTRIES)
    found: list[Entry] = []
    while (size is None or len(found) < min(size, end)) and (entry := await anext(walk, None)):
        found.append(entry)
        if size is None and len(found) > MAX_UNCOUNTED:
            raise ValueError("too long to count")
    return found[start:end], len(found) if size is None else size


async def _chain(fetcher: Fetcher, node: Body, link: str, *names: str) -> AsyncIterator[Entry]:
    """Follows linked nodes. The names are those of a node's value, and perhaps of its key."""
    while not is_null(node):
        node, value, *key = await named(fetcher, node, link, *names)
        yield Entry(value, key[0] if key else None)


async def _tree(fetcher: Fetcher, node: Body, left: str, right: str, *names: str) -> AsyncIterator[Entry]:
    """Walks a binary tree in order. An immutable one ends in empty nodes, which have no `_left`."""
    above: list[list[Body]] = []
    while True:
        while not is_null(node):
            node, *rest = await named(fetcher, node, left, right, *names)
            above += [] if left == "_left" and is_null(node) else [rest]
        if not above:
            return
        node, value, *key = above.pop()
        yield Entry(value, key[0] if key else None)


async def _linked_list(fetcher: Fetcher, holder: Body, start: int, count: int) -> Listing:
    head, size = await named(fetcher, holder, "head", "count")
    return await _take(_chain(fetcher, head, "next", "item"), number_of(size), start, count)


async def _sorted_set(fetcher: Fetcher, holder: Body, start: int, count: int) -> Listing:
    root, size = await named(fetcher, holder, "root", "count")
    return await _take(_tree(fetcher, root, "Left", "Right", "Item"), number_of(size), start, count)


async def _concurrent_dictionary(fetcher: Fetcher, holder: Body, start: int, count: int) -> Listing:
    (tables,) = await named(fetcher, holder, "_tables")
    buckets, counts = await named(fetcher, tables, "_buckets", "_countPerLock")
    end = min(length_of(buckets), MAX_UNCOUNTED + 4 * start)

    async def head_of(bucket: Body) -> Body:  # since .NET 8, a struct holds it
        return (await named(fetcher, bucket, "_node"))[0] if bucket["type"].endswith("VolatileNode") else bucket

    async def walk() -> AsyncIterator[Entry]:
        for first in range(0, end, BUCKETS_AT_ONCE):
            batch = await fetcher.elements(buckets, first, min(BUCKETS_AT_ONCE, end - first))
            for head in await asyncio.gather(*map(head_of, batch)):
                async for entry in _chain(fetcher, head, "_next", "_value", "_key"):
                    yield entry

    return await _take(walk(), sum(map(number_of, await fetcher.elements(counts, 0, length_of(counts)))), start, count)


async def _concurrent_queue(fetcher: Fetcher, holder: Body, start: int, count: int) -> Listing:
    (segment,), size, count = await named(fetcher, holder, "_head"), 0, min(count, MAX_ENTRIES)
    found: list[Entry] = []
    while not is_null(segment):
        names = ("_slots", "_headAndTail", "_frozenForEnqueues", "_nextSegment")
        slots, ends, frozen, segment = await named(fetcher, segment, *names)
        head, tail = map(number_of, await named(fetcher, ends, "Head", "Tail"))
        held = (tail - head - 2 * length_of(slots) * (frozen["value"] == "true")) % 2**32
        found += (await _slice(fetcher, slots, head, held, max(0, start - size), count - len(found)))[0]
        size += held
    return [Entry((await named(fetcher, it.value, "Item"))[0]) for it in found], size


async def _concurrent_stack(fetcher: Fetcher, holder: Body, start: int, count: int) -> Listing:
    (head,) = await named(fetcher, holder, "_head")
    return await _take(_chain(fetcher, head, "_next", "_value"), None, start, count)


async def _concurrent_bag(fetcher: Fetcher, holder: Body, start: int, count: int) -> Listing:
    (queue,), size = await named(fetcher, holder, "_workStealingQueues"), 0
    found: list[Entry] = []
    while not is_null(queue):  # one for each thread, with its newest element first
        array, head, tail, queue = await named(fetcher, queue, "_array", "_headIndex", "_tailIndex", "_nextQueue")
        held, wanted = number_of(tail) - number_of(head), count - len(found)
        end = held - max(0, start - size)
        found += (await _slice(fetcher, array, number_of(head), end, max(0, end - wanted), wanted))[0][::-1]
        size += held
    return found, size


async def _immutable_tree(names: tuple[str, ...], fetcher: Fetcher, holder: Body, start: int, count: int) -> Listing:
    fields = await fetcher.fields(holder, ("_root", "_count"))
    size = fields.get("_count") or (await named(fetcher, fields["_root"], "_count"))[0]
    return await _take(_tree(fetcher, fields["_root"], "_left", "_right", *names), number_of(size), start, count)


async def _immutable_set(fetcher: Fetcher, holder: Body, start: int, count: int) -> Listing:
    root, size = await named(fetcher, holder, "_root", "_count")

    async def walk() -> AsyncIterator[Entry]:
        async for bucket in _tree(fetcher, root, "_left", "_right", "_value"):
            first, others = await named(fetcher, bucket.value, "_firstValue", "_additionalElements")
            yield Entry(first)
            async for entry in _tree(fetcher, others, "_left", "_right", "_key"):
                yield entry

    return await _take(walk(), number_of(size), start, count)


async def _immutable_dictionary(fetcher: Fetcher, holder: Body, start: int, count: int) -> Listing:
    found, size = await _immutable_set(fetcher, holder, start, count)
    return [await _pair(fetcher, it) for it in found], size


async def _immutable_stack(fetcher: Fetcher, holder: Body, start: int, count: int) -> Listing:
    found = await _whole_stack(fetcher, holder)
    return found[start : start + count], len(found)


async def _immutable_queue(fetcher: Fetcher, holder: Body, start: int, count: int) -> Listing:
    front, back = [await _whole_stack(fetcher, it) for it in await named(fetcher, holder, "_forwards", "_backwards")]
    return (front + back[::-1])[start : start + count], len(front) + len(back)


async def _whole_stack(fetcher: Fetcher, top: Body) -> list[Entry]:
    found = []
    async for entry in _chain(fetcher, top, "_tail", "_head"):
        found.append(entry)
        if len(found) > MAX_UNCOUNTED:
            raise ValueError("too long to count")
    return found[:-1]  # the last node is the empty stack


_INDEX, _COPIED, _NTH, _NTH_VALUE = "[{}]", ".ToArray()[{}]", ".ElementAt({})", ".ElementAt({}).Value"
_LIST, _MEMORY = partial(_buffer, ("_items", "_size")), partial(_buffer, ("_object", "_length", "_index"))
_BY_NAMESPACE = {
    "": {  # what the compiler makes of a collection expression
        "<>z__ReadOnlyArray`1": Container("sequence", _INDEX, partial(_wrapper, "_items")),
        "<>z__ReadOnlyList`1": Container("sequence", _INDEX, partial(_wrapper, "_items")),
        "<>z__ReadOnlySingleElementList`1": Container("sequence", _INDEX, _single),
    },
    "System.": {
        "ArraySegment`1": Container("sequence", _INDEX, partial(_buffer, ("_array", "_count", "_offset"))),
        "Memory`1": Container("sequence", _COPIED, _MEMORY),
        "ReadOnlyMemory`1": Container("sequence", _COPIED, _MEMORY),
        "Collections.ArrayList": Container("sequence", _INDEX, _LIST),
    },
    "System.Collections.Generic.": {
        "List`1": Container("sequence", _INDEX, _LIST),
        "Queue`1": Container("sequence", _COPIED, partial(_buffer, ("_array", "_size", "_head"))),
        "Stack`1": Container("sequence", _COPIED, _stack),
        "HashSet`1": Container("sequence", _NTH, _hash_table),
        "Dictionary`2": Container("map", _NTH_VALUE, _hash_table),
        "Dictionary`2.KeyCollection": Container("sequence", _NTH, partial(_view, "key")),
        "Dictionary`2.ValueCollection": Container("sequence", _NTH, partial(_view, "value")),
        "LinkedList`1": Container("sequence", _NTH, _linked_list),
        "OrderedDictionary`2": Container("map", _NTH_VALUE, _ordered_dictionary),
        "PriorityQueue`2": Container("sequence", f".UnorderedItems{_NTH}", partial(_buffer, ("_nodes", "_size"))),
        "SortedDictionary`2": Container("map", _NTH_VALUE, _sorted_dictionary),
        "SortedList`2": Container("map", _NTH_VALUE, partial(_parallel_arrays, ("keys", "values", "_size"))),
        "SortedSet`1": Container("sequence", _NTH, _sorted_set),
    },
    "System.Collections.ObjectModel.": {
        "Collection`1": Container("sequence", _INDEX, partial(_wrapper, "items")),
        "ReadOnlyCollection`1": Container("sequence", _INDEX, partial(_wrapper, "list")),
        "ReadOnlyDictionary`2": Container("map", _NTH_VALUE, partial(_wrapper, "m_dictionary")),
        "ReadOnlySet`1": Container("sequence", _NTH, partial(_wrapper, "_set")),
    },
    "System.Collections.Concurrent.": {
        "BlockingCollection`1": Container("sequence", _NTH, partial(_wrapper, "_collection")),
        "ConcurrentBag`1": Container("sequence", _NTH, _concurrent_bag),
        "ConcurrentDictionary`2": Container("map", _NTH_VALUE, _concurrent_dictionary),
        "ConcurrentQueue`1": Container("sequence", _NTH, _concurrent_queue),
        "ConcurrentStack`1": Container("sequence", _NTH, _concurrent_stack),
    },
    "System.Collections.Immutable.": {
        "ImmutableArray`1": Container("sequence", _INDEX, partial(_wrapper, "array")),
        "ImmutableDictionary`2": Container("map", _NTH_VALUE, _immutable_dictionary),
        "ImmutableHashSet`1": Container("sequence", _NTH, _immutable_set),
        "ImmutableList`1": Container("sequence", _INDEX, partial(_immutable_tree, ("_key",))),
        "ImmutableQueue`1": Container("sequence", _NTH, _immutable_queue),
        "ImmutableSortedDictionary`2": Container("map", _NTH_VALUE, partial(_immutable_tree, ("_value", "_key"))),
        "ImmutableSortedSet`1": Container("sequence", _INDEX, partial(_immutable_tree, ("_key",))),
        "ImmutableStack`1": Container("sequence", _NTH, _immutable_stack),
    },
    "System.Collections.Frozen.": {
        "FrozenDictionary`2": Container("map", _NTH_VALUE, partial(_parallel_arrays, ("_keys", "_values"))),
        "FrozenSet`1": Container("sequence", _NTH, partial(_wrapper, "_items")),
    },
}
CONTAINERS = {space + name: it for space, types in _BY_NAMESPACE.items() for name, it in types.items()}
"""By the type's name in metadata."""

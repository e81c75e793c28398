"""Says what Python's own functions and methods do to containers and objects, since their code is not recorded.

The names are only a claim: the server heeds one if the receiver was a built-in container, and no recorded code ran.
"""

from __future__ import annotations

import builtins

from ......portable.recording import Effect, Role


def _table(**names: str) -> dict[str, Effect]:
    return {name: effect for effect, listed in names.items() for name in listed.split()}  # type: ignore[misc]


CHANGING_METHODS = _table(
    append="append add",
    extend="extend",
    prepend="appendleft",
    insert="insert",
    pop="pop",
    shift="popleft",
    remove="remove discard",
    clear="clear",
    reorder="sort reverse rotate move_to_end",
    update="update",
    default="setdefault",
    unknown="popitem extendleft subtract difference_update intersection_update symmetric_difference_update",
)
READING_METHODS = _table(
    get="get get_nowait result", copy="copy keys", items="items", values="values", select="most_common"
)
CHANGING_FUNCTIONS = _table(
    set_field="setattr __setattr__",
    delete_field="delattr",
    unknown="heappush heappop heappushpop heapreplace insort insort_left insort_right",
    reorder="shuffle heapify",
)
READING_FUNCTIONS = _table(
    get_field="getattr",
    next="next anext",
    copy="list tuple dict iter deque copy deepcopy OrderedDict",
    reverse="reversed",
    select="sorted set frozenset filter chain islice sample nlargest nsmallest",
    pick="min max choice cast",
    enumerate="enumerate",
    zip="zip",
    size="len bool",
    identity="isinstance issubclass type id callable hasattr",
    self="super",
)
EXPECTING = {
    *("assertEqual", "assertEquals", "assertListEqual", "assertDictEqual", "assertTupleEqual", "assertSetEqual"),
    *("assertSequenceEqual", "assertMultiLineEqual", "assertAlmostEqual", "assertIs", "assert_equal"),
}
CONSUMERS = {
    *("all", "any", "dict", "frozenset", "list", "max", "min", "next", "set", "sorted", "sum", "tuple"),
    *("join", "extend", "update", "Counter", "deque", "fsum", "mean"),
}
"""These run a generator expression before they return."""
BUILTINS = frozenset(vars(builtins))
_READERS = ("__getattr__", "__getattribute__", "__get__", "__getitem__", "__missing__")


def role_of(method: str) -> Role:
    if method in ("__init__", "__post_init__"):
        return "constructs"
    if method in ("__call__", "__new__"):
        return "calls"
    return "reads" if method in _READERS else "operates" if method[:2] == method[-2:] == "__" else ""

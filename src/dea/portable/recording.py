"""Defines the files of a recording, which a language's recorder writes and `dea.recording` reads.

    FOLDER/DIGEST.unit      a `Unit`: what is known of one source file before it runs
    FOLDER/RUN/index        lines of JSON about one process: `Process`, then each `Loaded` and `Kind` as it comes
    FOLDER/RUN/N.events     segment N of its events, which ends at the first one whose site is 0
    FOLDER/RUN/N.texts      the texts that they name

A unit is a tree of nodes for each statement. An event says that one node was evaluated, and to what. Its site is the
node's number, plus the number at which that unit was loaded.
"""

from __future__ import annotations

from typing import Any, Literal, NamedTuple

EVENT = "<IHHq"
"""The site, the kind of the value, the thread, and the payload."""
EVENT_SIZE = 16
TEXT = "<II"
"""Comes before each text: the size of its UTF-8, and its true length. A longer one keeps only its start and its end."""
STOPPED = "stopped"
"""The name of an empty file in a run's folder, if its recorder could write no more."""

# Sites that belong to no unit.
CLOCK = 1
"""The time in nanoseconds. A call that begins or ends has one before it, unless the last is under a step old."""
CLOCK_STEP = 50_000
PREVIEW = 2
"""How the value of the next event is spelled."""
OUTPUT = 3
FIRST_SITE = 4

# Kinds that every run has.
UNTOLD, NOTHING, TRUTH, INTEGER, FLOAT, STRING, PASSED = range(7)
"""A test that is true has the kind `PASSED` and the payload 1. One that is false is `UNTOLD`."""

SIZE_SHIFT = 48
"""A container's payload has its identity below this bit, and its size above."""
LARGE = 0x7FFF
"""The size of any container that holds this many, or more."""

Family = Literal[
    "untold", "nothing", "truth", "integer", "float",
    "string", "spelled", "module", "class",
    "list", "tuple", "map", "set", "object", "generator",
]  # fmt: skip
"""What a payload holds: in the first row a number, in the second the place of a text, in the third an identity."""

# What the events of a node do besides giving its value. These are bits.
ENTERS, LEAVES, CHANGES, CREATES = 1, 2, 4, 8

Op = Literal[
    "constant",  # detail: its value; or for one that JSON cannot hold, [its spelling]
    "variable",  # [the cell, if an enclosing call owns it]; detail: the variable
    "parameter",  # detail: [name, position or None, "" or "*" or "**", whether it has a default]
    "imported",  # detail: [the end of the unit's name, the variable there]
    "field",  # [object]; detail: its name
    "item",  # [container, key]
    "part",  # [whole]; detail: its position, or None if only its value tells
    "element",  # [iterable]: a round of a loop begins; detail: the node for its running out
    "call",  # [receiver or callee, argument...]; detail: [name, whether there is a receiver, keywords, effect]
    "compute",  # [operand...]; detail: the operator
    "choice",  # [condition, if true, if false]
    "first",  # [operand...]: the last that was evaluated
    "sequence",  # [element...]
    "mapping",  # [key, value, key, value...]; a spread stands for both
    "spread",  # [container]
    "comprehension",  # [iterable, element, key if it makes a map]
    "received",  # [operand]: what an await, a yield or a `with` gives
    "definition",  # a function, a class or a module, where it gets its name; detail: the scope of a lambda
    "store",  # [holder, value, key if it is no field]; detail: the field
    "delete",  # [holder, key if it is no field]; detail: the field
    "condition",  # [test...]
    "test",  # [operand]; detail: the condition's outcome if this is false, and if true; None where it goes on
    "done",  # [iterable]: a loop has run out
    "handler",  # an exception is caught here
    "raised",  # an exception has come to this call. The payload is the line, and the preview is the exception
    "cell",  # identifies variables that calls share; detail: [the scope that uses them, the one that owns them]
    "mark",  # has no value: a call of its parent follows, or a function begins, pauses, resumes or ends
]


Role = Literal["", "constructs", "calls", "reads", "operates"]
"""Why the language calls a method by itself: its object is made or called, or for a field, an item or an operator."""


class Node(NamedTuple):
    """Part of a statement. Its children have lower numbers, and are evaluated before it."""

    op: Op
    statement: int
    line: int
    text: str
    children: list[int]
    detail: Any
    logged: bool
    """Whether it has events. If not, its value is that of what it copies, or is unknown."""


class Statement(NamedTuple):
    scope: int
    line: int
    last_line: int
    """Of a compound statement, the last of its head."""
    text: str
    context: int
    roots: list[int]


class Context(NamedTuple):
    """What must have happened for a statement to run. Context 0 stands for nothing."""

    outer: int
    needs: list[tuple[int, bool]]
    """Branches, each with the outcome that leads here. A branch is a condition, an element or a handler."""
    deciders: list[int]
    """The nodes of which the latest event has sent the program here."""


class Scope(NamedTuple):
    name: str
    """With the names of the classes and functions around it."""
    kind: Literal["module", "class", "function", "generator", "inline"]
    """Only functions and generators have calls of their own. The rest run as part of whichever call is under way."""
    line: int
    last_line: int
    enter: int
    """The node of which each call has one event, as it begins."""
    parameters: list[int]
    results: list[int]
    yields: list[int]
    cells: list[int]
    """The nodes by whose events its inner functions find the call that defined them."""
    role: Role
    outer: int


class Variable(NamedTuple):
    scope: int
    name: str
    writers: list[int]
    """The nodes whose values it takes."""
    shared: bool
    """Whether other calls than the one that owns it write it."""


class Unit(NamedTuple):
    """Its file has a line of JSON for each field, so that a reader need parse only some. Each record is an array."""

    path: str
    name: str
    """What it is imported as: its path with slashes, and without the suffix."""
    roles: str
    """A hexadecimal digit for each node: `ENTERS` and the other bits."""
    nodes: list[Node]
    statements: list[Statement]
    contexts: list[Context]
    scopes: list[Scope]
    variables: list[Variable]


Effect = Literal[
    # Calls that change the receiver, or else the first argument.
    "append", "extend", "prepend", "insert", "pop", "shift", "remove", "clear", "reorder", "update", "default",
    "set_field", "delete_field", "unknown",
    # Calls that hand on what their receiver or an argument holds.
    "get", "get_field", "next", "copy", "slice", "reverse", "select", "pick", "enumerate", "zip", "items", "values",
    # Calls that read only how large it is, or only which object it is; and any other of the language's own.
    "size", "identity", "builtin",
    # A call that stands for the object whose method is running.
    "self",
    # A test's check that two values are equal.
    "expect",
]  # fmt: skip


class Process(NamedTuple):
    pid: int
    parent: str | None
    """For a fork, the folder of the run whose events come before its own."""
    segment: int
    """The number of its first segment."""
    inherited: int
    """How many events of the segment before that are its own too."""
    lines: int
    """The same for the lines of the parent's index."""


class Loaded(NamedTuple):
    digest: str
    first_site: int


class Kind(NamedTuple):
    number: int
    family: Family
    name: str
    """The type's name. For the family `spelled`, a template such as `Decimal('{}')`."""
    bases: list[str]
    """The names of the classes that it takes fields from, its own first."""
    fields: list[str]
    """Those that its constructor takes by position."""

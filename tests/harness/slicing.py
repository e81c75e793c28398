"""Generates small programs, and slices them the slow and plain way: each value carries the lines that it depends on."""

from dataclasses import dataclass, field
from random import Random

NUMBERS, BOXES, LISTS = ("a", "b", "c"), ("p", "q"), ("xs", "ys")
PRELUDE = """\
class Box:
    pass
"""


@dataclass
class Statement:
    """`kind` names a method of `Slicer`. `parts` are the names and numbers in its text."""

    kind: str
    text: str
    parts: tuple
    body: list = field(default_factory=list)
    other: list = field(default_factory=list)
    line: int = 0


@dataclass
class Function:
    name: str
    parameters: tuple
    body: list


class Generator:
    """All numbers stay below 3, so that equal ones from different places abound."""

    def __init__(self, seed):
        self._random, self._seed, self.functions, self._loops = Random(seed), seed, {}, 0

    def program(self):
        for number in range(2):
            body = [*self._block(3, 1, lists=False), self._make("give", "return {}", self._name())]
            self.functions[f"f{self._seed}_{number}"] = Function(f"f{self._seed}_{number}", (*NUMBERS, *BOXES), body)
        body = [self._make("constant", "{} = {}", it, self._random.randrange(3)) for it in NUMBERS]
        for box in BOXES:
            body += [self._make("box", "{} = Box()", box), self._make("store", "{}.v = {}", box, self._name())]
        body += [self._make("list", "{} = [{}, {}]", it, self._name(), self._name()) for it in LISTS]
        body += [*self._block(10, 2, lists=True), self._make("give", "return {}", self._name())]
        self.functions[f"case_{self._seed}"] = Function(f"case_{self._seed}", (), body)
        return self.functions

    def _name(self):
        return self._random.choice(NUMBERS)

    def _make(self, kind, form, *parts, **blocks):
        return Statement(kind, form.format(*parts), parts, **blocks)

    def _block(self, size, depth, *, lists, is_top=True):
        return [it for _ in range(size) for it in self._statements(depth, lists=lists, is_top=is_top)]

    def _statements(self, depth, *, lists, is_top):
        choice, name, make = self._random.choice, self._name, self._make
        box, items = choice(BOXES), choice(LISTS)
        simple = [
            lambda: make("constant", "{} = {}", name(), self._random.randrange(3)),
            lambda: make("copy", "{} = {}", name(), name()),
            lambda: make("add", "{} = ({} + {} + 1) % 3", name(), name(), name()),
            lambda: make("add", "{} = ({} + {} + 1) % 3", name(), name(), name()),
            lambda: make("swap", "{0}, {1} = {1}, {0}", *self._random.sample(NUMBERS, 2)),
            lambda: make("copy", "{} = {}", box, choice(BOXES)),
            lambda: make("store", "{}.v = {}", box, name()),
            lambda: make("load", "{} = {}.v", name(), box),
        ]
        if self.functions:
            given = [*(name() for _ in NUMBERS), *(choice(BOXES) for _ in BOXES)]
            simple.append(
                lambda: make("call", "{} = {}({}, {}, {}, {}, {})", name(), choice(list(self.functions)), *given)
            )
        if lists:
            simple += [lambda: make("item", "{} = {}[{}]", name(), items, choice([0, 1, -1]))]
        if lists and is_top:
            simple += [
                lambda: make("copy", "{} = {}", items, choice(LISTS)),
                lambda: make("insert", "{}.insert({}, {})", items, choice([0, 1]), name()),
                lambda: make("append", "{}.append({})", items, name()),
                lambda: make("put", "{}[{}] = {}", items, choice([0, -1]), name()),
            ]
        chance = self._random.random()
        if not depth or chance < 0.65:
            return [choice(simple)()]
        body, other = (self._block(it, depth - 1, lists=lists, is_top=False) for it in (2, self._random.randrange(2)))
        if chance < 0.9:
            return [make("branch", "if {} < {}:", name(), name(), body=body, other=other)]
        self._loops += 1
        counter = f"i{self._loops}"
        body.append(make("count", "{0} = {0} + 1", counter))
        return [make("constant", "{} = {}", counter, 0), make("loop", "while {} < {}:", counter, name(), body=body)]


def source(programs):
    """Writes the functions out, and gives each statement its line."""
    text = PRELUDE.splitlines()

    def write(block, indent):
        for it in block:
            text.append("    " * indent + it.text)
            it.line = len(text)
            write(it.body, indent + 1)
            text.extend(["    " * indent + "else:"] * bool(it.other))
            write(it.other, indent + 1)

    for function in (it for program in programs for it in program.values()):
        text.append(f"def {function.name}({', '.join(function.parameters)}):")
        write(function.body, 1)
        text.extend([f"print({function.name}())"] * (not function.parameters))
    return "\n".join(text) + "\n"


@dataclass(frozen=True)
class Value:
    data: object
    lines: frozenset

    def plus(self, *lines):
        return Value(self.data, self.lines.union(*lines))


class Slicer:
    """Runs one call. `why` has the lines of the branches that led to the current statement."""

    def __init__(self, functions, names, why=frozenset()):
        self._functions, self._names, self._why, self.result = functions, names, why, None

    def run(self, block):
        for statement in block:
            getattr(self, f"_{statement.kind}")(statement, *statement.parts)
        return self.result

    def _set(self, name, value, *lines):
        self._names[name] = value.plus(self._why, *lines)

    def _made(self, statement, name, data, *operands):
        self._set(name, Value(data, frozenset({statement.line})), *(self._names[it].lines for it in operands))

    def _constant(self, statement, name, number):
        self._made(statement, name, number)

    def _add(self, statement, name, x, y):
        self._made(statement, name, (self._names[x].data + self._names[y].data + 1) % 3, x, y)

    def _count(self, statement, name):
        self._made(statement, name, self._names[name].data + 1, name)

    def _copy(self, _, name, other):
        self._set(name, self._names[other])

    def _swap(self, statement, x, y):
        first, second = self._names[x], self._names[y]
        self._set(x, second)
        self._set(y, first)

    def _give(self, _, name):
        self.result = self._names[name].plus(self._why)

    def _call(self, _, name, function, *given):
        callee = self._functions[function]
        names = {
            it: self._names[argument].plus(self._why) for it, argument in zip(callee.parameters, given, strict=True)
        }
        self._set(name, Slicer(self._functions, names, self._why).run(callee.body))

    def _box(self, statement, name):
        self._made(statement, name, {})

    def _stored(self, statement, holder, name):
        return self._names[name].plus({statement.line}, self._why, self._names[holder].lines)

    def _store(self, statement, box, name):
        self._names[box].data["v"] = self._stored(statement, box, name)

    def _load(self, _, name, box):
        self._set(name, self._names[box].data["v"], self._names[box].lines)

    def _list(self, statement, name, *elements):
        self._made(statement, name, [self._names[it] for it in elements])

    def _insert(self, statement, items, index, name):
        self._names[items].data.insert(index, self._stored(statement, items, name))

    def _append(self, statement, items, name):
        self._names[items].data.append(self._stored(statement, items, name))

    def _put(self, statement, items, index, name):
        self._names[items].data[index] = self._stored(statement, items, name)

    def _item(self, statement, name, items, index):
        self._set(name, self._names[items].data[index], self._names[items].lines, {statement.line})

    def _branch(self, statement, x, y):
        """Returns whether the test was true."""
        left, right, outer = self._names[x], self._names[y], self._why
        self._why = left.lines | right.lines | outer | {statement.line}
        taken, skipped = (statement.body, statement.other)[:: 1 if left.data < right.data else -1]
        self._pass_by(skipped)
        self.run(taken)
        self._why = outer
        return left.data < right.data

    def _loop(self, statement, x, y):
        while self._branch(statement, x, y):
            pass

    def _pass_by(self, block):
        """What a skipped statement would have written depends on the branch that skipped it."""
        for it in block:
            if it.kind == "store":
                box = self._names[it.parts[0]].data
                box["v"] = box["v"].plus(self._why)
            elif not it.body:
                for name in self._names.keys() & it.parts[: 2 if it.kind == "swap" else 1]:
                    self._set(name, self._names[name])
            self._pass_by([*it.body, *it.other])

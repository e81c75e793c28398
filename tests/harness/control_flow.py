"""Generates Python programs of random control flow, each with a twin that counts the starts of its statements."""

import random
from dataclasses import dataclass, field

PRELUDE = """\
import contextlib, json, random
chance, counts = random.Random(0), {}
x: int = 0
def count(line):
    counts[line] = counts.get(line, 0) + 1
    return True
def rounds(line, items):
    for item in items:
        yield item
        count(line)
async def async_rounds(line, items):
    async for item in items:
        yield item
        count(line)
def flip(*_):
    return chance.random() < 0.6
def risk(*_):
    if chance.random() < 0.15:
        raise chance.choice([KeyError, ValueError])
    return 1
def same(it):
    return it
class Guard(contextlib.suppress):
    async def __aenter__(self): await Pause()
    async def __aexit__(self, *error): return self.__exit__(*error)
class Pause:
    def __await__(self): yield
async def ticks():
    for n in range(2):
        await Pause()
        yield n
def drive(function):
    for _ in range(6):
        with contextlib.suppress(KeyError, ValueError):
            result = function()
            if hasattr(result, "send"):
                list(result.__await__() if hasattr(result, "__await__") else result)
"""
SIMPLE = [
    "x = risk()",
    "x = 1",
    "x = None",
    "x = 1; risk()",
    "x: int = risk()",
    "risk(\n  risk(),\n  2,\n)",
    "x = (\n  risk()\n  + risk()\n)",
    "x = {\n  'a': risk(),\n  'b': [risk()],\n}",
    "x = (\n  risk()\n  if flip()\n  else 2\n)",
    "x = (risk()\n  .bit_length()\n  .bit_length())",
    "x = flip() and risk() or risk()",
    "x = [risk() for n in range(3) if flip()]",
    "x = [\n  risk()\n  for n in range(3)\n]",
    "x = sum(risk() for n in range(3))",
    "assert risk(), (\n  'never'\n)",
    "assert (\n  risk()\n), 'never'",
    "if flip(): risk()",
    "with Guard(KeyError): risk()",
    "import json",
    "class Empty(Exception): pass",
]
SUSPENDING = {
    "function": [],
    "generator": ["yield 1", "yield risk()", "x = yield (\n  risk()\n)", "yield from (\n  range(2)\n)"],
    "coroutine": ["await Pause()", "risk(\n  await Pause(),\n)", "x = [n async for n in ticks()]"],
}
RETURNS = ["return", "return 1", "return risk()", "return (\n  risk()\n)", "return risk(\n  1,\n)"]
TESTS = ["flip()", "not flip()", "flip() and flip()", "(\n  flip()\n  or not flip()\n)", "flip(\n  risk(),\n)"]


@dataclass
class Generated:
    plain: list[str] = field(default_factory=PRELUDE.splitlines)
    counting: list[str] = field(default_factory=PRELUDE.splitlines)
    """The same program, with a counter before each statement. It prints the counts by the lines of `plain`."""
    lines: list[int] = field(default_factory=list)
    """Those that are counted."""


class Generator:
    def __init__(self, seed, version):
        self.chance, self.version, self.program = random.Random(seed), version, Generated()

    def generate(self, functions, *, top_level=True):
        for number in range(functions):
            kind = self.chance.choice(["function", "function", "generator", "coroutine"])
            self.write(0, f"{'async ' * (kind == 'coroutine')}def f{number}():", counted=False)
            self.block(1, kind, looping=False, most=4)
            self.write(0, f"drive(f{number})")
        if top_level:
            self.block(0, None, looping=False)
        self.write(0, "print(json.dumps(counts))", counted=False)
        return self.program

    def write(self, depth, text, twin=None, *, counted=True):
        """`twin` is the text for the counting program, with LINE for the line's number."""
        line, indent = len(self.program.plain) + 1, "    " * depth
        self.program.lines += [line] if counted or twin else []
        self.program.counting += [f"{indent}count({line})"] if counted else []
        self.program.plain += [indent + it for it in text.splitlines()]
        self.program.counting += [indent + it for it in (twin or text).replace("LINE", str(line)).splitlines()]

    def block(self, depth, kind, looping, most=2):
        """`kind` is that of the function around it, if any."""
        if depth == 0:
            self.write(0, "with Guard(KeyError, ValueError):")
        depth = depth or 1
        compound = [self.branch, self.loop, self.guard, self.attempt, self.attempt, self.other]
        for _ in range(self.chance.randint(1, most)):
            if self.chance.random() < 0.9 - depth * 0.2:
                self.chance.choice(compound)(depth, kind, looping)
            else:
                self.write(depth, self.chance.choice(SIMPLE + SUSPENDING.get(kind, []) * 3))
        if self.chance.random() < 0.4:
            ways = ["raise KeyError", *(RETURNS if kind else []), *["break", "continue"] * 3 * looping]
            if guarded := self.chance.random() < 0.7 or (looping and self.version < (3, 10)):  # 3.9 threads jumps
                self.write(depth, "if flip():")
            self.write(depth + guarded, self.chance.choice(ways))

    def clause(self, text, depth, *context, odds=0.4):
        if present := self.chance.random() < odds:
            if text in ("else:", "finally:") and self.chance.random() < 0.2:
                body = self.chance.choice(["x = 1", "risk()"])
                self.write(depth, f"{text} {body}", f"{text} count(LINE); {body}", counted=False)
            else:
                self.write(depth, text, counted=False)
                self.block(depth + 1, *context)
        return present

    def branch(self, depth, *context):
        self.write(depth, f"if {self.chance.choice(TESTS)}:")
        self.block(depth + 1, *context)
        if self.chance.random() < 0.3:
            test = self.chance.choice(TESTS)
            self.write(depth, f"elif {test}:", f"elif count(LINE) and {test}:", counted=False)
            self.block(depth + 1, *context)
        self.clause("else:", depth, *context)

    def loop(self, depth, kind, looping):
        """A loop's first line is hit at its start, and each time that the body comes back to it."""
        form, test = self.chance.randrange(5), self.chance.choice(TESTS)
        items = self.chance.choice(["range(3)", "(\n  risk(),\n  2,\n)", "range(\n  2\n)", "[n for n in (1, 2)]"])
        if form == 0:
            self.write(depth, "for n in range(3): risk()", "for n in rounds(LINE, range(3)): risk()")
            return
        if form == 1:
            self.write(depth, f"while {test}:", f"while count(LINE) and {test}:", counted=False)
        elif form == 2:
            self.write(depth, "while True:", "while count(LINE):", counted=False)
            self.write(depth + 1, "if not flip():")
            self.write(depth + 2, "break")
        elif form == 3 and kind == "coroutine":
            self.write(depth, "async for n in ticks():", "async for n in async_rounds(LINE, ticks()):")
        else:
            self.write(depth, f"for n in {items}:", f"for n in rounds(LINE, {items}):")
        self.block(depth + 1, kind, looping=True)
        self.clause("else:", depth, kind, looping, odds=0.2 * (form != 2))

    def guard(self, depth, kind, looping):
        guards = self.chance.choice(["Guard(KeyError)", "Guard(\n  KeyError\n) as x", "Guard(), Guard(ValueError)"])
        self.write(depth, f"{'async ' * (kind == 'coroutine' and self.chance.random() < 0.5)}with {guards}:")
        self.block(depth + 1, kind, looping)

    def attempt(self, depth, *context):
        self.write(depth, "try:")
        self.block(depth + 1, *context)
        if handled := self.chance.random() < 0.6:
            name = self.chance.choice(["", " as error"])
            self.write(depth, f"except KeyError{name}:", f"except count(LINE) and KeyError{name}:", counted=False)
            if self.chance.random() < 0.3:
                self.write(depth + 1, "pass")
            else:
                self.block(depth + 1, *context)
            self.clause("else:", depth, *context, odds=0.3)
        self.clause("finally:", depth, *context, odds=0.5 if handled else 1)

    def other(self, depth, *context):
        form = self.chance.randrange(4 if self.version >= (3, 10) else 3)
        if form == 0:
            body = self.chance.choice(["risk()", "1", "flip() or 1"])
            if self.chance.random() < 0.5:
                self.write(depth, f"short = lambda: {body}", f"short = lambda: count(LINE) and {body}")
            else:
                self.write(
                    depth, f"def short(): return {body}", f"def short(): count(LINE); return {body}", counted=False
                )
            self.write(depth, "short(), short()")
        elif form == 1:
            self.write(depth, "@same\n@same\ndef inner(n=risk()):")
            self.block(depth + 1, "function", looping=False)
            self.write(depth, "inner()")
        elif form == 2:
            self.write(depth, "class Inner:")
            self.block(depth + 1, None, looping=False)
        else:
            self.write(depth, "match flip():")
            self.clause("case True:", depth + 1, *context, odds=1)
            self.clause("case _:", depth + 1, *context)

"""The conditions that dea tests by itself give what a C compiler makes of them, or no answer."""

import contextlib
import random
import shutil
import subprocess

from dea.backends.native.inside import arithmetic
from dea.testing import need

VARIABLES = {"a": ("int", -7), "b": ("int", 3), "u": ("unsigned", 2), "big": ("long", 2**40), "top": ("int", 2**31 - 1)}
OPERATORS = ["==", "!=", "<", ">=", "+", "-", "*", "%", "&&", "||", "&", "/", "<<"]


def test_a_simple_condition_means_what_it_means_in_c(tmp_path):
    chance = random.Random(1)

    def expression(depth):
        if not depth:
            return chance.choice([*VARIABLES, "0", "2", "-1", "!b", "010"])
        text = f"{expression(chance.randrange(depth))} {chance.choice(OPERATORS)} {expression(depth - 1)}"
        return f"({text})" if chance.random() < 0.3 else text

    decided = {}
    for text in (expression(chance.randint(1, 3)) for _ in range(4000)):
        if tree := arithmetic.parse(text):
            with contextlib.suppress(arithmetic.UndecidedError):
                decided[text] = arithmetic.holds(tree, lambda name: (VARIABLES[name][1], name == "u"))
    declarations = "".join(f"{kind} {name} = {value};" for name, (kind, value) in VARIABLES.items())
    tests = "".join(f"putchar(({text}) ? '1' : '0');" for text in decided)
    (tmp_path / "c.c").write_text(f"#include <stdio.h>\nint main() {{ {declarations} {tests} }}")
    subprocess.run([need(shutil.which("cc"), "a C compiler"), "-w", "c.c", "-o", "c.exe"], cwd=tmp_path, check=True)
    told = subprocess.check_output([tmp_path / "c.exe"], text=True)
    assert len(decided) > 400
    assert dict(zip(decided, (digit == "1" for digit in told), strict=True)) == decided

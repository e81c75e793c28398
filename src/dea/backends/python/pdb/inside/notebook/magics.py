"""Turns a notebook's cell into Python, line for line, so that a line has one number in both."""

from __future__ import annotations

import ast
import re
import textwrap

from ....inside.outline import compile_quietly

SHELL = "__import__('IPython').get_ipython()"
_CELL_MAGIC = re.compile(r"(\s*)%%(\w+)[ \t]*(.*)\n?")
_ESCAPED = re.compile(r"(?P<indent>\s*)(?P<target>[\w.,()\[\] ]+=\s*)?(?P<mark>%|!!?)(?P<rest>.*)", re.DOTALL)
_HELP = re.compile(r"(?P<indent>\s*)(?:\?\??(?P<before>[\w.%*]+)|(?P<after>[\w.%*]+)\?\??)\s*")
_WITHOUT_PERCENT = re.compile(r"(pip|conda|cd|ls|env|matplotlib|load_ext|run)( .*)?")


def python_of(cell: str, path: str) -> str:
    """What `%time` measures becomes plain code, which can be stepped and recorded. IPython runs any other magic."""
    if magic := _CELL_MAGIC.match(cell):
        blank, name, arguments, body = *magic.groups(), cell[magic.end() :]
        if name not in ("time", "capture") or arguments.strip():
            return "\n" * blank.count("\n") + f"{SHELL}.run_cell_magic({name!r}, {arguments!r}, {body!r})\n"
        cell = "\n" * magic[0].count("\n") + body
    lines = (textwrap.dedent(cell) if cell[:1].isspace() else cell).split("\n")
    if len(lines) == 1 and _WITHOUT_PERCENT.fullmatch(lines[0]) and _first_error(lines, path) is not None:
        lines[0] = f"%{lines[0]}"
    # Only a line that Python refuses is a magic. One that looks like it may be inside a string or brackets.
    while (index := _first_error(lines, path)) is not None and _replace_near(lines, index):
        pass
    return "\n".join(lines) + "\n"


def _first_error(lines: list[str], path: str) -> int | None:
    """Gives the index of a line that Python refuses."""
    try:
        compile_quietly("\n".join(lines), path, ast.PyCF_ONLY_AST)
    except SyntaxError as error:
        return min(error.lineno or 1, len(lines)) - 1
    except (ValueError, RecursionError):
        pass
    return None


def _replace_near(lines: list[str], index: int) -> bool:
    """A stray quote or bracket in a magic can make Python complain of another line. Then the first magic is taken."""
    return _replace_magic(lines, index) or any(_replace_magic(lines, it) for it in range(len(lines)))


def _replace_magic(lines: list[str], index: int) -> bool:
    end = index + 1
    while lines[end - 1].endswith("\\") and end < len(lines):
        end += 1
    text = " ".join(it.removesuffix("\\") for it in lines[index:end])
    if found := _HELP.fullmatch(text):
        python = f"{found['indent']}{SHELL}.run_line_magic('pinfo', {found['before'] or found['after']!r})"
    elif found := _ESCAPED.fullmatch(text):
        python = found["indent"] + (found["target"] or "") + _call(found["mark"], found["rest"], bool(found["target"]))
    else:
        return False
    lines[index:end] = [python] + [""] * (end - index - 1)
    return True


def _call(mark: str, rest: str, is_assigned: bool) -> str:
    if mark != "%":
        return f"{SHELL}.{'getoutput' if is_assigned or mark == '!!' else 'system'}({rest!r})"
    name, _, arguments = rest.partition(" ")
    is_plain = name == "time" and arguments.strip() and not arguments.lstrip().startswith("--")
    return arguments.strip() if is_plain else f"{SHELL}.run_line_magic({name!r}, {arguments!r})"

"""A command's words become a call, and what dea says of a call becomes a command."""

import ast
import re
import shlex
from pathlib import Path

import pytest

import dea
from dea.api import DeaError
from dea.cli.main import OWN_COMMANDS, main
from dea.shell import terminal, wording, words
from dea.tools import short_forms
from dea.tools.table import TOOLS
from harness.systems import posix_only


def read(line, folder=Path("/"), root=Path("/")):
    call = words.read(shlex.split(line), folder, root)
    return call.tool.name, call.arguments


@pytest.mark.parametrize(
    ("line", "tool", "arguments"),
    [
        ("eval 'a == b'", "state_eval", {"expr": "a == b"}),
        ("eval frame==1", "state_eval", {"expr": "frame==1"}),
        ("eval -x + 1 frame=2", "state_eval", {"expr": "-x + 1", "frame": "2"}),
        ("eval --frame=2 -- --x", "state_eval", {"expr": "--x", "frame": "2"}),
        ("eval x --assign -1", "state_eval", {"expr": "x", "assign": "-1"}),
        ("run_step kind=into", "run_step", {"kind": "into"}),
        ("step out --reverse", "run_step", {"kind": "out", "reverse": "true"}),
        ("break a.py:3 if n > 2", "breakpoint_set", {"at": "a.py:3 if n > 2"}),
        ("output n=5", "state_output", {"search": "n=5"}),
        ("diff ab123 cd456", "trace_diff", {"a": "ab123", "b": "cd456"}),
        (
            "run --break f --break g -- pytest -k 'a b'",
            "session_start",
            {"breakpoints": ["f", "g"], "command": "pytest -k 'a b'"},
        ),
        (
            "run --stop-on-entry pytest --timeout 3",
            "session_start",
            {"stop_on_entry": "true", "command": "pytest --timeout 3"},
        ),
        ("run A='b c' app '$HOME;' '*'", "session_start", {"command": "A='b c' app '$HOME;' '*'"}),
        ("run 'cd api && make | tail'", "session_start", {"command": "cd api && make | tail"}),
        ("run --why -- pytest", "session_start", {"why": "?", "command": "pytest"}),
        ("run --why -3 --record app", "session_start", {"why": "-3", "record": "true", "command": "app"}),
        ("run 'pytest -q' --why -39.0", "session_start", {"why": "-39.0", "command": "pytest -q"}),
        ("run 'pytest -q' 'a b.py'", "session_start", {"command": "pytest -q 'a b.py'"}),
        ("run --why true -- app", "session_start", {"why": "true", "command": "app"}),
        ("why -inf", "trace_why", {"value": "-inf"}),
        ("why total is -3", "trace_why", {"value": "total is -3"}),
        ("run program=app.py", "session_start", {"program": "app.py"}),
    ],
)
def test_words_become_arguments(line, tool, arguments):
    assert read(line) == (tool, arguments)


@pytest.mark.parametrize(
    ("line", "says"),
    [
        ("evl x", "Did you mean `dea eval`?"),
        ("pytest -k 'a b'", "`dea run -- pytest -k 'a b'`"),
        ("eval --fram 1 --thraed 2 x", "Did you mean --thread?"),
        ("run --co x", "--command or --connect or --core"),
        ("run --break -- app", "--break takes a value"),
        ("eval a expr=b", "expr is given twice"),
        ("pause now", "Unexpected word now"),
        ("run -b a.py:3 pytest", "--breakpoints"),
        ("stack -n 3", "Unknown flag -n"),
        ("run --why pytest -q", "`dea run --why -- pytest -q`"),
        ("run --why python app.py", "`dea run --why -- python app.py`"),
        ("eval --all", "Unknown flag --all"),
    ],
)
def test_bad_words_are_refused_with_the_fix(line, says):
    with pytest.raises(DeaError) as refusal:
        read(line)
    assert says in f"{refusal.value.message} {refusal.value.hint}"


def test_a_flag_of_deas_after_the_command_is_pointed_out():
    def warnings(line):
        return words.read(line.split(), Path("/"), Path("/")).warnings

    assert warnings("run pytest --why 3") == ["--why went to the command: dea's flags come before it"]
    assert warnings("run -- app --why 3") == []


@posix_only
def test_paths_start_at_the_callers_folder(tmp_path):
    (folder := tmp_path / "api").mkdir()
    for file in (tmp_path / "app.py", folder / "app.py", folder / "my tool"):
        file.touch(0o755 if " " in file.name else 0o644)
    _, arguments = read("run --break 'app.py:3 if x' --break lib.py:1 --break app 'my tool'", folder, tmp_path)
    assert arguments == {"breakpoints": ["api/app.py:3 if x", "lib.py:1", "app"], "command": "'my tool'", "cwd": "api"}
    assert read("run app.py -v", folder, tmp_path)[1] == {"program": "api/app.py", "args": ["-v"], "cwd": "api"}
    assert read("run cwd=.. program=app.py", folder, tmp_path)[1] == {"cwd": ".", "program": "api/app.py"}


@pytest.mark.parametrize(
    ("hint", "shown"),
    [
        ("run_pause stops it; session_wait waits", "`dea pause` stops it; `dea wait` waits"),
        ('Use state_stack(thread="all").', "Use `dea stack all`."),
        ('breakpoint_set(at="a.py:1 capture f(x), y", once=true)', "`dea break --once 'a.py:1 capture f(x), y'`"),
        ('session_start(timeout=0, command="make \\"a b\\"")', '`dea run --timeout 0 -- make "a b"`'),
        ("No tests/run_step.py, my_run_step or 'run_step'", "No tests/run_step.py, my_run_step or 'run_step'"),
    ],
)
def test_a_call_in_a_hint_becomes_a_command(hint, shown):
    assert wording.commands_in(hint) == shown


def test_every_call_that_the_source_spells_out_is_a_command_that_reads():
    call = re.compile(rf"\b(?:{'|'.join(words.SHORT_NAMES)})\(\w+=[^()]*\)")
    sources = (it.read_text("utf-8") for it in Path(dea.__file__).parent.rglob("*.py") if "testing" not in it.parts)
    trees = (ast.parse(source) for source in sources if call.search(source))
    texts = (it.value for tree in trees for it in ast.walk(tree) if isinstance(it, ast.Constant))
    calls = [it for text in texts if isinstance(text, str) for it in call.findall(text)]
    assert len(calls) > 8
    for spelled in calls:
        assert read(wording.commands_in(spelled).strip("`").removeprefix("dea "))[0] == spelled.partition("(")[0]


def test_each_tool_has_its_own_command_and_help(capsys):
    assert main(["--help"]) == 0
    listed = re.findall(r"^ +(\w+)  ", capsys.readouterr().out, re.MULTILINE)
    assert sorted(listed) == sorted({*OWN_COMMANDS, *words.SHORT_NAMES.values()})
    assert len(listed) == len(OWN_COMMANDS) + len(TOOLS)
    for tool in TOOLS:
        assert set(short_forms.unnamed(tool)) <= tool.arguments.model_fields.keys()
        assert all(f"  {words.flag(name)}" in wording.usage(tool) for name in tool.arguments.model_fields)


def test_a_terminal_gets_a_layout_that_no_program_can_steer():
    page = (
        '{"at":"a.py:3 f","changed":{"n":["1","2"]},"columns":["hit","x"],"rows":[[10,"y"]],"out":"a\\n\\u001b[2J\\n"}'
    )
    assert terminal.lay_out(page, colour=False).splitlines() == [
        "at       a.py:3 f",
        "changed  n: 1 → 2",
        "rows     hit  x",
        "         10   y",
        "out      a",
        "         \\x1b[2J",
    ]

import json
import os
import re
import subprocess
import sys
import tomllib

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dea.cli import configs, variables
from dea.cli.clients import clients
from dea.cli.commands import CLIENTS
from dea.cli.main import main
from harness.systems import posix_only

ENTRY = {"command": sys.executable, "args": ["-m", "dea", "serve"]}
CODEX_ENTRY = ENTRY | {"env_vars": variables.needed()}


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    for name in ("XDG_CONFIG_HOME", "CODEX_HOME", "CLAUDE_CONFIG_DIR", "GEMINI_CLI_HOME", "LOCALAPPDATA"):
        monkeypatch.delenv(name, raising=False)
    return tmp_path


def existing(name, content):
    file = clients()[name].file
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_bytes(content)
    return file


@pytest.mark.parametrize("name", CLIENTS.split(", "))
def test_what_is_printed_is_what_is_written(name, home, capsys):
    assert main(["setup", "--client", name]) == 0
    printed = capsys.readouterr().out
    (servers,) = (tomllib if name == "codex" else json).loads(printed).values()
    assert servers["dea"].items() >= ENTRY.items()
    assert not list(home.iterdir())
    assert main(["setup", "--client", name, "--write"]) == 0
    assert [file.read_text() for file in home.rglob("*") if file.is_file()] == [printed]


@posix_only
def test_all_else_is_kept_with_the_mode_the_owner_and_the_links(home):
    theirs = {"theme": "café", "mcpServers": {"other": {"command": "x"}, "dea": {"command": "old", "env": {"A": "1"}}}}
    link = existing("cursor", b"\xef\xbb\xbf" + json.dumps(theirs, indent=1).replace("\n", "\r\n").encode())
    real = link.rename(home / "dotfile.json")
    link.symlink_to(real)
    real.chmod(0o640)
    os.link(real, home / "twin.json")
    owner = (1234, 1234) if os.geteuid() == 0 else (os.geteuid(), os.getegid())
    os.chown(real, *owner)
    assert main(["setup", "--client", "cursor", "--write"]) == 0
    theirs["mcpServers"]["dea"] |= ENTRY
    assert json.loads(real.read_bytes()) == theirs
    assert real.samefile(home / "twin.json")
    assert (real.stat().st_uid, real.stat().st_gid) == owner
    assert (link.is_symlink(), real.stat().st_mode & 0o777, b"\r\n" in real.read_bytes()) == (True, 0o640, True)


def test_toml_keeps_its_comments():
    theirs = '# mine\nmodel = "o3"  # the best\n\n[mcp_servers.other]\ncommand = "x"\n'
    file = existing("codex", theirs.encode())
    assert main(["setup", "--client", "codex", "--write"]) == 0
    assert file.read_text().startswith(theirs)
    assert tomllib.loads(file.read_text())["mcp_servers"] == {"other": {"command": "x"}, "dea": CODEX_ENTRY}


def test_codex_is_told_to_pass_on_the_variables_that_programs_need():
    file = existing("codex", b'[mcp_servers.dea]\nenv_vars = ["MINE", { name = "DISPLAY", source = "local" }]\n')
    assert main(["setup", "--client", "codex", "--write"]) == 0
    mine, display, *added = tomllib.loads(file.read_text())["mcp_servers"]["dea"]["env_vars"]
    assert (mine, display["name"], "DISPLAY" in added) == ("MINE", "DISPLAY", False)
    assert {"DOTNET_ROOT", "VIRTUAL_ENV", "XAUTHORITY", "DEA_GDB", "DEA_MAX_ROWS"} <= set(added)


@pytest.mark.parametrize(
    ("present", "written"), [([], "own"), (["own", "roaming"], "own"), (["roaming"], "roaming")], ids=str
)
def test_claude_desktop_as_an_msix_package_gets_the_file_that_windows_opens(home, monkeypatch, present, written):
    package = home / "Local/Packages/Claude_abc123"
    files = {"roaming": clients()["claude-desktop"].file}
    files["own"] = package / "LocalCache/Roaming/Claude/claude_desktop_config.json"
    package.mkdir(parents=True)
    monkeypatch.setenv("LOCALAPPDATA", str(home / "Local"))
    for name in present:
        files[name].parent.mkdir(parents=True)
        files[name].write_text("{}")
    assert main(["setup", "--client", "claude-desktop", "--write"]) == 0
    assert [name for name, file in files.items() if file.exists() and "dea" in file.read_text()] == [written]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("claude-desktop", b'{ // a comment\n"mcpServers": {}}'),
        ("gemini", b'{"mcpServers": {},}'),
        ("vscode", b'{"servers": {,}}'),
        ("vscode", b"{servers: {}}"),
        ("cursor", b"[]"),
        ("cursor", b'{"mcpServers": 1}'),
        ("gemini", b"\xff\xfe{\0"),
        ("codex", b"= broken"),
    ],
)
def test_a_file_that_cannot_be_read_is_left_alone(name, content, capsys):
    file = existing(name, content)
    assert main(["setup", "--client", name, "--write"]) == 1
    assert "left as it is" in capsys.readouterr().err
    assert [it.read_bytes() for it in file.parent.iterdir()] == [content]


def test_an_unknown_client_lists_the_known_ones(capsys):
    assert main(["setup", "--client", "emacs"]) == 1
    assert CLIENTS in capsys.readouterr().err


def test_json_keeps_its_comments_and_the_users_flags():
    theirs = """// mine
{
\t"servers": {
\t\t"dea": {
\t\t\t"command": "dea", /* on PATH */
\t\t\t"args": ["serve", "--tools", "core",] // few
\t\t},
\t},
}"""
    file = existing("vscode", theirs.encode())
    assert main(["setup", "--client", "vscode", "--write"]) == 0
    assert file.read_text() == theirs.replace('"dea",', json.dumps(sys.executable) + ",").replace(
        '["serve", "--tools", "core",] // few',
        '["-m", "dea", "serve", "--tools", "core"], // few\n\t\t\t"type": "stdio"',
    )


def test_an_edit_that_changes_more_than_the_entry_is_not_written(monkeypatch, capsys):
    update = configs.Toml.update
    monkeypatch.setattr(configs.Toml, "update", lambda *arguments: update(*arguments).replace("true", "1"))
    file = existing("codex", b"sandbox = true\n")
    assert main(["setup", "--client", "codex", "--write"]) == 1
    assert "would change other settings" in capsys.readouterr().err
    assert file.read_bytes() == b"sandbox = true\n"


@posix_only
@pytest.mark.parametrize("room", [-20, 20], ids=["for no copy", "for half the entry"])
def test_a_write_that_runs_out_of_room_loses_nothing(room):
    content = b'{"mcpServers": {}, "theme": "dark", "model": "small"}'
    file = existing("cursor", content)
    limit = f"import resource; resource.setrlimit(resource.RLIMIT_FSIZE, ({len(content) + room},) * 2)"
    script = f"from dea.cli.main import main; {limit}; exit(main(['setup', '--client', 'cursor', '--write']))"
    done = subprocess.run([sys.executable, "-B", "-c", script], capture_output=True, text=True)
    assert (done.returncode, "File too large" in done.stderr) == (1, True)
    assert [it.read_bytes() for it in file.parent.iterdir()] == [content]


KEYS = st.sampled_from(["model", "env", "dea", "a.b", "/my shop", "é", "command"])
LEAVES = st.one_of(
    st.booleans(),
    st.integers(0, 9),
    st.sampled_from(["", "x,}", "// no", "/* no */", "# no", "[no]", 'é\\"\n', ["a", 1.5]]),
)
TABLES = st.dictionaries(KEYS, st.recursive(LEAVES, lambda it: st.dictionaries(KEYS, it), max_leaves=3), max_size=3)
OWN = st.fixed_dictionaries({}, optional={"command": st.just("old"), "args": st.just(["serve"]), "env": TABLES})
SERVERS = st.fixed_dictionaries({}, optional={"docs": TABLES, "dea": OWN, "files": TABLES})


def toml_value(value):
    if isinstance(value, dict):
        return "{" + ", ".join(f"{json.dumps(key)} = {toml_value(it)}" for key, it in value.items()) + "}"
    return json.dumps(value)


def toml_text(data, random):
    """Each table is inline, dotted or under a header, and the headers are in any order."""
    sections = []

    def lines(table, path, dots):
        for key, value in table.items():
            name = key if key.isascii() and key.isidentifier() else json.dumps(key)
            style = random.choice(["inline", "dotted", "header"]) if isinstance(value, dict) and value else "inline"
            if style == "inline":
                yield f"{'.'.join([*dots, name])} = {toml_value(value)}" + random.choice(["", "  # note"])
            elif style == "dotted":
                yield from lines(value, [*path, name], [*dots, name])
            elif (body := list(lines(value, [*path, name], []))) or random.random() < 0.5:
                sections.append([random.choice(["", "# note"]), f"[{'.'.join([*path, name])}]", *shuffled(body)])

    def shuffled(items):
        return random.sample(items, len(items))

    top = shuffled(list(lines(data, [], [])))
    return "\n".join(top + [line for section in shuffled(sections) for line in section])


def json_text(value, random):
    """With comments and trailing commas."""

    def gap():
        return random.choice(["", " ", "\n  ", " // note, }\n", '/* note " */'])

    if not isinstance(value, dict):
        return gap() + json.dumps(value, ensure_ascii=False) + gap()
    members = [f"{gap()}{json.dumps(key)}{gap()}:{json_text(it, random)}" for key, it in value.items()]
    return f"{gap()}{{{','.join(members + [''] * random.randint(0, 1))}{gap()}}}{gap()}"


@settings(max_examples=200)
@given(name=st.sampled_from(["codex", "cursor"]), data=TABLES, servers=st.none() | SERVERS, random=st.randoms())
def test_nothing_changes_but_deas_entry(name, data, servers, random):
    section, spell = ("mcp_servers", toml_text) if name == "codex" else ("mcpServers", json_text)
    data = dict(random.sample(items := list((data | ({section: servers} if servers else {})).items()), len(items)))
    text = spell(data, random) if data or name == "codex" else random.choice(["", "// note", "{}"])
    mark, newline = random.choice(["", "\ufeff"]), random.choice(["\n", "\r\n"])
    old = mark + (text + random.choice(["", "\n"])).replace("\n", newline)
    file = existing(name, old.encode())
    clients()[name].write()
    new = file.read_bytes().decode()
    entry = CODEX_ENTRY if name == "codex" else ENTRY
    expected = data | {section: (servers or {}) | {"dea": (servers or {}).get("dea", {}) | entry}}
    plain = new.removeprefix(mark)
    read = tomllib.loads(plain) if name == "codex" else json.loads(standard_json(plain))
    assert json.dumps(read, sort_keys=True) == json.dumps(expected, sort_keys=True)
    assert (new.startswith(mark), new.count("note")) == (True, old.count("note"))
    assert "\r" not in new if newline not in old or newline == "\n" else new.count("\r\n") == new.count("\n")
    clients()[name].write()
    assert file.read_bytes().decode() == new


def standard_json(text):
    """Knows the comments of `json_text` and the strings of `LEAVES`, and shares no code with dea."""
    bare = re.sub(r'// note.*|/\* note " \*/', "", text)
    return re.sub(r',\s*}(?!")', "}", bare)

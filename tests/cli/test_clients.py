import json
import sys
import tomllib

import pytest

from dea.cli.clients import clients
from dea.cli.main import CLIENTS, main

ENTRY = {"command": sys.executable, "args": ["-m", "dea", "serve"]}


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    for name in ("XDG_CONFIG_HOME", "CODEX_HOME", "CLAUDE_CONFIG_DIR"):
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


def test_all_else_is_kept_with_the_mode_and_the_link(home):
    theirs = {"theme": "café", "mcpServers": {"other": {"command": "x"}, "dea": {"command": "old", "env": {"A": "1"}}}}
    link = existing("cursor", b"\xef\xbb\xbf" + json.dumps(theirs, indent=1).replace("\n", "\r\n").encode())
    real = link.rename(home / "dotfile.json")
    link.symlink_to(real)
    real.chmod(0o640)
    assert main(["setup", "--client", "cursor", "--write"]) == 0
    theirs["mcpServers"]["dea"] |= ENTRY
    assert json.loads(real.read_text()) == theirs
    assert (link.is_symlink(), real.stat().st_mode & 0o777, b"\r\n" in real.read_bytes()) == (True, 0o640, True)


def test_toml_keeps_its_comments():
    theirs = '# mine\nmodel = "o3"  # the best\n\n[mcp_servers.other]\ncommand = "x"\n'
    file = existing("codex", theirs.encode())
    assert main(["setup", "--client", "codex", "--write"]) == 0
    assert file.read_text().startswith(theirs)
    assert tomllib.loads(file.read_text())["mcp_servers"] == {"other": {"command": "x"}, "dea": ENTRY}


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("vscode", b'{ // a comment\n"servers": {}}'),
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

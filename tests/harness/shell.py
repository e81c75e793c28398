"""Runs `dea` as a shell would."""

import contextlib
import json
import os
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import psutil

from dea.wire import tokens

DEA = (sys.executable, "-m", "dea")


@dataclass
class Shell:
    """`shell("eval", "total")` gives the reply, and holds it to the budget and to its exit status."""

    root: Path

    def __call__(self, *words, **how):
        (reply,) = self.pages(*words, **how)
        return reply

    def pages(self, *words, **how):
        return self.replies(self.begin(*words, **how))

    def begin(self, *words, cwd=None, env=None, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, dea=DEA):
        env = {**os.environ, **(env or {})}
        return subprocess.Popen(
            [*dea, *words], cwd=cwd or self.root, env=env, stdin=stdin, stdout=stdout, stderr=subprocess.PIPE
        )

    def replies(self, command):
        """Returns only when nobody holds the command's pipes any more."""
        out, err = command.communicate(timeout=60)
        lines = out.decode().splitlines()
        assert (bool(lines), err) == (True, b"")
        assert all(tokens.fits(line, tokens.DEFAULT_BUDGET) for line in lines)
        replies = list(map(json.loads, lines))
        assert command.returncode == ("error" in replies[-1])
        return replies

    def servers(self):
        ours = ["dea.shell", str(self.root)]
        return [it for it in psutil.process_iter(["cmdline"]) if (it.info["cmdline"] or [])[-2:] == ours]


@contextlib.contextmanager
def shell_in(root):
    (root / ".git").mkdir(parents=True, exist_ok=True)
    shell = Shell(root.resolve())
    try:
        yield shell
    finally:
        if shell.servers():
            shell("stop", "--all")

"""Writes the scripts that stand for `java` in a command, whether that is found by `PATH` or by `JAVA_HOME`.

`JAVA_TOOL_OPTIONS` would be simpler, but every JVM announces it on stderr, and a daemon keeps it.
"""

import os
import shlex
import shutil
import sys
from collections.abc import Mapping
from pathlib import Path

from dea.api import find_debugger

JOINED = "--joined"
"""The first word of the question from a build tool's JVM, which waits at the address that is the last."""


class Wrappers:
    def __init__(self, socket: Path) -> None:
        self._folder = socket.parent
        self._ask = shlex.join([sys.executable, "-IS", str(Path(__file__).with_name("ask.py")), str(socket)])
        self._homes: dict[Path, Path] = {}
        """By the path of a real `java`: a copy of its JDK in links, with a script in its place."""
        self.run = self._write(self._folder / "run", self._asking())
        """Goes before a program's name."""
        self.joined = self._write(self._folder / "joined", f'exec {self._ask} $PPID {JOINED} "$@"')

    def owns(self, path: str) -> bool:
        return Path(path).is_relative_to(self._folder)

    def redirecting(self, env: Mapping[str, str]) -> dict[str, str]:
        """Returns the variables to change, so that each way of finding `java` leads to a script."""
        changed = {}
        path = env.get("PATH", os.defpath)
        if (java := find_debugger("java", path)) and not self.owns(java):
            changed["PATH"] = f"{self._home_for(Path(java)).parent / 'path'}{os.pathsep}{path}"
        home = env.get("JAVA_HOME", "")
        if os.path.isabs(home) and not self.owns(home) and (java := find_debugger(f"{home}/bin/java")):
            changed["JAVA_HOME"] = str(self._home_for(Path(java)))
        return changed

    def restoring(self, env: Mapping[str, str]) -> dict[str, str]:
        """Returns the real `JAVA_HOME`, which a build tool may write into files that outlast the session."""
        for java, home in self._homes.items():
            if str(home) == env.get("JAVA_HOME"):
                return {"JAVA_HOME": str(java.parents[1])}
        return {}

    def _home_for(self, java: Path) -> Path:
        if java in self._homes:
            return self._homes[java]
        home = self._homes[java] = self._folder / str(len(self._homes)) / "jdk"
        (home / "bin").mkdir(parents=True)
        script = self._write(home / "bin/java", f'set -- {shlex.quote(str(java))} "$@"\n{self._asking()}')
        real = java.resolve().parents[1]
        if any((real / it).exists() for it in ("release", "lib/rt.jar")):  # else it is a shim that chooses a JDK
            for entry in (*real.iterdir(), *(real / "bin").iterdir()):
                if not (link := home / entry.relative_to(real)).exists():
                    link.symlink_to(entry)
        (home.parent / "path").mkdir()
        (home.parent / "path/java").symlink_to(script)
        return home

    def _asking(self) -> str:
        return f'eval "$({self._ask} $$ "$@" </dev/null)"\nexec "$@"'

    def _write(self, script: Path, code: str) -> Path:
        script.write_bytes(os.fsencode(f"#!{shutil.which('bash') or '/bin/bash'}\n{code}\n"))
        script.chmod(0o700)
        return script

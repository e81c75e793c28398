"""Finds a JDK, and compiles the helper with it the first time that it is needed."""

import contextlib
import hashlib
import os
import re
import tempfile
import zipfile
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from dea.api import Command, DeaError, Launcher, data_folder, find_debugger

OLDEST = 17
FIX = (
    f"Install a JDK {OLDEST} or later (apt install default-jdk-headless, or adoptium.net), or set DEA_JDK to its folder"
)
BUILD_DEADLINE = 180
SOURCES = Path(__file__).with_name("helper")
QUICK_START = ("-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1", "-XX:-UsePerfData")
_FOLDERS = (("/usr/lib/jvm", "*"), ("/Library/Java/JavaVirtualMachines", "*/Contents/Home"))
_USERS_FLAGS = ("JAVA_TOOL_OPTIONS", "JDK_JAVA_OPTIONS", "_JAVA_OPTIONS", "CLASSPATH")
"""They are meant for the user's programs, and may hold a debug agent of their own."""


@dataclass(frozen=True)
class Jdk:
    home: Path
    version: str

    @classmethod
    def at(cls, home: Path) -> "Jdk | None":
        """Returns None for a folder that has no compiler or no debug interface."""
        with contextlib.suppress(OSError):
            release = (home / "release").read_text(errors="replace")
            version = re.search(r'^JAVA_VERSION="(\d[^"]*)"', release, re.MULTILINE)
            if version and "jdk.jdi" in release and find_debugger(str(home / "bin/javac")):
                return cls(home.resolve(), version[1])
        return None

    @property
    def major(self) -> int:
        return int(re.split(r"\D", self.version)[0])

    def command(self, tool: str, arguments: Sequence[str | Path]) -> Command:
        flags = [it if tool == "java" else f"-J{it}" for it in QUICK_START]
        env = {name: value for name, value in os.environ.items() if name not in _USERS_FLAGS}
        return Command([str(self.home / "bin" / tool), *flags, *map(str, arguments)], self.home, env)


def find_jdk(oldest: int = OLDEST) -> Jdk:
    chosen = os.environ.get("DEA_JDK")
    for jdk in map(Jdk.at, [Path(chosen)] if chosen else _homes()):
        if jdk and jdk.major >= oldest:
            return jdk
    raise DeaError("unavailable", f"{'DEA_JDK names no' if chosen else 'There is no'} JDK {oldest} or later", FIX)


def find_java(runtime: str | None, env: Mapping[str, str]) -> str:
    """Finds the `java` that runs a `program`."""
    if runtime and os.path.isdir(runtime):
        runtime = os.path.join(runtime, "bin", "java")
    if found := find_debugger(runtime or "java", env.get("PATH")):
        return found
    if runtime:
        raise DeaError("unavailable", f"{runtime} was not found", "Give the path of java, or its JDK's folder")
    return str(find_jdk().home / "bin/java")


async def helper_command(launcher: Launcher) -> Command:
    jdk = find_jdk()
    sources = sorted(SOURCES.glob("*.java"))
    digest = hashlib.sha256(b"".join([repr(jdk).encode(), *map(Path.read_bytes, sources)])).hexdigest()
    jar = data_folder("java") / f"helper-{digest[:16]}.jar"
    if not jar.exists():
        await _build(jdk, sources, jar, launcher)
        await _archive_classes(jdk, jar, launcher)
    # The JVM's own log goes to stdout, which is the line to dea. It starts as usual if the archive does not suit it.
    flags = ["-Xlog:disable", "-Xss8m", f"-XX:SharedArchiveFile={jar.with_suffix('.jsa')}"]
    return jdk.command("java", [*flags, "-cp", jar, "dea.helper.Main"])


async def _build(jdk: Jdk, sources: Sequence[Path], jar: Path, launcher: Launcher) -> None:
    """The jar appears whole or not at all, since several servers may build it at once."""
    try:
        jar.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=jar.parent) as name:
            folder = Path(name)
            # By default, each `+` of strings is linked as it first runs, which slows the start.
            flags = ["-proc:none", "-encoding", "UTF-8", "-XDstringConcat=inline", "-d", name]
            built = await launcher.run(jdk.command("javac", [*flags, *sources]), BUILD_DEADLINE)
            if built.code != 0:
                message = f"JDK {jdk.version} cannot compile dea's helper"
                raise DeaError("unavailable", message, FIX, built.output.splitlines())
            with zipfile.ZipFile(folder / jar.name, "w") as archive:
                for file in folder.rglob("*.class"):
                    archive.write(file, file.relative_to(folder))
            if not jar.exists():  # else its archive would no longer match
                os.replace(folder / jar.name, jar)
    except OSError as error:
        if not jar.exists():
            message = f"dea's helper cannot be saved in {jar.parent}: {error.strerror}"
            raise DeaError("unavailable", message, "Make that folder writable") from None


async def _archive_classes(jdk: Jdk, jar: Path, launcher: Launcher) -> None:
    """Saves the helper's classes as the JVM holds them. Not every JVM can."""
    with contextlib.suppress(OSError, DeaError), tempfile.TemporaryDirectory(dir=jar.parent) as folder:
        archive = Path(folder, "classes.jsa")
        arguments = [f"-XX:ArchiveClassesAtExit={archive}", "-cp", str(jar), "dea.helper.Rehearsal"]
        if (await launcher.run(jdk.command("java", arguments), BUILD_DEADLINE)).code == 0:
            os.replace(archive, jar.with_suffix(".jsa"))


def _homes() -> Iterator[Path]:
    if home := os.environ.get("JAVA_HOME"):
        yield Path(home)
    for tool in filter(None, map(find_debugger, ("javac", "java"))):
        yield Path(tool).resolve().parents[1]
    for folder, pattern in _FOLDERS:
        yield from sorted(Path(folder).glob(pattern))

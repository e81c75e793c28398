"""Refuses a Java target when no backend for Java is installed, and says how to get one.

A native debugger would take a JVM for its own, and stop at the signals which that raises as a matter of course.
"""

import contextlib
from collections.abc import Iterable, Iterator
from pathlib import PurePath

from dea.api import Backend, DeaError, Target, programs_in
from dea.source.locations import Request, file_of

SOURCES = (".java", ".kt")
PROGRAMS = ("java", "javaw", "kotlin", "mvn", "mvnw", "gradle", "gradlew")
BUILT = (".class", ".jar")
USUAL_PORT = 5005
FIX = "Install the plugin: pip install ./plugins/dea-java, in dea's repository"


def require_plugin(backends: Iterable[Backend], target: Target, requests: Iterable[Request]) -> None:
    """A breakpoint in another language says that that is what is to be debugged, as in a native library."""
    if any(SOURCES[0] in it.suffixes for it in backends):
        return
    suffixes = {PurePath(file).suffix.lower() for it in requests if (file := file_of(it.where))}
    if not suffixes.isdisjoint(SOURCES) if suffixes else _is_java(target):
        raise DeaError("unavailable", "No installed backend debugs Java or Kotlin", FIX)


def _is_java(target: Target) -> bool:
    if target.connect and not target.program:
        return target.connect[1] == USUAL_PORT
    return not target.core and any(map(_names_java, _programs(target)))


def _programs(target: Target) -> Iterator[PurePath]:
    yield from (PurePath(it.text) for it in programs_in(target.command or ""))
    if target.program:
        yield target.program
    if target.attach:
        import psutil  # slow to import, and only an attach needs it

        with contextlib.suppress(psutil.Error):
            yield PurePath(psutil.Process(target.attach).exe())


def _names_java(program: PurePath) -> bool:
    return program.name.removesuffix(".exe") in PROGRAMS or program.suffix in (*SOURCES, *BUILT)

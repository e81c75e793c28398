"""Checks that the program that runs is the one in the workspace, built from its sources as they are now."""

import contextlib
import copy
import filecmp
import os
import time
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Literal, Self

from dea.api import DeaError, Debuggee, Place, Target, is_user_source
from dea.portable.sources import cell_number, file_on_disk
from dea.source.folders import files_under

WARNINGS = 2
CLOCK_SLACK = 1.0
"""Linux gives the start of a process from a boot time in whole seconds, so up to one too early."""


@dataclass(frozen=True)
class Assessment:
    verdict: Literal["fresh", "stale", "unproven"]
    why: str


class Freshness:
    """Compares the times and contents of a program's sources with its binaries and its start."""

    def __init__(self, target: Target, name: Callable[[str], str], warn: Callable[[str], None]) -> None:
        self.can_reload = False
        self._target = target
        self._name = name
        self._warn = warn
        self._started = time.time()
        self._builds: dict[str, set[str]] = {}
        """The user's sources, by the binary that was built from them."""
        self._scripts: set[str] = set()
        """The sources that an interpreter is known to run."""
        self._mismatches: list[str] = []
        self._reloaded: dict[str, float] = {}
        """When each file was last reloaded, by its real path."""
        self._launched = False
        self._loaded: float | None = None

    def since(self, loaded: float) -> Self:
        """Returns the one for a process that loaded its code at this time. All that they learn is shared."""
        other = copy.copy(self)
        other._started = other._loaded = loaded
        return other

    async def check_builds(self, debuggee: Debuggee) -> None:
        """Asks the debugger what each loaded binary was built from, and warns of those that are stale."""
        with contextlib.suppress(DeaError):  # it then stays unproven
            for binary, files in (await debuggee.builds()).items():
                if own := set(filter(is_user_source, files)):
                    self._builds.setdefault(binary, set()).update(own)
        if not self._launched:
            self._launched = True
            self._identify()
        for fault in islice(self._faults(), WARNINGS):
            self._warn(fault)

    def check(self, place: Place) -> None:
        """Warns if the source of a stop or a breakpoint is not the code that runs there."""
        if not place.file:
            return
        if is_user_source(place.file):
            (self._builds.setdefault(place.binary, set()) if place.binary else self._scripts).add(place.file)
        if fault := self._fault(place.file, place.binary):
            self._warn(fault)

    def assess(self, workspaces: Collection[Path]) -> Assessment:
        """Says whether the program is proven to run the current sources of these folders, and why."""
        if fault := next(self._faults(), None):
            return Assessment("stale", fault)
        sources = self._scripts.union(*self._builds.values())
        ours = any(_is_under(file, folder) for file in sources for folder in workspaces)
        if doubt := self._doubt(sources, ours):
            return Assessment("unproven", doubt)
        built = ", ".join(sorted(map(os.path.basename, self._builds))[:3])
        return Assessment("fresh", f"No source is newer than {built or 'the process'} ({len(sources)} checked)")

    def note_reload(self, files: Collection[str]) -> None:
        self._reloaded.update(dict.fromkeys(files, time.time()))

    def changed_since_start(self, file: str) -> bool:
        """A file that has been reloaded counts from then."""
        loaded = max(self._started, self._reloaded.get(os.path.realpath(file), 0) if self._reloaded else 0)
        with contextlib.suppress(OSError):
            return loaded < os.path.getmtime(file_on_disk(file)) <= time.time()  # a time to come is another clock's
        return False

    def _doubt(self, sources: Collection[str], ours: bool) -> str | None:
        if self._target.connect or self._target.core:
            return "It is not a process on this machine"
        if self._reloaded:
            return f"{self._name(min(self._reloaded))} was reloaded, so its old code may have left state behind"
        if not ours:
            return f"It runs {min(sources)}, from outside the workspace" if sources else "None of its sources is known"
        if not self._builds and self._target.program and b"\0" in self._target.head():
            return f"Its debugger does not tell what {self._target.program.name} was built from"
        if self._builds or self._target.launches:
            return None
        # Which modules an interpreter has loaded is not known, so any could be one of them.
        suffixes = tuple({Path(file).suffix for file in sources} - {""})
        for folder, names in files_under(self._target.root):
            for file in (os.path.join(folder, name) for name in names if name.endswith(suffixes)):
                if self.changed_since_start(file):
                    return f"{self._name(file)} changed after the start, and may have been loaded before"
        return None

    def _faults(self) -> Iterator[str]:
        yield from self._mismatches
        for binary, files in self._builds.items():
            if self.changed_since_start(binary):
                yield f"{os.path.basename(binary)} was rebuilt after the start: {self._remedy}"
            yield from filter(None, (self._fault(file, binary) for file in sorted(files)))
        yield from filter(None, (self._fault(file, None) for file in sorted(self._scripts)))

    def _fault(self, file: str, binary: str | None) -> str | None:
        with contextlib.suppress(OSError):
            is_built = binary and os.path.realpath(file) not in self._reloaded
            if binary and is_built and os.path.getmtime(file) > os.path.getmtime(binary):
                return f"{self._name(file)} is newer than {os.path.basename(binary)}: rebuild, or lines may be wrong"
        remedy = (
            "session_reload or " * (self.can_reload and self._target.launches and not cell_number(file)) + self._remedy
        )
        return (
            f"{self._name(file_on_disk(file))} changed after the start: {remedy}"
            if self.changed_since_start(file)
            else None
        )

    @property
    def _remedy(self) -> str:
        return "session_restart runs the new code" if self._target.launches else "the process runs the old code"

    def _identify(self) -> None:
        program = self._target.program
        self._started = self._loaded or time.time()  # a build came before
        if self._target.attach:
            self._identify_process(self._target.attach)
        elif program and not self._builds and b"\0" not in self._target.head() and is_user_source(str(program)):
            self._scripts.add(str(program))
        for binary, files in self._builds.items():
            if not any(_is_under(file, self._target.root) for file in files):
                self._mismatches += islice(self._other_checkout(binary, files), 1)

    def _identify_process(self, pid: int) -> None:
        import psutil  # slow to import, and only an attach needs it

        with contextlib.suppress(psutil.Error, OSError):
            process = psutil.Process(pid)
            self._started = process.create_time() + CLOCK_SLACK
            exe, program, root = process.exe(), self._target.program, self._target.root
            build = str(program) if program and _is_among(str(program), self._builds) else exe
            # Else the executable is an interpreter, or the host of an assembly.
            if Path(build).suffix == Path(exe).suffix and (_is_among(build, self._builds) or _is_under(exe, root)):
                image = f"/proc/{pid}/exe"  # which is still the old file, once that has been replaced
                if not filecmp.cmp(image if os.path.exists(image) else exe, build):
                    self._mismatches.append(f"Process {pid} runs another build than {self._name(build)}: start it anew")
            if not self._builds:
                arguments = (os.path.normpath(os.path.join(process.cwd(), it)) for it in process.cmdline()[1:])
                self._scripts.update(islice(filter(is_user_source, arguments), 1))

    def _other_checkout(self, binary: str, files: Collection[str]) -> Iterator[str]:
        """Describes each source from outside the project that differs from the project's file of the same name."""
        for file in map(Path, sorted(files)):
            twins = (self._target.root.joinpath(*file.parts[start:]) for start in range(1, len(file.parts)))
            with contextlib.suppress(OSError):
                if (twin := next(filter(os.path.isfile, twins), None)) and not filecmp.cmp(file, twin):
                    yield f"{os.path.basename(binary)} was built from {file}, not from {self._name(str(twin))}"


def _is_under(file: str, folder: Path) -> bool:
    return Path(os.path.realpath(file)).is_relative_to(os.path.realpath(folder))


def _is_among(file: str, others: Collection[str]) -> bool:
    return os.path.realpath(file) in map(os.path.realpath, others)

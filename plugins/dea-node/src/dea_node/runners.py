"""Stops where a test runner records a failure, and keeps a stop from timing a test out.

Only the runner knows whether an exception fails a test: `toThrow`, `waitFor`, a retry or an expected failure may take
it. So dea breaks in the runner, and shows the frames that it kept at the throw.
"""

import json
import os
import re
from collections.abc import Iterable
from dataclasses import dataclass

from dea.api import Stopped
from dea_node.exceptions import Exceptions
from dea_node.frames import Frames
from dea_node.inspector import AGENT_OBJECT, Inspector, Json, Remote
from dea_node.placement import Placement
from dea_node.scripts import Script, Scripts
from dea_node.sites import Sites
from dea_node.values import Values

SHORTEST_STOP = 0.05
"""Seconds of pauses that add up before the timers are put off by them."""
_DEFERRED = ("rejects", "resolves")
"""An assertion with one of these fails when the test has left the stack."""


@dataclass(frozen=True)
class Runner:
    """Describes a runner by its own code. The expressions are evaluated where it records a failure."""

    script: str
    """A regex for the URLs of its scripts, for both Python and JavaScript."""
    failure: str
    """A regex that ends where it records a failure."""
    test: str
    error: str
    counts: str
    """Whether the failure is final, and not expected."""
    begin: str | None = None
    """A regex that ends where it has loaded a file and begins its tests. Loading throws a great many exceptions."""
    end: str | None = None
    parent: str = "it.parent"
    title: str = "it.name"
    frame: int = 0
    clock: tuple[str, str] | None = None
    """Where it checks a finished test's time, and the statement that leaves out the stops."""


RUNNERS = (
    Runner(
        script=r"jest-circus.build.(eventHandler|jestAdapterInit)\.js$",
        failure=r"case '(test_fn|hook)_failure':",
        begin="case 'run_start':",
        end="case 'teardown':",
        test="event.test ?? event.describeBlock",
        error="event.error",
        counts="!(event.test?.invocations <= globalThis[globalThis.Symbol.for('RETRY_TIMES')])",
        title="it.parent && it.name",
    ),
    Runner(
        script=r"jest-jasmine2.build.jasmine.(Spec|Env)\.js$",
        begin=r"(?=reporter\.jasmineStarted\()",
        end=r"(?=reporter\.jasmineDone\()",
        failure=r"(?=this\.addExpectationResult\(\s*false)",
        test="this",
        error="error",
        counts="true",
        parent="null",
        title="it.result.fullName",
    ),
    Runner(
        script=r"(@vitest.runner.dist.(index|chunk-[\w-]+)|vitest.dist.chunks.run\.[\w-]+)\.js$",
        failure=r"\nfunction failTask\(.*\{",
        begin=r"function runFiles\(.*\{",
        end=r"function collectTests\(.*\{",
        frame=1,
        test="typeof test === 'object' ? test : suite",
        error="[typeof e === 'undefined' ? error : e].flat()[0]",
        counts="$error?.code !== 'VITEST_PENDING' && !$test.fails"
        " && !($test.result.retryCount < ($test.retry?.count ?? $test.retry))",
        parent="it.suite",
        clock=(r"if \((?P<elapsed>now\S*\(\) - startTime) >= timeout\)", "timeout += {stood}"),
    ),
    Runner(
        script=r"mocha.lib.(runner|runnable)\.c?js$",
        failure=r"(?=\+\+this\.failures;)",
        begin=r"(Runner\.prototype\.run = function |\n  run)\(fn, opts.*\{",
        test="test",
        error="err",
        counts="true",
        title="it.title",
        clock=(r"self\.duration = (?P<elapsed>new Date\(\) - start)", "start = new Date(+start + {stood})"),
    ),
    Runner(
        script=r"^node:internal/test_runner/test$",
        failure=r"\n  fail\(err\) \{",
        test="this.parentTest ?? this",
        error="err?.code === 'ERR_TEST_FAILURE' && typeof err.cause === 'object' ? err.cause : err",
        counts="!(this.error || this.isTodo || this.skipped || this.expectFailure)"
        " && this.constructor.name !== 'FileTest'"
        " && !['subtestsFailed', 'cancelledByParent', 'parentAlreadyFinished'].includes(err?.failureType)",
        title="it.parent && it.name",
    ),
)
SCRIPTS = "|".join(runner.script for runner in RUNNERS)
_SCRIPTS = re.compile(SCRIPTS)


@dataclass(frozen=True)
class Phase:
    """Owns a site at which the tests of a file begin or end."""

    testing: bool


@dataclass(frozen=True)
class Deferred:
    """Owns a site at such an assertion, where its frames are kept in case it fails."""

    file: str
    lines: tuple[int, ...]
    """Its line in the source and in the script, since an error's stack may give either."""


class Tests:
    """Follows the test runner of one thread, if that loads one."""

    def __init__(
        self, inspector: Inspector, scripts: Scripts, frames: Frames, sites: Sites, exceptions: Exceptions
    ) -> None:
        self._inspector = inspector
        self._scripts = scripts
        self._frames = frames
        self._sites = sites
        self._exceptions = exceptions
        self._seen: set[tuple[str, str]] = set()
        self._clocks: list[tuple[Script, Json, str]] = []
        """The sites that leave out the stops. They are set at the first, since each test would pay for them."""
        self._deferred: dict[Deferred, None] = {}
        """Those that have run, with the latest last."""
        self._stood = 0.0

    @property
    def words(self) -> tuple[str, ...]:
        """Those of the user's scripts that hold one of these need a site."""
        return _DEFERRED if self._exceptions.has_runner else ()

    async def bind(self, new: Iterable[Script]) -> None:
        for script in new:
            runner = _runner_of(script.url) if _SCRIPTS.search(script.url) else None
            if (runner or (self.words and not script.is_library)) and (script.url, script.hash) not in self._seen:
                self._seen.add((script.url, script.hash))
                await self._scripts.load(script)
                await (self._bind_runner(script, runner) if runner else self._bind_deferred(script))

    async def note_deferred(self, deferred: Deferred, calls: list[Json]) -> None:
        self._deferred.pop(deferred, None)
        self._deferred[deferred] = None
        await self._exceptions.kept.keep(repr(deferred), calls)

    async def explain(self, runner: Runner, calls: list[Json], values: Values) -> tuple[Stopped, list[Json]] | None:
        """Makes the stop for a failure, with the frames to show."""
        live = calls[runner.frame]
        titles = f"{{ const names = []; for (let it = $test; it; it = {runner.parent}) names.unshift({runner.title});"
        name = (
            f"{titles} JSON.stringify([({runner.counts}), names.filter(Boolean).join(' > '), `${{$error?.stack}}`]) }}"
        )
        asked = await values.compute(live, f"{{ const $test = {runner.test}, $error = {runner.error}; {name} }}")
        counts, test, stack = json.loads(asked["value"])
        error = await values.compute(live, runner.error)
        if not counts or (thrown := await self._inspector.call("exception", error, True))["again"]:
            return None
        text = error["value"] if error["type"] == "string" else thrown["text"]
        stop = Stopped(reason="exception", thread=self._frames.thread, exception=_brief(text), test=test or None)
        return stop, await self._frames_of(error, stack, live, values) or [it | {"label": "runner"} for it in calls[:1]]

    async def stood(self, seconds: float) -> None:
        """Takes the time of a pause off the tests' clocks."""
        self._stood += seconds
        if self._exceptions.has_runner and self._stood >= SHORTEST_STOP:
            while self._clocks:
                await self._sites.add("clock", *self._clocks.pop())
            milliseconds, self._stood = round(1000 * self._stood), 0
            await self._inspector.call("stood", milliseconds)

    async def _frames_of(self, error: Remote, stack: str, live: Json, values: Values) -> list[Json]:
        kept = self._exceptions.kept
        if calls := await kept.frames_of(error, live, values):
            return calls
        for it in reversed(self._deferred):
            if any(f"{it.file}:{line}:" in stack for line in it.lines):
                return await kept.frames_of(repr(it), live, values)
        return []

    async def _bind_runner(self, script: Script, runner: Runner) -> None:
        for owner, pattern in ((runner, runner.failure), (Phase(True), runner.begin), (Phase(False), runner.end)):
            for found in re.finditer(pattern, script.text.units) if pattern else ():
                await self._sites.add(owner, script, script.location(found.end()))
                self._exceptions.has_runner = True
                self._exceptions.testing |= not runner.begin
        if runner.clock and (check := re.search(runner.clock[0], script.text.units)):
            statement = runner.clock[1].format(stood=f"{AGENT_OBJECT}.stoodWithin({check['elapsed']})")
            self._clocks.append((script, script.location(check.start()), f"({statement}, false)"))

    async def _bind_deferred(self, script: Script) -> None:
        if not any(word in script.text.units for word in _DEFERRED):
            return
        for index in range(len(script.files)):
            if not ((source := script.source(index)) and source.is_users):
                continue
            for offset in (at for word in _DEFERRED for at in source.occurrences(word) if source.units[at - 1] == "."):
                for location, origin in await Placement(self._inspector, script, index).in_statement(offset):
                    lines = {origin.line, source.editor_line(offset), location["lineNumber"] + 1}
                    await self._sites.add(Deferred(os.path.basename(source.file), tuple(lines)), script, location)


def _runner_of(url: str) -> Runner:
    return next(it for it in RUNNERS if re.search(it.script, url))


def _brief(text: str) -> str:
    """A runner's message is laid out for a terminal, with empty lines and indentation that cost tokens."""
    return re.sub(r"\s*\n\s*", "\n", text).strip()

"""Knows the build tools: their JVMs, how they pass a flag to those that they start, and how they print errors."""

import os
import re
from collections.abc import Sequence
from pathlib import Path

_TAKES_VALUE = re.compile(
    r"-cp|-classpath|-p|--(class-path|(upgrade-)?module-path|add-\w+|limit-modules|patch-module|source|enable-native-access)"
)
_ONLY_PRINTS = re.compile(r"--?(version|fullversion|help|h|\?|list-modules|describe-module|X)")
_MAVEN = re.compile(r"org\.codehaus\.(plexus\.)?classworlds\..*|org\.apache\.maven\.wrapper\..*")
_GRADLE = re.compile(r"org\.gradle\..*Main|(.*/)?gradle-(wrapper|(launcher|gradle-cli-main)-[^/]*)\.jar")
_OTHER_TOOLS = re.compile(r"org\.jetbrains\.kotlin\.preloading\..*|org\.apache\.tools\.ant\..*|com\.sun\.tools\..*")
_ERRORS = (
    r" *(.+\.(?:java|kt)):(\d+):(?:\d+:)? error: (.*)",  # javac, kotlinc
    r"\[ERROR\] (.+\.java):\[(\d+),\d+\] (.*)",  # Maven
    r"(?:e:|\[ERROR\]) (?:file://)?(.+\.kt):(\d+):\d+ (.*)",  # Kotlin under Gradle and Maven
)
_SYMBOL = re.compile(r"\n(?:.*\n.*\^\n)?(?:\[ERROR\])? *symbol: +(.*)")
"""Matches the name that "cannot find symbol" is about, which comes on a later line."""
_PATIENT = "-Djunit.jupiter.execution.timeout.mode=disabled_on_debug"
"""Keeps the time at a stop from failing a test that has a `@Timeout`."""
_INIT_SCRIPT = """\
allprojects {{
    tasks.configureEach {{ task ->
        if (task instanceof Test || task instanceof JavaExec) {{
            task.outputs.upToDateWhen {{ false }}
            task.outputs.cacheIf {{ false }}
            task.doFirst {{ it.jvmArgs('{agent}', '{patient}') }}
        }}
    }}
}}
"""


def main_index(argv: Sequence[str]) -> int | None:
    """Finds the word that names what `java` runs: a class, a jar, a module or a file. None if it runs nothing."""
    index = 1
    while index < len(argv) and argv[index].startswith(("-", "@")) and not argv[index].startswith("--module="):
        if _ONLY_PRINTS.fullmatch(argv[index]):
            return None
        index += 2 if _TAKES_VALUE.fullmatch(argv[index]) else 1
    if index < len(argv):
        return index
    return len(argv) - 1 if any(it.startswith("@") for it in argv) else None


def additions(argv: Sequence[str], main: int, agent: str, folder: Path) -> dict[int, list[str]] | None:
    """For a build tool, returns the words to add, by the index that they go in at. For any other program, None."""
    if _MAVEN.fullmatch(argv[main]):
        return {1: [f"-Dmaven.{plugin}.debug={agent} {_PATIENT}" for plugin in ("surefire", "failsafe")]}
    if _GRADLE.fullmatch(argv[main]):
        script = folder / "init.gradle"
        script.write_text(_INIT_SCRIPT.format(agent=agent, patient=_PATIENT))
        # The JVMs of a daemon that was there before would not be the command's descendants, which dea ends.
        chosen = not {"--daemon", "--no-daemon"}.isdisjoint(argv[main:])
        return {main + 1: ["--init-script", str(script), *([] if chosen else ["--no-daemon"])]}
    return {} if _OTHER_TOOLS.fullmatch(argv[main]) else None


def why_nothing_runs(argv: Sequence[str], main: int) -> str | None:
    if not _MAVEN.fullmatch(argv[main]):
        return None
    if "exec:java" in argv:
        return "exec:java runs the program in Maven's own JVM. Use exec:exec, or java -cp"
    return (
        "Maven started no JVM for tests. With forkCount=0 they run in its own; any other program takes java -cp or -jar"
    )


def compiler_errors(output: str, root: Path) -> list[str]:
    """Lists them as `FILE:LINE: MESSAGE`, each once: Maven and Gradle repeat them in their summaries."""
    errors = []
    for pattern in _ERRORS:
        for found in re.finditer(f"^{pattern}$", output, re.MULTILINE):
            symbol = _SYMBOL.match(output, found.end())
            message = f"{found[3]}: {symbol[1]}" if symbol else found[3]
            errors.append(f"{found[1].removeprefix(f'{root}{os.sep}')}:{found[2]}: {message}")
    return list(dict.fromkeys(errors))

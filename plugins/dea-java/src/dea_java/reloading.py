"""Compiles edited sources against the class path of the running program."""

import os
import re
from pathlib import Path

from dea.api import DeaError, Launcher
from dea_java.build_tools import compiler_errors
from dea_java.client import Json
from dea_java.jdk import BUILD_DEADLINE, OLDEST, find_jdk

_VERSION_OFFSET = 44
"""A class file's major version is its Java release plus this."""


async def compile_edits(edits: Json, root: Path, launcher: Launcher) -> Path | None:
    """Takes the helper's answer to `edits`. Returns the folder with the new classes; None if there is no edit."""
    files = list(map(Path, edits["files"]))
    if not files:
        return None
    for file in files:
        if file.suffix != ".java":
            raise DeaError("unsupported", f"{file.name} is not Java, which alone is reloaded", "Use session_restart")
    release = max(edits["class_version"] - _VERSION_OFFSET, 8)
    jdk, folder = find_jdk(max(release, OLDEST)), launcher.private_folder()
    # A program that was run from source has no class files, so what it uses is looked for among the sources too.
    depths = (len(re.findall(r"[^.]+", it)) for it in edits["packages"])
    roots = dict.fromkeys(
        str(file.parents[min(depth, len(file.parents) - 1)]) for file, depth in zip(files, depths, strict=True)
    )
    flags = [
        *("-g", "-parameters", "-nowarn", "-proc:none", "-implicit:none", "-encoding", "UTF-8", "-d", str(folder)),
        *("-source", str(release), "-target", str(release)),
        *("-classpath", os.pathsep.join(edits["class_path"]), "-sourcepath", os.pathsep.join(roots)),
    ]
    built = await launcher.run(jdk.command("javac", [*flags, *files]), BUILD_DEADLINE)
    if built.code != 0:
        errors = compiler_errors(built.output, root) or built.output.splitlines()
        raise DeaError(
            "build_failed", "The edit does not compile, so nothing was reloaded", "Fix it, and reload again", errors
        )
    return folder

"""Compiles the C# that dea ships as source, with the SDK's own compiler and no network, and caches the result."""

import hashlib
import json
import os
import re
import shutil
import tempfile
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from dea.api import Command, DeaError, Launcher
from dea.backends.dotnet.runtimes import INSTALL, find_dotnet, read_json

SOURCES = Path(__file__).with_name("cs")
"""The folder of the shipped sources."""
HANDLERS = SOURCES / "Handlers.cs"
"""Both start-up hooks are compiled with it."""
DEADLINE = 120
_CORE = "Microsoft.NETCore.App"


@dataclass(frozen=True)
class Sdk:
    dotnet: Path
    folder: Path
    runtime: Path
    """The folder of the newest shared framework, which the SDK's own tools run on."""

    @property
    def roslyn(self) -> Path:
        return self.folder / "Roslyn" / "bincore"


def find_sdk() -> Sdk:
    """Finds the newest SDK. Raises `unavailable` if there is only a runtime."""
    dotnet = find_dotnet()
    folder = _newest(it.parents[2] for it in dotnet.parent.glob("sdk/*/Roslyn/bincore/csc.dll"))
    runtime = _newest((dotnet.parent / "shared" / _CORE).glob("[0-9]*"))
    if not (folder and runtime):
        raise DeaError("unavailable", f"There is no .NET SDK in {dotnet.parent}", INSTALL)
    return Sdk(dotnet, folder, runtime)


async def compiled(
    source: Path,
    launcher: Launcher,
    *,
    program: bool = False,
    debuggable: bool = False,
    also: Sequence[Path] = (),
    references: Sequence[Path] = (),
    runtime: Path | None = None,
) -> Path:
    """Returns the assembly for a C# file, or for a folder of them. It has no symbols, so no debugger stops in it.

    A `program` runs as `dotnet ASSEMBLY`. `runtime` is the folder of the shared framework that the assembly will be
    loaded into, if that may be older than the SDK's. A `debuggable` one has symbols after all, and is not optimized.
    """
    import platformdirs

    sdk = find_sdk()
    runtime = runtime or sdk.runtime
    files = [*(sorted(source.glob("*.cs")) if source.is_dir() else [source]), *also]
    inputs = repr((str(sdk.folder), str(runtime), program, list(map(str, references)), [*map(Path.read_bytes, files)]))
    name = f"Dea.{source.stem}"
    debugging = ["-optimize-", "-debug:embedded", f'-pathmap:"{SOURCES}"=/dea'] if debuggable else []
    cache = platformdirs.user_cache_path("dea", appauthor=False) / "dotnet"
    assembly = (
        cache / f"{name}-{hashlib.sha256((inputs + ''.join(debugging)).encode()).hexdigest()[:16]}" / f"{name}.dll"
    )
    if assembly.exists():
        return assembly
    try:
        cache.mkdir(parents=True, exist_ok=True)
        draft = Path(tempfile.mkdtemp(dir=cache))
    except OSError as error:
        raise DeaError("unavailable", f"{cache} cannot be written: {error.strerror}", "Make it writable") from None
    try:
        options = [f"-target:{'exe' if program else 'library'}", f'-out:"{draft / assembly.name}"']
        options += [f'-reference:"{it}"' for it in (*_libraries(runtime), *references)]
        await _compile(sdk, [*options, *debugging, *(f'"{it}"' for it in files)], draft, launcher)
        if program:
            framework = {"framework": {"name": _CORE, "version": runtime.name}}
            (draft / f"{name}.runtimeconfig.json").write_text(json.dumps({"runtimeOptions": framework}))
        _publish(draft, assembly)
    finally:
        shutil.rmtree(draft, ignore_errors=True)
    return assembly


async def _compile(sdk: Sdk, options: Sequence[str], draft: Path, launcher: Launcher) -> None:
    listed = draft / "options.rsp"  # they are too long for a command line on Windows
    fixed = ("-nologo", "-optimize", "-deterministic", "-nullable:enable", "-unsafe", "-warn:0")
    listed.write_text("\n".join((*fixed, *options)), "utf-8")
    argv = [str(sdk.dotnet), str(sdk.roslyn / "csc.dll"), "-noconfig", f"@{listed}"]
    done = await launcher.run(Command(argv, draft, {**os.environ, "DOTNET_gcServer": "0"}), DEADLINE)
    if done.code != 0:
        message = f"SDK {sdk.folder.name} could not compile dea's C# sources"
        raise DeaError("unavailable", message, "Install SDK 8 or newer", done.output.splitlines()[:10])


def _publish(draft: Path, assembly: Path) -> None:
    """Renames the whole folder, so that no server sees half of it. Of two that compile at once, the first wins."""
    if assembly.parent.exists() and not assembly.exists():  # a cleaner has taken the files and left the folder
        shutil.rmtree(assembly.parent, ignore_errors=True)
    try:
        draft.rename(assembly.parent)
    except OSError:
        if not assembly.exists():
            raise


def _libraries(runtime: Path) -> list[Path]:
    """Lists a shared framework's managed libraries. On Windows, its native ones have the same suffix."""
    targets = read_json(runtime / f"{_CORE}.deps.json")["targets"].values()
    names = {Path(it).name for target in targets for package in target.values() for it in package.get("runtime", ())}
    return [runtime / name for name in sorted({*names, "System.Private.CoreLib.dll"})]


def _newest(folders: Iterable[Path]) -> Path | None:
    return max(folders, key=lambda it: [int(number) for number in re.findall(r"\d+", it.name)[:3]], default=None)

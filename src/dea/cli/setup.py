"""`dea setup`: connects a client, or installs a debugger."""

import contextlib
import sys
import tempfile
from pathlib import Path

from rich.console import Console

from dea.api import Availability, Backend, Command, DeaError, Release, data_folder
from dea.cli import releases
from dea.cli.clients import clients
from dea.process.launcher import SessionLauncher
from dea.sessions.starting.catalog import Catalog

INSTALL_DEADLINE = 600


def connect_client(name: str, *, write: bool) -> None:
    known = clients()
    if name not in known:
        raise DeaError("not_found", f"No client {name}", f"Choose from {', '.join(known)}")
    client = known[name]
    if write:
        client.write()
        print(f"dea is in {client.file}. Restart {name} to use it.{client.then}")
    else:
        print(client.configuration(), end="")
        print(f"This belongs in {client.file}. --write merges it in.", file=sys.stderr)


async def install(name: str, archive: Path | None, sha256: str | None) -> None:
    backend = Catalog().named(name)
    found = await _check(backend)
    if found.available and _is_tested(backend, found) and not archive:
        print(f"{name} is ready: {found.version}")
        return
    match backend.installation():
        case Release() as release:
            found = await _from_release(backend, release, archive, sha256)
        case _ if archive or sha256:
            raise DeaError("unsupported", f"{name} is not installed from an archive", "Leave out --from and --sha256")
        case Command() as command:
            done = await SessionLauncher().run(command, INSTALL_DEADLINE)
            if done.code != 0:
                message = f"{' '.join(command.argv)} failed: {done.output.strip()}"
                raise DeaError("unavailable", message, "Run it by hand")
            found = await _check(backend)
    if not found.available:
        raise DeaError("unavailable", f"{name} does not work: {found.cause}", found.fix or "Run dea doctor")
    if not (archive or _is_tested(backend, found)):
        print(f"{name} is installed, but dea uses {found.version}, not the tested {backend.tested_version}")
    else:
        print(f"{name} is installed: {found.version}")


def _is_tested(backend: Backend, found: Availability) -> bool:
    return not (backend.tested_version and found.version) or found.version == backend.tested_version


async def _from_release(backend: Backend, release: Release, archive: Path | None, sha256: str | None) -> Availability:
    """Installs a release. An earlier installation comes back unless the new one is seen to work."""
    home = data_folder(backend.name)
    if archive and not archive.is_file():
        raise DeaError("not_found", f"No file {archive}", "--from takes the archive of a release")
    home.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=home.parent, prefix=".setup-") as scratch, contextlib.ExitStack() as undo:
        new, old = Path(scratch, "new"), Path(scratch, "old")
        if archive and sha256:
            releases.verify(archive, sha256)
        new.mkdir()
        releases.unpack(archive or releases.download(release, Path(scratch), sha256, Console(stderr=True)), new)
        if home.exists():
            undo.callback(home.rename(old).rename, home)
        undo.callback(new.rename(home).rename, new)
        if (found := await _check(backend)).available:
            undo.pop_all()
    return found


async def _check(backend: Backend) -> Availability:
    return await Catalog().check(backend)  # a new catalog, which remembers no earlier answer

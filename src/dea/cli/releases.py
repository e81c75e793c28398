"""Downloads a release's archive, checks it, and unpacks it."""

import hashlib
import json
import os
import shutil
import tarfile
import zipfile
import zlib
from collections.abc import Iterator
from http.client import HTTPException
from pathlib import Path, PureWindowsPath
from typing import Any
from urllib.request import urlopen

from rich.console import Console
from rich.progress import wrap_file

from dea.api import DeaError, Release

API = "https://api.github.com"
DEADLINE = 30
_BY_HAND = "Download it by hand, and pass it with --from"


def download(release: Release, folder: Path, sha256: str | None, console: Console) -> Path:
    """Downloads the archive, and checks it against `sha256`, or else against the digest that is known for it."""
    if release.asset is None:
        message = f"{release.repository} publishes no build for this platform"
        raise DeaError("unsupported", message, "Build it from source, and put it on PATH")
    api = os.environ.get("DEA_GITHUB_API", API).rstrip("/")
    archive = folder / release.asset
    try:
        which = f"tags/{release.tag}" if release.tag else "latest"
        asset = _listed(f"{api}/repos/{release.repository}/releases/{which}", release.asset)
        url = asset["browser_download_url"]
        digest = sha256 or release.sha256 or (asset.get("digest") or "").removeprefix("sha256:")
        if not digest:
            raise DeaError("unavailable", f"The release lists no digest for {release.asset}", "Give one with --sha256")
        if not url.startswith(("https://", api + "/")):
            raise ValueError(f"{url} is not secure")
        with (
            urlopen(url, timeout=DEADLINE) as response,
            wrap_file(response, asset["size"], description=release.asset, console=console) as body,
            archive.open("wb") as file,
        ):
            shutil.copyfileobj(body, file)
    except (OSError, HTTPException, ValueError, LookupError, TypeError) as error:
        raise DeaError("unavailable", f"Cannot download {release.asset}: {error}", _BY_HAND) from None
    verify(archive, digest)
    return archive


def verify(archive: Path, sha256: str) -> None:
    with archive.open("rb") as file:
        found = hashlib.file_digest(file, "sha256").hexdigest()
    if found != sha256.lower():
        message = f"{archive.name} has the SHA-256 digest {found}, not {sha256}"
        raise DeaError("unavailable", message, "Nothing was installed. Download it again")


def unpack(archive: Path, folder: Path) -> None:
    """Unpacks an archive's files, but refuses a link, or a file that would land outside the folder.

    The filters of `tarfile` would do that, but Debian 12's Python has none.
    """
    try:
        for name, mode, content in _zipped(archive) if zipfile.is_zipfile(archive) else _tarred(archive):
            path = PureWindowsPath(name)  # which reads both kinds of separator
            if path.anchor or ".." in path.parts:
                raise ValueError(f"{name} would be outside the destination")
            file = folder.joinpath(*path.parts)
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_bytes(content)
            file.chmod(0o755 if mode & 0o100 else 0o644)
    except (OSError, EOFError, ValueError, zlib.error, tarfile.TarError, zipfile.BadZipFile) as error:
        message = f"Cannot unpack {archive.name}: {str(error).splitlines()[0]}"
        raise DeaError("bad_argument", message, "Use the release's own archive") from None


def _listed(url: str, name: str) -> dict[str, Any]:
    with urlopen(url, timeout=DEADLINE) as response:
        assets: dict[str, dict[str, Any]] = {asset["name"]: asset for asset in json.load(response)["assets"]}
    if name not in assets:
        raise ValueError("the release has no such file")
    return assets[name]


def _zipped(archive: Path) -> Iterator[tuple[str, int, bytes]]:
    with zipfile.ZipFile(archive) as zipped:
        for entry in zipped.infolist():
            if not entry.is_dir():
                yield entry.filename, entry.external_attr >> 16, zipped.read(entry)


def _tarred(archive: Path) -> Iterator[tuple[str, int, bytes]]:
    with tarfile.open(archive) as tar:
        for entry in tar:
            if entry.isfile() and (content := tar.extractfile(entry)):
                yield entry.name, entry.mode, content.read()
            elif not entry.isdir():
                raise ValueError(f"{entry.name} is neither a file nor a folder")

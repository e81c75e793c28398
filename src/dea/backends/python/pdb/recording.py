"""Tells the agent where to record, and keeps the cache of rewritten modules small."""

import contextlib
import hashlib
import os
import sys
import time
from functools import cache
from pathlib import Path

from dea.api import DeaError, Host, Option, Target
from dea.backends.python.pdb.messages import RecordSettings
from dea.settings import settings

OPTIONS = {
    "record": Option("Record the run, for trace_why and trace_calls"),
    "include": Option("Installed packages to record and debug as the project's own, with commas", flag=False),
}
CACHE_DAYS = 14


def record_settings(target: Target, host: Host) -> RecordSettings | None:
    included = target.options.get("include", "").replace(",", " ").replace("-", "_").split()
    if not host.recording:
        if included:
            raise DeaError(
                "bad_argument", "The option include is for a recording", "Add record=true, or use the option libraries"
            )
        return None
    if not target.launches:
        hint = "Start it with session_start(record=true, command=LINE); or capture values at breakpoints"
        raise DeaError("unsupported", "A program is recorded as it loads its code, so only from its start", hint)
    return RecordSettings(
        folder=str(host.recording),
        cache=str(_cache() or host.recording),
        version=_version(),
        include=included,
        limit=settings().max_recording,
    )


@cache
def _version() -> str:
    files = [
        *sorted(Path(__file__).with_name("inside").glob("recorder/*.py")),
        Path(__file__).parents[3] / "portable/recording.py",
    ]
    return hashlib.sha256(b"".join(it.read_bytes() for it in files)).hexdigest()


@cache
def _cache() -> Path | None:
    """Its files hold the user's code, and are run, so only the user may open it. Gives None if that cannot be."""
    import platformdirs

    folder = platformdirs.user_cache_path("dea") / "recorded"
    try:
        folder.mkdir(0o700, parents=True, exist_ok=True)
        if sys.platform != "win32" and folder.stat().st_uid != os.getuid():
            return None
        folder.chmod(0o700)
    except OSError:
        return None
    with contextlib.suppress(OSError):
        for file in folder.iterdir():
            if file.stat().st_mtime < time.time() - CACHE_DAYS * 86_400:
                file.unlink()
    return folder

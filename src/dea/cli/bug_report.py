"""Writes what `dea doctor` has found as Markdown that can be posted in public."""

import contextlib
import getpass
import os
import platform
import re
import sys
from collections.abc import Mapping
from importlib import metadata
from pathlib import Path
from typing import Any

from dea import __version__
from dea.cli import variables
from dea.wire.masks import Mask

PACKAGES = ("mcp", "debugpy", "pygdbmi", "psutil", "pydantic", "comtypes")
_PLAIN = re.compile(r"\d+|on|off|true|false", re.IGNORECASE)


def bug_report(sections: Mapping[str, Mapping[str, Mapping[str, Any]]]) -> str:
    plugins = {it.dist.name for it in metadata.entry_points(group="dea") if it.dist} - {"dea-mcp"}
    packages = [f"{it.name} {it.version}" for name in (*PACKAGES, *sorted(plugins)) for it in _installed(name)]
    lines = [
        f"- dea {__version__}, on {platform.python_implementation()} {platform.python_version()} ({sys.executable})",
        f"- {platform.platform()}",
        f"- Packages: {', '.join(packages)}",
        f"- Variables: {', '.join(_variable(*it) for it in variables.given().items()) or 'none'}",
        "",
        "| Check | State | Version | Notes |",
        "|---|---|---|---|",
    ]
    for name, finding in (row for findings in sections.values() for row in findings.items()):
        notes = ". ".join(
            f"probe {finding[it]}" if it == "probe" else finding[it] for it in ("probe", "cause") if it in finding
        )
        cells = name, "ok" if finding["available"] else "unavailable", finding.get("version", ""), notes
        lines.append(f"| {' | '.join(' '.join(it.replace('|', '/').split()) for it in cells)} |")
    return _anonymous("\n".join(lines))


def _installed(name: str) -> list[metadata.Distribution]:
    return list(metadata.distributions(name=name))[:1]


def _variable(name: str, value: str) -> str:
    """Gives the value only of a limit or a switch."""
    is_setting = name == "DEA_MASK" or name.startswith("DEA_MAX_")
    return f"{name}={value}" if is_setting and _PLAIN.fullmatch(value) else name


def _anonymous(text: str) -> str:
    """Takes out credentials, whatever `DEA_MASK` says, then the home folder and the user's name in any other path."""
    mask = Mask(os.urandom(16))
    mask.learn([f"{name}={value}" for name, value in os.environ.items()])
    text = mask.text(text, stand_in=lambda *_: "<secret>")
    for home in sorted({Path.home(), Path.home().resolve()}, key=lambda it: -len(str(it))):
        if home != home.parent:
            text = re.sub(
                r"[\\/]+".join(map(re.escape, re.split(r"[\\/]", str(home)))) + r"(?![\w-])", "~", text, flags=re.I
            )
    with contextlib.suppress(KeyError, OSError, ImportError):  # a container's user may have no name
        text = re.sub(rf"(?<=[\\/]){re.escape(getpass.getuser())}(?![\w-])", "USER", text, flags=re.I)
    return text

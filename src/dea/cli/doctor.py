"""`dea doctor`: reports what works on this machine, and how to fix what does not."""

import asyncio
import json
from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from dea import __version__
from dea.api import Availability, Backend, DeaError
from dea.cli import checks
from dea.cli.bug_report import bug_report
from dea.sessions.starting.catalog import Catalog
from dea.wire import tokens

Finding = dict[str, Any]


async def doctor(required: Sequence[str], *, probe: bool, as_json: bool, as_report: bool = False) -> int:
    catalog = Catalog()
    chosen = {name: backend for name, backend in catalog.backends.items() if not required or name in required}
    findings = await asyncio.gather(*(_examine(catalog, backend, probe) for backend in chosen.values()))
    backends = dict(zip(chosen, findings, strict=True))
    for name, cause in catalog.broken.items():
        backends.setdefault(name, _finding(Availability(False, cause=cause, fix="Upgrade or uninstall that plugin")))
    for name in required:
        backends.setdefault(name, _finding(Availability(False, cause="No such backend", fix="Install its plugin")))
    tokenizers = {name: _finding(_check_tokenizer(name)) for name in tokens.PATTERNS}
    sections = {"backends": backends, "tokenizers": tokenizers}
    for section, found in (("machine", await checks.of_machine()), ("clients", await checks.of_clients())):
        sections[section] = {name: _finding(it) for name, it in found.items()}
    if as_json:
        print(json.dumps({"version": __version__, **sections}))
    elif as_report:
        print(bug_report(sections))
    else:
        Console(highlight=False).print(_table(sections))
    essential = [*tokenizers.values(), *(backends[name] for name in required)]
    return 0 if all(finding["available"] for finding in essential) else 1


async def _examine(catalog: Catalog, backend: Backend, probe: bool) -> Finding:
    finding = _finding(await catalog.check(backend))
    if not backend.tested_live:
        finding["note"] = "Untested live: only run against a stand-in"
    if probe and finding["available"]:
        from dea.cli.demo import exchanges

        try:
            async for _ in exchanges(backend.name):
                pass
        except DeaError as error:
            untried = error.code in ("unavailable", "unsupported", "build_failed")  # there was nothing to debug
            finding |= {"available": untried, "probe": "skipped" if untried else "failed"}
            return finding | {"cause": error.message, "fix": error.hint}
        finding["probe"] = "passed"
    return finding


def _check_tokenizer(name: str) -> Availability:
    try:
        size = tokens.encoding(name).n_vocab
    except (OSError, EOFError, ValueError, ImportError) as error:
        return Availability(False, cause=str(error), fix="Reinstall dea")
    return Availability(True, version=f"{size:,} tokens")


def _finding(availability: Availability) -> Finding:
    return {name: value for name, value in asdict(availability).items() if value is not None}


def _table(sections: dict[str, dict[str, Finding]]) -> Table:
    table = Table("", "State", "Version", "Notes", title=f"dea {__version__}", box=box.SIMPLE, title_justify="left")
    for name, finding in (row for findings in sections.values() for row in findings.items()):
        state = Text("ok", "green") if finding["available"] else Text("unavailable", "red")
        labels = {"note": "", "probe": "Probe ", "cause": "", "fix": "Fix: "}
        notes = "\n".join(label + finding[key] for key, label in labels.items() if key in finding)
        table.add_row(Text(name), state, Text(finding.get("version", "")), Text(notes))
    return table

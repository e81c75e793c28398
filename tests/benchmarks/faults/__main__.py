"""`nox -s faults -- [--seed N] [--count N]`: how often the line of a seeded fault is in `why`'s first two replies."""

import argparse
import shlex
import sys
import tempfile
from pathlib import Path

from benchmarks.faults import trials
from dea.testing import serve

parser = argparse.ArgumentParser(prog="nox -s faults --")
parser.add_argument("--seed", type=int, default=100, help="the ranking was fitted to seeds 1 and 2")
parser.add_argument("--count", type=int, default=20)
parser.add_argument("--python", default=sys.executable, help="one that has the libraries")
arguments = parser.parse_args()


def replies(dea, library, wrong, right):
    """Gives the entries of the first two. They have only the command, the first wrong result and the right one."""
    command, env = (
        shlex.join([arguments.python, "main.py", library]),
        [f"{name}={it}" for name, it in trials.ENV.items()],
    )
    first = dea.session_start(command=command, why=wrong, expected=right, env=env, timeout=300)
    second = dea.state_page(cursor=first["cursor"]) if "cursor" in first else {}
    dea.end_sessions()
    return [*first.get("why", ()), *second.get("why", ())]


found = []
with tempfile.TemporaryDirectory() as scratch:
    for number, library in enumerate(trials.LIBRARIES):
        folder = trials.project_for(library, arguments.python, Path(scratch, library).resolve())
        count = len(range(number, arguments.count, len(trials.LIBRARIES)))
        with serve(folder) as dea:
            for fault, wrong, right in trials.faults(library, arguments.python, folder, arguments.seed, count):
                with trials.with_fault(folder, fault):
                    entries = replies(dea, library, wrong, right)
                place = f"{fault['file']}:{fault['line']}"
                rank = next((at for at, it in enumerate(entries, 1) if it.startswith(f"{place} ")), None)
                found.append(bool(rank))
                line = fault["source"].splitlines()[fault["line"] - 1].strip()
                print(f"{rank or '-'} of {len(entries)}  {place}  {line}", flush=True)
print(f"Seed {arguments.seed}: {sum(found)} of {len(found)} faulty lines were in the first two replies")

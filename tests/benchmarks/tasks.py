"""What an agent pays to get from a symptom to its cause: calls, and the tokens of those and of their replies.

Each way is a script that makes no wrong guess. With prints or a peer, it reads the file, and then knows where to look.
"""

import shlex
import shutil
import subprocess
from dataclasses import dataclass
from functools import partial

from benchmarks.servers import DapMcp, Dea, McpDebugger
from benchmarks.workloads import PROGRAMS, Workload
from dea.wire import tokens


@dataclass(frozen=True)
class Task:
    name: str
    file: str
    question: dict
    """What dea is told besides the command."""
    line: str
    condition: str
    """Where and when a debugger stops, or a print is made."""
    shown: str
    evidence: str
    """What the last reply must hold, to show which item went wrong."""


TASKS = [
    Task(
        "One wrong item in a total",
        "invoice.py",
        {"why": "5990.0", "expected": "5970.0"},
        'if order.coupon == "FREE"',
        "order.coupon",
        "order",
        "FREE",
    ),
    Task(
        "A change through an alias",
        "settings.py",
        {"why": "retries: 0", "expected": "retries: 3"},
        'settings["limits"]["retries"] = 0',
        'settings["limits"] is DEFAULTS["limits"]',
        "settings",
        "limits",
    ),
    Task("A crash on one bad row", "shipping.py", {}, "return rate *", "rate is None", "parcel", "fr "),
]


def shell(folder, command):
    done = subprocess.run(command, shell=True, cwd=folder, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
    return command, done.stdout.replace(f"{folder}/", "")


def with_prints(task, work):
    """Reads the file; adds a print and runs the program; takes the print out."""
    text = work.source.read_text().splitlines()[work.line - 1]
    added = f"{' ' * (len(text) - len(text.lstrip()))}if {task.condition}: print({task.shown})"
    edit = f"sed -i {shlex.quote(f'{work.line}i{chr(92)}{added}')} {task.file}"
    commands = (f"cat -n {task.file}", f"{edit} && python3 {task.file}", f"sed -i {work.line}d {task.file}")
    exchanges = [shell(work.source.parent, it) for it in commands]
    assert task.evidence in exchanges[1][1]
    return exchanges


def with_dea(task, work):
    with Dea(work, "pdb") as dea:
        reply = dea.call("session_start", command=f"python3 {task.file}", **task.question)
        assert f"{task.file}:{work.line} " in reply, reply
        assert task.evidence in reply, reply
        return list(zip(dea.requests, dea.replies, strict=True))


def with_peer(open, task, work):
    """Reads the file, and stops at the line. That shows the variables, or takes one more call to."""
    with open(work) as peer:
        assert task.evidence in peer.start() or task.evidence in peer.evaluate(task.shown)
        exchanges = zip(peer.requests, peer.replies, strict=True)
        return [shell(work.source.parent, f"cat -n {task.file}"), *exchanges]


WAYS = {
    "dea": with_dea,
    "prints": with_prints,
    "dap-mcp": partial(with_peer, DapMcp),
    "mcp-debugger": partial(with_peer, McpDebugger),
}


def whole_tasks(subjects, folder):
    for task in TASKS:
        file = folder("tasks") / task.file
        text = shutil.copyfile(PROGRAMS / "tasks" / task.file, file).read_text()
        work = Workload(task.name, file, file, text[: text.index(task.line)].count("\n") + 1, task.condition, 0)
        for name, way in WAYS.items():
            exchanges = way(task, work)
            yield f"{task.name} calls", name, len(exchanges)
            yield f"{task.name} tokens", name, sum(tokens.count(text) for both in exchanges for text in both)

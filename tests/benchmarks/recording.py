"""What it costs to record six libraries at work, and to ask about that. Times are CPU time."""

import json
import math
import os
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor, wait
from pathlib import Path

import numpy as np
import psutil

from benchmarks.pipe import Pipe
from benchmarks.workloads import PROGRAMS

LIBRARIES = ("docutils", "jinja2", "markdown_it", "networkx", "pycparser", "sqlglot")
EVENTS = 30_000_000
PATIENCE = 30
LATER = [
    ("trace_why", {"expr": "result"}),
    ("trace_calls", {"function": "work"}),
    ("trace_calls", {"call": "work#-1"}),
    ("trace_diff", {"a": "work#-2", "b": "work#-1"}),
    ("trace_calls", {"sort": "time"}),
]
LIMITS = {
    "Times the bare run": 5,
    "MB added": 300,
    "First question, s": 5,
    "Slowest later one, s": 0.5,
    "Run, against a tenth": 10,
    "First question, against a tenth": 10,
}


def told(output):
    """The seconds and the megabytes that the program has measured."""
    return tuple(map(float, re.search(r"seconds ([\d.e-]+) megabytes ([\d.]+)", output).groups()))


class Recorded(Pipe):
    def __init__(self, program, library, rounds, scratch):
        env = {**os.environ, "TMPDIR": scratch}
        super().__init__([sys.executable, "-m", "dea", "serve", "--project", str(program.parent)], env=env)
        start = {"program": program.name, "runtime": sys.executable, "args": [library, str(rounds)], "timeout": 600}
        self.call("session_start", **start, record=True, options=[f"include={library}"])
        self.seconds, self.megabytes = told(json.loads(self.call("state_output"))["text"])
        files = max(Path(scratch).glob("dea-*/*/index"), key=lambda it: it.parent.name).parent.glob("*.events")
        self.events = sum(np.count_nonzero(np.fromfile(it, "<u4")[::4]) for it in files)

    def ask(self, tool, arguments):
        """Returns the server's seconds. Past `PATIENCE`, it ends the server and returns infinity from then on."""
        if self.process.poll() is not None:
            return math.inf
        server = psutil.Process(self.process.pid)
        before = sum(server.cpu_times()[:2])
        with ThreadPoolExecutor() as pool:
            answer = pool.submit(self.call, tool, **arguments)
            while not wait([answer], timeout=1).done:
                if sum(server.cpu_times()[:2]) - before > PATIENCE:
                    self.process.kill()
                    self.process.wait()
                    return math.inf
        answer.result()
        return sum(server.cpu_times()[:2]) - before

    def __exit__(self, *_):
        if self.process.poll() is None:
            super().__exit__()


def measure_library(program, library, scratch):
    """Returns a figure for each of `LIMITS`."""

    def bare(rounds):
        return told(subprocess.check_output([sys.executable, program, library, str(rounds)], text=True))

    with Recorded(program, library, 0, scratch) as idle:  # this also fills the cache
        pass
    with Recorded(program, library, 4, scratch) as brief:
        rounds = round(EVENTS / ((brief.events - idle.events) / 4))
    with Recorded(program, library, round(rounds / 10), scratch) as small:
        small_first = small.ask("trace_why", {})
    alone = [bare(rounds)]
    with Recorded(program, library, rounds, scratch) as large:
        first, later = large.ask("trace_why", {}), [large.ask(*it) for it in LATER]
    alone += [bare(rounds), bare(rounds)]
    seconds, megabytes = map(statistics.median, zip(*alone, strict=True))
    print(
        f"{library}: {large.events:,} events, {large.seconds:.1f} s; later questions", *np.round(later, 2), flush=True
    )
    growth = large.seconds / small.seconds * round(rounds / 10) * 10 / rounds
    return large.seconds / seconds, large.megabytes - megabytes, first, max(later), growth, first / small_first


def recording(subjects, folder):
    program = Path(shutil.copy(PROGRAMS / "recorded.py", folder("pdb")))
    for library in LIBRARIES:
        with tempfile.TemporaryDirectory() as scratch:
            for what, figure in zip(LIMITS, measure_library(program, library, scratch), strict=True):
                yield what, library, figure

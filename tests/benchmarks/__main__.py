"""`nox -s bench -- [MEASURE...] [--backend NAME] [--record]`"""

import argparse
import tempfile
from collections import defaultdict
from pathlib import Path

from benchmarks import report
from benchmarks.measures import MEASURES, OF_PDB
from benchmarks.workloads import subjects

parser = argparse.ArgumentParser(prog="nox -s bench --")
parser.add_argument("measures", nargs="*", help=", ".join(measure.__name__ for measure in MEASURES))
parser.add_argument("--backend", action="append", help="measure only these")
parser.add_argument("--record", action="store_true", help="write the results into docs/")
arguments = parser.parse_args()
chosen = [measure for measure in MEASURES if measure.__name__ in (arguments.measures or [measure.__name__])]
if len(chosen) < len(arguments.measures):
    parser.error("name measures that exist")

present = {name: subject for name, subject in subjects().items() if name in (arguments.backend or [name])}
results = defaultdict(lambda: defaultdict(list))
with tempfile.TemporaryDirectory() as scratch:

    def folder(name):
        (path := Path(scratch, name).resolve()).mkdir(exist_ok=True)
        return path

    for measure in (it for it in chosen if "pdb" in present or it not in OF_PDB):
        print(f"Measuring {measure.__name__}", flush=True)
        for what, whose, sample in measure(present, folder):
            results[what][whose].append(sample)

print(report.every_measure(results), *report.tables(results).values(), sep="\n")
if arguments.record:
    report.record(results, is_whole=not (arguments.measures or arguments.backend))

"""Finds and runs CPython's own tests."""

import subprocess
from functools import cache
from pathlib import Path

from harness.pythons import installed_pythons

RUNNER = """\
import json, sys, unittest
if __name__ == "__main__":
    result = unittest.TestResult()
    unittest.defaultTestLoader.loadTestsFromName(f"test.test_{sys.argv[1]}").run(result)
    kinds = ("failures", "errors", "expectedFailures")
    ended = {it: sorted(test.id() for test, _ in getattr(result, it)) for it in kinds}
    with open(sys.argv[2], "w") as file:
        json.dump({"ran": result.testsRun, **ended}, file)
"""


@cache
def with_tests(version):
    """Gives a Python that has its tests, which most builds leave out, and the folder of its library."""
    for python in installed_pythons(version):
        found = subprocess.run([python, "-c", "import test.test_cmd as it; print(it.__file__)"], capture_output=True)
        if found.returncode == 0:
            return python, Path(found.stdout.decode().strip()).parents[1]
    return None

"""Choosing among the subjects of all backends, those of the installed plugins included."""

import runpy
from functools import cache
from importlib.util import find_spec

from harness.subject import TESTS
from subjects import all_subjects


@cache
def with_plugins():
    files = sorted(TESTS.parent.glob("plugins/*/tests/*conformance.py"))
    modules = [runpy.run_path(str(file)) for file in files if find_spec(file.parents[1].name.replace("-", "_"))]
    suites = [suite for module in modules for name, suite in module.items() if name.startswith("Test")]
    return [*all_subjects(), *(subject for suite in suites for subject in suite.subjects)]


def named(*backends):
    """One for each."""
    return [next(subject for subject in all_subjects() if subject.backend == backend) for backend in backends]

"""Choosing among the subjects of all backends, the plugins' included."""

import runpy
from functools import cache

from harness.subject import TESTS
from subjects import all_subjects


@cache
def with_plugins():
    modules = [runpy.run_path(str(file)) for file in sorted(TESTS.parent.glob("plugins/*/tests/*conformance.py"))]
    suites = [suite for module in modules for name, suite in module.items() if name.startswith("Test")]
    return [*all_subjects(), *(subject for suite in suites for subject in suite.subjects)]


def named(*backends):
    """One for each."""
    return [next(subject for subject in all_subjects() if subject.backend == backend) for backend in backends]

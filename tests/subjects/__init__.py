"""One module a backend, each with a list `SUBJECTS` for the conformance suite."""

import importlib
import pkgutil
import runpy

from harness.subject import TESTS


def all_subjects():
    modules = (importlib.import_module(f"{__name__}.{found.name}") for found in pkgutil.iter_modules(__path__))
    return [subject for module in modules for subject in module.SUBJECTS]


def plugin_subjects():
    modules = (runpy.run_path(str(file)) for file in sorted(TESTS.parent.glob("plugins/*/tests/*conformance.py")))
    suites = (suite for module in modules for name, suite in module.items() if name.startswith("Test"))
    return [subject for suite in suites for subject in suite.subjects]

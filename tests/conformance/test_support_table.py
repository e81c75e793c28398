import os
import runpy

from dea.testing import support_table
from harness.subject import TESTS
from subjects import all_subjects

PAGE = TESTS.parent / "docs/backends.md"
MARK = "<!-- Generated: run this page's test with DEA_RECORD=1. -->\n\n"


def test_the_support_table_is_current():
    modules = [runpy.run_path(str(file)) for file in sorted(TESTS.parent.glob("plugins/*/tests/*conformance.py"))]
    suites = [suite for module in modules for name, suite in module.items() if name.startswith("Test")]
    subjects = [*all_subjects(), *(subject for suite in suites for subject in suite.subjects)]
    current = PAGE.read_text().partition(MARK)[0] + MARK + support_table(subjects)
    if os.environ.get("DEA_RECORD"):
        PAGE.write_text(current)
    assert PAGE.read_text() == current

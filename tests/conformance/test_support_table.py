import os

from dea.testing import support_table
from harness.subject import TESTS
from harness.subjects import with_plugins

PAGE = TESTS.parent / "docs/backends.md"
MARK = "<!-- Generated: run this page's test with DEA_RECORD=1. -->\n\n"


def test_the_support_table_is_current():
    current = PAGE.read_text().partition(MARK)[0] + MARK + support_table(with_plugins())
    if os.environ.get("DEA_RECORD"):
        PAGE.write_text(current)
    assert PAGE.read_text() == current

from dea.testing import support_table
from harness.pages import hold_current
from subjects import all_subjects, plugin_subjects

MARK = "<!-- Generated: run this page's test with DEA_RECORD=1. -->\n\n"


def test_the_support_table_is_current():
    table = support_table([*all_subjects(), *plugin_subjects()])
    hold_current("backends.md", lambda page: page.partition(MARK)[0] + MARK + table)

import re

from harness.subject import TESTS


def test_no_pattern_repeats_a_group_possessively():
    """Before Python 3.11.5, `(?:...)*+` keeps a part of the round that failed. `(?>(?:...)*)` does not."""
    sources = [*TESTS.parent.glob("src/**/*.py"), *TESTS.parent.glob("plugins/*/src/**/*.py")]
    assert sources
    assert [it.name for it in sources if re.search(r"(?<!\\)\)[*+?]\+", it.read_text(encoding="utf-8"))] == []

import pytest
from hypothesis import given
from hypothesis import strategies as st

from dea.portable.edits import follow

BEFORE = ["def a():", "    x = 1", "    return x", "def b():", "    y = 2", "    return x"]


@pytest.mark.parametrize(
    ("line", "after", "expected"),
    [
        (3, [*BEFORE, "more"], (3, True)),
        (6, ["import os", *BEFORE], (7, True)),
        (3, ["import os", *BEFORE, "more"], (4, True)),
        (2, [*BEFORE[3:], *BEFORE[:3]], (5, True)),
        (2, [BEFORE[0], "    if ready:", "        x = 1", *BEFORE[2:]], (3, True)),
        (2, [BEFORE[0], "    print()", "    x = 10", *BEFORE[2:]], (3, False)),
        (2, [BEFORE[0], *BEFORE[2:]], (2, False)),
        (6, BEFORE[:5], (5, False)),
    ],
)
def test_a_line_is_followed(line, after, expected):
    assert follow(line, BEFORE, after) == expected


@given(*[st.lists(st.sampled_from("abcd"), min_size=1, max_size=8)] * 2)
def test_a_line_that_is_called_intact_has_its_text(before, after):
    for line, text in enumerate(before, 1):
        found = follow(line, before, after)
        assert 1 <= found.line <= len(after)
        assert after[found.line - 1] == text or not found.intact

from hypothesis import given
from hypothesis import strategies as st

from dea.wire.stacks import fold


def test_recursion_mutual_recursion_and_libraries_fold():
    labels = ["get", "send", "leaf", *["walk"] * 5, *["even", "odd"] * 3, "main"]
    assert dict(fold(labels, [False, False] + [True] * 13)) == {
        "0-1": "library: get",
        "2": "leaf",
        "3-7": "walk",
        "8-13": "even < odd",
        "14": "main",
    }


@given(st.lists(st.tuples(st.sampled_from("abc"), st.booleans()), max_size=30))
def test_every_frame_is_in_exactly_one_range(frames):
    covered = []
    for numbers, _ in fold([label for label, _ in frames], [user for _, user in frames]):
        first, _, last = numbers.partition("-")
        covered += range(int(first), int(last or first) + 1)
    assert covered == list(range(len(frames)))

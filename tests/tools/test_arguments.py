import pytest

from dea.api import DeaError
from dea.tools.start import Start
from dea.tools.state import Eval


@pytest.mark.parametrize(
    ("given", "meant"),
    [
        ({"timeout": "2.5", "stop_on_entry": "true", "cwd": None}, {"timeout": 2.5, "stop_on_entry": True}),
        ({"args": '["a", 1]', "breakpoints": "a.py:3"}, {"args": ["a", "1"], "breakpoints": ["a.py:3"]}),
        ({"args": "[not json"}, {"args": ["[not json"]}),
        (
            {"env": {"A": 1, "B": None}, "options": {"tty": True, "x": None}},
            {"env": ["A=1", "B"], "options": ["tty=true"]},
        ),
        ({"request": {"binary_path": "a.out"}}, {"program": "a.out"}),
        ({"attach": 4711, "stdin": '["text"]'}, {"attach": "4711", "stdin": '["text"]'}),
    ],
)
def test_input_is_forgiven_where_its_meaning_is_clear(given, meant):
    assert Start.read(given) == Start(**meant)


def test_a_string_is_never_parsed():
    assert Eval.read({"expr": "[1, 2]", "session_id": "ab123"}) == Eval(expr="[1, 2]", sid="ab123")


@pytest.mark.parametrize(
    ("given", "said"),
    [
        ({"expression": "x"}, "Did you mean expr?"),
        ({}, "expr: Field required"),
        ({"expr": "x", "frame": -1}, "frame: "),
        ({"expr": "x", "timeout": "nan"}, "timeout: "),
        ({"expr": ["x"]}, "expr: "),
        ({"expr": "x\0"}, "NUL"),
    ],
)
def test_a_refusal_names_the_argument(given, said):
    with pytest.raises(DeaError) as refusal:
        Eval.read(given)
    assert refusal.value.code == "bad_argument"
    assert said in f"{refusal.value.message} {refusal.value.hint}"

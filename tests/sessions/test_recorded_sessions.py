import pytest

PRICES = "def price(net):\n    gross = net + {tax}\n    return gross\n\n\nrates = [1]\nprint(price(50))\n"


@pytest.fixture
def prices(dea):
    (path := dea.project / "prices.py").write_text(PRICES.format(tax=21))
    return path


def test_a_restart_asks_the_question_again(dea, prices):
    assert "why" in dea.session_start(program=prices.name, why="71", breakpoints=["prices.py:3"])
    assert "why" not in dea.run_continue()
    assert any(it.startswith("prices.py:2 ") for it in dea.whole(dea.session_restart())["why"])
    prices.write_text(PRICES.format(tax=9))
    fixed = dea.session_restart()
    assert "why" not in fixed
    assert "71" in fixed["warn"][0]
    assert dea.trace_why(value="59")["why"]


def test_the_next_answer_warns_of_what_an_evaluation_has_changed(dea, prices):
    dea.session_start(program=prices.name, record=True, breakpoints=["prices.py:7", "prices.py:3"])
    dea.state_eval(expr="len(rates)")
    assert "warn" not in dea.trace_why(expr="rates")
    dea.state_eval(expr="rates.append(2)")
    assert "state_eval changed rates" in dea.trace_why(expr="rates")["warn"][0]
    dea.run_continue()
    dea.state_eval(expr="gross", assign="0")
    assert "warn" not in dea.run_continue()
    assert "state_eval changed gross" in dea.trace_calls()["warn"][0]
    assert "warn" not in dea.trace_calls()


@pytest.mark.parametrize("start", [{"module": "platform", "record": True}, {"module": "platform", "why": "?"}])
def test_an_exit_says_once_that_nothing_was_recorded(dea, start):
    (warning,) = dea.session_start(**start)["warn"]
    assert "Nothing has been recorded" in warning

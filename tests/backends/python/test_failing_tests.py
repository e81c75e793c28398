TESTS = """
import unittest
import pytest

def total(rows):
    return sum(rows[1:])

def test_expected():
    with pytest.raises(KeyError):
        {}["a"]
    pytest.skip()

@pytest.mark.xfail
def test_known():
    assert False

@pytest.mark.parametrize("count", [2])
def test_total(count):
    rows = [1] * count
    print("so far")
    assert total(rows) == 2

class Cases(unittest.TestCase):
    @unittest.expectedFailure
    def test_known(self):
        self.fail()

    def test_parts(self):
        for part in range(2):
            with self.subTest(part=part):
                self.assertEqual(part, 0)

    def test_raises(self):
        total(None)
"""


def test_pytest_stops_at_each_failure_whatever_its_plugins_do(dea, start):
    flags = ("-n2", "--cov=.", "--timeout=0.001", "-k", "not parts")
    stop = start(TESTS, *flags, module="pytest", breakpoints=["test_app.py:5 if rows == 'never'"])
    assert stop["exception"].startswith("AssertionError: assert 1 == 2")
    assert (stop["src"], stop["vars"]) == ("assert total(rows) == 2", {"count": "2", "rows": "[1, 1]"})
    assert stop["message"] == "test_app.py::test_total[2] failed"
    assert "so far" in stop["out"]
    dea.breakpoint_set(at="total", once=True)
    assert dea.run_continue()["vars"] == {"rows": "None"}
    assert dea.run_continue()["exception"].startswith("TypeError")
    assert dea.run_continue()["exit_code"] == 1


def test_unittest_stops_at_each_failure(dea, start):
    stop = start(TESTS, module="unittest")
    assert (stop["exception"], stop["vars"]["part"]) == ("AssertionError: 1 != 0", "1")
    assert dea.run_continue()["at"].endswith("test_app.py:5 total")
    assert dea.run_continue()["exit_code"] == 1

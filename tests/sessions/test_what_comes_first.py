"""What explains a stop is on its first page, and nothing is lost to make room for it."""

import pytest

from dea.api import Value, Variable

FILLER = "".join(f"    setting_{n} = {1000 + n}\n" for n in range(40))


def test_the_variables_of_a_statement_of_several_lines_come_first(dea):
    body = '    price, count, label = 250, 0, "x"\n    print(\n        price * order.count,\n        f"{label}")\n'
    (dea.project / "many.py").write_text(f"def main(order):\n{FILLER}{body}main([])\n")
    stop = dea.call("session_start", program="many.py", breakpoints=["many.py:/print/ if setting_39"])
    assert list(stop["vars"])[:5] == ["order", "setting_39", "price", "label", "setting_0"]


def test_output_leaves_room_for_the_value(dea):
    (dea.project / "loud.py").write_text("def load():\n    print('a row\\n' * 500)\n    return 'tea ' * 9\npass\n")
    dea.session_start(program="loud.py", breakpoints=["loud.py:4"])
    reply = dea.call("state_eval", expr="load()")
    assert (reply["value"], reply["out"][-7:]) == (repr("tea " * 9), "a row\n\n")


def test_a_pool_of_alike_threads_is_one_entry_unless_all_ids_are_wanted(dea):
    (dea.project / "pool.py").write_text(
        "import threading\n"
        "arrived, never = threading.Semaphore(0), threading.Event()\n"
        "def work(): arrived.release(); never.wait()\n"
        "for _ in range(40): threading.Thread(target=work, daemon=True).start(); arrived.acquire()\n"
        "pass\n"
    )
    dea.session_start(program="pool.py", breakpoints=["pool.py:5"])
    assert [group.get("count") for group in dea.call("state_stack", thread="all")["threads"]] == [None, 40]
    groups = dea.whole(dea.state_stack(thread="all", full=True))["threads"]
    assert len({id for group in groups for id in group["ids"]}) == 41


@pytest.mark.anyio
async def test_variables_with_the_same_name_are_all_listed(scripted):
    await scripted.start("sum.py:1")

    async def variables(frame, scope):
        return [Variable("n", Value(text)) for text in "12"]

    scripted.backend.debuggee.variables = variables
    assert (await scripted.call("state_inspect"))["vars"] == {"n": "1", "n #2": "2"}

"""Where a running program spends its time, and what it holds on to."""

import pytest

from harness.pythons import VERSIONS, find_python
from harness.soak import size
from harness.subject import need
from harness.systems import linux_only

SLOW = """
import threading
def idle():
    threading.Event().wait()
def search(items):
    while True:
        count = (
            len(items))
        missing = -1 not in items
        count += abs(count)
threading.Thread(target=idle, daemon=True).start()
print("up")
search(list(range(500_000)))
"""


def test_a_sample_names_the_line_that_takes_the_time_though_it_calls_nothing(dea, debug):
    program, _ = debug(SLOW, wait_for="up")
    reply = dea.state_stack(sample=0.4)
    share, line = reply["hot"][0].split("% ")
    assert (reply["state"], line) == ("running", f"{program.source}:8 search: missing = -1 not in items")
    assert int(share) > 50
    assert reply["hot"][-1].endswith(f"{program.source}:3 idle: threading.Event().wait() (in wait, waiting)")
    dea.run_pause()
    assert "run_continue" in dea.refuses("wrong_state", "state_stack", sample=1)["hint"]


LEAKS = """
import collections, functools, sys, weakref
class Order:
    def __init__(self, number):
        self.notes = [f"order {number}"]
class Link:
    __slots__ = ("next",)
class Registry:
    @staticmethod
    def add(item, kept=[]):
        kept.append(item)
@functools.lru_cache(None)
def price(number):
    return number * 1.5
def frames():
    kept = []
    while True:
        kept.append(bytes(5_000_000))
        yield
SEEN, chain = {}, None
def link():
    global chain
    first, chain = chain, Link()
    chain.next = first
def serve():
    history, video = collections.deque(), frames()
    leaks = {
        "Order": lambda n: history.append(Order(n)), "float": price, "str": lambda n: SEEN.setdefault(f"key {n}"),
        "complex": lambda n: Registry.add(n * 1j), "Link": lambda n: link(), "bytes": lambda n: n or next(video),
    }
    while (name := input("next? ")) in leaks:
        for number in range(3000):
            leaks[name](number)
    last = weakref.ref(history[-1])
    history.clear()
    print("freed" if last() is None else "kept")
serve()
"""


@pytest.mark.parametrize("python", size((VERSIONS[0], VERSIONS[-1]), VERSIONS))
def test_the_heap_names_what_grew_and_a_path_to_its_holder_and_keeps_nothing_alive(dea, write, python):
    runtime = need(find_python(python), f"Python {python}")
    dea.session_start(**write(LEAKS).start, runtime=runtime, wait_for="next")
    assert "grew" not in dea.state_inspect(scope="heap")["heap"][0]
    paths = {}
    for kind in ("Order", "float", "str", "complex", "Link", "bytes"):
        dea.run_continue(input=f"{kind}\n", wait_for="next")
        reply = dea.state_inspect(scope="heap")
        (entry,) = (it for it in dea.whole(reply)["heap"] if it["type"] == kind)
        assert (reply["state"], entry["grew"]) == ("running", pytest.approx(1 if kind == "bytes" else 3000, abs=5))
        assert kind != "Order" or entry == reply["heap"][0]
        paths[kind] = entry["path"]
    assert (paths["Order"], paths["str"]) == ("__locals__('serve')['history']", "__import__('__main__').SEEN")
    assert dea.value(f"type({paths.pop('Link')}).__name__") == "'Link'"
    assert dea.value(f"[len(it) for it in ({', '.join(paths.values())})]") == str([3000] * 4 + [5_000_000])
    assert dea.run_continue(input="end\n")["out"] == "freed\n"


LATE_WORKER = """
import multiprocessing, time
def work():
    while True:
        sum(range(100_000))
if __name__ == "__main__":
    print("up")
    time.sleep(0.2)
    multiprocessing.get_context("fork").Process(target=work).start()
"""


@linux_only
def test_a_sample_takes_in_a_process_that_starts_meanwhile(dea, write):
    program = write(LATE_WORKER)
    dea.session_start(command=f"python3 {program.source}", wait_for="up")
    assert any(f"{program.source}:4 work" in it for it in dea.state_stack(sample=3)["hot"])

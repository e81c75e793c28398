"""A hung program says which task or thread waits where and for what, and calls only a sure circle a deadlock."""

import sys
from importlib.util import find_spec

import pytest

from harness.pythons import VERSIONS, find_python
from harness.soak import size
from harness.subject import need

FEW = [("pdb", "3.9"), ("pdb", "3.14"), ("debugpy", "3.11")]
ALL = [(backend, version) for backend in ("pdb", "debugpy") for version in VERSIONS]


@pytest.fixture(params=size(FEW, ALL), ids="-".join)
def engine(request):
    backend, version = request.param
    return {"backend": backend, "runtime": need(find_python(version), f"Python {version}")}


WAITING = """
    import asyncio, contextlib, contextvars, socket, threading
    request = contextvars.ContextVar("request")
    @contextlib.asynccontextmanager
    async def reserved(lock):
        async with lock:
            yield
    async def book(seat, meal, price):
        request.set(price * 2)
        async with reserved(seat):
            await asyncio.sleep(0)
            async with meal:  # @lock
                pass
    async def patient(first, second):
        async with first:
            await asyncio.sleep(0)
            await asyncio.wait_for(second.acquire(), 999)  # @timed
    async def hasty(first, second):
        async with first:
            await asyncio.sleep(0)
            async with second:  # @held
                pass
    async def orders(queue):
        yield await queue.get()  # @queue
    async def cook(queue):
        async for order in orders(queue):
            pass
    async def idle(number):
        await asyncio.sleep(999)  # @sleep
    async def watch(event):
        await event.wait()  # @event
    async def listen(reader):
        await asyncio.wait_for(reader.read(1), 999)  # @socket
    async def receive(end):
        end.setblocking(False)
        await asyncio.get_running_loop().sock_recv(end, 1)  # @recv
    async def offload(gate):
        await asyncio.get_running_loop().run_in_executor(None, gate.wait)  # @executor
    async def trip(a, b):
        window = asyncio.create_task(book(a, b, 10), name="window")
        await asyncio.gather(window, asyncio.create_task(book(b, a, 20), name="aisle"))  # @gather
    async def main():
        a, b, c, d = (asyncio.Lock() for _ in range(4))
        ends = socket.socketpair()
        reader, writer = await asyncio.open_connection(sock=ends[0])
        work = [patient(c, d), hasty(d, c), cook(asyncio.Queue()), watch(asyncio.Event()), listen(reader)]
        work += [receive(ends[1]), offload(threading.Event()), *map(idle, range(300))]
        tasks = [asyncio.create_task(it) for it in work]
        for line in iter(input, "end"):
            tasks += [asyncio.create_task(trip(a, b))] if line == "trip" else []
            for _ in range(9):
                await asyncio.sleep(0)
            asyncio.get_running_loop().call_soon(print, "waiting")
            gate = asyncio.get_running_loop().create_future()
            asyncio.get_running_loop().add_reader(0, lambda: gate.done() or gate.set_result(0))
            await gate  # @future
            asyncio.get_running_loop().remove_reader(0)
"""


def by_mark(program, groups):
    """Keys the groups that are at a marked line by that mark."""
    lines = program.text.splitlines()
    marked = {lines[int(it["at"].split(":")[-1].split()[0]) - 1]: it for it in groups if "app.py:" in it["at"]}
    return {line.partition("# @")[2]: it for line, it in marked.items() if "# @" in line}


def pause_when(dea, wanted):
    """A thread gives no sign once it is blocked, so the program is paused until that shows."""
    for _ in range(20):
        if wanted(pause := dea.run_pause()):
            return pause
        dea.run_continue(timeout=0.1)
    pytest.fail(f"the last pause was {pause}")


def explains_the_waits(dea, program):
    dea.run_continue(input="\n", wait_for="waiting")
    pause = dea.run_pause()
    assert list(pause)[2:4] == ["reason", "tasks"]  # a circle with a timeout in it is no deadlock
    groups = by_mark(program, dea.whole(dea.state_stack(thread="all"))["tasks"])
    (timed,), (held,) = groups["timed"]["ids"], groups["held"]["ids"]
    assert {mark: it["on"] for mark, it in groups.items()} == {
        "timed": f"lock held by task {held}",
        "held": f"lock held by task {timed}",
        "queue": "queue (empty)",
        "recv": "socket",
        **{mark: mark for mark in ("sleep", "event", "socket", "executor", "future")},
    }
    assert groups["sleep"]["count"] == 300
    assert dea.value("number", thread=groups["sleep"]["ids"][2]) == "2"

    dea.run_continue(input="trip\n", wait_for="waiting")
    pause, line = dea.run_pause(), program.line("lock")
    first = pause["tasks"][0]
    aisle, window = first["ids"]
    assert (first["name"], first["on"]) == ("aisle, window", f"lock held by tasks {aisle}, {window}")
    assert pause["deadlock"].count(f"app.py:{line}") == 2
    assert by_mark(program, dea.whole(pause)["tasks"])["gather"]["on"] == f"tasks {aisle}, {window}"
    frames = list(dea.state_stack(thread=window)["frames"].values())
    assert [it.rpartition("app.py:")[2] for it in frames[1:]] == [f"{line} book", f"{program.line('gather')} trip"]
    assert dea.state_inspect(thread=aisle, scope="args")["vars"]["price"] == "20"
    assert dea.value("price, request.get()", thread=window) == "(10, 20)"
    assert dea.value("number", thread=groups["sleep"]["ids"][1]) == "1"  # an id outlasts its stop
    dea.refuses("not_found", "state_stack", thread=99999)


def test_each_task_is_listed_with_what_it_waits_for(dea, debug):
    program, _ = debug(WAITING + "    print('ready'); asyncio.run(main())", wait_for="ready")
    explains_the_waits(dea, program)


@pytest.mark.parametrize("engine", [{"backend": "pdb", "runtime": sys.executable}], ids=["pdb"])
def test_uvloop_is_no_different(dea, debug):
    need(find_spec("uvloop"), "uvloop")
    program, _ = debug(WAITING + "    import uvloop; print('ready'); uvloop.run(main())", wait_for="ready")
    explains_the_waits(dea, program)
    source = """
        import asyncio, uvloop
        async def fail():
            raise LookupError("lost")
        async def main():
            forgotten = asyncio.create_task(fail())
            await asyncio.sleep(0)
        uvloop.new_event_loop().run_until_complete(main())
    """
    assert debug(source, "throw:escaping")[1]["exception"] == "LookupError: lost"


def test_a_stop_in_a_task_has_its_awaiters_and_an_exception_stops_only_if_it_has_none(dea, debug):
    source = """
        import asyncio
        async def fetch(page):
            await asyncio.sleep(0)
            if page == 2:
                size = page * 10  # @stop
                size += 1
            raise LookupError(page)  # @raise
        async def crawl(site):
            await asyncio.gather(asyncio.wait_for(fetch(2), 999))  # @crawl
        async def main():
            for work in (asyncio.create_task(crawl("docs")), asyncio.wait_for(fetch(3), 999)):
                try:
                    await work  # @main
                except LookupError:
                    pass
            forgotten = asyncio.create_task(fetch(4))
            while not forgotten.done():
                await asyncio.sleep(0)
        asyncio.run(main())
    """
    program, stop = debug(source, "throw:escaping")
    awaiting = [f"{program.line('crawl')} crawl", f"{program.line('main')} main"]
    assert [it.rpartition("app.py:")[2] for it in stop["callers"]] == awaiting
    frames = dea.whole(dea.state_stack(full=True))["frames"]
    own = {label.rpartition("app.py:")[2]: int(index) for index, label in frames.items() if "app.py:" in label}
    assert list(own)[1:3] == awaiting
    assert dea.value("site", frame=own[awaiting[0]]) == "'docs'"
    assert dea.value("__name__", frame=max(own.values())) == "'__main__'"
    assert "callers" not in dea.run_step()

    stop = dea.run_continue()
    assert (stop["exception"], stop["vars"]["page"]) == ("LookupError: 4", "4")
    assert stop["src"].endswith("@raise")


def test_threads_that_take_locks_in_opposite_order_are_a_deadlock(dea, debug):
    source = """
        import queue, threading
        class Account:
            def __init__(self):
                self.__lock = threading.Lock()
            def pay(self, other, both):
                with self.__lock:
                    both.wait()
                    with journal["open"], other.__lock:  # @pay
                        pass
            def audit(self, both):
                with self.__lock:
                    both.wait()
                    while journal["open"].acquire(blocking=False):
                        journal["open"].release()
                    journal["open"].acquire()  # @audit
        def rebound(lock, other):
            with lock:
                lock = other
                with lock:  # @rebound
                    pass
        def serve(jobs):
            jobs.get()  # @queue
        def start(work, *arguments):
            threading.Thread(target=work, args=arguments, daemon=True).start()
        journal, taken, both = {"open": threading.RLock()}, threading.Lock(), threading.Barrier(2)
        taken.acquire()
        start(rebound, threading.Lock(), taken)
        start(serve, queue.Queue())
        input("waiting")
        a, b = Account(), Account()
        start(b.audit, both)
        a.pay(b, both)
    """
    program, _ = debug(source, wait_for="waiting")

    def waits():
        listing = dea.whole(dea.state_stack(thread="all"))
        return {mark: it.get("on") for mark, it in by_mark(program, listing["threads"]).items()}

    pause_when(dea, lambda _: waits() == {"rebound": "lock", "queue": "queue (empty)"})
    assert "deadlock" not in dea.state_stack(thread="all")

    dea.run_continue(input="\n", timeout=0.1)
    pause = dea.whole(pause_when(dea, lambda it: "deadlock" in it))
    groups = by_mark(program, pause["threads"])
    assert groups["pay"]["on"] == f"lock held by thread {groups['audit']['ids'][0]}"
    assert groups["audit"]["on"] == f"lock held by thread {groups['pay']['ids'][0]}"
    assert all(f"app.py:{program.line(it)}" in pause["deadlock"] for it in ("pay", "audit"))


@pytest.mark.parametrize("engine", size(FEW[:2], ALL), ids="-".join, indirect=True)
def test_a_task_that_blocks_its_loop_on_a_lock_that_another_task_holds_is_a_deadlock(dea, debug):
    source = """
        import asyncio, threading
        lock = threading.Lock()
        async def slow():
            with lock:
                await asyncio.sleep(0)  # @slow
        async def quick():
            print("waiting")
            with lock:  # @quick
                pass
        async def main():
            await asyncio.gather(slow(), quick())
        asyncio.run(main())
    """
    program, _ = debug(source, wait_for="waiting")
    pause = pause_when(dea, lambda it: "deadlock" in it)
    assert all(f"app.py:{program.line(it)}" in pause["deadlock"] for it in ("slow", "quick"))


@pytest.mark.parametrize("engine", [{"backend": "debugpy", "runtime": sys.executable}], ids=["debugpy"])
def test_a_pause_has_the_tasks_when_a_library_runs_the_loop(dea, debug, tmp_path):
    (tmp_path / "site-packages").mkdir()
    (tmp_path / "site-packages/server.py").write_text("import asyncio, app\nasyncio.run(app.handle())\n")
    source = """
        import asyncio
        async def handle():
            asyncio.get_running_loop().call_soon(print, "waiting")
            await asyncio.Event().wait()
    """
    env = [f"PYTHONPATH={tmp_path / 'site-packages'}"]
    debug(source, program=None, module="server", env=env, wait_for="waiting")
    (task,) = dea.run_pause()["tasks"]
    assert (task["src"], task["on"]) == ("await asyncio.Event().wait()", "event")

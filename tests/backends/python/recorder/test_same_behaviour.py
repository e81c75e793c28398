"""A recorded program does what it does alone."""

import re
import subprocess
import sys

import pytest

from harness import recordings
from harness.pythons import find_python
from harness.soak import FULL
from harness.subject import need
from harness.systems import posix_only

pytestmark = posix_only


@pytest.mark.parametrize("how", ["language.py", "-m language"])
def test_the_language(same, write, runs, python, how):
    write("language.py")
    write("neighbour.py", f"# {python} {how}\nready = True")
    output, warnings = same(f"{python} {how}")
    assert "no_code_of_the_users_is_run []" in output
    assert not warnings
    (run,) = runs()
    assert {"coroutines.work", "threads.count"} <= set(recordings.entered(run))
    assert recordings.unbalanced(run) == []


def test_the_newest_syntax(same, write, runs):
    source = """
        count: int = 1
        type Pair[T] = tuple[T, T]
        class Box[T]:
            size: Later = 1
            def get[U](self, other: U) -> T:
                self.last = other
                match other:
                    case [first, *rest] if rest: return first
                    case {"k": found, **more}: return found, more
                    case _: return t"{other!r:>{self.size}}".interpolations
        def split():
            try:
                yield
                raise ExceptionGroup("two", [KeyError(1), OSError()])
            except* KeyError as group:
                yield group
        Later = int
        print([Box().get(it) for it in ([1, 2], {"k": 3}, 4)], Box.__annotations__, Box.__static_attributes__)
        list(split())
    """
    write("app.py", source)
    assert same(f"{need(find_python('3.14'), 'Python 3.14')} app.py")[1] == []
    assert recordings.unbalanced(*runs()) == []


def test_recursion_goes_as_deep(dea, write, runs, python):
    program = write("recursion.py")
    alone = subprocess.run([python, program], capture_output=True, text=True, check=True).stdout
    assert dea.session_start(program=str(program), runtime=python, record=True, timeout=60)["exit_code"] == 0
    ours, theirs = ([line.split(" ", 1) for line in it.splitlines()] for it in (dea.output(), alone))
    assert [rest for _, rest in ours] == [rest for _, rest in theirs]
    further = [int(one[0]) - int(other[0]) for one, other in zip(ours, theirs, strict=True)]
    assert further.pop(1) in (0, 1)  # before 3.12, its last call alone has no room for its own calls into C
    assert not any(further), further
    assert recordings.unbalanced(*runs()) == []


def test_what_a_signal_handler_raises_arrives(same, write, python):
    source = """
        import signal, traceback
        def ring(*_):
            raise KeyError("rang")
        def step(number):
            return [number, str(number)]
        signal.signal(signal.SIGALRM, ring)
        seen = set()
        for _ in range(300):
            try:
                signal.setitimer(signal.ITIMER_REAL, 0.0005)
                for number in range(10**7):
                    step(number)
            except KeyError as error:
                entries = traceback.extract_tb(error.__traceback__)
                seen |= {(it.filename == __file__, it.lineno is not None) for it in entries if it.name != "<module>"}
            else:
                print("lost")
        print(seen)
    """
    write("app.py", source)
    assert same(f"{python} app.py")[0] == "{(True, True)}\n"


def test_sources_in_any_encoding(same, write, runs, python):
    function = "def name():\n    text = 'é' + __name__\n    return text\n"
    sources = {
        "bom": b"\xef\xbb\xbf" + function.encode(),
        "crlf": function.replace("\n", "\r\n").encode(),
        "latin": b"# coding: latin-1\n" + function.encode("latin-1"),
        "feeds": f"\f\n# \x85 \u2028 \f\n{function}\f".encode(),
        "unended": function.strip().encode(),
    }
    for name, text in sources.items():
        write(f"{name}.py", text)
    write("empty.py", "")
    write(
        "app.py", f"import empty\nprint(ascii([__import__(it).name() for it in {list(sources)}]))".encode("utf-8-sig")
    )
    assert same(f"{python} app.py")[1] == []
    assert recordings.entered(*runs()) == ["name"] * len(sources)


def test_a_module_that_cannot_be_rewritten_runs_as_it_is(same, write):
    loops = "".join(f"{' ' * depth}for _ in 'a':\n" for depth in range(1, 21))  # as many as Python allows
    write("deep.py", f"def deep():\n{loops}{' ' * 21}print('inside')\n")
    write("broken.py", "def (")
    write("app.py", "import deep\ndeep.deep()\nimport broken")
    output, warnings = same(f"{need(find_python('3.9'), 'Python 3.9')} app.py")
    assert (output, warnings) == ("inside\n", ["deep.py is not recorded: too many statically nested blocks"])


def test_code_that_python_or_the_program_compiles(same, write, runs):
    write("tool.py", "def work():\n    return 1\nprint(__name__, work())")
    write("own.py", "print('own')")
    code = "import runpy, tool; runpy.run_path('tool.py'); exec(compile(open('own.py').read(), 'own.py', 'exec'))"
    _, warnings = same(f'{need(find_python("3.14"), "Python 3.14")} -c "{code}"')
    assert [it.partition(" is not recorded")[0] for it in warnings] == ["Code after -c or on the input", "own.py"]
    assert recordings.entered(*runs()) == ["work"] * 2


def test_a_library_finds_the_frames_of_functions_that_it_has_marked(same, write, folder):
    (folder / "hiding").mkdir()
    write("hiding/__init__.py", "marked = set()\ndef mark(it):\n    marked.add(it.__code__)\n    return it")
    write("hiding/frames.py", "import hiding, sys\ndef is_marked(): return sys._getframe(1).f_code in hiding.marked")
    source = """
        import hiding
        @hiding.mark
        def work():
            from hiding.frames import is_marked
            return is_marked()
        print(work())
    """
    write("app.py", source)
    assert same(f"{sys.executable} app.py") == ("True\n", [])


def test_children_by_each_way_of_starting_them(same, write, runs, python):
    source = """
        import multiprocessing
        def square(number):
            print(number * number, flush=True)
        if __name__ == "__main__":
            for number, way in enumerate(("fork", "spawn", "forkserver")):
                child = multiprocessing.get_context(way).Process(target=square, args=[number])
                child.start()
                child.join()
    """
    write("app.py", source)
    assert same(f"{python} app.py")[0] == "0\n1\n4\n"
    assert len(runs()) >= 4


def test_greenlets_count_as_threads(same, write, runs):
    source = """
        from gevent import monkey; monkey.patch_all()
        import gevent, time
        def first():
            time.sleep(0)
            print("first")
        def second():
            time.sleep(0)
            print("second")
        gevent.joinall([gevent.spawn(first), gevent.spawn(second)])
    """
    write("app.py", source)
    same(f"{sys.executable} app.py")
    assert (recordings.entered(*runs()), recordings.unbalanced(*runs())) == (["first", "second"], [])


CART = """
    import contextlib
    def total(prices, discount=None):
        with contextlib.suppress(TypeError):
            if discount:
                return sum(prices) - discount
        for price in prices:
            if price < 0:
                break
    def each(prices):
        try:
            yield from prices
        finally:
            if not prices:
                prices.append(0)
"""
TESTS = """
    import cart
    def test_sum():
        prices = [1, 2]
        assert cart.total(prices, 1) == len(prices) + 1 or (not prices and prices[0])
    def test_lists():
        assert list(cart.each([1, 2])) == [1, 3]
    def test_walrus():
        assert (found := cart.total([1])) is not None, f"found {found}"
"""


def without_times_and_addresses(text):
    return re.sub(r" in [\d.]+s.*|0x\w+", "", text)


def test_pytest_explains_and_coverage_counts_the_same(same, write, runs):
    write("cart.py", CART)
    write("test_cart.py", TESTS)
    pytest_ = f"PYTEST_DISABLE_PLUGIN_AUTOLOAD=1 {sys.executable} -m coverage run --branch -m pytest -q"
    output, _ = same(f"{pytest_}; {sys.executable} -m coverage report -m", without_times_and_addresses)
    assert all(it in output for it in ("2 = len([1, 2])", "3 failed", "cart.py  ")), output
    assert {"test_sum", "total"} <= set(recordings.entered(*runs()))


@pytest.mark.skipif(not FULL, reason="It is part of the soak")
def test_the_workers_of_xdist_record(same, write, runs):
    write("cart.py", CART)
    write("test_cart.py", TESTS)
    _, warnings = same(f"{sys.executable} -m pytest -q -n 1", without_times_and_addresses)
    assert not warnings
    assert any("test_sum" in recordings.entered(run) for run in runs())

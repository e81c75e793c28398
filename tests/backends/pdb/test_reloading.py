"""`session_reload` gives edited functions their new code and keeps the program's state; or changes nothing."""

import textwrap

import pytest

from harness.pythons import VERSIONS, find_python
from harness.soak import size
from harness.subject import need
from harness.systems import posix_only


@pytest.fixture(params=size(("3.9", "3.14"), VERSIONS))
def python(request):
    return need(find_python(request.param), f"Python {request.param}")


@pytest.fixture
def edit(folder):
    """Replaces texts in a file, each of which must be there."""

    def edit(name, *texts):
        source = (folder / name).read_text()
        for old, new in zip(texts[::2], texts[1::2], strict=True):
            assert old in source
            source = source.replace(old, new)
        (folder / name).write_text(source)

    return edit


SHOP = """
    import abc, functools, types
    ORDERS, ROUTES = [], {}
    def route(function):
        ROUTES[function.__name__] = function
        return function
    def logged(function):
        @functools.wraps(function)
        def wrapper(*arguments):
            return "logged", function(*arguments)
        return wrapper
    def counter(step):
        count = 0
        def advance():
            nonlocal count
            count += step
            return "v1", count
        return advance, (lambda: "v1 left", lambda: "v1 right")
    @route
    def index(limit=1):
        return "v1", limit
    @logged
    def order(item, seen=[], size="v1"):
        seen.append(item)
        return "v1", size, len(seen)
    @functools.lru_cache
    def rate():
        return "v1"
    class Base(abc.ABC):
        def label(self):
            return "base"
        def kind(self):
            return "base"
    class Cart(Base):
        LIMIT = 3
        def __init__(self):
            self.__items = ["tea"]
        def total(self):
            return "v1", self.__items
        def kind(self):
            return "cart"
        @property
        def size(self):
            return "v1"
        @classmethod
        def empty(cls):
            return "v1"
        async def send(self):
            await pause()
            return "v1"
    @types.coroutine
    def pause():
        yield
    @functools.singledispatch
    def describe(value):
        return "thing"
    @describe.register
    def _(value: int):
        return "number"
"""
CLIENT = """
    import asyncio, gc, shop
    from shop import Cart, counter, order, rate
    cart = Cart()
    total, (advance, lambdas) = cart.total, counter(5)
    order("jam"), advance(), rate()
    gc.freeze()
    def everything():
        functions = [total, advance, *lambdas, shop.ROUTES["index"], rate, Cart.empty]
        return [*(it() for it in functions), order("rye"), cart.size, asyncio.run(cart.send())]
    print("ready")  # @stop
"""


def names(reply):
    return [it.split()[1] for it in reply["reloaded"]]


def test_every_kind_of_function_gets_its_new_code_and_keeps_its_state(dea, debug, write, edit):
    write(SHOP, "shop.py")
    debug(CLIENT)
    assert dea.session_reload() == {"reloaded": [], "warn": ["There is no edit to any file that a reload applies to"]}
    edit("shop.py", "v1", "v2", "import abc,", "# edited\nimport abc,")
    reply = dea.whole(dea.session_reload())
    assert names(reply) == [
        *("counter", "counter.advance", "index", "order", "rate"),
        *("Cart.total", "Cart.size", "Cart.empty", "Cart.send"),
    ]
    assert reply["warn"] == ["the signature of order has changed, and its decorator has seen the old one"]
    assert dea.value("everything()") == str(
        [
            *(("v2", ["tea"]), ("v2", 10), "v2 left", "v2 right", ("v2", 1), "v2", "v2"),
            *(("logged", ("v2", "v2", 2)), "v2", "v2"),
        ]
    )

    added = """
        def label(self, suffix=LIMIT):
            return super().label(), self.__items, suffix, tax(2.5)
        @size.setter
        def size(self, value):
            self.__items = value
        @classmethod
    """
    edit(
        "shop.py",
        *("    @classmethod\n", textwrap.indent(textwrap.dedent(added), "    ").lstrip("\n")),
        *('    def kind(self):\n        return "cart"\n', ""),
        *('"number"', '"count"\n@describe.register\ndef _(value: str):\n    return "text"'),
        *("class Base", "from prices import tax\n@route\ndef about():\n    return 'about'\nclass Base"),
    )
    write("from math import ceil\ndef tax(net):\n    return ceil(net)\n", "prices.py")
    assert names(dea.session_reload()) == ["about", "Cart.label", "Cart.size", "_", "_"]
    assert dea.value("list(map(shop.describe, (1, 'a', 1.5)))") == "['count', 'text', 'thing']"
    dea.state_eval(expr="cart.size", assign="['oat']")
    assert dea.value("cart.label(), cart.kind(), shop.ROUTES['about']()") == str(
        (("base", ["oat"], 3, 3), "base", "about")
    )

    edit("prices.py", "def tax", "from shop import later\ndef tax", "ceil(net)", "later(net)")
    edit("shop.py", "class Base", "def later(net):\n    return -net\nclass Base")
    edit("app.py", "import Cart, ", "import Cart, later, ")
    assert sorted(names(dea.session_reload())) == ["later", "tax"]
    assert dea.value("cart.label()[-1], later(1)") == "(-2.5, -1)"


def test_an_edit_that_cannot_be_applied_is_named_and_nothing_changes(dea, debug, write, edit, folder):
    write(SHOP, "shop.py")
    debug(CLIENT)
    edit("app.py", "return [*", "return ['edited', *")
    good = (folder / "shop.py").read_text().replace("v1", "v2").replace('size="v2"', 'size="v1"')
    for code, old, new, words in [
        ("build_failed", "count += step", "count +=", "shop.py:15 SyntaxError"),
        ("build_failed", "class Base", "def fresh(): pass\n@route.missing\ndef broken(): pass\nclass Base", "missing"),
        ("unsupported", "count += step", "count += 1", "closure variables of counter.advance have changed: step"),
        ("unsupported", 'return "cart"', "return super().kind()", "super()"),
        ("unsupported", "Cart(Base)", "Cart", "bases of Cart"),
        ("unsupported", "[], {}", "[1], {}", "shop.py:2 cannot be reloaded: a top-level statement"),
        ("unsupported", "LIMIT = 3", "LIMIT = 4", "a statement of class Cart"),
        ("unsupported", "@logged\n", "", "decorators of order"),
        ("unsupported", "limit=1", "limit=2", "signature of index"),
    ]:
        (folder / "shop.py").write_text(good.replace(old, new))
        assert words in dea.refuses(code, "session_reload")["message"]
        assert dea.value("total(), len(everything()), 'fresh' in vars(shop)") == "(('v1', ['tea']), 10, False)"
    dea.refuses("not_found", "session_reload", file="missing.py")
    assert names(dea.session_reload(file=str(folder / "app.py"))) == ["everything"]
    assert dea.value("everything()[:2]") == "['edited', ('v1', ['tea'])]"
    (folder / "shop.py").write_text(good)
    assert "Cart.total" in names(dea.whole(dea.session_reload()))


def test_a_call_under_way_keeps_its_code_and_breakpoints_follow_their_statements(dea, debug, edit):
    source = """
        def scale(n):
            n += 0
            return n * 2  # @scale
        def run(n):
            first = scale(n)  # @stop
            second = first + 1  # @second
            def twice():
                return "old"
            return second, twice()  # @end
        print(run(1))
        def late():
            return "old"
        print(run(2), run(3), late())
    """
    program, _ = debug(source)
    dea.breakpoint_remove(id="all")
    dea.breakpoint_set(at=program.at("scale"), condition="n > 0", hits="3")
    dea.run_step()
    edit("app.py", "def scale", "# one\n# two\ndef scale", "first + 1", "first + 100", "old", "new")
    dea.breakpoint_set(at=f"{program.source}:/@end/", once=True)
    reply = dea.whole(dea.session_reload())
    assert names(reply) == ["run", "run.twice", "late"]
    now = f"{program.source}:{program.line('second') + 2} run"
    assert f"A call under way keeps its old code: {now}" in reply["warn"]
    assert [it["at"].split()[0] for it in dea.breakpoint_list()["breakpoints"]] == [
        f"{program.source}:{program.line(it) + 2}" for it in ("scale", "end")
    ]
    stop = dea.session_wait()
    assert (stop["at"], stop["src"], "warn" in stop) == (now, "second = first + 1  # @second", False)

    edit("app.py", "# one\n", "")
    assert names(dea.session_reload()) == []
    stop = dea.run_continue()
    assert (stop["at"], stop["src"]) == (
        f"{program.source}:{program.line('end') + 1} run",
        "return second, twice()  # @end",
    )
    stop = dea.run_continue()
    assert (stop["src"], stop["vars"], stop["out"]) == ("return n * 2  # @scale", {"n": "3"}, "(3, 'new')\n")
    assert dea.run_continue()["out"] == "(104, 'new') (106, 'new') new\n"


@posix_only
@pytest.mark.parametrize("python", size(VERSIONS[-1:], VERSIONS), indirect=True)
def test_each_process_of_a_command_is_reloaded_while_it_runs(dea, write, edit, python, folder):
    write("def version():\n    return 'v1'\n", "lib.py")
    source = """
        import subprocess, sys, time, lib
        if sys.argv[1:]:
            # This makes joining as slow as a busy machine does.
            sys.addaudithook(lambda event, _: event == "sys.addaudithook" and time.sleep(0.2))
            for line in sys.stdin:
                print(lib.version(), flush=True)
        else:
            children, pipe = [], subprocess.PIPE
            for line in sys.stdin:
                while len(children) < 9:  # more than join at once
                    children.append(subprocess.Popen([sys.executable, __file__, "child"], stdin=pipe, stdout=pipe))
                for child in children:
                    child.stdin.write(b"\\n"), child.stdin.flush()
                print({lib.version(), *(child.stdout.readline().decode().strip() for child in children)})
    """
    write(source)
    dea.session_start(command=f"{python} app.py", cwd=str(folder), timeout=0)
    assert dea.run_continue(input="\n", wait_for="}\n", timeout=60)["out"] == "{'v1'}\n"
    edit("lib.py", "v1", "v2")
    assert names(dea.session_reload()) == ["version"]
    assert dea.run_continue(input="\n", wait_for="}\n", timeout=60)["out"] == "{'v2'}\n"


def test_a_recorded_run_goes_on_being_recorded_and_can_be_entered_and_explained(dea, debug, edit):
    source = """
        import asyncio
        class Till:
            def fee(self, net):
                if net > 2:
                    return net + 1  # @high
                return 0
        async def hang(lock):
            async with lock, lock:  # @hang
                pass
        async def main():
            first = Till().fee(300)
            second = first * 2  # @stop
            print(Till().fee(1), second, PARTS[0](), PARTS[1]())
            asyncio.get_running_loop().call_soon(print, "stuck")
            await hang(asyncio.Lock())
        def parts():
            return lambda: "left", lambda: "right"
        PARTS = parts()
        asyncio.run(main())
    """
    program, _ = debug(source, record=True)
    assert dea.state_eval(expr="Till().fee(7)", enter=True)["src"] == "if net > 2:"
    assert dea.run_continue()["returned"] == "8"
    edit("app.py", "import", "# edited\nimport", "return 0", "return net + 4440", "first * 2", "3", "right", "RIGHT")
    assert names(dea.whole(dea.session_reload())) == ["Till.fee", "main", "parts"]
    assert "first = Till().fee(300)" in " ".join(dea.whole(dea.trace_why())["why"])  # the old call reads `first`
    assert dea.run_continue(wait_for="stuck")["out"].startswith("4441 602 left RIGHT\n")
    assert f"app.py:{program.line('hang') + 1} waits for itself" in dea.run_pause()["deadlock"]
    assert dea.trace_calls(function="fee")["calls"] == ["fee#1 (net=300) → 301", "fee#2 (net=1) → 4441"]
    assert "fee#2 return net + 4440" in dea.trace_why(value="4441")["why"][0]
    ran_before = dea.trace_why(line=f"{program.source}:{program.line('high') + 1}")
    assert (ran_before["ran"], "fee#1" in ran_before["why"][0]) == (True, True)

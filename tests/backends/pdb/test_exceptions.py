import json
import re
import sys
from concurrent.futures import ThreadPoolExecutor
from http.client import HTTPConnection


def test_post_mortem_with_causes_even_if_the_program_has_its_own_hook(dea, debug):
    program, stop = debug("""
        import sys
        sys.excepthook = lambda *_: print("theirs")
        def rate(kind):
            try:
                return {}[kind]
            except KeyError as error:
                raise ValueError("no rate") from error  # @raise
        rate("vat")
    """)
    assert program.is_at(stop, "raise")
    assert (stop["exception"], stop["message"]) == ("ValueError: no rate", "caused by KeyError: 'vat' at app.py:5")
    assert dea.value("__exception__.__cause__.args[0] == kind") == "True"
    end = dea.run_continue()
    assert (end["exit_code"], end["out"]) == (1, "theirs\n")


def test_an_exception_in_a_library_shows_the_users_frame(dea, debug):
    _, stop = debug("import json\ndef load(text):\n    return json.loads(text)\nload('{')")
    assert (stop["frame"], stop["src"], stop["vars"]) == (3, "return json.loads(text)", {"text": "'{'"})
    assert dea.value("text") == "'{'"
    assert dea.state_stack()["frames"]["0-2"].startswith("library: json/decoder.py")


def test_an_uncaught_exception_in_a_thread(dea, debug):
    _, stop = debug("import threading\ndef work(n):\n    1 / n\nthreading.Thread(target=work, args=(0,)).start()")
    assert stop["exception"].startswith("ZeroDivisionError")
    assert stop["vars"] == {"n": "0"}
    assert dea.run_continue()["exit_code"] == 0


def test_endless_recursion(dea, debug):
    _, stop = debug("def walk(n):\n    walk(n + 1)\nwalk(0)")
    assert stop["exception"].startswith("RecursionError")
    assert len(dea.state_stack()["frames"]) <= 3


def test_a_crash_in_c_names_its_signal_and_its_line(dea, debug):
    _, end = debug("import ctypes\ndef peek():\n    ctypes.string_at(0)\npeek()")
    assert end["signal"] == "SIGSEGV"
    assert 'app.py", line 3 in peek' in dea.output()


def test_an_exception_whose_str_fails(debug):
    _, stop = debug("class Odd(Exception):\n    def __str__(self): raise OSError\nraise Odd(7)")
    assert stop["exception"] == "Odd: (7,)"


def test_throw_stops_once_at_each_raise_of_a_type_or_its_subclasses(dea, debug):
    program, stop = debug(
        """
        import os
        def inner():
            [][0]  # @raise
        os.environ.get("a KeyError that the library catches")
        for attempt in (lambda: 1 / 0, inner):
            try:
                attempt()
            except Exception:  # @handler
                pass
        """,
        "throw:LookupError",
    )
    assert program.is_at(stop, "raise")
    assert (stop["reason"], stop["bp"]) == ("exception", 1)
    assert program.is_at(dea.run_step(), "handler")
    assert dea.run_continue()["exit_code"] == 0


def test_throw_escaping_ignores_what_the_users_code_catches(dea, debug):
    program, stop = debug(
        """
        from concurrent.futures import ThreadPoolExecutor
        def check(n):
            assert n  # @raise
        def task(n):
            try:
                check(0)
            except AssertionError:
                pass
            check(n - 5)
        ThreadPoolExecutor().submit(task, 5).exception()
        """,
        "throw:escaping",
    )
    assert program.is_at(stop, "raise")
    assert stop["callers"] == [f"{program.source}:9 task"]
    assert dea.run_continue()["exit_code"] == 0


def test_a_flask_handler_whose_exception_becomes_a_500(dea, write):
    app = write("""
        from flask import Flask, request
        app = Flask(__name__)
        RATES = {"standard": 20}

        @app.get("/rate/<kind>")
        def rate(kind):
            return {"rate": RATES[kind]}  # @raise

        app.run(port=0)
    """)
    ready = dea.session_start(
        **app.start, runtime=sys.executable, breakpoints=["throw:escaping"], wait_for="Running on"
    )
    assert ready["state"] == "running"
    port = int(re.search(r"127\.0\.0\.1:(\d+)", dea.output())[1])

    def get(path):
        connection = HTTPConnection("127.0.0.1", port, timeout=60)
        connection.request("GET", path)
        response = connection.getresponse()
        return response.status, response.read()

    assert json.loads(get("/rate/standard")[1]) == {"rate": 20}
    with ThreadPoolExecutor() as pool:
        response = pool.submit(get, "/rate/vat")
        stop = dea.session_wait()
        assert app.is_at(stop, "raise")
        assert (stop["exception"], stop["vars"]) == ("KeyError: 'vat'", {"kind": "'vat'"})
        assert dea.value("request.path") == "'/rate/vat'"
        dea.run_continue(timeout=0)
        assert response.result()[0] == 500

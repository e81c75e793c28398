"""Pythons that a command line starts: how dea gets into them, and what it does when it cannot."""

import os
import shlex
import shutil
import subprocess
import sys

import pytest

from dea.backends.python.pdb.children import Children
from harness.pythons import VERSIONS, find_python
from harness.soak import size
from harness.subject import need

PRICE = """
    def price(n):
        doubled = n * 2
        return doubled
    if __name__ == "__main__":
        print(price(4))
    """
USE_UP_EAGER_JOINS = f"for n in $(seq {Children.join_at_once}); do python other.py; done; "


@pytest.fixture
def run(dea, folder, write):
    """Runs a command in a folder whose virtual environment is that of the tests, or that of another Python."""
    write(PRICE, "price.py")
    write("", "other.py")

    def run(command, *breakpoints, python=sys.executable, env=(), **arguments):
        path = f"PATH={os.path.dirname(python)}{os.pathsep}{os.environ['PATH']}"
        points = [f"{folder.name}/{it}" if ".py:" in it else it for it in breakpoints]
        settings = {"cwd": str(folder), "env": [path, *env], "backend": "pdb", "timeout": 100}
        return dea.session_start(command=command, breakpoints=points, **settings | arguments)

    return run


@pytest.fixture(params=size(["3.9", "3.13"], VERSIONS))
def python(request):
    return need(find_python(request.param), f"Python {request.param}")


def stops(dea, first):
    """Continues to the exit. Returns the stops on the way, and the exit."""
    replies = [first]
    while "stop" in replies[-1]:
        replies.append(dea.run_continue(timeout=100))
    return replies[:-1], replies[-1]


def test_dea_gets_in_however_python_is_started(dea, run, write):
    need(shutil.which("make"), "make")
    write("all:\n\t@PYTHONPATH=lib python -m price\n", "Makefile")
    write(
        """
        import os, subprocess, sys
        subprocess.run([sys.executable, "price.py"], env={})
        subprocess.run([sys.executable, "price.py"], env={"PYTHONPATH": "lib"}, close_fds=False)
        print(subprocess.check_output(["/usr/bin/env"], env={"A": "1"}).decode(), end="")
        os.environ["PYTHONPATH"] = "lib"
        os.execvp("python", ["python", "price.py"])
        """
    )
    python = shlex.quote(sys.executable)
    ways = ["python -c 'import price; print(price.price(4))'", f"A='b c' PYTHONPATH=lib {python} price.py", "make"]
    ways += [f"env -i {python} price.py", "python app.py", f"export PYTHONPATH= && {python} price.py"]
    end = run(" && ".join(ways), "price.py:3 capture doubled")
    assert (end["exit_code"], end["captured"], "warn" in end) == (0, 8, False)
    assert dea.output() == "8\n" * 6 + "A=1\n8\n8\n"


def test_the_projects_own_sitecustomize_runs_and_the_path_is_as_without_dea(dea, run, write, folder, python):
    write("import builtins; builtins.MINE = 1", "lib/sitecustomize.py")
    write("import sys; print(MINE, sys.path)")
    alone = subprocess.check_output([python, "app.py"], cwd=folder, env={**os.environ, "PYTHONPATH": "lib"}, text=True)
    run("python app.py", python=python, env=["PYTHONPATH=lib"])
    assert (dea.output(), alone[0]) == (alone, "1")


def test_the_projects_environment_comes_first(dea, run, write, folder):
    write("home = /", ".venv/pyvenv.cfg")
    (folder / ".venv/bin").mkdir()
    (tool := folder / ".venv/bin/tool").write_text(f"#!{sys.executable}\nimport runpy; runpy.run_path('price.py')\n")
    tool.chmod(0o755)
    assert run("tool", "price.py:4")["src"] == 'if __name__ == "__main__":'


def test_what_keeps_dea_out_is_named(run, write):
    write("import subprocess, sys; subprocess.run([sys.executable, '-E', 'price.py'])")
    end = run("python -uI price.py; python app.py", "price.py:3")
    assert [it.split(",")[0] for it in end["warn"][:2]] == ["Python was run with -uI", "Python was run with -E"]
    assert end["out"] == "8\n8\n"


def test_an_old_python_runs_free_with_a_warning(run):
    end = run("python price.py", "price.py:3", python=need(find_python("3.8"), "Python 3.8"))
    assert (end["out"], end["warn"][0]) == ("8\n", "Python 3.8 is older than 3.9, and ran undebugged")


def test_code_on_the_command_line_stops_at_its_crash(run):
    stop = run("python -c 'zero = 0; 1 / zero'")
    assert (stop["exception"], stop["vars"]) == ("ZeroDivisionError: division by zero", {"zero": "0"})


def test_captures_cover_every_kind_of_worker(dea, run, write, python):
    write(
        """
        import concurrent.futures, multiprocessing, price
        if __name__ == "__main__":
            for method in ("fork", "spawn", "forkserver"):
                with multiprocessing.get_context(method).Pool(2, maxtasksperchild=3) as pool:
                    pool.map(price.price, range(8), 1)
            with concurrent.futures.ProcessPoolExecutor(2) as pool:
                print(sum(pool.map(price.price, range(8))))
        """
    )
    end = run("python app.py", "price.py:3 capture n if n > 2", python=python)
    assert (end["exit_code"], end["out"], "err" in end) == (0, "56\n", False)
    assert sorted(row[-1] for row in dea.whole(dea.trace_query())["rows"]) == sorted("34567" * 4)
    assert len(dea.session_list()["sessions"]) == 1


def test_each_of_32_workers_stops_once(dea, run, write):
    write(
        """
        import multiprocessing, price
        workers = [multiprocessing.Process(target=price.price, args=[n]) for n in range(32)]
        for step in ("start", "join"):
            for worker in workers:
                getattr(worker, step)()
        """
    )
    found, end = stops(dea, run("python app.py", "price.py:3"))
    assert (sorted(int(it["vars"]["n"]) for it in found), end["exit_code"]) == (list(range(32)), 0)
    assert len({it["sid"] for it in found}) == 32


def test_a_process_on_standby_joins_for_each_reason(dea, run, write, python):
    write(
        """
        import multiprocessing, queue, sys, threading
        def fail(where):
            raise ValueError(where)
        if __name__ == "__main__":
            way = sys.argv[1]
            if way == "main":
                fail(way)
            elif way == "breakpoint":
                breakpoint()
            elif way == "running":
                calls = queue.Queue()
                threading.Thread(target=lambda: calls.get()(7)).start()
                import price
                calls.put(price.price)
            else:
                kind = threading.Thread if way == "thread" else multiprocessing.get_context(way).Process
                kind(target=fail, args=[way]).start()
        """
    )
    ways = ["main", "thread", "fork", "spawn", "breakpoint", "running"]
    command = USE_UP_EAGER_JOINS + "; ".join(f"python app.py {way}" for way in ways)
    found, _ = stops(dea, run(command, "price.py:3", python=python))
    assert [it.get("exception") or it["src"] for it in found] == [
        *(f"ValueError: {way}" for way in ways[:4]),
        *("breakpoint()", "return doubled"),
    ]
    assert [it["vars"]["where"] for it in found[:4]] == [repr(way) for way in ways[:4]]


def test_a_process_on_standby_takes_a_later_breakpoint_and_a_pause(dea, run, write, folder, python):
    write("own = True", "json.py")
    write(
        """
        import json, price, threading
        def serve():
            print("ready")
            print(price.price(int(input())), json.own)
        threading.Thread(target=serve).start()
        """
    )
    run(USE_UP_EAGER_JOINS + "python app.py; python app.py", python=python, wait_for="ready\n")
    assert dea.breakpoint_set(at=f"{folder.name}/price.py:3", once=True)["status"] == "bound"
    assert dea.run_continue(input="5\n")["vars"]["doubled"] == "10"
    assert dea.run_continue(wait_for="ready\n")["out"] == "10 True\nready\n"
    assert dea.run_pause()["src"].startswith("print(price.price(")


@pytest.mark.parametrize("runner", ["pytest -q", "pytest -q -n 2", "unittest"])
def test_the_failing_test_stops_but_no_crash_that_a_test_means(dea, run, write, runner):
    write(
        """
        import multiprocessing, subprocess, sys, unittest, price
        class Prices(unittest.TestCase):
            def test_children(self):
                crash = [sys.executable, "-c", "import price; price.price(None)"]
                assert subprocess.call(crash) == subprocess.call(crash, env={}) == 1
                child = multiprocessing.Process(target=price.price, args=[None])
                child.start()
                child.join()
                subprocess.Popen([sys.executable, "price.py"]).kill()
            @unittest.expectedFailure
            def test_known(self):
                assert price.price(1) == 1
            def test_wrong(self):
                got = price.price(2)
                assert got == 5
        """,
        "test_app.py",
    )
    (stop,), end = stops(dea, run(f"python -m {runner}"))
    assert (stop["test"].endswith("test_wrong"), stop["vars"]["got"], end["exit_code"]) == (True, "4", 1)
    assert "warn" not in end


def test_a_reloaded_process_shows_the_new_code_and_keeps_the_breakpoints_statement(dea, run, write):
    assert run("python price.py; python price.py", "price.py:3")["src"] == "return doubled"
    write(PRICE.replace("        return", "        doubled += 1\n        return"), "price.py")
    stop = dea.run_continue()
    assert (stop["src"], stop["vars"]["doubled"]) == ("return doubled", "9")
    assert stop["warn"] == ["bp 1 followed its statement to line 4"]


def test_follow_decides_whether_children_are_debugged(dea, run, write, folder):
    program = write("import subprocess, sys; subprocess.run([sys.executable, 'price.py'])")
    end = run("python app.py", "price.py:3", options=["follow=false"])
    assert (end["exit_code"], end["out"]) == (0, "8\n")
    launch = {**program.start, "cwd": str(folder), "breakpoints": [f"{folder.name}/price.py:3"]}
    assert "They do with command=" in dea.session_start(**launch)["warn"][0]
    stop = dea.session_start(**launch, options=["follow"])
    assert (stop["vars"]["doubled"], dea.run_continue()["exit_code"]) == ("8", 0)


def test_stop_on_entry_stops_once_at_the_users_first_line(dea, run):
    (stop,), _ = stops(dea, run("python -m site >/dev/null; python -m price; python price.py", stop_on_entry=True))
    assert (stop["reason"], stop["src"]) == ("entry", "def price(n):")


def test_a_flaky_run_is_repeated_until_it_fails(run, write):
    write(
        """
        with open("runs", "a") as file:
            file.write("x")
            assert file.tell() < 12
        """
    )
    stop = run("python app.py", repeat=20)
    assert (stop["runs"], stop["exception"]) == (12, "AssertionError")


def test_an_interpreter_as_the_program_is_taken_for_a_command(dea, write, folder):
    write(PRICE, "price.py")
    stop = dea.session_start(program=sys.executable, args=["-m", "price"], cwd=str(folder), breakpoints=["price"])
    assert stop["vars"] == {"n": "4"}

import os
import subprocess
import sys

import pytest

MIRROR = """
    import os, sys, threading, traceback
    print(sys.argv, __name__, __file__, __package__, sys.path, sorted(globals()))
    print([entry.name for entry in traceback.extract_stack()], threading.active_count())
    print(os.environ.get("PYTHONPATH"), [name for name in os.environ if name.startswith("DEA_A")])
    sys.exit(3)
"""


def plainly(python, folder, *arguments, **env):
    return subprocess.run([python, *arguments], cwd=folder, env=os.environ | env, capture_output=True, text=True)


@pytest.mark.parametrize("how", ["script", "module"])
def test_the_program_sees_what_it_would_without_dea(dea, write, folder, python, how):
    write(MIRROR, "tool/__main__.py")
    start, argv = ({"program": "tool/__main__.py"}, []) if how == "script" else ({"module": "tool"}, ["-m"])
    plain = plainly(python, folder, *argv, *start.values(), "a b")
    end = dea.session_start(**start, runtime=python, cwd=str(folder), args=["a b"])
    assert (end["exit_code"], dea.output()) == (plain.returncode, plain.stdout)


def test_a_traceback_is_the_plain_one(dea, debug, folder, python):
    debug("def f():\n    {}['vat']\nf()")
    plain = plainly(python, folder, str(folder / "app.py"))
    assert dea.run_continue()["exit_code"] == plain.returncode
    assert dea.output() == plain.stderr


def test_the_users_own_modules_and_sitecustomize_win(dea, write, debug, folder):
    write("mine = True", "json.py")
    write("mine = True", "lib/ast.py")
    write("import builtins; builtins.custom = True", "lib/sitecustomize.py")
    _, end = debug("import ast, json; print(json.mine, ast.mine, custom)", env=[f"PYTHONPATH={folder / 'lib'}"])
    assert (end["exit_code"], end["out"]) == (0, "True True True\n")


def test_a_syntax_error_fails_the_launch_and_leaves_no_session(dea, write, python):
    program = write("x = 1\ndef broken(:\n")
    assert (
        "app.py:2 SyntaxError"
        in dea.refuses("launch_failed", "session_start", **program.start, runtime=python)["message"]
    )
    assert dea.session_list() == {"sessions": []}


@pytest.mark.parametrize(
    ("arguments", "code", "cause"),
    [
        ({"module": "nonesuch"}, "not_found", "nonesuch"),
        ({"module": "json.nonesuch"}, "not_found", "json.nonesuch"),
        ({"module": "this", "runtime": "no-such-python"}, "not_found", "no-such-python"),
        ({"module": "this", "runtime": "false"}, "launch_failed", "not a working Python"),
        (
            {"module": "this", "env": ["PYTHONHOME=/nowhere"], "runtime": sys.executable},
            "launch_failed",
            "Python ended",
        ),
        ({"module": "this", "options": ["gdbserver"]}, "unsupported", "gdbserver"),
    ],
)
def test_what_cannot_start_says_why(dea, arguments, code, cause):
    assert cause in dea.refuses(code, "session_start", **arguments)["message"]


def test_the_projects_virtual_environment_is_the_default(dea, write, folder):
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", folder / ".venv"], check=True)
    program = write("import sys; print(sys.prefix)", "src/app.py")
    assert dea.session_start(**program.start)["out"] == f"{folder / '.venv'}\n"


def test_a_forked_child_runs_free_and_is_warned_of(dea, debug):
    _, stop = debug("""
        import os
        def work():
            return 5  # @stop
        if os.fork() == 0:
            os._exit(work())
        status = os.waitstatus_to_exitcode(os.wait()[1])
        work()
    """)
    assert "child process" in stop["warn"][0]
    assert "err" not in stop
    assert dea.value("status") == "5"


def test_a_python_subprocess_is_warned_of(debug):
    _, stop = debug("""
        import subprocess, sys
        subprocess.run([sys.executable, "-c", "pass"])
        pass  # @stop
    """)
    assert "child process" in stop["warn"][0]


def test_an_edit_after_the_start_is_warned_of(dea, write, folder):
    program = write("a = 1\nb = 2\nc = 3\n")
    dea.session_start(**program.start, stop_on_entry=True)
    (folder / "app.py").write_text("different = 0\n")
    os.utime(folder / "app.py")
    stop = dea.run_step()
    assert stop["src"] == "b = 2"
    assert "session_restart" in stop["warn"][0]

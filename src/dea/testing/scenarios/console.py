"""The program's arguments, input and output."""

from dea.testing.client import Dea
from dea.testing.subject import Load, Needs

AWKWARD = ["two words", "", "$HOME `id` *", 'it\'s "quoted"', "line\nbreak", "-x", "naïve ✓", "back\\slash"]


def test_arguments_environment_and_folder_arrive_as_given(dea: Dea, load: Load) -> None:
    folder = dea.project / "a folder"
    folder.mkdir(exist_ok=True)
    value = " $x='1' \"2\"\n "
    dea.session_start(**load("console").start, args=AWKWARD, env=[f"DEA_SAMPLE={value}"], cwd="a folder", stdin="")
    expected = "".join(f"arg [{argument}]\n" for argument in AWKWARD) + f"env [{value}]\ncwd [{folder}]\ntty [0]\n"
    assert dea.output(stream="stdout").startswith(expected)


def test_all_input_at_once_and_the_exit_code(dea: Dea, load: Load) -> None:
    end = dea.session_start(**load("console").start, stdin="".join(f"{n}\n" for n in range(9)))
    assert (end["state"], end["exit_code"], end["err"]) == ("exited", 9, "complaint\n")
    assert end["out"].endswith("hello 8\nname? ")


def test_answering_prompts(dea: Dea, load: Load) -> None:
    first = dea.session_start(**load("console").start, wait_for=r"name\? $")
    assert first["state"] == "running"
    assert dea.run_continue(input="Ada\n", wait_for=r"name\? $")["out"] == "hello Ada\nname? "
    assert dea.run_continue(input="Alan\n", eof=True)["exit_code"] == 2


def test_output_from_before_a_stop_shows_at_that_stop(dea: Dea, load: Load) -> None:
    console = load("console")
    assert dea.session_start(**console.start, breakpoints=[console.at("read")])["out"].endswith("name? ")


def test_a_terminal_on_request(dea: Dea, load: Load, needs: Needs) -> None:
    console = load("console")
    dea.session_start(**console.start, stdin="")
    needs("tty")
    start = console.start | {"options": [*console.start.get("options", ()), "tty=true"]}
    assert "tty [1]\n" in dea.session_start(**start, wait_for=r"name\? ")["out"]
    assert dea.run_continue(input="Ada\n", eof=True)["exit_code"] == 1


def test_output_by_tail_search_and_mark_after_the_exit(dea: Dea, load: Load) -> None:
    console = load("console")
    dea.session_start(**console.start, wait_for=r"name\? ")
    mark = dea.state_output()["mark"]
    end = dea.run_continue(input="".join(f"guest{n}\n" for n in range(200)), eof=True)
    printed = "".join(f"hello guest{n}\nname? " for n in range(200))
    assert end["out"] == "…" + printed[end["skipped"] :]
    assert dea.output(since=mark, stream="stdout") == printed
    assert dea.output(tail=2, stream="stdout") == "name? hello guest199\nname? "
    assert dea.output(search=r"guest1?77$") == "name? hello guest77\nname? hello guest177\n"
    assert dea.output(stream="stderr") == "complaint\n"
    dea.state_output(clear=True)
    assert dea.output() == ""

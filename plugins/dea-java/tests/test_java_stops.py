"""Where a Java program stops: at lines, methods, fields and exceptions; and what a pause says of its threads."""

import pytest


def stops_of(project, first):
    stops = [first]
    while "stop" in stops[-1]:
        stops.append(project.dea.whole(project.dea.run_continue(timeout=100)))
    return stops[:-1]


def test_lines_bind_in_lambdas_and_classes_that_load_later_and_hit_once_a_pass(on_each_jdk):
    at = on_each_jdk.at
    places = (
        f"{at('lambda')} if amount == 6",
        at("signature"),
        at("split"),
        f"{at('for')} if turn == 0",
        at("finally"),
    )
    stops = stops_of(on_each_jdk, on_each_jdk.start("cases.Places", *places))
    marks = ("lambda", "anonymous", "split", "finally", "for", "finally")
    assert [it["at"].split()[0] for it in stops] == list(map(at, marks))
    assert "moved" in stops[1]["warn"][0]


def test_methods_are_told_apart_by_their_parameters(on_each_jdk):
    places = ("Account if balance == 2", "Places.Account.add(java.lang.String)", "add hits 1", "Account.add(long)")
    stops = stops_of(on_each_jdk, on_each_jdk.start("cases.Places", *places))
    expected = [(1, "construct", "Account"), (3, "addint", "Account.add"), (2, "addtext", "Account.add")]
    assert [(it["bp"], it["at"]) for it in stops] == [
        (id, f"{on_each_jdk.at(mark)} {name}") for id, mark, name in expected
    ]
    assert "No overload matches" in stops[0]["warn"][0]


def test_a_field_is_watched_in_one_object_or_in_all(on_each_jdk):
    dea = on_each_jdk.dea
    stops = stops_of(on_each_jdk, on_each_jdk.start("cases.Places", "watch:Account.balance if balance > 1"))
    assert [it["changed"]["Account.balance"] for it in stops] == [["0", "2"], ["1", "6"], ["6", "12"], ["2", "9"]]
    on_each_jdk.start("cases.Places", f"{on_each_jdk.at('lambda')} hits 1")
    assert "warn" not in dea.breakpoint_set(at="watch:second.balance")
    (stop,) = stops_of(on_each_jdk, dea.run_continue())
    assert (stop["changed"], stop["by"]) == ({"second.balance": ["2", "9"]}, on_each_jdk.at("addint"))
    assert (stop["thread"], stop["vars"]["this"]) == (2, "Account{balance=9}")


@pytest.mark.parametrize(
    ("way", "mark", "exception"),
    [
        ("finally", "load", "FileNotFoundException: missing"),
        ("pool", "divide", "ArithmeticException: / by zero"),
        ("library", "parse", 'NumberFormatException: For input string: "x"'),
    ],
)
def test_an_uncaught_exception_stops_once_where_it_was_thrown(on_each_jdk, way, mark, exception):
    (stop,) = stops_of(on_each_jdk, on_each_jdk.start("cases.Faults", args=way))
    assert (on_each_jdk.is_at(stop, mark), stop["exception"], stop["out"]) == (True, exception, "handled\n" * 2)


def test_throw_matches_subclasses_and_escaping_sees_what_a_future_takes(on_each_jdk):
    caught, taken = stops_of(
        on_each_jdk, on_each_jdk.start("cases.Faults", "throw:IOException", "throw:escaping", args="future")
    )
    assert (caught["bp"], caught["vars"]["name"], on_each_jdk.is_at(caught, "load")) == (1, '"caught"', True)
    assert (taken["bp"], on_each_jdk.is_at(taken, "divide")) == (2, True)


def test_a_deadlock_is_named_and_a_call_that_joins_it_times_out(on_each_jdk):
    dea = on_each_jdk.dea
    on_each_jdk.start("cases.Stuck", on_each_jdk.at("stuck"))
    assert all(on_each_jdk.at(it) in dea.state_stack(thread="all")["deadlock"] for it in ("wantslock", "wantsmonitor"))
    dea.run_continue(wait_for="stuck")
    pause = dea.whole(dea.run_pause())
    assert (on_each_jdk.at("wantslock") in pause["deadlock"], on_each_jdk.is_at(pause, "wantsmonitor")) == (True, True)
    assert dea.value("getItems().get(1) + items.size()") == "7"
    assert "run_step" in dea.refuses("eval_failed", "state_eval", expr="items.toString()")["hint"]
    dea.end_sessions()

    on_each_jdk.start("cases.Stuck", on_each_jdk.at("stuck"))
    dea.refuses("timeout", "state_eval", expr="stuck.guarded()", timeout=0.2)
    assert dea.value("stuck.items[0]") == "4"


def test_virtual_threads_stop_step_crash_and_deadlock(project, other_tools):
    dea = project.dea
    project.copy("modern")
    start = {"program": "modern/Virtual.java", "runtime": str(other_tools / "bin/java"), "timeout": 100}
    assert project.is_at(dea.session_start(**start), "nothing")
    dea.run_continue(wait_for="stuck")
    assert dea.whole(dea.run_pause())["deadlock"].count(project.at("crossed")) == 2
    dea.end_sessions()
    stop = dea.session_start(**start, args=["x"], breakpoints=[f'{project.at("virtual")} if first == "left"'])
    assert dea.value("Thread.currentThread().isVirtual()") == "true"
    step = dea.run_step()
    assert (project.is_at(step, "crossed"), step["thread"]) == (True, stop["thread"])


def test_kotlins_lines_stacks_and_values(project, other_tools):
    dea, at = project.dea, project.at
    project.copy("kotlin")
    command = "kotlinc kotlin/basket.kt -d basket.jar && kotlin -cp basket.jar market.BasketKt"
    places = [at("kttwice"), "total", f"{at('ktsum')} if item.price == 4"]
    env = [f"PATH={other_tools}/bin:/usr/bin:/bin", f"CONDA_PREFIX={other_tools}"]
    first = dea.session_start(command=command, breakpoints=places, env=env, timeout=300)
    assert first["vars"] == {"basket": '[Fruit{name="fig", price=3}, Fruit{name="pear", price=4}]'}
    assert dea.run_step()["changed"] == {"basket[0].price": ["3", "4"]}
    stops = stops_of(project, dea.run_continue())
    assert [it["at"] for it in stops] == [
        f"{at('kttwice')} main",
        f"{at('ktfirst')} total",
        f"{at('ktsum')} total",
        f"{at('ktcheck')} main",
    ]
    assert (stops[2]["vars"]["sum"], stops[3]["exception"]) == ("5", "IllegalStateException: not empty")


def test_a_class_that_throws_all_the_time_is_passed_over_and_no_other_is(project):
    stop = project.start("cases.Faults", args="many")
    assert (project.is_at(stop, "load"), stop["warn"][0].startswith("Long has thrown")) == (True, True)
    assert project.dea.value("$exception.getMessage()") == '"missing"'

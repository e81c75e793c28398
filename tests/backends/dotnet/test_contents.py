"""How the framework's values read, on each real adapter where there is one, and everywhere on recordings of both."""

SHOWN = {
    "sorted": {
        "set": "[10, 20, 30]",
        "byName": '{"a": 1, "b": 2}',
        "byDay": "{Monday: 1, Friday: 5}",
        "chain": '[Buyer { Name = "Ada" }, Buyer { Name = "Bo" }]',
        "jobs": '[("soon", 1), ("late", 2)]',
    },
    "concurrent": {"seats": '{1: "a", 2: "b"}', "queue": "[2, 3]", "stack": "[2, 1]", "bag": "[2, 1]", "belt": "[7]"},
    "immutable": {
        "array": "[1, 2]",
        "none": "[]",
        "list": "[3, 4, 5]",
        "set": "[6]",
        "map": '{"a": 1}',
        "sorted": "{1: 'a', 2: 'b'}",
        "queue": "[1, 2, 3]",
        "literal": "[8, 9]",
        "view": '{"k": 0}',
    },
    "slices": {"numbers": "[1, 2, 3, 4]", "span": "[2, 3]", "word": '"word"', "memory": "[3, 4]", "segment": "[1]"},
    "texts": {
        "id": "f1e2d3c4-aaaa-bbbb-8899-00112233ee55",
        "moment": "2024-02-29T23:30:00.25-05:30",
        "utc": "2024-03-01T05:00:00.25Z",
        "owed": "-1.02:03:04.005",
        "owners": "{f1e2d3c4-aaaa-bbbb-8899-00112233ee55: 09:05:00}",
        "text": r'"say \"hi\"\n"',
        "json": '{"a":[1,"x y"]}',
        "ticket": '#7 Ada {1} "aisle"',
    },
    "tasks": {
        "gate": "{TaskCompletionSource}",
        "answer": "Task<int> { Status = WaitingForActivation }",
        "failed": 'Task { Status = Faulted, Exception = TimeoutException { Message = "slow", InnerException = null } }',
        "ready": 'ValueTask<string> { Status = RanToCompletion, Result = "now" }',
    },
}
STEPS = {
    "sorted": {"chain.ElementAt(1).Name": ['"Bo"', '"Cy"']},
    "slices": {"numbers[1]": ["2", "20"], "span[0]": ["2", "20"]},
    "tasks": {"answer.Status": ["WaitingForActivation", "RanToCompletion"]},
}


def test_contents(either):
    dea, load = either
    stores = load("stores")
    stop = dea.session_start(**stores.start, breakpoints=[stores.at(mark) for mark in SHOWN])
    for mark, shown in SHOWN.items():
        assert dea.whole(stop)["vars"] == shown
        if changed := STEPS.get(mark):
            assert dea.run_step(timeout=100)["changed"] == changed
            path, (_, after) = next(iter(changed.items()))
            assert dea.value(path) == after
        stop = dea.run_continue(timeout=100) if mark != "tasks" else None
    assert dea.value("answer") == "Task<int> { Status = RanToCompletion, Result = 42 }"


def test_a_thread_that_sleeps(either):
    """No code can run in it, so each getter and `ToString` fails."""
    dea, load = either
    stores = load("stores")
    dea.session_start(**stores.start, breakpoints=[stores.at("sleep")])
    dea.breakpoint_remove(id="all")
    assert dea.run_continue(timeout=1)["state"] == "running"
    shown = dea.whole(dea.run_pause())["vars"]
    assert (shown["counts"], dea.value("ticket.Note")) == ("{1: 2}", '"aisle"')
    assert shown["ticket"].startswith('Ticket { Id = <error>, Note = "aisle", Tags = ["paid"]')
    assert "run_step" in dea.refuses("eval_failed", "state_eval", expr="ticket.Id")["hint"]

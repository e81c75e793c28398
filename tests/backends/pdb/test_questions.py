"""Watches, `until` and captures, which the agent does by itself on each of its engines."""

from dea.testing.scenarios.captures import table


def test_calls_end_by_returning_raising_or_running_out(dea, debug):
    _, reply = debug(
        """
        def walk(n):
            if n == 0:
                raise KeyError(n)
            try:
                return walk(n - 1)
            except KeyError:
                if n == 1:
                    raise
        def pieces(count):
            yield from range(count)
            return "done"
        walk(2)
        list(pieces(2))
        """,
        "walk capture *",
        "pieces capture count * 2",
    )
    assert reply["captured"] == 4
    assert [(row["depth"], row["returned"], row["exception"]) for row in table(dea)] == [
        (0, "None", ""),
        (1, "", "KeyError: 0"),
        (2, "", "KeyError: 0"),
        (0, "'done'", ""),
    ]


def test_a_watch_follows_a_value_into_calls_and_until_outlasts_a_yield(dea, debug):
    program, first = debug(
        """
        SEEN = []
        def note(rows):
            rows[0]["n"] += 1  # @inside
        def numbers():
            rows = [{"n": 0}]
            note(rows)  # @stop
            for step in range(5):
                yield step
            del rows  # @del
            return None
        for number in numbers():
            SEEN.extend([number] if number == 4 else [])  # @outside
        """,
        "watch:SEEN",
    )
    assert first["changed"] == {"SEEN": ["<unbound>", "[]"]}
    dea.run_continue()
    dea.refuses("not_found", "breakpoint_set", at="watch:row")
    dea.breakpoint_set(at="watch:rows")
    stop = dea.run_continue()
    assert (stop["by"], stop["changed"]) == (program.at("inside"), {"rows[0]['n']": ["0", "1"]})
    dea.run_step()
    assert dea.run_continue(until="step == 3")["new"] == {"step": "3"}
    stop = dea.run_continue()
    assert (stop["bp"], stop["by"], stop["changed"]["SEEN"]) == (2, program.at("outside"), ["[]", "[4]"])
    assert dea.run_continue()["changed"]["rows"] == ["[{'n': 1}]", "<unbound>"]
    assert dea.run_continue()["message"] == "rows is gone with its frame"


def test_a_watch_sees_each_change_deep_in_plain_containers(dea, debug):
    changes = [
        "data['rows'][1] = 2.0",
        "data['rows'][1] = 2",
        "data['rows'].reverse()",
        "data['rows'].extend(range(999))",
        "data['rows'].pop()",
        "data['pair'][1].append(0)",
        "data['inner']['key'] += 'b'",
        "del data['inner']['key']",
        "data['inner'].update(key=True)",
        "data['inner'] = None; data['inner'] = {'key': 1}",
        "del data['pair']; data['pair'] = (2, [0])",
        "data['rows'] = Box()",
        "data['rows'].size = 1",
        "data['rows'] = vars(data['rows'])",
        "data['rows']['size'] = 2",
    ]
    body = "".join(f"    {it}\n    same = 1\n    data['same'] = 0\n" for it in changes)
    start = "class Box: pass\ndata = {'rows': [0, 1], 'pair': (1, []), 'inner': {'key': 'a'}, 'same': 0}\n"
    program, _ = debug(f"{start}def change():\n{body}change()", "watch:data")
    lines = [f"{program.source}:{4 + 3 * number}" for number in range(len(changes))]
    assert [dea.run_continue()["by"] for _ in changes] == lines
    assert dea.run_continue()["exit_code"] == 0


def test_a_hundred_thousand_captures_arrive_complete_and_in_order(dea, write):
    program = write(
        """
        import os
        for n in range(50_000):
            even = 2 * n  # @even
            odd = even + 1  # @odd
        os.abort()
        """
    )
    points = [f"{program.at('even')} capture n", f"{program.at('odd')} capture n"]
    reply = dea.session_start(**program.start, breakpoints=points, timeout=0)
    while reply["state"] != "exited":
        dea.call("state_eval", expr="1")
        reply = dea.session_wait(timeout=0.2)
    assert reply["signal"] == "SIGABRT"
    assert dea.trace_query(where="n == hit - 1", tail=0)["total"] == 100_000
    assert [(row["bp"], row["n"]) for row in table(dea, since=99_997)] == [(2, "49998"), (1, "49999"), (2, "49999")]
    assert dea.whole(dea.trace_query(stats=True, bp=1))["stats"]["n"]["duplicates"] == 0


def test_a_diff_names_the_first_wrong_return_another_path_or_a_shorter_run(dea, write):
    program = write(
        """
        import sys
        def fib(n, owner):
            if n < 2:
                return n * int(sys.argv[1])
            return fib(n - 1, owner) + fib(n - 2, owner)
        for _ in range(int(sys.argv[3])):
            fib(int(sys.argv[2]), object())
        """
    )

    def run(*args):
        return dea.session_start(**program.start, args=args, breakpoints=["fib capture *"])["sid"]

    first = run("1", "3", "1")
    assert dea.trace_diff(a=first, b=run("1", "3", "1")) == {"same": 5}
    diff = dea.trace_diff(a=first, b=run("2", "3", "1"))
    assert (diff["hit"], diff["depth"], diff["changed"]) == (3, 2, {"returned": ["1", "2"]})
    assert dea.trace_diff(a=first, ignore=["returned"]) == {"same": 5}
    run("1", "4", "1")
    assert dea.trace_diff(a=first, ignore="n")["changed"]["at"][0].startswith("return from")
    assert dea.trace_diff(a=first, b=run("1", "3", "2"))["message"].startswith(f"The trace of {first} ends")


def test_text_that_looks_like_an_address_is_compared(dea, write):
    program = write("import sys, zlib\ncrc = hex(zlib.crc32(sys.argv[1].encode()))\nprint(crc)  # @end\n")
    for text in "ab":
        dea.session_start(**program.start, args=[text], breakpoints=[f"{program.at('end')} capture crc"])
    assert dea.trace_diff()["changed"] == {"crc": ["'0xe8b7be43'", "'0x71beeff9'"]}

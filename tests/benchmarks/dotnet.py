"""What expressions and conditions cost in a .NET program."""

import json
from functools import partial

from benchmarks import raw
from benchmarks.servers import Dea
from benchmarks.timing import milliseconds
from benchmarks.workloads import PROGRAMS, Workload

LINQ = "a LINQ expression ms"
CONDITIONS = "4096 false conditions ms"
COMPILED_IN = "compiled into the method by a reload"
LOOP_ALONE = "the same, without the reload's time"
RELOAD = "a .NET reload ms"
CONDITION, TOTAL = "index == 4096", str(4096 * 4095 // 2)


def prepared(subjects, folder):
    """Gives the program, and the workload that stops before its loop."""
    home = folder("netcoredbg")
    program = subjects["netcoredbg"].prepare(home, PROGRAMS / "hot.cs")
    return program, Workload("", home / "hot.dll", home / "hot.cs", program.line("start"), "", 0)


def dotnet_expressions(subjects, folder):
    """Each expression is new, so each is compiled. The first of a session also starts the compiler."""
    if "netcoredbg" not in subjects:
        return
    _, before = prepared(subjects, folder)
    for _ in range(3):
        with Dea(before, "netcoredbg") as dea:
            dea.start()
            for least in range(180, 195):
                query = f"orders.Where(o => o.Total > {least}).Select(o => o.Id)"
                took = milliseconds(partial(dea.call, "state_eval", expr=query, timeout=60))
                assert json.loads(dea.replies[-1])["value"] == str(list(range(least // 2 + 1, 101)))
                yield LINQ, "the first" if least == 180 else "warm", took


def dotnet_conditions(subjects, folder):
    """From a stop before the loop to the one at its last round. The third way includes the time of its reload."""
    if "netcoredbg" not in subjects:
        return
    for _ in range(3):
        program, before = prepared(subjects, folder)
        with Dea(before, "netcoredbg") as dea:
            dea.start(breakpoints=[program.at("start"), f"{program.at('hot')} if {CONDITION}"])
            yield CONDITIONS, "dea netcoredbg", milliseconds(partial(dea.call, "run_continue", timeout=300))
            assert TOTAL in dea.evaluate("total")
        with raw.netcoredbg(before) as plain:
            plain.start()
            yield CONDITIONS, "raw netcoredbg", milliseconds(partial(plain.run_to, program.line("hot"), CONDITION))
            assert TOTAL in json.dumps(plain.evaluate("total"))
        with Dea(before, "netcoredbg") as dea:
            dea.start(options=["reload"])
            before.source.write_text(program.text.replace("total +=", f"if ({CONDITION})\ntotal += 0;\ntotal +="))
            reload = milliseconds(partial(dea.call, "session_reload"))
            dea.call("breakpoint_set", at=f"hot.cs:{program.line('hot') + 1}")
            loop = milliseconds(partial(dea.call, "run_continue", timeout=300))
            assert TOTAL in dea.evaluate("total")
            yield CONDITIONS, COMPILED_IN, reload + loop
            yield CONDITIONS, LOOP_ALONE, loop
            yield RELOAD, "the first", reload
            before.source.write_text(program.text)
            yield RELOAD, "warm", milliseconds(partial(dea.call, "session_reload"))
            assert "Hot.Loop" in dea.replies[-1]

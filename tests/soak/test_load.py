"""Many sessions, many steps, much output and many races."""

import os
import random
import time
from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

import pytest

from dea.testing.processes import started_by
from harness.soak import FULL, size
from harness.subjects import named

MB = 1_000_000

on_quick_backends = pytest.mark.parametrize(
    "subject", named(*size(["pdb"], ["pdb", "gdb"])), indirect=True, ids=lambda subject: subject.backend
)


def resident(*processes):
    return sum(process.memory_info().rss for process in processes) / MB


def test_sixteen_sessions_step_at_once_each_with_its_own_values(dea, subject, figures):
    loop, rounds = subject.program(dea.project, "loop"), size(2, 40)

    def debug(first):
        sid = dea.session_start(**loop.start, breakpoints=[f"{loop.at('double')} if index == {first}"], timeout=200)[
            "sid"
        ]
        dea.breakpoint_remove(sid=sid, id=1)
        together.wait(200)
        number = 1
        for index in range(first, first + rounds):
            assert dea.value("index", sid=sid) == str(index)
            assert dea.value("total", sid=sid) == str(index * (index - 1))
            for _ in range(3):
                stop = dea.run_step(sid=sid)
                assert (stop["sid"], stop["stop"]) == (sid, number := number + 1)
            assert loop.is_at(stop, "double")

    together = Barrier(16)
    with ThreadPoolExecutor(16) as pool:
        list(pool.map(debug, range(16)))
    figures(f"16 sessions, {3 * rounds} steps each")


@on_quick_backends
def test_sessions_leak_no_process_descriptor_or_thread(dea, subject, server_process, figures):
    loop, count = subject.program(dea.project, "loop"), size(4, 500)
    endings = [
        lambda: dea.session_start(**loop.start, breakpoints=[loop.at("add")])["stop"],
        lambda: dea.session_start(**loop.start)["exit_code"],
        lambda: dea.session_start(**loop.start, timeout=0)["state"],
        lambda: dea.refuses("bad_argument", "session_start", **loop.start, breakpoints=[f"{loop.at('add')} if ("]),
    ]

    def cycle(times):
        for index in range(times):
            endings[index % len(endings)]()
            dea.end_sessions()
        handles = server.num_handles() if os.name == "nt" else server.num_fds()
        return handles, server.num_threads(), round(resident(server))

    endings[0]()
    server = server_process()
    dea.end_sessions()
    before, after = cycle(size(4, 40)), cycle(count)
    assert not started_by(server)
    assert after[0] == before[0]
    assert after[1] <= before[1] + 1  # MCP writes from a pool of threads, which may grow by one
    assert after[2] < before[2] + 20
    figures(f"{count} sessions; descriptors, threads and MB went from {before} to {after}")


@on_quick_backends
def test_memory_levels_off_over_many_steps(dea, subject, server_process, figures):
    spin, steps = subject.program(dea.project, "spin"), size(100, 10_000)
    dea.session_start(**spin.start, breakpoints=[spin.at("loop")])
    dea.breakpoint_remove(id=1)
    server, sizes = server_process(), []
    for _ in range(4):
        for _ in range(steps // 4):
            stop = dea.run_step()
        sizes.append((round(resident(server), 1), round(resident(*started_by(server)), 1)))
    assert stop["stop"] == steps + 1
    assert all(last - middle < 5 for middle, last in zip(sizes[1], sizes[3], strict=True)), sizes
    figures(f"{steps} steps; MB of the server and of its children at each quarter: {sizes}")


def test_a_flood_of_output_neither_swells_the_server_nor_holds_up_a_pause(dea, subject, server_process, figures):
    misfit, megabytes = subject.program(dea.project, "misfit"), size(30, 1000)
    dea.session_start(**misfit.start, args=["flood", "1000000"], wait_for="xxx")
    server, peak, slowest = server_process(), 0, 0
    while (printed := dea.state_output(tail=1))["mark"] < megabytes * MB:
        dea.run_continue(timeout=size(0.05, 0.5))
        asked = time.monotonic()
        assert dea.run_pause()["reason"] == "pause"
        peak, slowest = max(peak, resident(server)), max(slowest, time.monotonic() - asked)
    assert printed["dropped"] > printed["mark"] - 11 * MB
    assert peak < 300
    assert slowest < 2 or not FULL
    figures(f"{printed['mark'] // MB} MB printed; the server peaked at {peak:.0f} MB; slowest pause {slowest:.2f} s")


def test_races_between_a_timeout_and_a_stop_lose_none_and_repeat_none(dea, subject, figures):
    spin, races, chance = subject.program(dea.project, "spin"), size(60, 1000), random.Random(1)
    dea.session_start(**spin.start, breakpoints=[spin.at("loop")])
    timeout, late = 0.005, 0
    for ticks in range(1, races + 1):
        stop = dea.run_continue(timeout=timeout * chance.uniform(0.8, 1.2))
        timeout *= 0.9 if "stop" in stop else 1.1  # which keeps it at about the time that a stop takes
        late += "stop" not in stop
        while "stop" not in stop:
            stop = dea.succeeds(
                chance.choice(["run_continue", "session_wait"]), timeout=chance.choice([0, timeout, 20])
            )
        assert stop["stop"] == ticks + 1
        assert (stop["vars"]["ticks"] if "vars" in stop else stop["changed"]["ticks"][1]) == str(ticks)
    assert races / 5 < late < races * 4 / 5 or not FULL
    figures(f"{races} races, of which the timeout won {late}")

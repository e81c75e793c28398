"""Failing tests, under each runner and each version of Node."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest

from dea.testing import need

BABEL = json.dumps({"transform": {"\\.ts$": "babel-jest"}, "testMatch": ["**/*.test.ts"]})
OUTLAST = "Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 2100)"
"""Holds a stop for longer than the test's timeout."""


def path_with(version):
    """The setting of `PATH` that puts that version of Node first."""
    node = Path(os.environ.get("DEA_TEST_NODES", "."), str(version), "bin/node")
    if not node.exists():
        node = Path(need(shutil.which("node"), "Node.js"))
        need(subprocess.check_output([node, "--version"], text=True).startswith(f"v{version}."), f"Node.js {version}")
    return f"PATH={node.parent.resolve()}{os.pathsep}{os.environ['PATH']}"


def fail_twice(dea, command, **start):
    stop = dea.session_start(command=command, breakpoints=["order.ts:16 if coupon === 4"], timeout=100, **start)
    assert (stop["at"], dea.value("rebate(sum) + VAT")) == ("src/order.ts:16 due", "9")
    dea.state_eval(expr=OUTLAST)
    stop = dea.whole(dea.run_continue(timeout=100))
    assert (stop["test"], stop["at"]) == ("an order > takes a coupon", "src/order.test.ts:16 (anonymous)")
    assert (stop["vars"], dea.value("due + 1")) == ({"due": "9"}, "10")
    stop = dea.whole(dea.run_continue(timeout=100))
    assert (stop["test"], stop["vars"]) == ("an order > may be empty", {"wanted": "1"})
    assert dea.run_continue(timeout=100)["exit_code"] == 1


def fail_at_an_assert(dea, command, **start):
    stop = dea.whole(dea.session_start(command=command, timeout=100, **start))
    assert (stop["test"], stop["at"], stop["vars"]) == ("sums > add", "sums.cjs:14 (anonymous)", {"sum": "2"})
    assert dea.run_continue(timeout=100)["exit_code"] == 1


@pytest.mark.parametrize("command", ["vitest run --globals --pool=threads", "jest"])
def test_each_failure_stops_but_no_expected_throw_or_timeout(shop, command):
    fail_twice(shop, command)


def test_mocha(shop):
    fail_at_an_assert(shop, "mocha --timeout 60000 sums.cjs")


@pytest.mark.parametrize("version", [20, 22, 24])
def test_nodes_own_runner(shop, version):
    fail_at_an_assert(shop, "node --test sums.cjs", env=[path_with(version)])


@pytest.mark.parametrize("version", [22, 24])
def test_nodes_own_type_stripping_in_a_worker(shop, version):
    code = """
        import { Worker, isMainThread } from "node:worker_threads";
        function twice(n: number): number {
          return n * 2;
        }
        isMainThread ? new Worker(new URL(import.meta.url)) : twice(21 as number);
    """
    (shop.project / "twice.mts").write_text(code)
    stop = shop.session_start(command="node twice.mts", breakpoints=["twice"], env=[path_with(version)], timeout=100)
    assert (stop["at"], stop["vars"], stop["thread"]) == ("twice.mts:4 twice", {"n": "21"}, 2)


@pytest.mark.parametrize("version", [20, 22, 24])
@pytest.mark.parametrize(
    "command",
    [
        *(f"vitest run --globals --pool={pool}" for pool in ("forks", "threads", "vmThreads")),
        *("jest --runInBand", "jest --coverage", f"jest --config '{BABEL}'", "jest --workerIdleMemoryLimit=1GB"),
    ],
)
def test_every_runner_on_every_node(soak, shop, command, version):
    fail_twice(shop, command, env=[path_with(version)])

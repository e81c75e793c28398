"""What is particular to JavaScript: modules, promises, the event loop and the ways that values hide."""

import json
import os
import shutil
import subprocess
import sys
from textwrap import dedent

import pytest

import dea_node
from dea.testing import need, serve


@pytest.fixture(scope="module")
def node(tmp_path_factory):
    need(shutil.which(os.environ.get("DEA_NODE", "node")), "Node.js")
    with serve(tmp_path_factory.mktemp("node").resolve()) as dea:
        yield dea


@pytest.fixture
def start(node):
    """Writes a program, and starts it with no `backend` argument."""

    def start(name, code, **arguments):
        (node.project / name).write_text(dedent(code).lstrip("\n"))
        return node.whole(node.session_start(program=name, **arguments))

    yield start
    node.end_sessions()


def test_a_pause_in_a_statement_is_no_second_hit_of_it(node, start):
    code = "const never = new Int32Array(new SharedArrayBuffer(4));\nconsole.log('up');\nAtomics.wait(never, 0, 0);\n"
    start("waits.js", code, breakpoints=["waits.js:3"])
    node.run_continue(timeout=0)
    assert node.run_pause()["reason"] == "pause"
    assert node.breakpoint_list()["breakpoints"][0]["hits"] == 1


def test_a_script_is_known_by_its_first_line(start):
    assert start("tool", "#!/usr/bin/env node\nconsole.log(process.execArgv)")["out"] == "[]\n"


@pytest.mark.parametrize("name", ["entry.cjs", "entry.mjs"])
def test_entry_is_the_first_statement_that_runs(start, name):
    stop = start(name, "function unused() {\n  return 1;\n}\nconsole.log(2);\n", stop_on_entry=True)
    assert (stop["reason"], stop["at"], "out" in stop) == ("entry", f"{name}:4 (module)", False)


def test_a_breakpoint_in_an_imported_file_with_an_awkward_name(node, start):
    (node.project / "cärt (1) [a]+.mjs").write_text("export function add(n) {\n  return n + 1;\n}\n")
    code = "import { add } from './cärt (1) [a]+.mjs';\nadd(4);"
    stop = start("shop.mjs", code, breakpoints=["cärt (1) [a]+.mjs:2"])
    assert (stop["at"], stop["vars"], "warn" in stop) == ("cärt (1) [a]+.mjs:2 add", {"n": "4"}, False)


AWAITS = """
    async function main() {
      let count = 1;
      await new Promise((resolve) => process.stdin.once("data", resolve));
      count++;
    }
    main();
"""


def test_a_step_passes_an_await(node, start):
    start("awaits.js", AWAITS, breakpoints=["awaits.js:2"], stdin="go")
    assert node.run_step(count=2)["at"] == "awaits.js:4 main"


def test_a_step_at_an_await_survives_an_evaluation(node, start):
    start("awaits.js", AWAITS, breakpoints=["awaits.js:2"])
    assert node.run_step(count=2, timeout=1)["state"] == "running"
    assert node.value("6 * 7") == "42"
    stop = node.run_continue(input="go\n")
    assert (stop["reason"], stop["at"]) == ("step", "awaits.js:4 main")


def test_until_follows_its_call_past_awaits_and_captures(node, start):
    code = """
        async function price(id) {
          await null;
          return id * 3;
        }
        async function main() {
          let total = 0;
          for (const id of [1, 2, 3]) {
            total += await price(id);
          }
        }
        main();
    """
    start("prices.js", code, breakpoints=["prices.js:6", "prices.js:3 capture id"])
    stop = node.run_continue(until="total > 4")
    assert (stop["reason"], stop["captured"], node.value("total")) == ("until", 2, "9")


def test_an_idle_program_pauses(node, start):
    start("idle.js", "process.stdin.resume();\nsetImmediate(console.log, 'ready');", wait_for="ready")
    stop = node.run_pause()
    assert (stop["reason"], "message" in stop) == ("pause", False)
    assert node.value("process.argv.length") == "2"
    assert node.run_continue(eof=True)["exit_code"] == 0


@pytest.mark.parametrize("name", ["throws.cjs", "throws.mjs"])
@pytest.mark.parametrize("pause", ["", "await null;"])
def test_an_uncaught_exception_stops_once_with_its_frames(node, start, name, pause):
    code = f"""
        function check(id) {{
          throw new RangeError(`no ${{id}}`);
        }}
        try {{ const brace = "}}"; check(1) }} catch {{}}
        {pause if name.endswith(".mjs") else ""}
        {"(async () => { await null; check(7) })()" if pause and name.endswith(".cjs") else "check(7)"};
    """
    stop = start(name, code)
    assert (stop["exception"], stop["at"], stop["vars"]) == ("RangeError: no 7", f"{name}:2 check", {"id": "7"})
    assert node.run_continue()["exit_code"] == 1


@pytest.mark.parametrize("name", ["handled.cjs", "handled.mjs"])
def test_a_handled_rejection_does_not_stop(start, name):
    code = """
        async function load() { await null; throw new Error("no") }
        load().catch(() => console.log("caught"));
        (async () => { try { await load() } catch {} })();
    """
    end = start(name, code)
    assert (end["exit_code"], end["out"], "err" in end) == (0, "caught\n", False)


@pytest.mark.parametrize("name", ["early.cjs", "early.mjs"])
@pytest.mark.parametrize("reason", ["new RangeError(id)", "id"])
def test_a_rejection_before_the_first_await_stops_only_if_no_caller_handles_it(node, start, name, reason):
    code = f"""
        class Shop {{ town = "Lyon"; async load(id) {{
          throw {reason};
        }} }}
        const shop = new Shop();
        shop.load("a").catch(() => {{}});
        Promise.reject(new Error("b")).catch(() => {{}});
        shop.load("c");
    """
    stop = start(name, code)
    assert (stop["at"], stop["vars"]) == (f"{name}:2 load", {"id": "'c'", "this": "Shop {town: 'Lyon'}"})
    assert (node.value("this.town + id"), node.value("shop.town", frame=1)) == ("'Lyonc'", "'Lyon'")
    assert node.run_step()["exit_code"] == 1


def test_lines_count_as_in_an_editor(node):
    code = "\ufefffunction main() {\r\n\flet total = 0, note = 'a\u2028b\u2029c\x85';\r"
    code += "total = 41;\nreturn total; }\nmain();"
    (node.project / "ends.js").write_bytes(code.encode())
    assert node.session_start(program="ends.js", stop_on_entry=True)["at"] == "ends.js:5 (module)"
    assert node.breakpoint_set(at="ends.js:/return/")["at"] == "ends.js:4"
    stop = node.run_continue()
    assert (stop["at"], stop["vars"]["total"]) == ("ends.js:4 main", "41")
    node.end_sessions()


@pytest.mark.parametrize("hang", ["for (;;);", "Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0)"])
def test_a_cancelled_evaluation_is_interrupted(node, start, hang):
    code = f"""
        globalThis.hang = () => {{ console.log("hanging"); {hang} }}
        process.on("SIGINT", () => console.log("signal"));
        let count = 41;
        debugger;
        setImmediate(console.log, process.listenerCount("SIGINT"));
    """
    start("hangs.js", code)
    call = node.begin("state_eval", expr="hang()", timeout=600)
    while "hanging" not in node.output():
        assert not call.done()
    call.cancel()
    assert node.value("count") == "41"
    assert (node.run_continue()["exit_code"], node.output()) == (0, "hanging\n1\n")


@pytest.mark.parametrize(
    ("code", "flags"),
    [
        ("(function (x, Symbol) { debugger })(4)", ""),
        ("require('vm').runInNewContext('(function (x) { debugger })(4)')", ""),
        ("(function (x) { debugger })(4)", "--disallow-code-generation-from-strings"),
    ],
)
def test_evaluation_works_in_unusual_contexts(node, start, code, flags):
    start("apart.js", code, env=[f"NODE_OPTIONS={flags}"])
    node.refuses("timeout", "state_eval", expr="for (;;);", timeout=0.2)
    assert node.value("x + 1") == "5"


@pytest.mark.parametrize("last", ["crash", "refuse"])
def test_an_exception_after_many_caught_ones_still_says_where_it_came_from(start, last):
    code = f"""
        function refuse(id) {{ throw new Error("no") }}
        function crash(id) {{ null.x }}
        for (let n = 0; n < 2000; n++) try {{ refuse(n) }} catch {{}}
        {last}(7);
    """
    stop = start("many.mjs", code)
    assert stop["vars"] == {"id": "7"} if last == "crash" else "many.mjs:1" in stop["message"]


def test_an_exception_that_v8_took_for_caught_still_stops(node, start):
    code = "try { null.x } catch (error) {\n  process.nextTick(process._fatalException, error);\n}"
    stop = start("late.js", code)
    assert stop["exception"].startswith("TypeError")
    assert "late.js:1" in stop["message"]


def test_throw_matches_a_base_class_and_a_condition(start):
    code = """
        class Refusal extends RangeError {}
        for (const kind of [TypeError, Refusal])
          for (const turn of [1, 2])
            try { throw new kind("no") } catch {}
    """
    stop = start("kinds.js", code, breakpoints=["throw:RangeError if turn === 2"])
    assert (stop["bp"], stop["exception"], stop["vars"]["turn"]) == (1, "Refusal: no", "2")


def test_a_condition_that_throws_later_stops_there(start):
    code = "for (const row of [{ id: 1 }, null])\n  console.log(row);"
    stop = start("rows.js", code, breakpoints=["rows.js:2 if row.id > 5"])
    assert (stop["reason"], stop["vars"]["row"]) == ("condition_error", "null")
    assert stop["message"].startswith("TypeError")


def test_looking_runs_no_code(node, start):
    code = """
        const noisy = { get total() { console.log("getter") }, toString() { console.log("toString") } };
        const proxy = new Proxy({}, { ownKeys() { console.log("trap") }, get() { console.log("trap") } });
        const ring = [];
        ring.push(ring);
        debugger;
    """
    assert start("quiet.js", code)["vars"] == {
        "noisy": "{total: [Getter], toString: [Function toString]}",
        "proxy": "Proxy {…}",
        "ring": "[[Circular]]",
    }
    assert "out" not in node.run_continue()


def test_deltas_reach_private_fields_maps_and_sets(node, start):
    code = """
        class Cart {
          #items = new Map([["tea", { price: 3 }]]);
          seen = new Set([{ count: 0 }]);
          change() {
            this.#items.get("tea").price = 4;
            for (const it of this.seen) it.count++;
          }
        }
        new Cart().change();
    """
    start("cart.js", code, breakpoints=["cart.js:5"])
    changed = node.run_step(count=2)["changed"]
    assert changed == {"this.#items.get('tea').price": ["3", "4"], "[...this.seen.values()][0].count": ["0", "1"]}
    assert [node.value(path) for path in changed] == [after for _, after in changed.values()]


CHANGES = [
    ("new Proxy({count: 1}, {})", "#.count = 7", "#.count"),
    ("new ArrayBuffer(8)", "new Uint8Array(#)[3] = 7", "new Uint8Array(#)[3]"),
    ("new DataView(new ArrayBuffer(8), 2)", "#.setUint8(3, 7)", "#.getUint8(3)"),
    ("{[Symbol('state')]: 1}", "#[Reflect.ownKeys(#)[0]] = 7", "#[Object.getOwnPropertySymbols(#)[0]]"),
    ("{[Symbol.for('state')]: 1}", "#[Symbol.for('state')] = 7", "#[Symbol.for('state')]"),
    ("Object.defineProperty({}, 'quiet', {value: 1, writable: true})", "#.quiet = 7", "#.quiet"),
    ("Object.assign([1], {note: 1})", "#.note = 7", "#.note"),
    ("class { static count = 1 }", "#.count = 7", "#.count"),
    ("new (class extends Map { limit = 1 })()", "#.limit = 7", "#.limit"),
    ("new Map([[{id: 1}, 0]])", "[...#.keys()][0].id = 7", "[...#.keys()][0].id"),
    ("new Map([[1, 1], ['1', 1]])", "#.set('1', 7)", "#.get('1')"),
    ("new Error('no', {cause: {code: 1}})", "#.cause.code = 7", "#.cause.code"),
    ("{a: {b: {c: {d: {e: {f: 1}}}}}}", "#.a.b.c.d.e.f = 7", "#.a.b.c.d.e.f"),
    ("((ring) => (ring.next = {ring}, ring))({n: 1})", "#.n = 7", "#.n"),
    ("Promise.resolve(globalThis.held = {n: 1})", "held.n = 7", "$dea.resultOf(#).n"),
    ("new Date(0)", "#.setTime(7)", "#"),
    ("/a/g", "#.test('a')", "#"),
    ("0", "# = -0", "#"),
    ("() => 1", "# = () => 2", "#"),
    ("'a'.repeat(9000)", "# = #.slice(0, -1) + 'b'", "#"),
    ("Buffer.alloc(9000)", "#[8000] = 7", "#"),
]
"""A value, a statement that changes it, and the path of the change. `#` stands for the variable."""


def test_a_step_reports_its_own_change_and_no_other(node, start):
    rows = [[text.replace("#", f"v{number}") for text in row] for number, row in enumerate(CHANGES)]
    made = ", ".join(f"v{number} = {row[0]}" for number, row in enumerate(rows))
    start(
        "kinds.js",
        "\n".join([f"let {made};", *(row[1] + ";" for row in rows), "void v0;"]),
        breakpoints=["kinds.js:2"],
    )
    for _, _, path in rows:
        step = node.whole(node.run_step())
        assert (list(step["changed"]), step.keys() & {"new", "gone", "unknown"}) == ([path], set())
        assert path[-1].isdigit() or node.value(path) == "7"


def test_what_cannot_be_read_is_unknown(node, start):
    code = """
        const weak = new WeakMap(), turns = (function* () {})(), cursor = [1].values(), fs = require("fs");
        const lazy = new Proxy({}, { get() {} }), long = Array(1001).fill(0);
        debugger;
        void long;
    """
    start("unread.js", code)
    assert sorted(node.run_step()["unknown"]) == ["cursor", "lazy", "long", "turns", "weak"]


def test_looking_calls_nothing_that_the_program_has_stubbed(node, start):
    code = """
        const order = { qty: 3, tags: new Set(["a"]) }, { log } = console;
        let calls = 0;
        Object.keys = Object.getOwnPropertyNames = Array.isArray = Symbol.for = JSON.stringify = () => void calls++;
        Array.prototype.slice = Array.prototype.map = String.prototype.slice = Set.prototype.entries = Object.keys;
        debugger;
        process._rawDebug(calls);
    """
    assert start("stubs.js", code)["vars"]["order"] == "{qty: 3, tags: Set {'a'}}"
    assert (node.value("order.qty"), node.run_continue()["err"]) == ("3", "0\n")


def test_only_an_evaluation_may_assign(node, start):
    start("fixed.js", "let n = 1, row = { id: 1 };\ndebugger;\nconsole.log(n, row);")
    for rest in ("if n <<= 1", "if n++", "capture n = 5", "capture `${n--}`", "if delete row.id"):
        node.refuses("bad_argument", "breakpoint_set", at=f"fixed.js:3 {rest}")
    node.refuses("bad_argument", "breakpoint_set", at="watch:n++")
    node.refuses("bad_argument", "state_inspect", path="row.id = 2")
    node.breakpoint_set(at="fixed.js:3 if /a=/.test('n++') || n >= 2")
    assert node.run_continue()["out"] == "1 { id: 1 }\n"


def test_a_name_is_absent_until_its_declaration_has_run_in_this_pass(node, start):
    code = """
        function main(rows, { scale }) {
          for (const [index, row] of rows.entries()) {
            kept = twice(row);
            const { length: size, ...rest } = { length: row * scale };
            var kept;
          }
          function twice(n) { return 2 * n }
        }
        main([5, 6], { scale: 3 });
        """
    stop = start("later.js", code, breakpoints=["later.js:3 if index == 1"])
    assert (stop["vars"].keys(), stop["vars"]["kept"]) == ({"row", "kept", "twice", "rows", "scale", "index"}, "10")
    assert "new" not in node.run_step()
    node.run_step()
    assert node.state_inspect()["vars"].keys() == {"kept", "twice", "rows", "scale"}


def test_a_blocks_variables_are_there_at_its_return(node, start):
    code = "function f(n) {\nif (n) {\nconst found = n + 1;\nreturn found;\n}\n}\nf(1); f(2); f(0);"
    assert start("block.js", code, breakpoints=["block.js:4 if found > 2"])["vars"] == {"found": "3", "n": "2"}
    assert node.run_step(kind="out")["returned"] == "3"


def test_until_goes_by_truthiness(node, start):
    start("truth.js", "let ratio = NaN;\ndebugger;\nratio = '';\nratio = [];\nratio = 0;")
    assert node.run_continue(until="ratio")["at"] == "truth.js:5 (module)"


def test_a_breakpoint_hits_in_the_functions_on_its_line(node, start):
    code = "const rate = 3, all = [14, 15].map((n) => n * rate).map(function (m) { return m });\nlet end = all;"
    start("short.js", code, breakpoints=[f"short.js:1 capture {it}" for it in ("*", "n", "m", "process.pid")])
    assert [it["hits"] for it in node.breakpoint_list()["breakpoints"]] == [5, 2, 2, 1]


def test_a_breakpoint_does_not_move_into_the_next_function(node):
    (node.project / "gap.js").write_text("later();\n// a note\n\nfunction later() {\n  return 1;\n}\n")
    assert "line 4" in node.refuses("not_found", "session_start", program="gap.js", breakpoints=["gap.js:2"])["hint"]


def test_a_watch_ends_with_its_own_call_of_a_callback(node, start):
    start("each.js", "[1, 50].forEach((n) => {\n  if (n < 2) debugger;\n  void n;\n});")
    node.breakpoint_set(at="watch:n")
    stop = node.run_continue()
    assert ("gone" in stop["message"], "changed" in stop) == (True, False)


def test_a_rejection_that_the_top_level_awaits_stops_at_its_throw(start):
    code = "async function load(id) {\n  await null;\n  throw new RangeError('no');\n}\nawait load(7);"
    stop = start("awaited.mjs", code)
    assert (stop["at"], stop["vars"]) == ("awaited.mjs:3 load", {"id": "7"})


def test_a_vm_context_is_read_like_any_other(node, start):
    (node.project / "inner.js").write_text("for (const row of [{ id: 1 }, null]) {\n  seen = row;\n}\n")
    code = """
        const filename = require.resolve("./inner.js"), box = Object.create(null);
        require("vm").runInNewContext(require("fs").readFileSync(filename, "utf8"), box, { filename });
        console.log(Reflect.ownKeys(box));
    """
    stop = start("outer.js", code, breakpoints=["inner.js:2 if row.id > 5"])
    assert (stop["reason"], stop["vars"]["row"], node.value("seen")) == ("condition_error", "null", "{id: 1}")
    assert node.run_continue()["out"] == "[ 'seen' ]\n"


def test_an_assignment_that_cannot_work_is_refused(node, start):
    start("frozen.js", "const point = Object.freeze({ x: 1 });\ndebugger;")
    for path in ("point.x", "piont"):
        node.refuses("eval_failed", "state_eval", expr=path, assign="2")


def test_the_children_of_a_program_run_free_unless_they_are_followed(node, start):
    (node.project / "child.js").write_text("console.log('child')")
    code = """
        require("node:child_process").fork("child.js", { env: {} }).on("exit", () => {
          console.log("done");
        });
    """
    stop = start("parent.js", code, breakpoints=["parent.js:2"])
    assert (stop["out"], 'command="node parent.js"' in stop["warn"][0]) == ("child\n", True)
    assert start("parent.js", code, breakpoints=["child.js:1"], options=["follow=true"])["at"] == "child.js:1 (module)"


def test_no_hit_is_lost_while_workers_stop_each_other(node, start):
    code = """
        const { Worker, isMainThread } = require("node:worker_threads");
        if (isMainThread) [1, 2].map(() => new Worker(__filename));
        for (let turn = 0; turn < 25; turn++) {
          Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, turn % 5);
        }
    """
    assert start("turns.js", code, breakpoints=["turns.js:4 capture turn"], timeout=100)["captured"] == 75
    assert node.trace_query(where="turn == 7")["total"] == 3


def test_a_runtime_that_is_missing_or_refuses_to_start(node):
    (node.project / "empty.js").touch()
    node.refuses("unavailable", "session_start", program="empty.js", runtime="no-such-node")
    node.refuses("launch_failed", "session_start", program="empty.js", env=["NODE_OPTIONS=--no-such-option"])


def test_doctor_lists_it(node):
    report = subprocess.run([sys.executable, "-m", "dea", "doctor", "--json"], capture_output=True, check=True)
    assert json.loads(report.stdout)["backends"]["node"]["available"]


def test_the_reference_task_needs_no_backend_argument(node, tmp_path):
    source = shutil.copy(dea_node.Node.sample, tmp_path)
    stop = node.session_start(program=source, breakpoints=[f"{source}:9 if index == 4096"], timeout=100)
    assert stop["vars"] == {"index": "4096", "item": "4096", "total": "8386560"}
    assert node.state_eval(expr="index - 1")["value"] == "4095"
    assert node.run_step()["changed"] == {"item": ["4096", "4095"]}
    assert node.session_terminate() == {"state": "ended"}

"""TypeScript as it is run: through loaders, compilers, bundlers and package managers, with source maps."""

import json
import os
import subprocess

import pytest

BUNDLE = "esbuild src/main.ts --bundle --minify --sourcemap --platform=node --log-level=error --outfile=out/main.js"


def follow_an_order(dea, **start):
    stop = dea.session_start(**start, breakpoints=["order.ts:13 if (line as Line).price * VAT! === 8"], timeout=100)
    assert (stop["reason"], stop["at"], stop["src"]) == (
        "breakpoint",
        "src/order.ts:13 due",
        "sum += line.price * VAT;",
    )
    assert dea.whole(stop)["vars"].keys() == {"sum", "line", "coupon", "this"}
    assert dea.value("[rebate(VAT), { sum }, coupon]") == "[1, {sum: 6}, 4]"
    assert dea.run_step()["changed"] == {"sum": ["6", "14"]}
    assert dea.run_step(count=2)["at"] == "src/order.ts:16 due"
    assert dea.run_step(kind="into")["at"] == "src/tax.ts:4 rebate"
    assert dea.run_step(kind="out")["returned"] == "2"
    stop = dea.run_step(kind="out")
    assert (stop["at"].split(":")[0], stop["returned"]) == ("src/main.ts", "12")
    crash = dea.whole(dea.run_continue())
    assert (crash["at"], crash["vars"]["sum"]) == ("src/order.ts:17 due", "600")
    assert crash["exception"] == "RangeError: 600 is over the limit"


@pytest.mark.parametrize("command", ["npm start", "tsc && node dist/main.js", f"{BUNDLE} && node out/main.js"])
def test_stops_names_steps_and_crashes_are_in_the_original(shop, command):
    follow_an_order(shop, command=command)


@pytest.mark.parametrize(
    "command",
    [
        "ts-node src/main.ts",
        "npx tsx src/main.ts",
        "pnpm start",
        "yarn start",
        "node swc.cjs && node swc/main.js",
    ],
)
def test_the_same_through_other_tools(soak, shop, command):
    follow_an_order(shop, command=command)


def test_a_reloader_runs_the_edited_code(soak, shop):
    shop.session_start(command="npm run dev", breakpoints=["tax.ts:4"], timeout=100)
    tax = shop.project / "src/tax.ts"
    before = tax.read_text()
    try:
        tax.write_text(f"// a note\n{before}")
        while "4 rebate" in (stop := shop.run_continue(timeout=100))["at"] or "exception" in stop:
            pass
        assert stop["at"] == "src/tax.ts:5 rebate"
    finally:
        tax.write_text(before)


def test_a_program_runs_as_its_project_does(shop):
    stop = shop.session_start(program="src/main.ts", stop_on_entry=True, breakpoints=["rebate", "Order"], timeout=100)
    assert (stop["reason"], stop["at"]) == ("entry", "src/main.ts:9 (module)")
    assert shop.run_continue()["at"] == "src/order.ts:8 Order"
    assert shop.run_continue()["vars"] == {"coupon": "4"}
    assert list(shop.state_stack()["frames"].values())[1:] == ["src/order.ts:16 due", "src/main.ts:4 main"]


def test_an_exception_that_express_takes_stops_and_calls_are_captured(shop):
    breakpoints = ["throw:escaping", "Stock.find capture *"]
    assert shop.session_start(program="src/server.ts", breakpoints=breakpoints, timeout=100)["src"].endswith("name);")
    stop = shop.run_continue()
    assert (stop["at"], stop["callers"]) == ("src/server.ts:6 find", ["src/server.ts:24 (anonymous)"])
    assert (shop.run_continue()["exit_code"], shop.output(stream="stdout")) == (0, "500\n500\n")
    table = shop.whole(shop.trace_query())
    ends = [(row[2], row[3] or row[4]) for row in table["rows"]]
    assert ends == [("13", "RangeError: unlucky"), ("1", "2"), ("2", "4"), ("13", "RangeError: unlucky")]


def test_a_map_that_is_stale_or_missing_is_never_believed(shop):
    source, built = shop.project / "late.ts", shop.project / "late.js"
    source.write_text("const first: number = 1;\nconsole.log(first);\n")
    build = [shop.project / "node_modules/.bin/esbuild", source, "--sourcemap", f"--outfile={built}"]
    subprocess.run(build, check=True, capture_output=True)

    def warnings():
        end = shop.whole(shop.session_start(program="late.js", breakpoints=["late.ts:2"]))
        assert end["exit_code"] == 0
        return " ".join(end["warn"])

    assert shop.session_start(program="late.js", breakpoints=["late.js:2"])["at"] == "late.ts:2 (module)"
    source.write_text(f"// a note\n{source.read_text()}")
    assert "The source map of late.ts is stale" in warnings()
    os.remove(f"{built}.map")
    assert "The source map of late.js is missing" in warnings()
    built.write_text("console.log(1);\n")
    assert "late.js runs with no source map" in warnings()


def test_a_file_that_is_transformed_with_no_map_has_no_lines(shop):
    (shop.project / "moved.js").write_text("let one = 1;\nlet two = 2;\nlet three = 3;\nconsole.log(three);\n")
    loader = "require.extensions['.js'] = (it, file) => it._compile('0;\\n' + fs.readFileSync(file), file)"
    command = "node -e " + json.dumps(f"{loader}; require('./moved.js')")
    end = shop.whole(shop.session_start(command=command, breakpoints=["moved.js:3"]))
    assert (end["exit_code"], "moved.js is transformed with no source map" in end["warn"][0]) == (0, True)


def test_await_and_names_that_are_out_of_scope(shop):
    code = (
        "const quick = async (n) => (await null, n * 2), slow = () => new Promise((done) => setTimeout(done, 0, 5));\n"
    )
    (shop.project / "waits.js").write_text(f"{code}debugger;\nsetTimeout(() => {{ debugger }}, 200, quick, slow);\n")
    shop.session_start(program="waits.js")
    assert shop.value("await quick(2) + 1") == "5"
    assert "$dea.require('fs')" in shop.refuses("eval_failed", "state_eval", expr="fs.existsSync('.')")["hint"]
    assert shop.value("$dea.require('fs').existsSync('.')") == "true"
    assert "await $dea.awaited" in shop.refuses("eval_failed", "state_eval", expr="await slow()")["hint"]
    shop.run_continue()
    assert shop.value("await $dea.awaited") == "5"


def test_a_package_manager_alone_is_not_the_users_code(shop):
    assert "Nothing was debugged" in shop.session_start(command="npm --version", timeout=100)["warn"][0]

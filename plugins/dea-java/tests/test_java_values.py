"""What values read as, and what expressions give."""


def test_the_jdks_types_read_as_java_prints_them(on_each_jdk):
    dea = on_each_jdk.dea
    on_each_jdk.start("cases.Shelf", on_each_jdk.at("kinds"))
    printed = dea.output().splitlines()
    assert len(printed) == dea.state_inspect(path="kinds")["len"] > 40
    assert [dea.value(f"kinds[{index}]") for index in range(len(printed))] == printed


def test_deltas_reach_inside_them_and_their_paths_evaluate(on_each_jdk):
    dea = on_each_jdk.dea
    stop = on_each_jdk.start("cases.Shelf", on_each_jdk.at("changes"))
    assert stop["vars"]["loud"].startswith("Loud{Base$count=1, count=2, self=Loud@")  # its toString throws
    for field, path, change in (
        ("changed", 'orders["tea"][1]', ["1", "2"]),
        ("changed", "stock[Size.LARGE]", ["3", "4"]),
        ("new", "seen[3L]", "3"),
        ("changed", "text", ['"a€\\n"', '"a€\\n\\""']),
        ("changed", "loud.Base$count", ["1", "2"]),
        ("changed", "tagged.tag", ["7", "8"]),
    ):
        step = dea.run_step()
        assert (step[field], step["unknown"]) == ({path: change}, ["large"])
        assert dea.value(path) == change[-1]
    assert dea.run_step()["unknown"] == ["large"]


EXPRESSIONS = {
    "7 / 2 + 7 % 4 * 1.5f - -1": "8.5",
    "Integer.MAX_VALUE + 1": "-2147483648",
    "(1 << 33) + (1L << 33) + (-8 >>> 28) + (~5 & 0xFF) + 0b11 + 010": "8589934870",
    "(char) ('a' + 1) + \"\\t\\u0041\" + 1 + 2 + null": '"b\\tA12null"',
    "(byte) 200 + (int) 2.9": "-54",
    "Long.MAX_VALUE > Long.MAX_VALUE - 1 && 0.0 / 0 != 0.0 / 0": "true",
    "numbers.length > LIMIT ? numbers[9] : numbers[1]": "4",
    'thing == "text" && boxed == 1000 && thing != null || fail() > 0': "true",
    "thing instanceof CharSequence text && text.length() == 4": "true",
    "thing instanceof List<?>": "false",
    "((String) thing).substring(1).toUpperCase()": '"EXT"',
    'names[1] + stock["tea"] + this.names.get(0)': '"tea7jam"',
    'stock.get("tea") + boxed': "1007",
    "pick(1) + pick(1L) + pick('c') + pick(1.5) + pick(boxed) + pick(thing)": '"intlongintNumberNumberObject"',
    'pick("a", 1, boxed)': '"varargs 2"',
    'String.format("%s-%d", thing, 3)': '"text-3"',
    "max(1, 2.5) + Unloaded.twice(2)": "6.5",
    'new java.math.BigDecimal("1.10").add(java.math.BigDecimal.ONE)': "2.10",
    "new ArrayList<>(names).stream().count()": "2",
}
MISTAKES = {
    "fail()": "IllegalStateException: no stock",
    "numbers[2]": "out of bounds",
    "(Integer) thing": "ClassCastException",
    "thing instanceof Strng": "No class is named Strng",
    "either(null)": "ambiguous",
    "either(1.5)": "No overload takes (double)",
    "names.stream().map(it -> it)": "lambda",
    "thing - 1": "does not apply to String and int",
    "small = 300": "needs a cast",
    "numbers = thing": "Cannot convert",
    "99999999999": "out of range",
}


def test_expressions_follow_javas_rules(on_each_jdk):
    dea = on_each_jdk.dea
    on_each_jdk.start("cases.Sums", on_each_jdk.at("sums"), on_each_jdk.at("inner"))
    assert {it: dea.value(it) for it in EXPRESSIONS} == EXPRESSIONS
    for expression, cause in MISTAKES.items():
        assert cause in dea.refuses("eval_failed", "state_eval", expr=expression)["message"]
    assert dea.state_eval(expr='stock["tea"]', assign="8")["changed"] == {'stock["tea"]': ["7", "8"]}
    assert dea.state_eval(expr="small = 5")["changed"] == {"this.small": ["1", "5"]}
    dea.run_continue()
    assert dea.value("numbers[0] + small + LIMIT + Sums.this.names.size()") == "20"
    dea.breakpoint_set(at=f"{on_each_jdk.at('name')} capture name.toUpperCase() if stock.containsKey(name)")
    assert dea.run_continue()["out"] == "8\njam1000{tea=8}\ntea1000{tea=8}\n"
    assert dea.trace_query()["rows"] == [[1, '"TEA"']]


def test_a_class_without_debug_information_names_the_flag(project):
    project.compile("-d", "plain", "cases/Sums.java")
    stop = project.dea.session_start(program="plain/cases/Sums.class", breakpoints=[project.at("sums")])
    assert (stop["vars"]["arg1"], "javac -g" in stop["warn"][0]) == ("1000", True)
    assert "javac -g" in project.dea.refuses("eval_failed", "state_eval", expr="numbers")["message"]

import re

import pytest

from dea.backends.native.inside.names import short_function, short_type
from harness import soak


def shown(dea):
    return {name: re.sub(r"0x[0-9a-f]+", "@", text) for name, text in dea.whole(dea.state_inspect())["vars"].items()}


def step_to_a_change(dea):
    """GDB takes two steps over some lines of Rust."""
    return dea.run_step().get("changed") or dea.run_step()["changed"]


def test_the_containers_of_cpp(dea, build):
    containers = build("containers.cpp")
    dea.session_start(**containers.start, breakpoints=[containers.at("ready"), containers.at("template")])
    assert shown(dea) == {
        "name": r'"Ada \"A\""',
        "numbers": "{1, 2, 3}",
        "items": '{{name = "nut", count = 5}}',
        "stock": '{["bolt"] = 2, ["nut"] = 5}',
        "names": '{[7] = "seven"}',
        "primes": "{2, 3}",
        "chain": "{4, 5}",
        "queue": "{8, 9}",
        "some": "6",
        "none": "nullopt",
        "shape": "@ → {sides = 4, side = 0.1}",
        "shared": '@ → {name = "washer", count = 1}',
    }
    for path, before, after in [
        ("numbers[1]", "2", "20"),
        ('stock["nut"]', "5", "4"),
        ("items[0].name", '"nut"', '"cap"'),
        ("shared->count", "1", "2"),
    ]:
        assert dea.run_step()["changed"] == {path: [before, after]}
        assert dea.value(path) == after
    assert dea.run_step()["new"] == {"numbers[3]": "4"}
    assert dea.state_inspect(path="shape")["vars"] == {"shape->sides": "4", "shape->side": "0.1"}
    assert dea.state_eval(expr="stock")["type"] == "std::map<std::string, int>"
    assert [dea.value(f"{name}.size()") for name in ("numbers", "stock", "shared->name")] == ["4", "2", "6"]
    dea.state_eval(expr='stock["nut"]', assign="3 * 3")
    assert dea.run_continue()["at"].endswith(" size_of<std::map<std::string, int>>")
    assert dea.run_continue()["out"] == "2 9\n"


def test_the_strings_and_iterators_of_libcxx_as_on_apples_arm(dea, build, backend):
    if backend == "gdb" and not soak.FULL:
        pytest.skip("the soak runs it on GDB")
    flags = ("-D_LIBCPP_ABI_ALTERNATE_STRING_LAYOUT", "-D_LIBCPP_DISABLE_EXTERN_TEMPLATE", "-fstandalone-debug")
    texts = build("texts.cpp", *flags, library="libc++")
    dea.session_start(**texts.start, breakpoints=[texts.at("ready")])
    found = shown(dea)
    assert (found["brief"], dea.value("lengthy")) == ('"Ada"', '"more text than a string holds in itself"')
    assert [found[it] for it in ("second", "past", "nothing", "id")] == ["@ → 5", "end", "end", "@ → 7"]
    assert dea.value("*last") == "98 'b'"


@pytest.mark.parametrize("byte", ["7f", "f1"])
def test_a_container_that_was_never_constructed(dea, build, byte):
    containers = build("containers.cpp")
    dea.session_start(**containers.start, breakpoints=[containers.at("ready")])
    names = ("name", "numbers", "stock", "names", "primes", "chain")
    for name in names:
        dea.state_machine(
            what="memory", at=f"&{name}", write=byte * 8 + "10" * 7 + byte * (int(dea.value(f"sizeof {name}")) - 15)
        )
    found = shown(dea)
    assert {found[name] for name in names} == {"<not constructed, or corrupt>"}
    assert found["items"] == '{{name = "nut", count = 5}}'


def test_the_values_of_rust(dea, build):
    values = build("values.rs")
    dea.session_start(**values.start, breakpoints=[values.at("ready")])
    assert shown(dea) == {
        "name": '"Ada"',
        "label": '"héllo"',
        "numbers": "[1, 2, 3]",
        "some": "Some(5)",
        "none": "None",
        "text": 'Some("here")',
        "point": "{x: 1, y: 0.5}",
        "pair": "(true, 'z')",
        "commands": '[Quit, Move {to: 2}, Say("hi")]',
        "stock": '{["nut"] = 5}',
        "queue": "[8, 9]",
        "shared": "@ → 7",
    }
    dea.breakpoint_remove(id=1)
    for path, before, after in [
        ("numbers[1]", "2", "20"),
        ("point.x", "1", "2"),
        ("name", '"Ada"', '"Ada!"'),
        ("some.0", "5", "6"),
    ]:
        assert step_to_a_change(dea) == {path: [before, after]}
        assert dea.value(path) == after
    assert dea.value("numbers.len()") == "3"
    assert dea.state_eval(expr="numbers")["type"] == "Vec<i32>"
    assert dea.state_eval(expr="numbers[2]", assign="30")["changed"] == {"numbers[2]": ["3", "30"]}


def test_what_is_optimised_out_says_so(dea, build):
    bank = build("bank.c", "-O2", output="optimised")
    assert "is optimised" in dea.session_start(**bank.start, breakpoints=[bank.at("end")])["warn"][0]
    assert "<optimized out>" in shown(dea).values()


@pytest.mark.parametrize(
    ("long", "short"),
    [
        (
            "std::vector<std::vector<int, std::allocator<int> >, std::allocator<std::vector<int> > >",
            "std::vector<std::vector<int>>",
        ),
        ("std::__cxx11::basic_string<char, std::char_traits<char>, std::allocator<char> >", "std::string"),
        ("core::option::Option<alloc::vec::Vec<u8, alloc::alloc::Global>>", "Option<Vec<u8>>"),
        (f"Table<Row<{'Column, ' * 20}int>, int>", "Table<Row<…>, int>"),
    ],
)
def test_type_names_are_shortened(long, short):
    assert short_type(long) == short


def test_a_function_loses_its_parameters_and_keeps_its_operator():
    assert short_function("Grid::operator()(int, void (*)(int)) const") == "Grid::operator()"
    assert short_function("operator<(Key const&, Key const&)") == "operator<"


def test_a_rust_function_is_found_by_the_end_of_its_path(dea, build):
    stop = dea.session_start(**build("values.rs").start, breakpoints=["pick if index == 9"])
    assert (stop["bp"], stop["at"].split()[1]) == (1, "values::pick")


def test_rust_names_are_unescaped():
    assert short_function("app::main::_$u7b$$u7b$closure$u7d$$u7d$::h0123456789abcdef") == "app::main::{{closure}}"


def test_a_variable_shows_once_it_is_initialised(dea, build):
    program = build("input.c")
    dea.session_start(**program.start, breakpoints=[program.at("small"), program.at("twice")], stdin="")

    def shown(frame=0):
        return dea.state_inspect(frame=frame).get("vars", {})

    assert shown() == {}
    dea.run_continue()
    assert shown(1) == {}
    dea.run_continue()
    assert shown(1) == {"small": "4"}
    dea.run_continue(to=program.at("for"))
    assert shown() == {"small": "4", "large": "9"}
    assert dea.run_step()["new"] == {"i": "0"}
    assert program.is_at(dea.run_step(), "for")
    assert shown()["i"] == "0"
    dea.run_continue()
    assert shown(1)["j"] == "7"


def test_a_stop_on_the_closing_brace_shows_no_variable_that_is_still_to_come(dea, build):
    """GCC puts the end of the temporary allocators there."""
    program = build("temporaries.cpp")
    dea.session_start(**program.start, breakpoints=[program.at("names")])
    totals = set()
    for _ in range(8):
        stop = dea.run_step()
        totals.add(dea.state_inspect().get("vars", {}).get("total"))
        if program.is_at(stop, "end"):
            break
    assert totals == {None, "3"}
    dea.run_step()
    assert dea.state_inspect()["vars"] == {"names": '{"a", "bc"}', "total": "3"}

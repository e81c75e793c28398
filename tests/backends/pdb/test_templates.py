"""Frames of templates, and the callers of captured functions."""

import sys

import pytest

PAGE = "<p>\n{% for item in items %}\n{{ item.price }}\n{% endfor %}\n{{ last.price }}\n"
APP = """
import pathlib
class Item:
    def __init__(self, cents):
        self.cents = cents
    @property
    def price(self):
        return lookup(self.cents)
def lookup(cents):
    return cents / 100
folder, names = str(pathlib.Path(__file__).parent), dict(items=[Item(5), Item(5), Item(7)], last=Item(9))
"""
RENDER = {
    "django": "from django.template import Context, Engine\n"
    "Engine([folder]).get_template('page.html').render(Context(names, use_l10n=False, autoescape=False))",
    "jinja2": "import jinja2\n"
    "jinja2.Environment(loader=jinja2.FileSystemLoader(folder)).get_template('page.html').render(names)",
}


@pytest.mark.parametrize("library", RENDER)
def test_a_template_shows_its_own_lines_and_variables(dea, write, library):
    pytest.importorskip(library)
    page, app = write(PAGE, "page.html"), write(APP + RENDER[library])
    points = ["Item.price capture self.cents", "lookup if cents == 7"]
    dea.session_start(**app.start, runtime=sys.executable, breakpoints=points, timeout=60)
    frames = dea.whole(dea.state_stack())["frames"]
    index = next(int(index) for index, at in frames.items() if at.startswith(f"{page.source}:3"))
    assert dea.whole(dea.state_inspect(frame=index))["vars"]["item"] == "Item(cents=7)"
    assert dea.value("item.cents + len(items)", frame=index) == "10"
    dea.run_continue()

    by_caller = dea.trace_query(group="caller")
    assert (by_caller["total"], by_caller["columns"]) == (4, ["caller", "count"])
    assert [(at.split()[0], count) for at, count in by_caller["rows"]] == [
        (f"{page.source}:3", 3),
        (f"{page.source}:5", 1),
    ]
    assert dea.trace_query(group="self.cents, returned", where="':3' in caller")["rows"] == [
        ["5", "0.05", 2],
        ["7", "0.07", 1],
    ]
    assert "caller" in dea.refuses("bad_argument", "trace_query", group="calller")["hint"]

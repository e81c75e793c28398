"""A program with three windows: the mouse, pictures, and keeping to the right window."""

import contextlib
import hashlib
import io
import json

import pytest
from PIL import Image
from Xlib import X
from Xlib.display import Display

from ui import programs
from ui.programs import lines, printed

RED = (255, 0, 0)


@pytest.fixture(scope="module")
def trio(server, desktop):
    programs.show(server, desktop, programs.qt(server.project, "trio"), last="name=Black")
    for selector in ("id=pad", "id=later"):
        server.ui_inspect(wait="appears", selector=selector)
    yield server
    server.end_sessions()


def bounds(dea, **arguments):
    x, y, size = lines(dea, depth=0, fields=["bounds"], **arguments)[0].partition("bounds=")[2].split()[0].split(",")
    return int(x), int(y), *map(int, size.split("x"))


def picture(data):
    return Image.open(io.BytesIO(data)).convert("RGB")


@contextlib.contextmanager
def stranger(desktop, x, y, width, height):
    """A red window of the test's own process, which stays on top. Gives the events that have reached it."""
    with contextlib.closing(Display(desktop["DISPLAY"])) as display:
        listening = X.ButtonPressMask | X.KeyPressMask
        settings = {"background_pixel": 0xFF0000, "override_redirect": True, "event_mask": listening}
        window = display.screen().root.create_window(x, y, width, height, 0, X.CopyFromParent, **settings)
        window.set_wm_name("Stranger")
        window.map()
        display.sync()

        def events():
            display.sync()
            arrived = [display.next_event() for _ in range(display.pending_events())]
            return [event for event in arrived if event.type != X.MappingNotify]

        yield events
        window.destroy()
        display.sync()


def test_the_mouse(trio):
    left, top, *_ = bounds(trio, selector="id=pad")

    def does(action, last, times=1, **more):
        reply = trio.ui_act(action=action, selector=f"@{left + 9},{top + 7}", window="First", timeout=0, **more)
        return printed(trio, reply, last, times)

    assert trio.ui_act(action="hover", selector="id=pad")["changed"] == {"id=pad.name": ["Pad", "Hovered"]}
    assert does("right_click", "Release", modifiers=["shift"]) == [
        "MouseButtonPress RightButton ShiftModifier 9 7",
        "MouseButtonRelease RightButton ShiftModifier 9 7",
    ]
    assert does("drag", "Release", to=f"@{left + 90},{top + 30}") == [
        "MouseButtonPress LeftButton NoModifier 9 7",
        "MouseButtonRelease LeftButton NoModifier 90 30",
    ]
    assert does("scroll", "Wheel", value="down 1") == ["Wheel 0 -120"]
    tries = (does("double_click", "Release", 2) for _ in range(3))  # Qt sees two clicks if the machine stalls between
    assert any("MouseButtonDblClick LeftButton NoModifier 9 7" in it for it in tries)


def test_a_window_is_arranged_and_its_size_read_back(trio):
    def arrange(action, **more):
        return trio.ui_act(action=action, window="Second", **more)

    assert arrange("move", value="340,200")["changed"]["name=Second.bounds"][1].startswith("340,200,")
    assert arrange("resize", value="260x150")["size"] == "260x150"
    shrunk = arrange("resize", value="1x1")
    assert shrunk["size"] != "1x1"
    assert shrunk["size"] in shrunk["warn"][0]
    assert arrange("maximize")["changed"]["name=Second.state"] == ["", "maximized"]
    assert arrange("restore")["size"] == shrunk["size"]
    assert arrange("minimize")["changed"]["name=Second.state"] == ["", "minimized"]
    trio.refuses("wrong_state", "ui_screenshot", window="Second")
    assert arrange("restore")["changed"]["name=Second.state"] == ["minimized", ""]


def test_evidence_is_lossless_and_kept_only_if_it_matches(trio):
    *_, width, height = bounds(trio, window="First")
    folder = trio.project / ".dea" / "screenshots"
    missed = trio.ui_screenshot(window="First", evidence=True, expect="10x10")
    assert missed == {"size": f"{width}x{height}", "expect": "mismatch"}
    assert not folder.exists()
    kept = trio.ui_screenshot(window="First", evidence=True, annotate=True, expect=missed["size"])
    data = (trio.project / kept["path"]).read_bytes()
    assert (kept["expect"], kept["sha256"]) == ("matched", hashlib.sha256(data).hexdigest())
    assert picture(data).size == (width, height)
    assert picture(data) != picture(kept.image)  # the numbers are only in the preview
    record = json.loads((trio.project / kept["path"]).with_suffix(".json").read_text())
    assert (record["sha256"], record["method"], record["window"]["width"]) == (kept["sha256"], "screen", width)
    number, *described = trio.whole(kept)["elements"][0].split()
    assert described == ["button", "'Hello'"]
    assert trio.ui_screenshot(selector=number)["bounds"] == "{},{},{}x{}".format(*bounds(trio, selector=number))


def test_a_black_capture_is_never_evidence(trio):
    assert trio.ui_screenshot(window="Black")["warn"] == ["The capture is black by both methods"]
    before = list(trio.project.glob(".dea/screenshots/*"))
    trio.refuses("wrong_state", "ui_screenshot", window="Black", evidence=True)
    assert list(trio.project.glob(".dea/screenshots/*")) == before


def test_another_process_is_neither_seen_nor_touched(trio, desktop):
    x, y, width, height = bounds(trio, window="First")
    with stranger(desktop, x, y, width, height * 2 // 3) as events:
        assert "Stranger" not in str(lines(trio))
        trio.refuses("not_found", "ui_act", action="close", window="Stranger")
        trio.refuses("wrong_state", "ui_act", action="click", selector="@20,20", window="First")
        covered = trio.ui_screenshot(window="First")
        assert covered["warn"] == ["Another window hides part of it"]
        assert RED not in [color for _, color in picture(covered.image).getcolors(width * height)]
        trio.refuses("wrong_state", "ui_screenshot", window="First", evidence=True)
        assert not events()


def test_a_wait_ends_with_the_change_or_the_timeout(trio):
    mark = trio.ui_inspect(depth=0)["mark"]
    trio.refuses("timeout", "ui_inspect", wait="gone", selector="id=later", timeout=0)
    trio.ui_act(action="focus", selector="id=later", timeout=0)
    trio.ui_inspect(wait="appears", selector="id=later state=focused")
    trio.ui_act(action="invoke", selector="id=later", timeout=0)
    assert trio.ui_inspect(wait="gone", selector="id=later")["elements"] == []
    assert trio.ui_inspect(since=mark, window="Second")["gone"] == ["id=later"]
    trio.refuses("stale", "ui_inspect", since=mark + 100)


def test_a_lost_result_is_unknown_and_not_retried(trio):
    mark = trio.state_output()["mark"]
    blocked = trio.begin("ui_act", action="set_value", selector="id=slow", value="x", timeout=0)
    assert trio.session_list()["sessions"][0]["state"] == "running"
    assert blocked.result()["error"] == "outcome_unknown"
    trio.run_continue(input="once\n", wait_for="edited")
    assert lines(trio, selector="id=slow", fields=["text"]) == ["id=slow text text='x'"]
    assert trio.output(since=mark).count("edited") == 1

"""Implements `ui_screenshot`: gives the agent a preview, and saves the full picture as evidence."""

import hashlib
import json
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from dea.api import DeaError
from dea.sessions.process import DebuggedProcess
from dea.ui.actions import size_of
from dea.ui.drivers.capture import Capture, Capturer
from dea.ui.elements import Element, Rect, Window
from dea.ui.program import NotRunningError, not_running
from dea.ui.selectors import Selector
from dea.ui.session import SessionUI, read_only, ui_of
from dea.ui.view import View
from dea.wire.masks import mask
from dea.wire.reply import Reply, entries

FOLDER = Path(".dea", "screenshots")
METADATA_VERSION = 1
MAX_NUMBERED = 200


@dataclass(frozen=True)
class ScreenshotRequest:
    selector: Selector | None
    window: str | None
    annotate: bool
    evidence: bool
    expect: str | None
    timeout: float


async def screenshot(process: DebuggedProcess, request: ScreenshotRequest) -> tuple[Reply, bytes]:
    expected = size_of(request.expect) if request.expect else None
    ui = await ui_of(process, "take a screenshot", stopped_too=True)
    try:
        with read_only():
            return await _take(ui, request, expected)
    except NotRunningError:
        raise not_running(process, "find elements") from None


async def _take(ui: SessionUI, request: ScreenshotRequest, expected: tuple[int, int] | None) -> tuple[Reply, bytes]:
    view = await _read(ui, request)
    subject = ui.choice.find(view, request.window, request.selector)
    window = view.window(subject)
    if "minimized" in window.states:
        raise DeaError("wrong_state", "The window is minimized", 'Use ui_act(action="restore")')
    if not (area := view.exposed(subject)):
        raise DeaError(
            "wrong_state",
            f"{view.label(subject)} is not on the screen",
            'Use ui_act(action="scroll_to", selector=SELECTOR)',
        )
    numbered = _worth_numbering(view, subject) if request.annotate else {}
    boxes = {view.number(element): box for element, box in list(numbered.items())[:MAX_NUMBERED]}
    capture = await ui.program.call(
        Capturer.capture, window, area, boxes, lossless=request.evidence, live=ui.program.running
    )
    reply = Reply.of(size=area.size, scale=capture.scale if capture.scale != 1 else None)
    reply.add(bounds=str(area.within(window.bounds)) if area != window.bounds else None)
    matched = expected in (None, (area.width, area.height))
    reply.add(expect=expected and ("matched" if matched else "mismatch"))
    if request.evidence and matched:
        reply.add(**_save(ui.program.process, capture, window, area))
    legend = [view.label(element, f"#{view.number(element)}") for element in list(numbered)[:MAX_NUMBERED]]
    warnings = [
        *([capture.flaw] if capture.flaw else []),
        *([f"Only {MAX_NUMBERED} of {len(numbered)} elements are numbered"] if len(numbered) > len(boxes) else []),
        *([] if ui.program.running else ["The program is stopped, so this is what it last painted"]),
    ]
    return reply.add(elements=entries(legend), warn=entries(warnings)), capture.preview


async def _read(ui: SessionUI, request: ScreenshotRequest) -> View:
    """Reads no elements for a picture of a whole window, which therefore works while the program is stopped or busy."""
    if not (request.selector or request.annotate):
        return await ui.read_without_trees()
    async with ui.lock:
        return await ui.read_when_open(request.timeout, request.selector.rows if request.selector else None)


def _worth_numbering(view: View, subject: Element) -> dict[Element, Rect]:
    inside = (it for it in subject.walk() if it not in view.windows and not view.is_layout(it))
    return {element: box for element in inside if (box := view.exposed(element))}


def _save(process: DebuggedProcess, capture: Capture, window: Window, area: Rect) -> dict[str, Any]:
    if not capture.lossless:
        raise DeaError("wrong_state", f"{capture.flaw}, so it was not kept", "Raise the window with ui_act, and repeat")
    now, digest = datetime.now(UTC), hashlib.sha256(capture.lossless).hexdigest()
    name = FOLDER / f"{now:%Y%m%d-%H%M%S}-{digest[:8]}.png"
    metadata = {
        "version": METADATA_VERSION,
        "taken": now.isoformat(timespec="seconds"),
        "sha256": digest,
        "method": capture.method,
        "program": process.session.title,
        "pid": process.pid,
        "title": mask().text(window.title),
        "window": window.bounds._asdict(),
        "area": area.within(window.bounds)._asdict(),
    }
    path = process.session.target.root / name
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(capture.lossless)
        path.with_suffix(".json").write_text(json.dumps(metadata, indent=2) + "\n")
    except OSError as error:
        raise DeaError("unavailable", f"Cannot save {name}: {error.strerror}", "Make that folder writable") from None
    return {"path": name.as_posix(), "sha256": digest, "method": capture.method}

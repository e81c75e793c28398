"""`ui_screenshot`: a preview for the agent, and evidence for people."""

import hashlib
import json
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from dea.api import DeaError
from dea.sessions.session import Session
from dea.ui.actions import size_of
from dea.ui.desk import Desk, HaltedError, desk_of, only_looking
from dea.ui.drivers.camera import Camera, Photo
from dea.ui.elements import Element, Rect, Window
from dea.ui.selectors import Selector
from dea.ui.view import View
from dea.wire.reply import Reply, entries

FOLDER = Path(".dea", "screenshots")
RECORD_VERSION = 1
MAX_NUMBERED = 200


@dataclass(frozen=True)
class Shot:
    selector: Selector | None
    window: str | None
    annotate: bool
    evidence: bool
    expect: str | None
    timeout: float


async def screenshot(session: Session, shot: Shot) -> tuple[Reply, bytes]:
    expected = size_of(shot.expect) if shot.expect else None
    desk = await desk_of(session, "take a screenshot", stopped_too=True)
    try:
        with only_looking():
            return await _take(desk, shot, expected)
    except HaltedError:
        raise desk.refusal("find elements") from None


async def _take(desk: Desk, shot: Shot, expected: tuple[int, int] | None) -> tuple[Reply, bytes]:
    view, subject = await _aim(desk, shot)
    window = view.window(subject)
    if "minimized" in window.states:
        raise DeaError("wrong_state", "The window is minimized", "Restore it with ui_act")
    if not (area := view.exposed(subject)):
        raise DeaError("wrong_state", f"{view.label(subject)} is not on the screen", "Use scroll_to in ui_act")
    numbered = _worth_numbering(view, subject) if shot.annotate else {}
    boxes = {view.number(element): box for element, box in list(numbered.items())[:MAX_NUMBERED]}
    photo = await desk.call(Camera.shoot, window, area, boxes, lossless=shot.evidence, live=desk.running)
    reply = Reply.of(size=area.size, scale=photo.scale if photo.scale != 1 else None)
    reply.add(bounds=str(area.within(window.bounds)) if area != window.bounds else None)
    matched = expected in (None, (area.width, area.height))
    reply.add(expect=expected and ("matched" if matched else "mismatch"))
    if shot.evidence and matched:
        reply.add(**_keep(desk.session, photo, window, area))
    legend = [view.label(element, f"#{view.number(element)}") for element in list(numbered)[:MAX_NUMBERED]]
    warnings = [
        *([photo.flaw] if photo.flaw else []),
        *([f"Only {MAX_NUMBERED} of {len(numbered)} elements are numbered"] if len(numbered) > len(boxes) else []),
        *([] if desk.running else ["The program is stopped, so this is what it last painted"]),
    ]
    return reply.add(elements=entries(legend), warn=entries(warnings)), photo.preview


async def _aim(desk: Desk, shot: Shot) -> tuple[View, Element]:
    """A whole window can be had without the program's help, so also while it is stopped or busy."""
    if not (shot.selector or shot.annotate):
        view = await desk.glance()
        return view, desk.window(view, shot.window)
    async with desk.turn:
        view = await desk.first_look(shot.timeout, shot.selector.rows if shot.selector else None)
    if shot.selector:
        return view, view.one(shot.selector, desk.scope(view, shot.window, shot.selector))
    return view, desk.window(view, shot.window)


def _worth_numbering(view: View, subject: Element) -> dict[Element, Rect]:
    inside = (it for it in subject.walk() if it not in view.windows and not view.is_layout(it))
    return {element: box for element in inside if (box := view.exposed(element))}


def _keep(session: Session, photo: Photo, window: Window, area: Rect) -> dict[str, Any]:
    if not photo.lossless:
        raise DeaError("wrong_state", f"{photo.flaw}, so it was not kept", "Raise the window with ui_act, and repeat")
    now, digest = datetime.now(UTC), hashlib.sha256(photo.lossless).hexdigest()
    name = FOLDER / f"{now:%Y%m%d-%H%M%S}-{digest[:8]}.png"
    record = {
        "version": RECORD_VERSION,
        "taken": now.isoformat(timespec="seconds"),
        "sha256": digest,
        "method": photo.method,
        "program": session.title,
        "pid": session.pid,
        "title": window.title,
        "window": window.bounds._asdict(),
        "area": area.within(window.bounds)._asdict(),
    }
    path = session.target.root / name
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(photo.lossless)
        path.with_suffix(".json").write_text(json.dumps(record, indent=2) + "\n")
    except OSError as error:
        raise DeaError("unavailable", f"Cannot save {name}: {error.strerror}", "Make that folder writable") from None
    return {"path": name.as_posix(), "sha256": digest, "method": photo.method}

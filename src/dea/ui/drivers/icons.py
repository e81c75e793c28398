"""Names a button that shows only an icon, by whatever else its toolkit tells of it."""

import re

from dea.ui.elements import Element

MAX_NAME = 80
_ROLES = ("button", "togglebutton", "checkbox", "radio", "link", "menuitem", "tab")
_NO_NAME = re.compile(r"[\s\ue000-\uf8ff\U000f0000-\U0010fffd]*|(Avalonia|System\.Windows)(\.\w+)+")
"""Matches nothing at all, the glyph of an icon font, and the class that .NET gives for content that is no text."""


def is_nameless(element: Element) -> bool:
    return element.role in _ROLES and bool(_NO_NAME.fullmatch(element.name))


def name(element: Element, *texts: str | None) -> None:
    """Takes the first text that says something; failing that, the name or id of a part, such as its image."""
    parts = [it for child in element.children for it in child.walk()]
    found = (*texts, *(it.name for it in parts), *(it.id for it in parts if it.role == "image"))
    if text := next((it for it in found if it and not _NO_NAME.fullmatch(it)), None):
        element.name = " ".join(re.sub(r"</?\w[^<>]*>", " ", text).split())[:MAX_NAME]  # Qt's tooltips may be HTML

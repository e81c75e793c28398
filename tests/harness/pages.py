"""The pages of the manual that are generated, in whole or in part."""

import os

from harness.subject import TESTS

DOCS = TESTS.parent / "docs"


def hold_current(name, regenerate):
    """Fails unless the page is as `regenerate` would make it. With DEA_RECORD=1, makes it so."""
    page = DOCS / name
    current = regenerate(page.read_text("utf-8"))
    if os.environ.get("DEA_RECORD"):
        page.write_text(current, "utf-8")
    assert page.read_text("utf-8") == current

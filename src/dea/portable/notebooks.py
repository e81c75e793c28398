"""Reads the code cells of a Jupyter notebook."""

from __future__ import annotations

import json


def code_cells(path: str) -> list[str]:
    """Gives the text of each. Raises `OSError`, or `ValueError` with what is wrong with the file."""
    with open(path, "rb") as file:
        data = file.read()
    try:
        notebook = json.loads(data)
        language = notebook.get("metadata", {}).get("kernelspec", {}).get("language", "python")
        cells = ["".join(it["source"]) for it in notebook["cells"] if it["cell_type"] == "code"]
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        raise ValueError("is no notebook of format 4") from None
    if not str(language).lower().startswith("python"):
        raise ValueError(f"is a notebook in {language}, not in Python")
    return [it.replace("\r\n", "\n") for it in cells]

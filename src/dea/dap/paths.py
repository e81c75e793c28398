"""Source paths as the program knows them, and as they are here."""

import os
from collections.abc import Sequence


class SourceMap:
    def __init__(self, pairs: Sequence[tuple[str, str]]) -> None:
        """Each pair is a folder of theirs and that folder here."""
        self._pairs = pairs

    def ours(self, path: str) -> str:
        return _move(path, self._pairs)

    def theirs(self, path: str) -> str:
        return _move(path, [(ours, theirs) for theirs, ours in self._pairs])


def _move(path: str, pairs: Sequence[tuple[str, str]]) -> str:
    """The longest folder wins. Either side may be Windows."""
    for old, new in sorted(pairs, key=lambda pair: -len(pair[0])):
        prefix = old.replace("\\", "/").rstrip("/") + "/"
        if (spelled := path.replace("\\", "/")).startswith(prefix):
            separator = "\\" if "\\" in new else "/" if "/" in new else os.sep
            return separator.join([new.rstrip("\\/"), *spelled.removeprefix(prefix).split("/")])
    return path

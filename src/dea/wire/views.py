"""Variables and deltas as the fields of a reply."""

from collections.abc import Callable, Iterable
from typing import Any

from dea.api import Change, Delta, Summary, Variable
from dea.wire.masks import mask
from dea.wire.previews import Preview, contrast, preview
from dea.wire.reply import Pairs, entries, pairs


def previews(variables: Iterable[Variable]) -> list[tuple[str, Preview]]:
    return [(variable.path, preview(mask().value(variable.path, variable.value))) for variable in variables]


def changes(changed: Iterable[Change]) -> Pairs | None:
    hide = mask().value
    return pairs([(path, contrast(hide(path, before), hide(path, after))) for path, before, after in changed])


def delta_fields(delta: Delta) -> dict[str, Any]:
    return {
        "changed": changes(delta.changed),
        "new": pairs(previews(delta.new)),
        "gone": entries(delta.gone),
        "unknown": entries(delta.unknown),
    }


def statistics(summary: Summary, place: Callable[[int], int] = int) -> dict[str, Any]:
    """`place` gives the number by which the agent knows the element at an index."""
    fields = {"count" if name == "examined" else name: it for name, it in summary._asdict().items() if it is not None}
    return {name: place(it) if name.startswith("first_") else it for name, it in fields.items()}

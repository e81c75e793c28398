"""Variables and deltas as the fields of a reply."""

from collections.abc import Iterable
from typing import Any

from dea.api import Change, Delta, Variable
from dea.wire.previews import Preview, contrast, preview
from dea.wire.reply import Pairs, entries, pairs


def previews(variables: Iterable[Variable]) -> list[tuple[str, Preview]]:
    return [(variable.path, preview(variable.value)) for variable in variables]


def changes(changed: Iterable[Change]) -> Pairs | None:
    return pairs([(change.path, contrast(change.before, change.after)) for change in changed])


def delta_fields(delta: Delta) -> dict[str, Any]:
    return {
        "changed": changes(delta.changed),
        "new": pairs(previews(delta.new)),
        "gone": entries(delta.gone),
        "unknown": entries(delta.unknown),
    }

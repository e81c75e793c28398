"""Keeps the frames of an exception until it is known whether that matters.

V8 pauses at the throw, when a caller may yet handle a rejection, or a test may expect the exception. Node or the test
runner says otherwise only once the frames have unwound. So dea passes the first pause, and shows its frames at the
second.
"""

from collections.abc import Sequence
from itertools import count, groupby

from dea_node.frames import Frames, context_of
from dea_node.inspector import AGENT_OBJECT, Inspector, Json, Remote
from dea_node.values import Values

MAX_KEPT = 100
"""How many of the latest exceptions are kept."""
MAX_FRAMES = 50


class KeptFrames:
    """Holds the stacks of the latest exceptions, while the agent holds the objects in the user's frames."""

    def __init__(self, inspector: Inspector, frames: Frames) -> None:
        self._inspector = inspector
        self._frames = frames
        self._numbers = count(1)
        self._stacks: dict[int, tuple[Sequence[Json], Sequence[Json]]] = {}
        """By number, the frames, and the calls that awaited them."""

    async def keep(self, key: Remote | str, calls: Sequence[Json]) -> None:
        """`key` is what was thrown, or a name."""
        if (awaiting := await self._inspector.call("keep", number := next(self._numbers), key)) is None:
            return
        bare = {"scopeChain": [], "this": {"type": "undefined"}}
        calls = [call if self._frames.is_users(call) else call | bare for call in calls[:MAX_FRAMES]]
        self._stacks[number] = calls, awaiting
        self._stacks.pop(number - MAX_KEPT, None)
        for _, alike in groupby((call for call in calls if call["scopeChain"]), context_of):
            await self._inspector.call("keepMore", *(Remote(it) for call in alike for it in _objects(call)))

    async def frames_of(self, key: Remote | str, live: Json, values: Values) -> list[Json]:
        """Returns the frames that were kept under a key, if any, set up to evaluate by way of a live frame."""
        number, indices = await self._inspector.call("keptFor", key), count()
        calls, awaiting = self._stacks.pop(number, ((), ()))
        for call in calls:
            expressions = []
            for remote in _objects(call):  # V8 has let go of the ids that they had
                expressions.append(f"{AGENT_OBJECT}.kept({next(indices)})")
                remote.update(await values.compute(live, expressions[-1]))
            call.update(live=live, kept=", ".join(expressions))
        return [*calls, *await self._frames.awaiting(awaiting)]


def _objects(call: Json) -> list[Json]:
    """Lists a frame's `this`, and then its scopes."""
    scopes = [scope["object"] for scope in call["scopeChain"] if scope["type"] != "global"]
    return [call["this"], *scopes] if call["scopeChain"] else []

"""Cuts each reply to the token budget, and keeps the rest behind a cursor. Every reply leaves through here."""

import logging
from collections import OrderedDict
from dataclasses import dataclass, replace

from dea.api import DeaError
from dea.settings import settings
from dea.wire import ids, tokens
from dea.wire.layout import encode, first_page
from dea.wire.redaction import Redaction
from dea.wire.reply import Entries, Reply, Text

log = logging.getLogger(__name__)

MAX_HELD = 64_000_000
"""Roughly the characters that unread cursors may hold between them."""
ENTRY_WEIGHT = 200


@dataclass(frozen=True)
class Answer:
    """One page, as the client gets it."""

    text: str
    error: bool = False
    image: bytes | None = None
    """A PNG that goes with the text."""
    whole: Reply | None = None
    """On a first page, the reply that it was cut from, after masking."""


class ReplyBudget:
    def __init__(self, tokens: int = tokens.DEFAULT_BUDGET, cursors: int | None = None) -> None:
        self._most = max(2, cursors or settings().max_cursors)  # a page that has been read, and the next
        self.tokens = tokens
        self._cursors: OrderedDict[str, Reply | Answer] = OrderedDict()
        """What is still to be cut into pages; or, once it has been read, the page, to give again unchanged."""
        self._held = 0

    @property
    def has_cursors(self) -> bool:
        return bool(self._cursors)

    def answer(self, reply: Reply) -> Answer:
        """Masks the reply, and then cuts its first page."""
        reply = Redaction().reply(reply)
        return replace(self._cut(reply), image=reply.image, whole=reply)

    async def page(self, cursor: str) -> Answer:
        held = self._cursors.get(cursor)
        if isinstance(held, Reply):
            fields = {
                name: await field.refilled() if isinstance(field, Entries) else field
                for name, field in held.fields.items()
            }
            if self._cursors.get(cursor) is held:  # no other call has read it meanwhile
                self._held -= _weight(held)
                del self._cursors[cursor]
                self._keep(cursor, self._cut(Reply(fields)))
        answer = self._cursors.get(cursor)
        if not isinstance(answer, Answer):
            raise DeaError("stale", f"Cursor {cursor} is unknown or has expired", "Repeat the call that gave it")
        return answer

    def _cut(self, reply: Reply) -> Answer:
        cursor = ids.fresh(self._cursors)
        page = first_page(reply, self.tokens, cursor)
        if not tokens.fits(page.text, self.tokens):
            log.error("a reply with %s does not fit %d tokens", ", ".join(reply.fields), self.tokens)
            failure = {"error": "limit", "message": "The reply does not fit", "hint": "Raise --budget"}
            return Answer(encode(failure), error=True)
        if page.rest:
            self._keep(cursor, page.rest)
        return Answer(page.text, reply.error)

    def _keep(self, cursor: str, content: Reply | Answer) -> None:
        self._cursors[cursor] = content
        self._held += _weight(content)
        while len(self._cursors) > self._most or (self._held > MAX_HELD and len(self._cursors) > 2):
            self._held -= _weight(self._cursors.popitem(last=False)[1])


def _weight(content: Reply | Answer) -> int:
    if isinstance(content, Answer):
        return 0
    return sum(
        len(field.text) if isinstance(field, Text) else ENTRY_WEIGHT * len(field.items)
        for field in content.fields.values()
    )

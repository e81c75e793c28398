"""Defines what the shell's client and its server say to each other. The two may be of different versions of dea.

A message is a kind and a value. They are marshalled, since `json` would take a third of the client's time to import.
"""

import marshal

CALL = "call"
"""From the client, first: the fields of a `Request`."""
CANCEL = "cancel"
"""From the client, at Ctrl-C. A reply that is ready still comes, so no stop is lost."""
BEGUN = "begun"
"""From the server, before it acts. Until then, the client may send the call to another."""
INPUT = "input"
"""From the server: whether to wait for the end of the caller's stdin. From the client: what `read_input` gave."""
PRINT = "print"
EXIT = "exit"

HEADER = 4
_MARSHAL_VERSION = 4


def pack(kind: str, value: object = None) -> bytes:
    body = marshal.dumps((kind, value), _MARSHAL_VERSION)  # type: ignore[arg-type]
    return len(body).to_bytes(HEADER) + body

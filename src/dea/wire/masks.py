"""Hiding credentials from whoever did not ask for them by name."""

import hmac
import os
import re
from functools import cache
from typing import Any

from dea.api import Value
from dea.settings import settings

MASKED = "<secret "

_STRONG = re.compile(
    r"(?:^|_)(?:pass(?:word|wd|phrase)|secret|credentials?|apikey|authorization|cookie|\w+_(?:pwd|pass)"
    r"|(?:api|access|private|secret|signing|encryption|auth|license|account)_key"
    r"|(?:api|access|auth|refresh|bearer|session|csrf|oauth|jwt|github|gh|slack|bot|secret)_?token)"
    r"(?:_hash|_?\d)?$"
)
_WEAK = re.compile(r"(?:^|_)token$")
"""A lexer has these too, so the value has to look random as well."""
_RANDOM = re.compile(r"(?=.*\d)(?=.*[A-Za-z])[\w+/=.~-]{20,}")
_HINT = re.compile(
    r"pass|pwd|secret|credential|key|token|authori|cookie|bearer|basic|://|A[KS]IA|AIza|eyJ|gh[pousr]_|github_pat|glpat|xox|[sr]k[-_]",
    re.IGNORECASE,
)
"""Nearly every text has none of these, and is spared the rest."""
_SHAPE = re.compile(
    r"(?<![A-Za-z0-9])(?:A[KS]IA[0-9A-Z]{16}|AIza[\w-]{35}|gh[pousr]_\w{30,}|(?:github_pat_|glpat-|xox[abeprs]-)[\w-]{20,}"
    r"|sk-(?=[\w-]{0,99}\d)[\w-]{20,}|[sr]k_(?:live|test)_\w{16,}|eyJ[\w-]{12,}(?:\.[\w-]*){0,2})"
    r"|-----BEGIN [A-Z ]{0,20}PRIVATE KEY-----[^'\"-]*"
    r"|(?<=[Bb]earer )(?=\S{0,99}\d)[\w+/=.~-]{16,}|(?<=Basic )(?=\S{0,99}[\d=])[A-Za-z0-9+/]{12,}=*"
)
_IN_URL = re.compile(r"(://[^\s/:@'\"]{0,99}:)([^\s/@'\"]+)(?=@)")
_STRING = (
    r"""(?:0x[0-9a-f]+ |\w{1,20}\()?[bLu]?(?P<quote>['"])(?P<inside>(?:\\.|(?!(?P=quote)).)*+)(?P<end>(?P=quote))?"""
)
_WHOLE = re.compile(_STRING, re.DOTALL)
_NAMED = re.compile(
    rf"""(?<![\w-])(?P<name>[\w-]{{3,60}}+)['"\]]{{0,2}}(?: ?[:=] ?(?P<string>{_STRING})|=(?P<bare>[^\s;&,'")<]+))"""
)
_NOT_TEXT = re.compile(r"None|True|False|null|nil|true|false|\d{1,3}|0x\w+|[(\[{].*|\w+\(.*")
_ABOUT_IT = ("value", "assign", "shown", "reply", "expect", "expected", "actual", "checks")
"""The keys of a call's record under which the value that it asked for may be."""


class Mask:
    """Puts a length and a digest in a credential's place. The key keeps anyone from guessing at it by the digest."""

    def __init__(self, key: bytes | None) -> None:
        """With no key, nothing is masked."""
        self._key = key

    def value(self, path: str, value: Value) -> Value:
        if not self._key or not ('"' in value.text or "'" in value.text):
            return value
        whole = _WHOLE.match(value.text) if _HINT.search(path) else None
        if whole and _is_credential(_last_name(path), whole["inside"]):
            length = value.length if value.cut or value.start else None
            return Value(self._hidden(whole["inside"], length), value.type)
        text = self.text(value.text)
        return value if text == value.text else value._replace(text=text)

    def text(self, text: str, *, code: bool = False) -> str:
        """In `code`, what follows `password=` without quotes is only a name."""
        if not self._key or not _HINT.search(text):
            return text
        text = _IN_URL.sub(
            lambda it: it[1] + self._hidden(it[2]),
            _NAMED.sub(lambda it: it[0] if code and it["bare"] else self._named(it), text),
        )
        return _SHAPE.sub(lambda it: self._hidden(it[0]), text)

    def data(self, data: Any, name: str = "") -> Any:
        """Arguments or a reply, on their way to a file. `name` is what a text among them is the value of."""
        if isinstance(data, dict):
            asked = _subject(data) or name
            return {key: self.data(it, asked if key in _ABOUT_IT else str(key)) for key, it in data.items()}
        if isinstance(data, list):
            return [self.data(item, name) for item in data]
        if not self._key or not isinstance(data, str) or data.startswith(MASKED):
            return data
        whole = _WHOLE.match(data)
        inside = whole["inside"] if whole else data
        return self._hidden(inside) if _is_credential(_last_name(name), inside) else self.text(data)

    def _named(self, found: re.Match[str]) -> str:
        group = "string" if found["string"] else "bare"
        lead, secret = found[0][: found.start(group) - found.start()], found["inside"] or found["bare"] or ""
        if _is_credential(found["name"], secret) and not (found["bare"] and _NOT_TEXT.fullmatch(secret)):
            return lead + self._hidden(secret, cut=bool(found["string"] and not found["end"]))
        return lead + _NAMED.sub(self._named, found[group]) if found["string"] else found[0]

    def _hidden(self, secret: str, length: int | None = None, *, cut: bool = False) -> str:
        assert self._key
        digest = hmac.digest(self._key, secret.encode(errors="surrogatepass"), "sha256").hex()[:4]
        return f"{MASKED}len {length or len(secret)}{'+' * cut} #{digest}>"


@cache
def mask() -> Mask:
    """The server's own, whose key ends with it."""
    return Mask(os.urandom(16) if settings().mask else None)


def _subject(record: dict[str, Any]) -> str | None:
    """What a call asked for by name, or what a plan checked."""
    arguments = record.get("with", record)
    named = map(arguments.get, ("expr", "selector", "path")) if isinstance(arguments, dict) else ()
    return next((name for name in named if isinstance(name, str) and name != "value"), None)


def _last_name(path: str) -> str:
    """`password` in `users[3]['password']`, and in `passwords[3]`."""
    names = re.findall(r"[A-Za-z][\w-]*", path[-200:])
    return names[-1].removesuffix("s" * path.endswith("]")) if names else ""


def _is_credential(name: str, text: str) -> bool:
    words = re.sub(r"(?<=[a-z])(?=[A-Z])|-", "_", name).lower()
    return bool(text and (_STRONG.search(words) or (_WEAK.search(words) and _RANDOM.fullmatch(text))))

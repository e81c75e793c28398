"""Finds the credentials in a text: by the name that they stand under, by their shape, or by being known already."""

import re
import shlex
from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise
from typing import NamedTuple

from dea.portable.snapshot import differing_offsets

_SURE_NAME = re.compile(
    r"(?:pass(?:word|wd|phrase)|(?:^|_)(?:secret|credential|apikey|authorization|cookie"
    r"|(?:db|user|admin|root|e?mail|smtp|s?ftp|ssh|(?:my)?sql|pg|postgres|redis|ldap|proxy|auth|login)_(?:pwd|pass)"
    r"|(?:api|access|private|secret|signing|encryption|auth|license|account)_key"
    r"|(?:api|access|auth|refresh|bearer|session|csrf|oauth|jwt|github|gh|slack|bot|secret)_?token))"
    r"(?:s|_hash|_?\d)?$"
)
# A compiler has passes and a lexer has tokens, so under these names the value has to look random as well.
_DOUBTFUL_NAME = re.compile(r"(?:^|_)(?:pwd|pass|(?P<token>tokens?))$")
_RANDOM = re.compile(r"(?=.*\d)(?=.*[A-Za-z])[^\s/~]\S*")
_HARMLESS_KEY = re.compile(r"user_?(?:name)?|login|name|id|host|port|type|kind|scope", re.IGNORECASE)
"""In a map of credentials, these hold none."""
_NOT_TEXT = re.compile(r"(?i:none|null|nil|true|false|yes|no)|\d{1,3}|0x\w+|[A-Z]\w*\.[A-Z_]+|[(\[{<].*|[\w.]+[(\[].*")

_HINT = re.compile(
    r"pass|pwd|secret|credential|key|token|authori|cookie|bearer|basic|://|A[KS]IA|AIza|eyJ|gh[pousr]_|github_pat|glpat|xox|[sr]k[-_]",
    re.IGNORECASE,
)
"""Nearly every text has none of these, and is spared the other patterns."""
_CUT = r"""(?=['"]?…|\Z)"""
_SHAPE = re.compile(
    r"(?<![A-Za-z0-9])(?:A[KS]IA[0-9A-Z]{16}|AIza[\w-]{35}|gh[pousr]_\w{30,}|(?:github_pat_|glpat-|xox[abeprs]-)[\w-]{20,}"
    r"|sk-(?=[\w-]{0,99}\d)[\w-]{20,}|[sr]k_(?:live|test)_\w{16,}|eyJ[\w-]{12,}(?:\.[\w-]*){0,2}"
    rf"|(?:A[KS]IA|AIza|gh[pousr]_|github_pat_|glpat-|xox[abeprs]-|sk-(?=[\w-]{{0,20}}\d)|[sr]k_(?:live|test)_)[\w-]{{4,40}}+{_CUT})"
    r"|-----BEGIN [A-Z ]{0,20}PRIVATE KEY-----[^'\"…-]{4,}"
    rf"|(?:[Bb]earer|Token|Basic) (?=\S{{0,99}}[\d=])(?P<header>[\w+/=.~-]{{12,}}|[\w+/=.~-]{{4,}}+{_CUT})"
    rf"|://[^\s/:@'\"\[]{{0,99}}:(?!\d{{1,5}}(?:[/?#…`]|\Z))(?P<url>[^\s/'\"…]+(?=@)|[^\s/@'\"…]++{_CUT})"
)
_TOKEN = re.compile(
    r"""(?P<string>(?<!\w)(?:0x[0-9a-f]+ |[bfrLu$@]{1,2})?(?P<quote>\\?['"`])"""
    r"""(?P<inside>(?>(?:(?!(?P=quote))\\?.)*))(?P<closed>(?P=quote))?)(?P<key>\]? ?(?:=>|[=!]==?|[:=]) ?)?"""
    r"|(?<![\w-])(?P<flag>--[\w-]{3,60}+) +(?!-)"
    r"|(?<![\w-])(?P<label>[\w-]{1,60}+)(?:\[\d*\])?(?::[\w&' ]{1,20}?(?= =))?(?: ?(?::=|[=!]==?|=)|:(?!:)) ?"
    r"|(?P<opener>(?<![\w.:])[\w.:]{0,60}+[(\[{]|[(\[{])|(?P<closer>[)\]}])"
)
_BARE = re.compile(r"""(?![bfrLu]{1,2}['"])[^\s;&,'"`)<\]}\\…]{1,999}""")
_LINE = re.compile("[^\n…]+")
_PLACEHOLDER = re.compile(r"\{[\w.\[(]+|\{\}|%(?:\(\w+\))?s\b|<\w+>|^(?:\$\w+|[?:@]\w*|\*+|.{0,2})$|[:= ]$")
"""What code leaves for a value to fill or to follow."""
_HOLDS_TEXT = re.compile(r"(?i:.*(?:str|string|from|bytes|array|list|set|tuple|deque|dict|vec|vector|some))?[(\[{]")
"""A bracket, or a constructor that keeps what it is given. Any other call makes a credential out of something else."""
_WORD = re.compile(r"[A-Za-z_. -]*")
_DISTINCT = re.compile(r"(?![~.]?(?:/[\w.-]+){2,}$)(?:.{12,}|(?=.*[A-Za-z])(?=.*[^A-Za-z_. -]).{6,})", re.DOTALL)
_SHELL_WORD = re.compile(r"""(?>(?:[^\s;&|<>()'"\\]|\\.|'[^']*'|"(?>(?:[^"\\]|\\.)*)")+)""", re.DOTALL)
_EXPANSION = re.compile(r"\$\{?\w*\}?$|\$\(|`")
HEAD = 6
"""The fewest characters by which a known credential is recognised where a text is cut."""
LONG = 60
"""After this much of a credential whose end is not known, the rest of the line is taken for it."""


class Credential(NamedTuple):
    start: int
    end: int
    """With `start`, the part of the text to hide. It takes in the quotes of a string that is nothing else."""
    secret: str
    name: str = ""
    cut: bool = False
    """Whether the text ends before the credential does."""


def is_credential(name: str, text: str) -> bool:
    """Whether a text that stands under this name is a credential."""
    words = _words(name)
    if _SURE_NAME.search(words):
        return text.lower() not in ("", "true", "false", "yes", "no")
    if re.search(r"[\[\]|]", text):  # a pattern, as a lexer has
        return False
    doubtful = _DOUBTFUL_NAME.search(words)
    is_setting = name.startswith("--") or name.isupper()
    least = 20 if doubtful and doubtful["token"] and not is_setting else 8
    return bool(doubtful and len(text) >= least and _RANDOM.fullmatch(text))


def is_distinct(secret: str) -> bool:
    """Whether an equal text elsewhere can be taken for this credential. `admin` or a file's path cannot."""
    return bool(_DISTINCT.fullmatch(secret))


def name_in(path: str) -> str:
    """The name that decides for an expression: `password` in `users[3]['password']`, `secrets` in `secrets['db']`."""
    if not _HINT.search(path := path[-200:]):
        return ""
    last, holder = (["", *re.findall(r"-*[A-Za-z][\w-]*(?<!-)", it)][-1] for it in (path, path.rpartition("[")[0]))
    return _inherited(holder, last) if path.endswith("]") else last


def in_text(text: str, name: str = "", *, bare: bool = False) -> Iterator[Credential]:
    """Searches a preview or a message. With `bare`, the text may be a credential that has no quotes round it."""
    if bare and is_credential(name, text) and not (_NOT_TEXT.fullmatch(text) or text[0] in "'\""):
        yield Credential(0, len(text), text, name)
    elif _HINT.search(text) or _HINT.search(name):
        yield from _by_name(text, name, code=False)
        yield from _by_shape(text)


def in_words(words: Sequence[str]) -> Iterator[tuple[str, list[Credential]]]:
    """Searches each word of a command line or an environment. Its name is the flag before it, or precedes its `=`."""
    for before, word in pairwise(["", *words]):
        name, _, text = word.partition("=")
        if before.startswith("-") and "=" not in before and word[:2] != "--" and is_credential(before, word):
            yield word, [Credential(0, len(word), word, before)]
        elif re.fullmatch(r"[\w.-]+", name) and is_credential(name, text):
            yield word, [Credential(len(name) + 1, len(word), text, name)]
        else:
            yield word, list(in_text(word))


def in_command(line: str) -> Iterator[Credential]:
    """Searches a line for the shell, word by word. `PASSWORD=$OTHER` holds none."""
    spelled = list(_SHELL_WORD.finditer(line))
    for raw, (word, found) in zip(spelled, in_words(["".join(shlex.split(it[0])) for it in spelled]), strict=True):
        for it in (it for it in found if "'" in raw[0] or not _EXPANSION.match(it.secret)):
            if (start := line.rfind(it.secret, *raw.span())) >= 0:
                yield it._replace(start=start, end=start + len(it.secret))
            else:  # quotes or backslashes break it up, so all of the word after its name stands for it
                name = len(re.match(r"(?:[\w-]+=)?", raw[0])[0])  # type: ignore[index]
                yield it._replace(start=raw.start() + name, end=raw.end(), secret=word[name:])


def in_code(line: str, known: Mapping[str, str]) -> Iterator[Credential]:
    """Searches source code, where only a literal can be a credential."""
    if _HINT.search(line):
        found = (*_by_name(line, "", code=True), *_by_shape(line))
        yield from (it for it in found if not (_PLACEHOLDER.search(it.secret) or _repeats_its_name(it)))
    for it in by_value(line, known):
        if any(token.start("inside") <= it.start < token.end("inside") for token in _TOKEN.finditer(line)):
            yield it


def by_value(text: str, known: Mapping[str, str]) -> Iterator[Credential]:
    """Finds known credentials, also where the text is cut in one.

    `known` maps each to the name that it was met under. One that ends in `…` is known only so far.
    """
    for entry, name in known.items():
        secret = entry.removesuffix("…")
        start = text.find(secret[:HEAD])
        while start >= 0:
            rest = text[start : start + len(secret)]
            end = start + next(differing_offsets(secret, rest), len(rest))
            matched = end - start == len(secret)
            if matched and secret != entry and (more := (_LINE if len(secret) > LONG else _BARE).match(text, end)):
                end = more.end()
            if matched or text[end : end + 1] in ("", "…"):
                yield Credential(start, end, text[start:end], name, cut=not matched)
            start = text.find(secret[:HEAD], end)


def _by_shape(text: str) -> Iterator[Credential]:
    for found in _SHAPE.finditer(text):
        part = found.lastgroup or 0
        yield Credential(
            *found.span(part), found[part], "password" * (part == "url"), text.startswith("…", found.end())
        )


def _by_name(text: str, name: str, *, code: bool) -> Iterator[Credential]:
    """Reads from left to right, since what a string is depends on the label, the flag or the bracket before it."""
    holders, previous = [name], None
    for token in _TOKEN.finditer(text):
        name = _name_of(token, previous, holders[-1])
        is_key = token["key"] and name == holders[-1]  # unlike the string in `if password == "x":`
        if token["opener"]:
            holders.append(name if _HOLDS_TEXT.fullmatch(token["opener"]) else "")
        elif token["closer"]:
            holders = holders[:-1] or holders
        elif token["string"] and not is_key and is_credential(name, secret := token["inside"].removesuffix("…")):
            yield Credential(*token.span("string"), secret, name, cut=not token["closed"])
        elif token["string"]:
            at = token.start("inside")
            inner = _by_name(token["inside"], "", code=False)
            yield from (it._replace(start=it.start + at, end=it.end + at) for it in inner)
        elif not code and (found := _unquoted_after(token)):
            yield found
        previous = token


def _name_of(token: re.Match[str], previous: re.Match[str] | None, holder: str) -> str:
    """The name that a string or a bracket stands under."""
    if not previous:
        return holder
    text, before = token.string, previous["inside"] or ""
    gap = text[previous.end() : token.start()]
    if not gap and (label := previous["label"] or previous["flag"]):
        return label
    if not gap and previous["key"]:
        return _inherited(holder, before)
    if token["string"] and before and gap in (",", ", ") and not token["inside"].startswith("-"):
        in_pair = text.endswith(tuple("([{"), 0, previous.start()) and text[token.end() : token.end() + 1] in ")]}"
        if is_credential(before, token["inside"]) and (
            before.startswith("-") or (in_pair and not _WORD.fullmatch(token["inside"]))
        ):
            return before
    return holder


def _unquoted_after(label: re.Match[str]) -> Credential | None:
    """After `password=` anything counts. After a space, it may be the next word of a sentence."""
    found, name = _BARE.match(label.string, label.end()), label["label"] or label["flag"]
    if not found or _NOT_TEXT.fullmatch(found[0]):
        return None
    credential = Credential(*found.span(), found[0], name)
    is_value = not _repeats_its_name(credential) if label[0].endswith("=") else _RANDOM.fullmatch(found[0])
    return credential if is_value and is_credential(name, found[0]) else None


def _inherited(holder: str, key: str) -> str:
    """Every value in a map of credentials is one, whatever its key."""
    return holder if _SURE_NAME.search(_words(holder)) and not _HARMLESS_KEY.fullmatch(key) else key


def _repeats_its_name(found: Credential) -> bool:
    """`PASSWORD = "password"` names a field, and `password=self.password` in a traceback is code."""
    return bool(found.name and _WORD.fullmatch(found.secret) and _HINT.search(found.secret))


def _words(name: str) -> str:
    return re.sub(r"(?<=[a-z])(?=[A-Z])|[-.]", "_", name[-80:]).lower()

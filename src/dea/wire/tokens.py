"""Counts tokens, with the vocabularies that the package carries."""

import gzip
import itertools
import threading
from binascii import a2b_base64
from importlib.resources import files
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import tiktoken

DEFAULT_BUDGET = 191
MIN_BUDGET = 64
"""Below this, a stop's location and its cursor no longer fit together."""
LONGEST_TOKEN = 128
"""In bytes, in either vocabulary."""
COMMON = 16_000
"""The tokens of each vocabulary that `fits` tries first. They load in a tenth of the time that all do."""

_CAPITAL = r"[\p{Lu}\p{Lt}\p{Lm}\p{Lo}\p{M}]"
_SMALL = r"[\p{Ll}\p{Lm}\p{Lo}\p{M}]"
_LEAD = r"[^\r\n\p{L}\p{N}]?"
_CONTRACTION = r"(?i:'s|'t|'re|'ve|'m|'ll|'d)?"

# How each encoding splits text before it merges bytes. tiktoken keeps these beside its downloads, out of
# reach without a network; a test holds them equal to its own.
PATTERNS = {
    "cl100k_base": (
        r"'(?i:[sdmt]|ll|ve|re)",
        _LEAD + r"+\p{L}++",
        r"\p{N}{1,3}+",
        r" ?[^\s\p{L}\p{N}]++[\r\n]*+",
        r"\s++$",
        r"\s*[\r\n]",
        r"\s+(?!\S)",
        r"\s",
    ),
    "o200k_base": (
        f"{_LEAD}{_CAPITAL}*{_SMALL}+{_CONTRACTION}",
        f"{_LEAD}{_CAPITAL}+{_SMALL}*{_CONTRACTION}",
        r"\p{N}{1,3}",
        r" ?[^\s\p{L}\p{N}]+[\r\n/]*",
        r"\s*[\r\n]+",
        r"\s+(?!\S)",
        r"\s+",
    ),
}

_loading = threading.Lock()
_loaded: dict[tuple[str, int | None], "tiktoken.Encoding"] = {}


def encoding(name: str, size: int | None = None) -> "tiktoken.Encoding":
    """With a size, it may know only that many of its first tokens, and then never counts too few.

    Merging goes by rank, so it takes the same steps as the whole vocabulary would, and only stops sooner.
    """
    with _loading:
        key = (name, None if (name, None) in _loaded else size)
        if key not in _loaded:
            _loaded[key] = _load(*key)
        return _loaded[key]


def _load(name: str, size: int | None) -> "tiktoken.Encoding":
    import tiktoken

    with (
        files("dea.wire").joinpath("vocabularies", f"{name}.tiktoken.gz").open("rb") as packed,
        gzip.open(packed) as file,
    ):
        # Each line is a token and its rank, and the ranks count up from 0.
        lines = (b"".join(itertools.islice(file, size)) if size else file.read()).split()[::2]
    ranks = dict(zip(map(a2b_base64, lines), itertools.count()))
    del lines
    encoding = tiktoken.Encoding(name, pat_str="|".join(PATTERNS[name]), mergeable_ranks=ranks, special_tokens={})
    ranks.clear()  # counting uses a copy of its own, so this would be 30 MB held for nothing
    return encoding


def count(text: str) -> int:
    """The larger of the two counts."""
    return max(len(encoding(name).encode_ordinary(text)) for name in PATTERNS)


def fits(text: str, budget: int) -> bool:
    size = len(text.encode())
    if size <= budget:  # a token is at least a byte, so most replies never load a vocabulary
        return True
    if size > budget * LONGEST_TOKEN:
        return False
    return all(_fits_in(name, text, budget) for name in PATTERNS)


def _fits_in(name: str, text: str, budget: int) -> bool:
    first = encoding(name, COMMON)
    if len(first.encode_ordinary(text)) <= budget:
        return True
    return (whole := encoding(name)) is not first and len(whole.encode_ordinary(text)) <= budget

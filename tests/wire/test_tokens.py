import gzip
from base64 import b64decode
from importlib.resources import files

import pytest
from hypothesis import given
from hypothesis import strategies as st
from tiktoken_ext import openai_public

from dea.wire import tokens


@pytest.mark.parametrize("name", tokens.PATTERNS)
def test_text_is_split_as_tiktoken_splits_it(name, monkeypatch):
    monkeypatch.setattr(openai_public, "load_tiktoken_bpe", lambda *_, **__: {})
    assert "|".join(tokens.PATTERNS[name]) == getattr(openai_public, name)()["pat_str"]


@pytest.mark.parametrize(("name", "ids"), [("cl100k_base", [15339, 1917]), ("o200k_base", [24912, 2375])])
def test_the_vocabularies_are_the_published_ones(name, ids):
    encoding = tokens.encoding(name)
    assert encoding.encode_ordinary("hello world") == ids
    packed = files("dea.wire").joinpath("vocabularies", f"{name}.tiktoken.gz").read_bytes()
    token, rank = gzip.decompress(packed).split()[-2:]
    assert encoding.encode_single_token(b64decode(token)) == int(rank)
    assert max(map(len, encoding.token_byte_values())) <= tokens.LONGEST_TOKEN


def test_a_short_text_needs_no_vocabulary(monkeypatch):
    monkeypatch.setattr(tokens, "encoding", None)
    assert tokens.fits("é" * 95, 191)


def test_a_reply_of_middling_length_needs_only_the_common_tokens(monkeypatch):
    monkeypatch.setattr(tokens, "_loaded", {})
    assert tokens.fits('{"at":"cart.py:30 apply","src":"return total"}' * 6, 191)
    assert [it.n_vocab for it in tokens._loaded.values()] == [tokens.COMMON] * 2


@pytest.mark.parametrize("name", tokens.PATTERNS)
def test_the_common_tokens_never_count_too_few(name):
    common, whole = tokens._load(name, tokens.COMMON), tokens.encoding(name)

    @given(st.text() | st.lists(st.integers(0, 100_000)).map(whole.decode))
    def check(text):
        assert len(common.encode_ordinary(text)) >= len(whole.encode_ordinary(text))

    check()

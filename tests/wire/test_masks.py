import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from dea.api import Value
from dea.wire.masks import Mask

MASK = Mask(b"key")
# Put together here, so that no scanner takes this file for a leak.
GITHUB, AMAZON, JWT = "ghp_" + "a1" * 18, "AKIA" + "A1" * 8, "eyJ" + "hbGciOiJIUzI1NiJ9.e30.c2ln"


def shown(path, text, **more):
    return re.sub(r" #\w{4}>", ">", MASK.value(path, Value(text, **more)).text)


@pytest.mark.parametrize(
    ("path", "text", "expected"),
    [
        ("password", "'hunter2'", "<secret len 7>"),
        ("self.apiKey", '"hunter2"', "<secret len 7>"),
        ("user->db_pass", '0x55d0 "hunter2"', "<secret len 7>"),
        ("headers['X-Api-Key']", "b'hunter2'", "<secret len 7>"),
        ("passwords[3]", "'hunter2'", "<secret len 7>"),
        ("token", "'9f86d081884c7d659a2feaa0'", "<secret len 24>"),
        ("config", "{'user': 'ada', 'password': 'it\\'s'}", "{'user': 'ada', 'password': <secret len 5>}"),
        ("config", '{port = 1, client_secret = 0x55 "abc', "{port = 1, client_secret = <secret len 3+>"),
        ("config", "Config(access_token='abc', tokens=3)", "Config(access_token=<secret len 3>, tokens=3)"),
        ("url", "'postgres://ada:hunter2@db/shop'", "'postgres://ada:<secret len 7>@db/shop'"),
        ("config", "Config(dsn='Server=db;Password=hunter2;')", "Config(dsn='Server=db;Password=<secret len 7>;')"),
        ("rows", f"['{GITHUB}', '{AMAZON}', '{JWT}']", "['<secret len 40>', '<secret len 20>', '<secret len 29>']"),
        ("header", "'Bearer abcdefghij0123456789'", "'Bearer <secret len 20>'"),
    ],
)
def test_a_credential_is_known_by_its_name_or_its_shape(path, text, expected):
    assert shown(path, text) == expected


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("token", "'identifier'"),
        ("next_token", "'a_very_long_function_name'"),
        ("lexer", "Lexer(token='+', tokens=['a'], key='k')"),
        ("password", "''"),
        ("password", "None"),
        ("password_file", "'/run/secrets/db'"),
        ("user", "User(name='ada', password=None, secret=Vault(id=3))"),
        ("commit", "'9f86d081884c7d659a2feaa0c55ad015a3bf4f1b'"),
        ("task", "'task-runner-for-the-nightly-build-2'"),
        ("url", "'https://example.com:8080/a@b'"),
    ],
)
def test_what_only_resembles_one_is_left_alone(path, text):
    assert shown(path, text) == text


def test_the_digest_shows_a_change_and_depends_on_the_key():
    masked = [mask.value("secret", Value(text)).text for mask in (MASK, Mask(b"other")) for text in ("'a'", "'b'")]
    assert len(set(masked)) == 4
    assert shown("secret", "'abc", cut=True, length=500) == "<secret len 500>"
    assert Mask(None).value("secret", Value("'a'")).text == "'a'"


@given(st.text(st.characters(codec="ascii", min_codepoint=32), min_size=1).map("~{}~".format))
def test_no_password_shows_whatever_it_holds(password):
    text = MASK.value("rows", Value(repr([{"name": "ada", "password": password}]))).text
    assert re.fullmatch(r"\[\{'name': 'ada', 'password': <secret len \d+ #\w{4}>\}\]", text)

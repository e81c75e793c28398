"""Spells the framework's values that read as one text, such as a date, the same way in every culture."""

import re
from collections.abc import Awaitable, Callable
from datetime import datetime, timedelta

from dea.backends.dotnet.containers import Fetcher, is_null, length_of, named, number_of
from dea.dap import Body

_SECOND, _MINUTE, _DAY = 10**7, 60 * 10**7, 86400 * 10**7
"""In ticks."""
_TICKS = 2**62 - 1
_ESCAPES = dict(zip("0abfnrtv", "\0\a\b\f\n\r\t\v", strict=True))


def unquote(literal: str) -> str:
    """Gives the characters of a string that an adapter has quoted."""

    def character(escape: re.Match[str]) -> str:
        return chr(int(escape[1][1:], 16)) if len(escape[1]) > 1 else _ESCAPES.get(escape[1], escape[1])

    return re.sub(r"\\(u\w{4}|U\w{8}|.)", character, literal[1:-1])


async def _numbers(fetcher: Fetcher, value: Body, *names: str) -> list[int]:
    return list(map(number_of, await named(fetcher, value, *names)))


def _clock(ticks: int) -> str:
    minutes, rest = divmod(ticks, _MINUTE)
    return f"{minutes // 60:02}:{minutes % 60:02}:{rest // _SECOND:02}" + f".{rest % _SECOND:07}".rstrip("0").rstrip(
        "."
    )


def _day(number: int) -> str:
    return (datetime.min + timedelta(days=number)).date().isoformat()


def _moment(ticks: int) -> str:
    return f"{_day(ticks // _DAY)}T{_clock(ticks % _DAY)}"


async def _date_time(fetcher: Fetcher, value: Body) -> str:
    (data,) = await _numbers(fetcher, value, "_dateData")
    return _moment(data & _TICKS) + ("", "Z", " local", " local")[data >> 62]


async def _date_time_offset(fetcher: Fetcher, value: Body) -> str:
    utc, offset = await named(fetcher, value, "_dateTime", "_offsetMinutes")
    (data,), ticks = await _numbers(fetcher, utc, "_dateData"), number_of(offset) * _MINUTE
    return f"{_moment((data & _TICKS) + ticks)}{'-' if ticks < 0 else '+'}{_clock(abs(ticks))[:5]}"


async def _date_only(fetcher: Fetcher, value: Body) -> str:
    return _day(*await _numbers(fetcher, value, "_dayNumber"))


async def _time_span(fetcher: Fetcher, value: Body) -> str:
    (ticks,) = await _numbers(fetcher, value, "_ticks")
    days, rest = divmod(abs(ticks), _DAY)
    return "-" * (ticks < 0) + f"{days}." * bool(days) + _clock(rest)


async def _guid(fetcher: Fetcher, value: Body) -> str:
    a, b, c, *rest = await _numbers(fetcher, value, *(f"_{it}" for it in "abcdefghijk"))
    return f"{a % 2**32:08x}-{b % 2**16:04x}-{c % 2**16:04x}-{bytes(rest[:2]).hex()}-{bytes(rest[2:]).hex()}"


async def _uri(fetcher: Fetcher, value: Body) -> str:
    return unquote((await named(fetcher, value, "_string"))[0]["value"])


async def _version(fetcher: Fetcher, value: Body) -> str:
    parts = await _numbers(fetcher, value, "_Major", "_Minor", "_Build", "_Revision")
    return ".".join(str(it) for it in parts if it >= 0)


async def _big_integer(fetcher: Fetcher, value: Body) -> str:
    sign, bits = await named(fetcher, value, "_sign", "_bits")
    words = [] if is_null(bits) else await fetcher.elements(bits, 0, length_of(bits))
    return str(number_of(sign) * (sum(number_of(it) << 32 * place for place, it in enumerate(words)) or 1))


async def _token(fetcher: Fetcher, value: Body) -> str:
    (source,) = await named(fetcher, value, "_source")
    state = "0" if is_null(source) else (await named(fetcher, source, "_state"))[0]["value"]
    return "{not cancelled}" if state == "0" or state.startswith("NotCanceled") else "{cancelled}"


def _json(literal: str) -> str:
    """Takes out the line breaks and the indentation."""
    return re.sub(r'("(?:\\.|[^"\\])*")|\s+', r"\1", unquote(literal))


STORED: dict[str, Callable[[Fetcher, Body], Awaitable[str]]] = {
    "System.DateTime": _date_time,
    "System.DateTimeOffset": _date_time_offset,
    "System.DateOnly": _date_only,
    "System.TimeOnly": _time_span,
    "System.TimeSpan": _time_span,
    "System.Guid": _guid,
    "System.Uri": _uri,
    "System.Version": _version,
    "System.Numerics.BigInteger": _big_integer,
    "System.Threading.CancellationToken": _token,
}
"""Those whose text is worked out from their fields, which can be read even where no code can run."""
CALLED: dict[str, tuple[str, Callable[[str], str]]] = {
    "System.Text.StringBuilder": (".ToString()", str),
    "System.Text.Json.JsonElement": (".GetRawText()", _json),
    "System.Text.Json.JsonDocument": (".RootElement.GetRawText()", _json),
    "System.Text.Json.Nodes.JsonObject": (".ToString()", _json),
    "System.Text.Json.Nodes.JsonArray": (".ToString()", _json),
    **{f"System.{it}<char>": (".ToString()", str) for it in ("Span", "ReadOnlySpan", "Memory", "ReadOnlyMemory")},
}
"""Those that a method of the framework's spells: its call, and what makes the text of the string that it gives."""

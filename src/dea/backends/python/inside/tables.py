"""Reads the tables and series of pandas and polars by column and cell. Neither library is imported."""

from __future__ import annotations

from collections.abc import Iterable
from functools import partial
from typing import Any, Callable, NamedTuple

from .arrays import MAX_BOXED, Grid, by_object, cells_of
from .shapes import MAPPING, SEQUENCE, Contents, Reader, Recipe, Shape
from .table_changes import ColumnFacts, TableFacts

MAX_COUNTED = 20_000_000
"""The most cells of a pandas table whose nulls are counted. polars keeps that count by itself."""


class Column(NamedTuple):
    """Stands for one column of a table, which a snapshot treats as a part of it."""

    reader: Reader


class _Rows(Grid):
    """The layout of a pandas series. `labels` is a copy of its index, if they can be spelled in a path."""

    def __init__(self, shape: tuple[int, ...], dtype: object, labels: Any) -> None:
        super().__init__(shape, dtype)
        self.labels = labels

    def differs(self, other: Any) -> bool:
        return super().differs(other) or _relabelled(self.labels, other.labels)

    def path(self, own: str, index: int) -> str:
        label = _label(self.labels, index)
        return f"{own}.loc[{label}]" if label else f"{own}.iloc[{index}]"


class Table(Grid):
    """The layout of a table, whose parts are its columns."""

    def __init__(self, shape: tuple[int, ...], suffixes: list[str], labels: Any = None) -> None:
        super().__init__(shape, "")
        self.suffixes, self.labels = suffixes, labels

    def reader(self, name: str, read: Callable[[int, int], Contents]) -> Reader:
        shape = Shape(name, MAPPING, f"{name}({self.shape}, {{", "})", grid=self)
        return Reader(shape, lambda _, start, stop: read(start, stop))

    def differs(self, other: Any) -> bool:
        return bool(self.shape[0] != other.shape[0]) or _relabelled(self.labels, other.labels)

    def path(self, own: str, index: int) -> str:
        return own + self.suffixes[index]


class _ColumnGrid(Grid):
    """The layout of a column, whose cells have paths that start from the table."""

    def __init__(self, rows: int, dtype: object, suffix: str, cell: Callable[[int], str]) -> None:
        super().__init__((rows,), dtype)
        self._suffix, self._cell = suffix, cell

    def reader(self, name: str, read: Callable[[int, int], Contents]) -> Reader:
        shape = Shape(name, SEQUENCE, f"{self.dtype}[", "]", grid=self)
        return Reader(shape, lambda _, start, stop: read(start, stop))

    def path(self, own: str, index: int) -> str:
        return own.removesuffix(self._suffix) + self._cell(index)


def _copied_labels(index: Any) -> Any:
    plain = index.nlevels == 1 and index.inferred_type in ("integer", "string")
    return index.copy(deep=True) if plain else None


def _relabelled(old: Any, new: Any) -> bool:
    return old is not new and (old is None or new is None or not old.equals(new))


def _label(labels: Any, index: int) -> str | None:
    """Gives a row's label as a literal, if that names the row and no other."""
    label = None if labels is None else labels[index : index + 1].tolist()[0]
    return repr(label) if type(label) in (int, str) and labels.is_unique else None


def _pandas_cells(array: Any, start: int, stop: int) -> Contents:
    """Reads one of pandas' own arrays, from its memory where its type allows that."""
    part = array[start:stop]
    if hasattr(part, "_mask"):
        cells = cells_of(part._data, 0, len(part), part._mask, "<NA>")
    elif getattr(part.dtype, "tz", None) is not None:
        cells = cells_of(part.tz_convert(None).to_numpy(), 0, len(part), zone="Z")
    elif hasattr(part, "_ndarray") and part.dtype.kind != "O":
        cells = cells_of(part.to_numpy(), 0, len(part))
    else:
        cells = cells_of(part[:MAX_BOXED].to_numpy(dtype=object), 0, len(part))
    return None, cells, len(array)


def _with_categories(reader: Reader, dtype: Any) -> Reader:
    return reader._replace(unnamed=lambda _: [dtype.categories, dtype.ordered]) if dtype.name == "category" else reader


def _pandas_array(name: str, base: Any, array: Any) -> Reader:
    return _with_categories(Grid(array.shape, array.dtype).reader(name, partial(_pandas_cells, array)), array.dtype)


def _pandas_index(name: str, base: Any, index: Any) -> Reader:
    def levels(start: int, stop: int) -> Contents:
        return None, index[start : min(stop, start + MAX_BOXED)].tolist(), len(index)

    reader = Grid(index.shape, "object").reader(name, levels) if name == "MultiIndex" else None
    reader = reader or _pandas_array(name, base, index.array)
    return reader._replace(attributes=lambda _: {"names": list(index.names)})


def _pandas_series(name: str, base: Any, value: Any) -> Reader:
    series = value if type(value) is base else base(value)
    grid = _Rows(series.shape, series.dtype, _copied_labels(series.index))
    reader = _with_categories(grid.reader(name, partial(_pandas_cells, series.array)), series.dtype)
    return reader._replace(
        attributes=lambda _: {"index": series.index, "name": series.name, "attrs": series.attrs},
        facts=lambda: _pandas_facts(series, [("", series)]),
    )


def _pandas_facts(table: Any, columns: Iterable[tuple[str, Any]]) -> TableFacts:
    counted = table.size <= MAX_COUNTED
    facts = {key: ColumnFacts(str(it.dtype), int(it.array.isna().sum()) if counted else None) for key, it in columns}
    return TableFacts(len(table), facts, ".isna().sum()")


def _pandas_table(name: str, base: Any, value: Any) -> Reader:
    frame = value if type(value) is base else base(value)
    keys, labels = frame.columns.tolist(), _copied_labels(frame.index)
    unique = all(type(it) in (int, str) for it in keys) and len(set(keys)) == len(keys)
    suffixes = [f"[{key!r}]" if unique else f".iloc[:, {place}]" for place, key in enumerate(keys)]

    def column(place: int) -> Column:
        series = frame.iloc[:, place]
        cell = partial(_pandas_cell, labels if unique else None, suffixes[place][1:-1], place)
        grid = _ColumnGrid(len(series), series.dtype, suffixes[place], cell)
        return Column(_with_categories(grid.reader("Series", partial(_pandas_cells, series.array)), series.dtype))

    def read(start: int, stop: int) -> Contents:
        return keys[start:stop], list(map(column, range(len(keys))[start:stop])), len(keys)

    reader = Table(frame.shape, suffixes, labels).reader(name, read)
    attributes = {"index": frame.index, "attrs": frame.attrs}
    return reader._replace(
        attributes=lambda _: attributes,
        unnamed=lambda _: list(frame.columns.names),
        facts=lambda: _pandas_facts(frame, ((it, frame.iloc[:, place]) for place, it in enumerate(suffixes))),
    )


def _pandas_cell(labels: Any, key: str, place: int, index: int) -> str:
    label = _label(labels, index)
    return f".loc[{label}, {key}]" if label else f".iloc[{index}, {place}]"


def _polars_cells(series: Any, start: int, stop: int) -> Contents:
    return None, series.slice(start, min(stop - start, MAX_BOXED)).to_list(), series.len()


def _polars_series(name: str, base: Any, value: Any) -> Reader:
    series = base._from_pyseries(value._s)
    reader = Grid(series.shape, series.dtype).reader(name, partial(_polars_cells, series))
    return reader._replace(
        attributes=lambda _: {"name": series.name}, facts=lambda: _polars_facts(series, [("", series)])
    )


def _polars_facts(table: Any, columns: Iterable[tuple[str, Any]]) -> TableFacts:
    return TableFacts(
        len(table), {key: ColumnFacts(str(it.dtype), it.null_count()) for key, it in columns}, ".null_count()"
    )


def _polars_table(name: str, base: Any, value: Any) -> Reader:
    frame = base._from_pydf(value._df)
    keys = frame.columns

    def column(key: str) -> Column:
        series = frame.get_column(key)
        grid = _ColumnGrid(series.len(), series.dtype, f"[{key!r}]", partial(_polars_cell, key))
        return Column(grid.reader("Series", partial(_polars_cells, series)))

    def read(start: int, stop: int) -> Contents:
        return keys[start:stop], list(map(column, keys[start:stop])), len(keys)

    suffixes = [f"[{key!r}]" for key in keys]
    reader = Table(frame.shape, suffixes).reader(name, read)
    return reader._replace(facts=lambda: _polars_facts(frame, zip(suffixes, frame.get_columns())))


def _polars_cell(key: str, index: int) -> str:
    return f"[{index}, {key!r}]"


RECIPES: dict[str, Recipe] = {
    "pandas.DataFrame": by_object(_pandas_table),
    "pandas.Series": by_object(_pandas_series),
    "pandas.Index": by_object(_pandas_index),
    "pandas.ExtensionArray": by_object(_pandas_array),
    "polars.DataFrame": by_object(_polars_table),
    "polars.Series": by_object(_polars_series),
}
"""By the package and the name of a class."""

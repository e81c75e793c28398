SOURCE = """
import collections, dataclasses, enum, attrs, pydantic, numpy as np, pandas as pd
Color = enum.Enum("Color", "RED BLUE")
@dataclasses.dataclass(slots=True)
class Point:
    x: int
@attrs.define
class Tagged:
    tags: set
class Model(pydantic.BaseModel, extra="allow"):
    id: int
    _count: int = 3
def main():
    color, point, tagged, model = Color.RED, Point(1), Tagged({1}), Model(id=1, more=2)
    queue, grid, boxes = collections.deque([1]), np.zeros((1000, 1000), "f4").T, np.array([{"a": 1}])
    table = pd.DataFrame({"price": [1.5, 2.5, None], "name": ["a", "b", "c"]}, index=["x", "y", "z"])
    series = pd.Series([3, 1], index=[7, 7])
    color = Color.BLUE; point.x = 4; tagged.tags.add(2); model.more = 5; model._count = 4; queue[0] = 2
    grid[731, 2] = 0.1; boxes[0]["a"] = 2; table.loc["y", "price"] = -1; table.loc["x", "name"] = "q"; series.iat[1] = 9
    table["count"] = 1; grid = grid[:2, :2]
    return
main()
"""


def test_values_and_their_changes_read_as_their_users_think_of_them(dea, start):
    shown = dea.whole(start(SOURCE, breakpoints=["test_app.py:17"]))["vars"]
    assert [shown[name] for name in ("color", "point", "tagged", "model", "queue")] == [
        *("Color.RED", "Point(x=1)", "Tagged(tags={1})", "Model(id=1, more=2, _count=3)", "deque([1])")
    ]
    assert shown["grid"].startswith("ndarray((1000, 1000), float32, [0.0")
    assert shown["table"].startswith("DataFrame((3, 2), {'price': float64[1.5")
    assert list(dea.run_step()["changed"]) == [
        *("color", "point.x", "tagged.tags", "model.more", "model._count", "queue[0]")
    ]
    stop = dea.whole(dea.run_step())
    assert "unknown" not in stop
    assert stop["changed"] == {
        "grid[731, 2]": ["0.0", "0.1"],
        "boxes[0]['a']": ["1", "2"],
        "table.loc['y', 'price']": ["2.5", "-1.0"],
        "table.loc['x', 'name']": ["'a'", "'q'"],
        "series.iloc[1]": ["1", "9"],
    }
    assert all(after.strip("'") in dea.value(path) for path, (_, after) in stop["changed"].items())
    assert dea.state_inspect(path="table['price']", stats=True)["stats"]["first_nan"] == 2
    stop = dea.run_step()
    assert stop["new"] == {"table['count']": "int64[1, 1, 1]"}
    assert stop["changed"]["grid"][1] == "ndarray((2, 2), float32, [0.0, 0.0, 0.0, 0.0])"


TABLES = """
import numpy as np, pandas as pd, polars as pl
def main():
    wide = pd.DataFrame({f"week_{n}": [500 + n, None] for n in range(25)})
    frame, series = pl.DataFrame({"qty": [1, 2]}), pl.Series([2.0, None, float("nan"), 2.0, 3.0])
    masked, long = np.ma.array([4, 5]), np.arange(1500)
    frame[1, "qty"] = 8; masked[0] = np.ma.masked
    return
main()
"""


def test_a_table_is_read_whole_and_summarised_by_column(dea, start):
    start(TABLES, breakpoints=["test_app.py:6"])
    header, first, second = dea.value("wide").splitlines()[1:]
    assert header.split(", ") == ["index", *(f"'week_{n}'" for n in range(25))]
    assert first.split(", ") == ["0", *(f"{500 + n}.0" for n in range(25))]
    assert second.split(", ") == ["1", *["nan"] * 25]
    assert dea.value("long") == f"ndarray((1500,), int64, {list(range(1500))})"
    assert dea.value("frame") == "DataFrame (2, 1)\n'qty'\n1\n2"
    by_column = dea.whole(dea.state_inspect(path="wide", stats=True))
    assert by_column["len"] == 2
    assert by_column["stats"] == {"nulls": 0, "nans": 25} | {
        f"wide['week_{n}']": {"type": "float64", "nulls": 0, "nans": 1}
        | dict.fromkeys(("min", "max"), f"{500 + n}.0")
        | {"mean": str(500 + n)}
        for n in range(25)
    }
    stats = dea.state_inspect(path="series", stats=True)["stats"]
    assert [stats[name] for name in ("count", "nulls", "nans", "duplicates")] == [5, 1, 1, 1]
    stop = dea.run_step()
    assert stop["changed"] == {"frame[1, 'qty']": ["2", "8"], "masked[0]": ["4", "masked"]}
    assert "unknown" not in stop


JOINS = """
import pandas as pd, polars as pl
def main():
    sales, shops = dict(shop=[1, 2, 3, 4], sold=[5, 6, 7, 8], note=[*"abcd"]), dict(shop=[1, 1, 2], staff=[3, 4, 5])
    a, b = pd.DataFrame(sales), pl.DataFrame(sales)
    a = a.drop(columns="note").merge(pd.DataFrame(shops), how="left").astype({"sold": "float32"})
    b = b.drop("note").join(pl.DataFrame(shops), on="shop", how="left").cast({"sold": pl.Float32})
    a.loc[2, "sold"] = None
    return
main()
"""


def test_a_step_says_first_how_a_tables_rows_columns_types_and_nulls_changed(dea, start):
    start(JOINS, breakpoints=["test_app.py:5"])
    for name, types, nulls in (
        ("a", ["int64", "float32"], "isna().sum()"),
        ("b", ["Int64", "Float32"], "null_count()"),
    ):
        stop = dea.whole(dea.run_step())
        *facts, (last, _) = stop["changed"].items()
        assert facts == [
            (f"len({name})", ["4", "5"]),
            (f"{name}['sold'].dtype", types),
            (f"{name}['staff'].{nulls}", ["no column", "2"]),
        ]
        assert (last, list(stop["new"]), stop["gone"]) == (name, [f"{name}['staff']"], [f"{name}['note']"])
        assert all(after in dea.value(path) for path, (_, after) in facts)
    assert dea.run_step()["changed"] == {"a['sold'].isna().sum()": ["0", "1"], "a.loc[2, 'sold']": ["6.0", "nan"]}

"""A preview of an ordinary object starts with what tells it from others, and runs none of its code."""

import sys
from importlib.util import find_spec

from harness.subject import need

PROGRAM = """\
import ast, dataclasses, datetime, pathlib
import pydantic, sqlalchemy.orm

class Settings:
    def __init__(self):
        self.mirrors, self.timeouts = ["one.example", "two.example"], {"connect": 5, "read": 30}

@dataclasses.dataclass
class Parcel:
    settings: Settings
    note: str
    depot: str
    weight: int

class Visit(pydantic.BaseModel):
    at: datetime.datetime
    guests: list
    id: int

class Link:
    def __init__(self, value, next):
        self.next, self.before, self.value = next, None, value

class Folder:
    def __init__(self, stem, parent):
        self.parent, self._settings, self.size, self._stem = parent, Settings(), 0, stem
    def __repr__(self):
        print("repr ran")
        return self._stem

class Guest(sqlalchemy.orm.declarative_base()):
    __tablename__ = "guests"
    id = sqlalchemy.Column(sqlalchemy.Integer, primary_key=True)

def main():
    parcels = [Parcel(Settings(), "", "Oslo", weight) for weight in (3, 8)]
    parcel = parcels[0]
    at = datetime.datetime(2031, 3, 4, 5, 6, tzinfo=datetime.timezone.utc)
    visit = Visit(at=at, guests=["Ada", "Grace"], id=7)
    chain = None
    for value in range(9, 0, -1):
        chain = Link(value, chain)
    folder = Folder("docs", Folder("home", None))
    tree = ast.parse("total = price * rate").body[0]
    file = pathlib.PurePosixPath("/srv/exports/customers/europe/2031/invoices/march.csv")
    guest = Guest(id=4)
    with sqlalchemy.create_engine("sqlite://").connect() as connection:
        row = connection.exec_driver_sql("select 1 as id, 'Ada' as name").first()
    parcel = parcels[1]
    return
main()
"""
STARTS = {
    "parcel": "Parcel(depot='Oslo', weight=3, ",
    "parcels": "[Parcel(weight=3, ...), Parcel(weight=8,",
    "at": "datetime(2031-03-04 05:06:00 UTC)",
    "visit": "Visit(id=7, at=datetime(2031-03-04",
    "chain": "Link(value=1, next=Link(value=2, ",
    "folder": "Folder(_stem='docs', size=0, parent=",
    "tree": "Assign(targets=[Name(id='total')], value",
    "guest": "Guest(id=4)",
    "row": "Row(id=1, name='Ada')",
}


def test_the_telling_fields_come_first(dea, tmp_path):
    need(find_spec("sqlalchemy"), "SQLAlchemy")
    (file := tmp_path / "app.py").write_text(PROGRAM)
    at = f"{file}:/parcel = parcels[1]/"
    shown = dea.session_start(program=str(file), runtime=sys.executable, breakpoints=[at], timeout=60)
    shown = dea.whole(shown)["vars"]
    assert {name: shown[name][: len(start)] for name, start in STARTS.items()} == STARTS
    assert "march.csv" in shown["file"]
    assert dea.value("row.name") == "'Ada'"
    assert "8" in str(dea.run_step()["changed"])
    assert dea.output() == ""

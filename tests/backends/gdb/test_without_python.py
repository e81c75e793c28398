import asyncio
import shutil

from dea.sessions.starting.catalog import Catalog
from harness.subject import need


def test_a_gdb_whose_python_does_not_work_is_unavailable_with_the_fix(tmp_path, monkeypatch):
    gdb = tmp_path / "gdb"
    gdb.write_text(f'#!/bin/sh\nPYTHONHOME={tmp_path} exec {need(shutil.which("gdb"), "gdb")} "$@"\n')
    gdb.chmod(0o755)
    monkeypatch.setenv("DEA_GDB", str(gdb))
    catalog = Catalog()
    found = asyncio.run(catalog.check(catalog.named("gdb")))
    assert (found.available, "built with Python" in found.cause, "install gdb" in found.fix) == (False, True, True)

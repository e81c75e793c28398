import os
import shutil

from harness.subject import CSubject, need


class Gdb(CSubject):
    backend = "gdb"

    def require(self):
        super().require()
        need(shutil.which(os.environ.get("DEA_GDB", "gdb")), "gdb")


class PlainGdb(Gdb):
    """Without gdbserver, which dea uses wherever it is installed."""

    id = "plaingdb"

    def build(self, source):
        return super().build(source) | {"options": ["gdbserver=false"]}


SUBJECTS = [Gdb(), PlainGdb()]

import os
import shutil

from harness.subject import CSubject, need


class Gdb(CSubject):
    backend = "gdb"

    def require(self):
        super().require()
        need(shutil.which(os.environ.get("DEA_GDB", "gdb")), "gdb")


class StubGdb(Gdb):
    """Always under gdbserver, which dea otherwise uses only for a start with a simple condition."""

    id = "gdbserver"

    def require(self):
        super().require()
        need(shutil.which("gdbserver"), "gdbserver")

    def build(self, source):
        return super().build(source) | {"options": ["gdbserver=true"]}


SUBJECTS = [Gdb(), StubGdb()]

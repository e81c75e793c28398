import os
import shutil

from harness.subject import CSubject, need


class Gdb(CSubject):
    backend = "gdb"

    def require(self):
        super().require()
        need(shutil.which(os.environ.get("DEA_GDB", "gdb")), "gdb")


SUBJECTS = [Gdb()]

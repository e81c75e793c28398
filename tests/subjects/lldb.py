import os
import shutil

from harness.subject import CSubject, need


class Lldb(CSubject):
    backend = "lldb"

    def require(self):
        super().require()
        names = [os.environ.get("DEA_LLDB", "lldb"), *(f"lldb-{number}" for number in range(15, 31))]
        need(any(map(shutil.which, names)), "lldb")


SUBJECTS = [Lldb()]

import shutil
import sys

from harness.subject import Subject, need


class Debugpy(Subject):
    backend, language, suffix = "debugpy", "python", ".py"
    reference_tokens = 170

    def require_attach(self):
        if sys.platform == "linux":
            need(shutil.which("gdb"), "gdb")

    def interpreter(self):
        return [sys.executable, "-u"]

    def build(self, source):
        return {"program": source.name}


SUBJECTS = [Debugpy()]

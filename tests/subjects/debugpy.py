import sys

from harness.subject import Subject


class Debugpy(Subject):
    backend, language, suffix = "debugpy", "python", ".py"
    reference_tokens = 170

    def interpreter(self):
        return [sys.executable, "-u"]

    def build(self, source):
        return {"program": source.name}


SUBJECTS = [Debugpy()]

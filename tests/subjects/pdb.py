from harness.pythons import find_python
from harness.subject import Subject, need


class Pdb(Subject):
    backend, language, suffix = "pdb", "python", ".py"

    def __init__(self, version):
        self.version = version
        self.attaches = version == "3.14"

    @property
    def id(self):
        return f"pdb{self.version}"

    def require(self):
        need(find_python(self.version), f"Python {self.version}")

    def interpreter(self):
        return [find_python(self.version)]

    def build(self, source):
        return {"program": source.name, "runtime": find_python(self.version)}


SUBJECTS = [Pdb("3.11"), Pdb("3.13")]  # one for each engine; tests/backends/pdb runs on every version

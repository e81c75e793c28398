import re
import shutil
import subprocess
import zipfile
from pathlib import Path

import dea_java
from dea.testing import Subject, conformance, need
from dea_java.jdk import find_jdk


class Java(Subject):
    backend = "java"
    suffix = ".java"
    programs = Path(__file__).parent / "programs"
    attaches = False  # a JVM has to be started with its debug agent, as test_java_starting.py does

    def demo(self, project):
        return self.prepare(project, dea_java.Java.sample)

    def interpreter(self):
        return ["java", "-jar"]

    def command(self, program):
        return f"java -jar {program.start['program']}"

    def require(self):
        need(shutil.which("java") and shutil.which("javac"), "a JDK")
        self.jdk = find_jdk()

    def build(self, source):
        jar, shared = source.with_suffix(".jar"), (self.programs / source.name).exists()
        classes = source.with_name("classes" if shared else source.stem)
        if not classes.exists():
            sources = self.programs.glob("*.java") if shared else [source]
            command = self.jdk.command("javac", ["-g", "--release", "8", "-Xlint:-options", "-d", classes, *sources])
            subprocess.run(command.argv, check=True)
        if not jar.exists():
            main = re.search(r"class (\w+)", source.read_text())[1]
            with zipfile.ZipFile(jar, "w") as archive:
                archive.writestr("META-INF/MANIFEST.MF", f"Main-Class: {main}\n")
                for file in classes.glob(f"{main}*.class"):
                    archive.write(file, file.name)
        return {"program": jar.name, "runtime": "java"}


TestJava = conformance(Java())

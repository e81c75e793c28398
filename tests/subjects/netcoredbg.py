import json
import os
import shutil
import subprocess
from pathlib import Path
from typing import ClassVar

import pytest

from harness.subject import Subject, need


def dotnet_root():
    found = shutil.which("dotnet") or shutil.which("dotnet", path=os.environ.get("DOTNET_ROOT", ""))
    return Path(need(found, "the .NET SDK")).resolve().parent


def compile_csharp(source, *flags):
    """By the SDK's compiler alone, which takes a fraction of the time of `dotnet build`."""
    root, assembly = dotnet_root(), source.with_suffix(".dll")
    compiler = max(root.glob("sdk/*/Roslyn/bincore/csc.dll"))
    references = max(root.glob("packs/Microsoft.NETCore.App.Ref/*/ref/net*"))
    names = (
        *("Runtime", "Console", "Collections", "Linq", "Threading", "Threading.Thread", "Diagnostics.Process"),
        *("ComponentModel.Primitives", "Collections.Concurrent", "Collections.Immutable", "Memory", "Text.Json"),
    )
    command = [root / "dotnet", compiler, "-nologo", "-debug:portable", f"-out:{assembly}", *flags, source]
    subprocess.run([*command, *(f"-r:{references}/System.{it}.dll" for it in names)], check=True)
    framework = {"name": "Microsoft.NETCore.App", "version": f"{references.name.removeprefix('net')}.0"}
    options = {
        "tfm": references.name,
        "framework": framework,
        "configProperties": {"System.Globalization.Invariant": True},
    }
    source.with_suffix(".runtimeconfig.json").write_text(json.dumps({"runtimeOptions": options}))
    return assembly


class CSharpSubject(Subject):
    language, suffix = "csharp", ".cs"
    large = 1000
    reference_tokens = 170

    def interpreter(self):
        return [str(dotnet_root() / "dotnet")]

    def build(self, source):
        if not source.with_suffix(".dll").exists():
            compile_csharp(source)
        return {"program": source.with_suffix(".dll").name}


class Netcoredbg(CSharpSubject):
    backend = "netcoredbg"
    lacks: ClassVar = {
        "test_over_does_not_follow_recursion": "at 25 ms a condition on a deep stack, the step takes half a minute",
    }

    def require(self):
        if not os.environ.get("NETCOREDBG_PATH"):
            pytest.skip("NETCOREDBG_PATH is not set, and no registry has netcoredbg")
        dotnet_root()


SUBJECTS = [Netcoredbg()]

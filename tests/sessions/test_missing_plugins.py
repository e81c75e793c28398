"""Without the plugin for Java, its targets get the way to install it, and never a native debugger."""

import asyncio
from pathlib import Path

import pytest

from dea.api import DeaError, Target
from dea.sessions.starting.catalog import Catalog
from dea.sessions.starting.choice import choose
from dea.source.locations import parse


def chosen(root, breakpoints=(), **target):
    catalog = Catalog()
    catalog.backends.pop("java", None)
    program = target["program"].name if "program" in target else None
    requests = list(map(parse, breakpoints))
    return asyncio.run(choose(catalog, Target(root=root, cwd=root, **target), None, program, requests))[0].name


@pytest.mark.parametrize(
    "target",
    [
        {"command": "java -jar app.jar"},
        {"command": "cd shop && ./mvnw test"},
        {"command": "make run", "breakpoints": ["Cart.kt:3"]},
        {"program": Path("/opt/jdk/bin/java")},
        {"program": Path("/opt/app.jar")},
        {"program": Path("/opt/Main.java")},
        {"connect": ("localhost", 5005)},
    ],
    ids=str,
)
def test_a_java_target_is_told_of_the_plugin(tmp_path, target):
    with pytest.raises(DeaError) as refusal:
        chosen(tmp_path, **target)
    assert (refusal.value.code, "pip install ./plugins/dea-java" in refusal.value.hint) == ("unavailable", True)


def test_a_breakpoint_in_another_language_still_chooses_its_backend(tmp_path):
    assert chosen(tmp_path, ["tool.py:1"], command="mvn verify") == "pdb"

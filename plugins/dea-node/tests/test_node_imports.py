"""The plugin is written as any other has to be."""

import ast
import importlib
from pathlib import Path

import dea_node


def test_it_imports_only_deas_public_names():
    files = Path(dea_node.__file__).parent.glob("*.py")
    nodes = [node for file in files for node in ast.walk(ast.parse(file.read_text()))]
    assert not [it.name for node in nodes if isinstance(node, ast.Import) for it in node.names if "dea" in it.name]
    ours = [node for node in nodes if isinstance(node, ast.ImportFrom) and node.module.split(".")[0] == "dea"]
    assert {node.module for node in ours} == {"dea.api"}
    assert {it.name for node in ours for it in node.names} <= set(importlib.import_module("dea.api").__all__)

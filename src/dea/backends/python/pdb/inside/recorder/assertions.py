"""Has the modules record that pytest compiles itself, to explain their assertions."""

from __future__ import annotations

import ast
from types import CodeType
from typing import Any, Callable

from ....inside.files import file_named
from .trees import as_statement, is_recording_call


def take_over(home: Any, recording: Callable[..., CodeType]) -> None:
    """Changes `_pytest.assertion.rewrite`. It then rewrites the recording tree too, and caches only plain code."""
    rewrite, read, write, visit = home._rewrite_test, home._read_pyc, home._write_pyc, home.AssertionRewriter.visit
    plain_codes: dict[int, CodeType] = {}
    config: Any = None

    def recording_twin(plain: CodeType) -> CodeType:
        path = plain.co_filename
        return recording(
            plain,
            change=lambda tree: home.rewrite_asserts(tree, file_named(path).source(), path, config),
            variant=f"pytest {home.PYTEST_TAG} {config.getini('enable_assertion_pass_hook')}",
        )

    def create_module(loader: Any, spec: Any) -> None:
        nonlocal config
        config = loader.config

    def rewrite_test(*arguments: Any) -> Any:
        __tracebackhide__ = True
        stat, plain = rewrite(*arguments)
        code = recording_twin(plain)
        plain_codes[id(code)] = plain
        return stat, code

    def visit_through(rewriter: Any, tree: Any) -> Any:
        """Keeps the recorder's calls out of the explanation."""
        if not is_recording_call(tree):
            return visit(rewriter, tree)
        result, explanation = rewriter.visit(tree.args[-1])
        call = ast.copy_location(ast.Call(tree.func, [*tree.args[:-1], result], []), tree)
        rewriter.statements.append(as_statement(call))
        return result, explanation

    home.AssertionRewritingHook.create_module = create_module
    home.AssertionRewriter.visit = visit_through
    home._rewrite_test = rewrite_test
    home._read_pyc = lambda *arguments: (plain := read(*arguments)) and recording_twin(plain)
    home._write_pyc = lambda state, code, *rest: write(state, plain_codes.pop(id(code), code), *rest)

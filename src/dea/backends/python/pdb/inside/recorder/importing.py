"""Has the user's modules record, in whichever way Python or pytest loads them.

Each is first loaded in the usual way, so that `__pycache__`, warnings and syntax errors are as they would be.
"""

from __future__ import annotations

import ast
import os
from functools import wraps
from importlib.machinery import SourceFileLoader
from types import CodeType
from typing import Any

from ....inside.files import file_named
from ....inside.isolation import real_sys
from .compiling import Compiler
from .table import as_statement, is_recording_call


class Importer:
    def __init__(self, compiler: Compiler, included: list[str]) -> None:
        """`included` names installed packages that count as the user's."""
        self._compiler, self._included = compiler, included

    def start(self) -> None:
        get_code = SourceFileLoader.get_code

        @wraps(get_code)
        def get_recording_code(loader: Any, name: str) -> CodeType | None:
            try:
                plain = get_code(loader, name)
            except BaseException as error:
                error.__traceback__ = error.__traceback__ and error.__traceback__.tb_next
                raise
            is_plain = type(loader).source_to_code is SourceFileLoader.source_to_code
            return self.recording(plain, name, is_plain=is_plain) if plain else None

        SourceFileLoader.get_code = get_recording_code  # type: ignore[assignment,method-assign]
        self._hook_runpy(__import__("runpy") and real_sys.modules["runpy"])
        real_sys.meta_path.insert(0, self)

    def find_spec(self, name: str, *_: Any, **__: Any) -> None:
        """By the time that pytest imports this, the module that has to be changed is complete."""
        if name == "_pytest.debugging" and (home := real_sys.modules.get("_pytest.assertion.rewrite")):
            self._hook_pytest(home)

    def recording(self, plain: CodeType, name: str = "", *, is_plain: bool = True, **how: Any) -> CodeType:
        """Gives the code to run for a file's plain code. `is_plain` says that no import hook has had a hand in that."""
        file = file_named(plain.co_filename)
        file.user = file.user or self._is_included(file.path, name)
        if not file.user:
            return plain
        if not is_plain:
            self._compiler.warn(f"{os.path.basename(file.path)} is not recorded: an import hook rewrites it")
            return plain
        file.keep_source()
        try:
            return self._compiler.recording(plain, file.source(), **how)
        except OSError:
            return plain

    def _is_included(self, path: str, name: str) -> bool:
        folders = path.replace(os.sep, "/")
        return any(
            f"{name}.".startswith(f"{it}.") or f"-packages/{it.replace('.', '/')}/" in folders for it in self._included
        )

    def _hook_runpy(self, runpy: Any) -> None:
        """`run_path` compiles by itself. That is how a child of `multiprocessing` gets the main script."""
        read = runpy._get_code_from_file

        def read_recording(*arguments: Any) -> Any:
            found = read(*arguments)
            code = found[0] if type(found) is tuple else found
            code = self.recording(code) if not arguments[-1].endswith(".pyc") else code
            return (code, *found[1:]) if type(found) is tuple else code

        runpy._get_code_from_file = read_recording

    def _hook_pytest(self, home: Any) -> None:
        """pytest compiles tests itself, to explain their assertions. It does that to the recording tree as well."""
        hook = home.AssertionRewritingHook
        rewrite, read, write, visit = home._rewrite_test, home._read_pyc, home._write_pyc, home.AssertionRewriter.visit
        plain_codes: dict[int, CodeType] = {}
        configs: list[Any] = []

        def recording(plain: CodeType) -> CodeType:
            path, config = plain.co_filename, configs[-1]
            variant = f"pytest {home.PYTEST_TAG} {config.getini('enable_assertion_pass_hook')}"
            code = self.recording(
                plain,
                change=lambda tree: home.rewrite_asserts(tree, file_named(path).source(), path, config),
                variant=variant,
            )
            plain_codes[id(code)] = plain
            return code

        def create_module(loader: Any, spec: Any) -> None:
            configs[:] = [loader.config]

        def rewrite_test(*arguments: Any) -> Any:
            __tracebackhide__ = True
            stat, plain = rewrite(*arguments)
            return stat, recording(plain)

        def visit_through(rewriter: Any, tree: Any) -> Any:
            """Keeps the recorder's calls out of the explanation."""
            if not is_recording_call(tree):
                return visit(rewriter, tree)
            result, explanation = rewriter.visit(tree.args[-1])
            call = ast.copy_location(ast.Call(tree.func, [*tree.args[:-1], result], []), tree)
            rewriter.statements.append(as_statement(call))
            return result, explanation

        hook.create_module, home._rewrite_test, home.AssertionRewriter.visit = (
            create_module,
            rewrite_test,
            visit_through,
        )
        home._read_pyc = lambda *arguments: (plain := read(*arguments)) and recording(plain)
        home._write_pyc = lambda state, code, *rest: write(state, plain_codes.pop(id(code), code), *rest)

"""Runs the cells in order in one namespace, each compiled as a file of its own."""

from __future__ import annotations

import ast
import builtins
import importlib
import os
from functools import partial
from types import CodeType, ModuleType, TracebackType
from typing import Any, Callable

from ......portable.notebooks import code_cells
from .....messages import RefusalError
from ....inside.files import File, file_named, file_of, note_sources
from ....inside.isolation import real_sys
from ....inside.outline import compile_quietly
from ....inside.scopes import not_the_programs
from .magics import python_of

CO_COROUTINE = 0x80
_FUTURE = "from __future__ import annotations"

Change = Callable[[ast.Module], None]
Recompile = Callable[[CodeType, bytes, Change, str], CodeType]
"""Takes plain code, its source, what was done to its tree and a name for that. Gives the code to run."""


class Notebook:
    def __init__(self, path: str) -> None:
        """Refuses a file that is no notebook."""
        self._path, name = path, os.path.basename(path)
        try:
            self._texts = code_cells(path)
        except (OSError, ValueError) as error:
            cause = f"cannot be read: {error.strerror}" if isinstance(error, OSError) else error
            raise RefusalError("launch_failed", f"{name} {cause}", "Check the file") from None
        self.cells = [file_named(f"{path}:{number}") for number in range(1, len(self._texts) + 1)]
        for cell, text in zip(self.cells, self._texts):
            cell.user = True
            note_sources({cell.real: python_of(text, cell.path).encode(errors="replace")})
        self._loop: Any = None

    def run(self, on_fatal: Callable[[BaseException, TracebackType | None], None], recompile: Recompile) -> None:
        real_sys.path[:1], real_sys.argv[0] = [os.path.dirname(self._path)], self._path
        module = real_sys.modules["__main__"] = ModuleType("__main__")
        _start_ipython(module)
        not_the_programs.update((name, id(it)) for name, it in vars(module).items())
        self._offer_lines()
        postpones = False
        for cell in self.cells:
            try:
                self._execute(_compiled(cell, postpones, recompile), vars(module))
            except SystemExit:
                raise
            except BaseException as error:  # noqa: BLE001
                if traceback := _from_the_cell(error.__traceback__):
                    on_fatal(error, traceback)
                importlib.import_module("traceback").print_exception(type(error), error, traceback)
                raise SystemExit(1) from None
            postpones |= _FUTURE.encode() in cell.source()

    def _execute(self, code: CodeType, names: dict[str, Any]) -> None:
        outcome = eval(code, names)
        if code.co_flags & CO_COROUTINE:
            asyncio = importlib.import_module("asyncio")
            self._loop = self._loop or asyncio.new_event_loop()  # one for all cells, so that tasks live on
            asyncio.set_event_loop(self._loop)
            self._loop.run_until_complete(outcome)

    def _offer_lines(self) -> None:
        """Lets tracebacks, warnings and `inspect` find the text of a cell."""
        cache = importlib.import_module("linecache").cache
        for cell, text in zip(self.cells, self._texts):
            cache[cell.path] = len(text), None, f"{text}\n".splitlines(True), cell.path


def _compiled(cell: File, postpones: bool, recompile: Recompile) -> CodeType:
    """`postpones` says that an earlier cell has had annotations left unevaluated, which holds for the later ones."""
    source = cell.source()
    tree = compile_quietly(source, cell.path, ast.PyCF_ONLY_AST)
    last = tree.body[-1] if tree.body and not source.rstrip().endswith(b";") else None
    change = partial(_as_in_jupyter, last if isinstance(last, ast.Expr) else None, postpones)
    change(tree)
    plain = compile(tree, cell.path, "exec", ast.PyCF_ALLOW_TOP_LEVEL_AWAIT, dont_inherit=True)
    return recompile(plain, source, change, f"cell {postpones}")


def _as_in_jupyter(last: ast.Expr | None, postpones: bool, tree: ast.Module) -> None:
    """Shows the value of a cell's last statement, which is found by its place."""
    for it in ast.walk(tree) if last else ():
        if isinstance(it, ast.Expr) and last and (it.lineno, it.col_offset) == (last.lineno, last.col_offset):
            show: Any = ast.parse("__import__('sys').displayhook()", mode="eval").body
            for part in ast.walk(show):
                ast.copy_location(part, it)
            show.args, it.value = [it.value], show
            break
    if postpones and not any(getattr(it, "module", None) == "__future__" for it in tree.body):
        tree.body[:0] = ast.parse(_FUTURE).body


def _start_ipython(module: ModuleType) -> None:
    """Gives magics and `display` a shell to work on, if the project has IPython."""
    try:
        shells = importlib.import_module("IPython.core.interactiveshell")
    except ImportError:
        vars(builtins).setdefault("display", print)
        return
    config = importlib.import_module("traitlets.config").Config({"HistoryManager": {"enabled": False}})
    without_windows = {"enable_gui": lambda *_, **__: None}
    kind: Any = type("InteractiveShell", (shells.InteractiveShell,), without_windows)
    kind.instance(config=config, user_module=module)


def _from_the_cell(traceback: TracebackType | None) -> TracebackType | None:
    """Gives None for a cell that could not be compiled."""
    while traceback and not file_of(traceback.tb_frame.f_code).user:
        traceback = traceback.tb_next
    return traceback

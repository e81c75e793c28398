"""Has the user's modules record, in whichever way Python or pytest loads them.

Each is first loaded in the usual way, so that `__pycache__`, warnings and syntax errors are as they would be.
"""

from __future__ import annotations

import os
from functools import wraps
from importlib.machinery import SourceFileLoader
from types import CodeType
from typing import Any, Callable

from ....inside.files import File, file_named
from ....inside.isolation import real_sys
from . import assertions
from .compiling import Compiler


class Importer:
    def __init__(self, compiler: Compiler, included: list[str], on_load: Callable[[File], None]) -> None:
        """`included` names installed packages that count as the user's."""
        self._compiler, self._included, self._on_load = compiler, included, on_load
        self.seen: set[str] = set()
        """The files that have come this way."""

    def start(self) -> None:
        get_code = SourceFileLoader.get_code

        @wraps(get_code)
        def get_recording_code(loader: Any, name: str) -> CodeType | None:
            try:
                plain = get_code(loader, name)
            except BaseException as error:
                error.__traceback__ = error.__traceback__ and error.__traceback__.tb_next
                raise
            if name == "_pytest.debugging" and (home := real_sys.modules.get("_pytest.assertion.rewrite")):
                assertions.take_over(home, self.recording)  # by now, that module is complete
            is_plain = type(loader).source_to_code is SourceFileLoader.source_to_code
            return self.recording(plain, name, is_plain=is_plain) if plain else None

        # Python trims an import's frames from a traceback only if no other stands among them.
        disguised: Any = get_recording_code
        disguised.__code__ = disguised.__code__.replace(co_filename=get_code.__code__.co_filename)
        SourceFileLoader.get_code = disguised  # type: ignore[method-assign]
        __import__("runpy")
        self._hook_runpy(real_sys.modules["runpy"])

    def recording(self, plain: CodeType, name: str = "", *, is_plain: bool = True, **how: Any) -> CodeType:
        """Gives the code to run for a file's plain code. `is_plain` says that no import hook has had a hand in that."""
        file = file_named(plain.co_filename)
        file.user = file.user or self._is_included(file.path, name)
        self.seen.add(plain.co_filename)
        self._on_load(file)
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

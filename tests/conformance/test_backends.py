import os
import shlex
import shutil

import pytest

from dea.testing import conformance
from subjects import all_subjects

TestConformance = conformance(*all_subjects())


@pytest.fixture(scope="module", autouse=True)
def gdb_without_the_systems_debug_files(tmp_path_factory):
    """Most users lack those of the C library, and reading them is half of GDB's start. tests/backends keeps them."""
    with pytest.MonkeyPatch.context() as patch:
        if os.name != "nt" and (gdb := shutil.which(os.environ.get("DEA_GDB", "gdb"))):
            script = tmp_path_factory.mktemp("gdb") / "gdb"
            script.write_text(f'#!/bin/sh\nexec {shlex.quote(gdb)} -iex "set debug-file-directory" "$@"\n')
            script.chmod(0o700)
            patch.setenv("DEA_GDB", str(script))
        yield

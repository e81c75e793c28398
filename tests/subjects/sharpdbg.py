import os
import shutil
from typing import ClassVar

import pytest

from subjects.netcoredbg import CSharpSubject, dotnet_root


class Sharpdbg(CSharpSubject):
    backend = "sharpdbg"
    lacks: ClassVar = {
        "test_over_does_not_follow_recursion": "a step stops at each false condition: minutes, 1,000 calls deep",
        "test_an_evaluation_that_hangs_is_interrupted": "SharpDbg cannot abort an evaluation",
    }

    def require(self):
        if not (os.environ.get("SHARPDBG_PATH") or shutil.which("sharpdbg")):
            pytest.skip("sharpdbg is not installed: it comes only from NuGet")
        dotnet_root()


SUBJECTS = [Sharpdbg()]

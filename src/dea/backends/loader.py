"""Makes dea's embedded code importable in a foreign Python, under the name `_dea`.

That Python executes this file with `folder` set to dea's own. The packages made here are empty shells, so
the embedded code reaches the standard-library-only parts of `api` and none of dea's dependencies; and a
program that itself imports some version of dea still gets its own.
"""

import os
import sys

for _name in ("_dea", "_dea.api"):
    sys.modules[_name] = type(sys)(_name)
    sys.modules[_name].__path__ = [os.path.join(globals()["folder"], *_name.split(".")[1:])]

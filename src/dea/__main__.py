import os
import sys

# `python -m` puts the current folder first on the path. A client starts the server in the user's project,
# whose own `json.py` or `mcp/` must not be imported in place of ours.
if sys.path[0] == os.getcwd():
    del sys.path[0]

from dea.cli.main import main

raise SystemExit(main())

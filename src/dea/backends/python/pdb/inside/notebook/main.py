"""The script that Python is given in the place of a notebook. The agent has left it the function to call."""

import sys

vars(sys).pop("_dea_run_notebook")()

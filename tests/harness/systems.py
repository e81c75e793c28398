"""Marks for tests that only some operating systems can run."""

import os
import sys

import pytest

linux_only = pytest.mark.skipif(sys.platform != "linux", reason="it needs Linux")
posix_only = pytest.mark.skipif(os.name == "nt", reason="it needs POSIX")
windows_only = pytest.mark.skipif(os.name != "nt", reason="it needs Windows")
names_a_host = pytest.mark.skipif(os.name == "nt", reason="were the check to fail, Windows would contact that host")

"""Marks for tests that only some operating systems can run."""

import os
import sys
from fnmatch import fnmatchcase

import pytest

linux_only = pytest.mark.skipif(sys.platform != "linux", reason="it needs Linux")
posix_only = pytest.mark.skipif(os.name == "nt", reason="it needs POSIX")
windows_only = pytest.mark.skipif(os.name != "nt", reason="it needs Windows")
names_a_host = pytest.mark.skipif(os.name == "nt", reason="were the check to fail, Windows would contact that host")

NOT_ON_WINDOWS = {
    "it would write to the user's real settings": ["cli/test_clients.py", "cli/test_install.py"],
    "files have no modes": ["a_private_log"],
    "no process can join a session": [
        "test_commands.py",
        "sessions/test_children.py",
        "secret_in_a_command",
        "test_via.py",
        "output_that_pytest_captures",
    ],
    "there is no terminal": ["its_cause*bad_argument-tty"],
    "no process can be read from outside": ["a_sample_names_the_line"],
    "there is no fork": ["a_forked_child", "child*[[]fork]"],
    "there are no signals": ["a_crash_in_c", "a_hundred_thousand_captures", "an_adapter_that_is_killed"],
    "no signal can break into a call": ["program_is_stuck*re.match", "interrupted*re.match", "interrupted*time.sleep"],
    "it needs a POSIX tool": ["not a working Python", "a_thread_that_wakes", "python/test_interruptions.py"],
    "psutil finds no sockets under Wine": ["leaves_no_port_open", "ports_for_followed", "has_no_port"],
}
"""Patterns for the ids of tests, by the reason."""


def skip_on_windows(item):
    for reason, patterns in NOT_ON_WINDOWS.items() if os.name == "nt" else ():
        if any(fnmatchcase(item.nodeid, f"*{pattern}*") for pattern in patterns):
            item.add_marker(pytest.mark.skip(f"On Windows, {reason}"))

"""Gives tests that share a server and its compiled programs to one worker, so that those are made once."""

import re

from xdist.scheduler import LoadScopeScheduling

_SHARED = re.compile(r"tests/backends/(?:native|dotnet)/|tests/ui/|plugins/dea-(?:delve|java)/")
"""In these folders the files share builds, or Go's cache, which two workers would both fill."""
_SUBJECT = re.compile(r"tests/conformance/test_backends\.py::[^\[]*\[([^-\]]+)")


class BySharedSetup(LoadScopeScheduling):
    def _split_scope(self, nodeid):
        if subject := _SUBJECT.match(nodeid):
            return subject[1]
        return shared[0] if (shared := _SHARED.match(nodeid)) else nodeid.partition("::")[0]

"""The conformance suite, and the client that it drives dea with. It needs the extra `testing`."""

import pytest

pytest.register_assert_rewrite("dea.testing.client", "dea.testing.scenarios")

from dea.testing.client import Dea, serve  # noqa: E402
from dea.testing.processes import family_of, survivors  # noqa: E402
from dea.testing.subject import Program, Subject, need  # noqa: E402
from dea.testing.suite import conformance  # noqa: E402
from dea.testing.support import support_table  # noqa: E402

__all__ = ["Dea", "Program", "Subject", "conformance", "family_of", "need", "serve", "support_table", "survivors"]

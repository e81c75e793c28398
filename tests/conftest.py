from collections import Counter

import pytest
from hypothesis import HealthCheck, settings

from dea.testing import serve
from harness.systems import skip_on_windows

settings.register_profile(
    "dea", derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("dea")


@pytest.hookimpl(optionalhook=True)
def pytest_xdist_make_scheduler(config, log):
    from harness.scheduling import BySharedSetup

    return BySharedSetup(config, log)


def pytest_itemcollected(item):
    skip_on_windows(item)


def pytest_terminal_summary(terminalreporter):
    """Names each cause of a skip once. A line for each test would push the failures out of a log's end."""
    causes = Counter(it.longrepr[2].removeprefix("Skipped: ") for it in terminalreporter.stats.get("skipped", ()))
    for cause, count in causes.most_common():
        terminalreporter.write_line(f"{count} skipped: {cause}")


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    """One for most tests, which spares each a second of start-up and shows that sessions leave nothing."""
    with serve(tmp_path_factory.mktemp("project").resolve()) as dea:
        yield dea


@pytest.fixture
def dea(server):
    yield server
    server.end_sessions()

import pytest

from dea.testing.scenarios.lifetime import kill_a_busy_server
from harness.soak import FULL
from harness.subjects import with_plugins

RUNS = 20


@pytest.mark.skipif(not FULL, reason="the conformance suite does this once")
@pytest.mark.parametrize("subject", with_plugins(), indirect=True, ids=lambda subject: subject.id)
def test_a_killed_server_leaves_nothing_after_three_seconds(tmp_path, subject, figures):
    times = [kill_a_busy_server(tmp_path.resolve(), subject, patience=3) for _ in range(RUNS)]
    figures(f"{RUNS} of {RUNS}; the last process went after at most {max(times):.2f} s")

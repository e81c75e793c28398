"""The scenarios of every backend hold for a run that is recorded. CI has one for each way to stop; the soak has all."""

from dea.testing import conformance
from dea.testing.suite import SCENARIOS
from harness.soak import FULL
from subjects.pdb import Pdb

QUICK = {
    "test_by_function",
    "test_set_while_running",
    "test_out_gives_the_return_value",
    "test_captured_calls_read_as_a_tree",
    "test_a_watch_tells_what_changed_and_which_line_did_it",
    "test_pause_shows_the_users_frame_even_inside_a_blocking_call",
}


class Recorded(Pdb):
    def __init__(self, version):
        super().__init__(version)
        self.attaches = False

    def build(self, source):
        return super().build(source) | {"record": True}


TestRecorded = conformance(Recorded("3.11"), Recorded("3.13"))  # one for each engine
for name in () if FULL else SCENARIOS.keys() - QUICK:
    delattr(TestRecorded, name)

import os
import shutil
from pathlib import Path
from typing import ClassVar

import dea_node
from dea.testing import Subject, conformance, need

WORKERS = "worker threads are not debugged"
BLOCKED = "V8 cannot pause during a synchronous system call"


class Node(Subject):
    backend = "node"
    suffix = ".js"
    programs = Path(__file__).parent / "programs"
    large = 200
    lacks: ClassVar = {
        "test_each_thread_hits": WORKERS,
        "test_a_step_stays_in_its_thread": WORKERS,
        "test_other_threads_can_be_read": WORKERS,
        "test_each_thread_is_captured": WORKERS,
        "test_calls_that_overlap_in_threads_are_all_captured": WORKERS,
        "test_pause_shows_the_users_frame_even_inside_a_blocking_call": BLOCKED,
        "test_evaluating_while_running_makes_no_stop": BLOCKED,
        "test_a_step_survives_a_timeout_and_an_evaluation": BLOCKED,
        "test_a_condition_that_fails_later_stops_there": "dividing by zero is no error in JavaScript",
    }

    def demo(self, project):
        return self.prepare(project, dea_node.Node.sample)

    def require(self):
        need(shutil.which(os.environ.get("DEA_NODE", "node")), "Node.js")


TestNode = conformance(Node())

import os
import shutil
from pathlib import Path

import dea_node
from dea.testing import Subject, conformance, need


class Node(Subject):
    backend = "node"
    suffix = ".js"
    programs = Path(__file__).parent / "programs"
    large = 200
    dividing_by_zero = "100n % BigInt(5 - index) > 100"

    def demo(self, project):
        return self.prepare(project, dea_node.Node.sample)

    def interpreter(self):
        return [os.environ.get("DEA_NODE", "node")]

    def require(self):
        need(shutil.which(os.environ.get("DEA_NODE", "node")), "Node.js")


TestNode = conformance(Node())

"""The cookbook's calls are made for real. With DEA_RECORD=1, their replies are written into the page."""

import json
import os
import re
import shutil
import sys
from functools import partial
from importlib.util import find_spec

from dea.testing import serve
from harness.pages import hold_current
from harness.subject import DEMOS

LEFT_OUT = ("sid", "cursor", "out", "err", "skipped")


def test_each_recipe_gives_the_replies_that_it_shows(tmp_path):
    shutil.copytree(DEMOS, tmp_path, dirs_exist_ok=True)
    (tmp_path / ".venv").symlink_to(sys.prefix)

    def replay(recipe):
        if "django" in recipe[0] and not (find_spec("django") or os.environ.get("CI")):
            return recipe[0]
        lines = []
        for tool, arguments in re.findall(r"^→ (\w+) (.*)$", recipe[0], re.MULTILINE):
            reply = {
                name: it for name, it in dea.succeeds(tool, **json.loads(arguments)).items() if name not in LEFT_OUT
            }
            lines += [f"→ {tool} {arguments}", f"← {json.dumps(reply, ensure_ascii=False, separators=(',', ':'))}"]
        dea.end_sessions()
        return "\n".join(["```dea", *lines, "```"])

    with serve(tmp_path.resolve()) as dea:
        hold_current("cookbook.md", partial(re.compile(r"```dea\n.*?```", re.DOTALL).sub, replay))
        assert dea.plan_run(action="export")["steps"]  # so some recipe was run

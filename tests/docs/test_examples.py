"""The calls in the README and the guide are made for real. With DEA_RECORD=1, their replies are written there."""

import json
import os
import re
import shlex
import shutil
import sys
from functools import partial
from importlib.util import find_spec

from dea.testing import serve
from harness.pages import hold_current
from harness.shell import shell_in
from harness.subject import DEMOS

LEFT_OUT = ("sid", "cursor", "out", "err", "skipped")


def spelled(reply):
    shown = {name: it for name, it in reply.items() if name not in LEFT_OUT}
    return json.dumps(shown, ensure_ascii=False, separators=(",", ":"))


def test_the_readmes_commands_give_the_replies_that_it_shows(tmp_path):
    shutil.copy(DEMOS / "python_offbyone/buggy.py", tmp_path)
    (tmp_path / ".venv").symlink_to(sys.prefix)
    replies = []

    def replay(example):
        lines = []
        for command in re.findall(r"^\$ dea (.*)$", example[0], re.MULTILINE):
            replies.append(reply := shell(*shlex.split(command)))
            # Only the first entries of `why`, a line each.
            lines += [f"$ dea {command}", *(reply["why"][:3] if "why" in reply else [spelled(reply)])]
        return "\n".join(["```console", *lines, "```"])

    with shell_in(tmp_path) as shell:
        hold_current("../README.md", partial(re.compile(r"```console\n.*?```", re.DOTALL).sub, replay))
    assert replies[-1]["changed"] == {"item": ["4096", "4095"]}


def test_each_recipe_gives_the_replies_that_it_shows(tmp_path):
    shutil.copytree(DEMOS, tmp_path, dirs_exist_ok=True)
    (tmp_path / ".venv").symlink_to(sys.prefix)

    def replay(recipe):
        if "django" in recipe[0] and not (find_spec("django") or os.environ.get("CI")):
            return recipe[0]
        lines = []
        for tool, arguments in re.findall(r"^→ (\w+) (.*)$", recipe[0], re.MULTILINE):
            lines += [f"→ {tool} {arguments}", f"← {spelled(dea.succeeds(tool, **json.loads(arguments)))}"]
        dea.end_sessions()
        return "\n".join(["```dea", *lines, "```"])

    with serve(tmp_path.resolve()) as dea:
        hold_current("guide.md", partial(re.compile(r"```dea\n.*?```", re.DOTALL).sub, replay))
        assert dea.plan_run(action="export")["steps"]  # so some recipe was run

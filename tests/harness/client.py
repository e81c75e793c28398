"""A blocking client on a real `dea serve`. It holds every reply to the rules that all replies keep."""

import contextlib
import json
from functools import partial

from anyio.from_thread import start_blocking_portal

from dea.cli.client import connect
from dea.wire import tokens


class Reply(dict):
    tokens = 0


class Dea:
    """`dea.run_step(kind="into")` calls that tool, and fails the test if the reply is an error."""

    def __init__(self, portal, client, project, budget):
        self.portal, self.client, self.project, self.budget = portal, client, project, budget

    def __getattr__(self, tool):
        return partial(self.succeeds, tool)

    def call(self, tool, /, **arguments):
        return self.begin(tool, **arguments).result()

    def begin(self, tool, /, *, on_progress=None, **arguments):
        """A future. Cancelling it cancels the call."""
        return self.portal.start_task_soon(self._call, tool, arguments, on_progress)

    def succeeds(self, tool, /, **arguments):
        reply = self.call(tool, **arguments)
        assert "error" not in reply, reply
        return reply

    def refuses(self, code, tool, /, **arguments):
        reply = self.call(tool, **arguments)
        assert reply.get("error") == code, reply
        return reply

    def value(self, expr, **arguments):
        return self.whole(self.state_eval(expr=expr, **arguments))["value"]

    def output(self, **arguments):
        return self.whole(self.state_output(**arguments))["text"]

    def whole(self, reply):
        """The reply with all its pages joined."""
        joined, page = dict(reply), reply
        while "cursor" in page:
            page = self.state_page(cursor=page["cursor"])
            for name, part in page.items():
                joined[name] = (
                    join(joined[name], part) if name in joined and name not in ("cursor", "omitted") else part
                )
        return {name: value for name, value in joined.items() if name not in ("cursor", "omitted")}

    def end_sessions(self):
        while sessions := self.session_list()["sessions"]:
            self.session_terminate(sid=sessions[0]["sid"])

    async def _call(self, tool, arguments, on_progress):
        result = await self.client.call_tool(tool, arguments, progress_callback=on_progress)
        (block,) = result.content
        reply = Reply(json.loads(block.text))
        reply.tokens = tokens.count(block.text)
        assert reply.tokens <= self.budget, block.text
        assert len(block.text.splitlines()) == 1
        assert result.structured_content is None
        assert result.is_error == ("error" in reply)
        assert None not in reply.values()
        assert ("cursor" in reply) == ("omitted" in reply)
        if result.is_error:
            assert reply["message"]
            assert reply["hint"]
        return reply


def join(earlier, later):
    if isinstance(earlier, dict):
        assert not earlier.keys() & later.keys(), "an entry came twice"
        return earlier | later
    return earlier + later


@contextlib.contextmanager
def serve(project, *flags, budget=191, env=None, **settings):
    flags = flags if budget == 191 else (*flags, "--budget", str(budget))
    with (
        start_blocking_portal() as portal,
        portal.wrap_async_context_manager(connect(project, *flags, env=env, **settings)) as client,
    ):
        yield Dea(portal, client, project, budget)

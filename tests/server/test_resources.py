import json
import queue

import pytest
from mcp import MCPError, types

from dea.testing import serve
from dea.wire import tokens

URIS = [f"debug://{name}" for name in ("state", "breakpoints", "output", "threads")]
PROGRAM = "print('word ' * 5000 + 'ready')\nanswer = input()\ndone = True\n"


def read(dea, name):
    (content,) = dea.portal.call(dea.client.read_resource, f"debug://{name}").contents
    assert tokens.count(content.text) <= dea.budget
    return json.loads(content.text)


def start(dea):
    (dea.project / "asks.py").write_text(PROGRAM)
    return dea.session_start(program="asks.py", breakpoints=["asks.py:3"], wait_for="ready")["sid"]


def test_without_a_session(dea):
    assert [it.uri for it in dea.portal.call(dea.client.list_resources).resources] == URIS
    assert read(dea, "state") == {"sessions": []}
    assert {read(dea, name)["error"] for name in ("breakpoints", "output", "threads")} == {"no_session"}
    with pytest.raises(MCPError, match="debug://state"):
        read(dea, "other")


def test_a_listener_hears_of_a_stop_and_reading_does_not_deliver_it(dea):
    sid = start(dea)
    assert read(dea, "state")["state"] == "running"
    with dea.portal.wrap_async_context_manager(dea.client.listen(resource_subscriptions=URIS[:1])) as events:
        dea.run_continue(input="yes\n", timeout=0)
        assert dea.portal.call(events.__anext__).uri == "debug://state"
    state = read(dea, "state")
    assert (state["sid"], state["at"], state["src"]) == (sid, "asks.py:3 <module>", "done = True")
    assert read(dea, "threads")["threads"][0]["at"] == state["at"]
    assert read(dea, "breakpoints")["breakpoints"][0]["hits"] == 1
    assert read(dea, "output")["text"].endswith("word ready\n")
    assert dea.run_continue()["pending"]


def test_no_view_of_a_line_or_of_the_output_shows_a_credential(dea):
    (dea.project / "login.py").write_text("print('password=hunter2')\npassword = 'hunter2'\n")
    dea.session_start(program="login.py", breakpoints=["login.py:2"])
    for view in (*(read(dea, name) for name in ("state", "output", "threads")), dea.state_stack(thread="all")):
        assert "<secret len 7" in json.dumps(view)
        assert "hunter2" not in json.dumps(view)


@pytest.mark.filterwarnings("ignore:resources/")
def test_an_older_client_subscribes_and_unsubscribes(tmp_path):
    heard = queue.Queue()

    async def receive(message):
        if isinstance(message, types.ResourceUpdatedNotification):
            heard.put(message.params.uri)

    with serve(tmp_path, mode="legacy", message_handler=receive) as dea:
        assert dea.client.server_capabilities.resources.subscribe
        start(dea)
        for uri in URIS[1:3]:
            dea.portal.call(dea.client.subscribe_resource, uri)
        dea.breakpoint_set(at="asks.py:1")
        assert heard.get(timeout=30) == "debug://breakpoints"
        dea.portal.call(dea.client.unsubscribe_resource, "debug://breakpoints")
        dea.breakpoint_remove(id="all")
        dea.state_output(clear=True)
        assert heard.get(timeout=30) == "debug://output"

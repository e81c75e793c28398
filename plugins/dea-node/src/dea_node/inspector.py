"""Speaks the inspector protocol with one thread, and calls the agent in it."""

import json
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

from dea.api import DEADLINE, DeaError, Requests

Json = dict[str, Any]
AGENT = Path(__file__).resolve().with_name("agent")
AGENT_OBJECT = "$dea"
"""The name of the object that holds the agent's functions."""
_INTRODUCTION = (
    f"const {AGENT_OBJECT} = require('node:vm').runInThisContext('{AGENT_OBJECT}', 'dea:introduction'); {AGENT_OBJECT}"
)
"""Declares that name in another context, by way of the `require` that Node lends to a debugger's console."""
_LOADED_BY_NODE = ("preload.cjs", "join.cjs", "relay.cjs", "interrupts.cjs")


class Remote(Json):
    """Stands for a value in the program, as the protocol refers to it."""

    @property
    def context(self) -> int | None:
        """The `vm` context that an object was seen from, which V8 puts in its id. It is None for a primitive."""
        return int(self["objectId"].split(".")[1]) if "objectId" in self else None


class Inspector:
    """Sends requests to V8 and to the agent, and passes on their events."""

    def __init__(self, send: Callable[[str], None], on_event: Callable[[str, Json], None]) -> None:
        self._send = send
        self._on_event = on_event
        self._requests: Requests[Json] = Requests("Node")
        self._agents: dict[int | None, str] = {}
        """The agent's id in each context, since V8 refuses a call that mixes two."""

    async def open(self) -> None:
        found = await self._evaluate(_installation(), includeCommandLineAPI=True)
        if "exceptionDetails" in found:
            cause = found["result"].get("description", "").partition("\n")[0]
            raise DeaError("unsupported", f"dea's agent cannot run there: {cause}", "It needs Node.js 20 or later")
        agent = Remote(found["result"])
        self._agents = dict.fromkeys((None, agent.context), str(agent["objectId"]))
        # Else V8 keeps the source of every script that it has ever compiled, each condition's included.
        await self.ask("Debugger.enable", maxScriptsCacheSize=1_000_000)

    async def enter(self, context: int | None) -> bool:
        """Makes the agent known in a context. Says whether it was not before."""
        if context in self._agents:
            return False
        found = await self._evaluate(_INTRODUCTION, contextId=context, includeCommandLineAPI=True)
        if "exceptionDetails" in found:
            raise DeaError("unsupported", "This vm context has a require of its own", "Look from a frame outside it")
        self._agents[context] = found["result"]["objectId"]
        return True

    async def ask(self, method: str, deadline: float = DEADLINE, /, **params: object) -> Json:
        reply = await self._requests.ask(lambda id: self.tell(method, id, **params), deadline)
        if "error" in reply:
            message = f"Node refused {method}: {reply['error']['message']}"
            raise DeaError("wrong_state", message, "session_wait shows its state")
        return dict(reply["result"])

    def tell(self, method: str, id: int = 0, /, **params: object) -> None:
        """Sends a request, without waiting for its reply."""
        self._send(json.dumps({"id": id, "method": method, "params": params}))

    async def call(self, function: str, *arguments: object) -> Any:
        """Calls a function of agent/values.cjs. Only while the thread is paused may an argument be a `Remote`."""
        if not any(isinstance(it, Remote) for it in arguments):
            reply = await self._evaluate(
                f"{AGENT_OBJECT}.{function}({json.dumps(arguments)[1:-1]})", returnByValue=True
            )
        else:
            context = next((it.context for it in arguments if isinstance(it, Remote) and it.context), None)
            await self.enter(context)
            reply = await self.ask(
                "Runtime.callFunctionOn",
                objectId=self._agents[context],
                functionDeclaration=f"function () {{ return this.{function}.apply(this, arguments) }}",
                arguments=[it if isinstance(it, Remote) else {"value": it} for it in arguments],
                returnByValue=True,
                silent=True,
            )
        if "exceptionDetails" in reply:
            cause = reply["result"].get("description", "").partition("\n")[0]
            raise DeaError("eval_failed", f"The value could not be read: {cause}", "Evaluate a part of it")
        return reply["result"].get("value")

    def prompt(self, function: str) -> None:
        """Calls a function of the agent's, without waiting for it."""
        self.tell("Runtime.evaluate", expression=f"{AGENT_OBJECT}.{function}()", silent=True, disableBreaks=True)

    def receive(self, text: str | bytes) -> None:
        message = json.loads(text)
        if "id" in message:
            self._requests.answer(message["id"], message)
        else:
            self._on_event(message["method"], message.get("params", {}))

    def close(self, error: DeaError) -> None:
        self._requests.close(error)

    async def _evaluate(self, expression: str, **params: object) -> Json:
        """The thread may be running, and Node can stop answering for good if that pauses inside a request."""
        return await self.ask("Runtime.evaluate", expression=expression, silent=True, disableBreaks=True, **params)


@cache
def _installation() -> str:
    files = {it.name: it.read_text("utf-8") for it in AGENT.glob("*.cjs") if it.name not in _LOADED_BY_NODE}
    require = "process.getBuiltinModule ?? require"  # in a thread that has yet to start, only the first works
    return f"{files.pop('install.cjs')}({require}, {json.dumps(files)})\n//# sourceURL=dea:install.cjs"

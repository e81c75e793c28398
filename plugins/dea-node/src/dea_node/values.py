"""Reads and evaluates values at a stop, by way of the agent."""

import asyncio
import json
import re
from collections.abc import Sequence
from itertools import count

from dea.api import DEADLINE, HOLDER, PREVIEW_WIDTH, DeaError, Node, Scope, Value, Variable, read_snapshot
from dea_node.frames import Frames, context_of, starts_file
from dea_node.inspector import AGENT_OBJECT, Inspector, Json, Remote
from dea_node.names import Names, translate
from dea_node.scripts import Origin, Scripts
from dea_node.syntax import is_async

GROUP = "backtrace"
"""V8 releases the objects of this group at each resume."""
HANDLES = 1 << 32
"""A handle is its thread's id times this, plus the agent's own number."""
_EVALUATIONS = count(1)


class Values:
    """Reads the values of one thread at one stop, and keeps the path of each that has parts."""

    def __init__(self, inspector: Inspector, scripts: Scripts, frames: Frames) -> None:
        self._inspector = inspector
        self._scripts = scripts
        self._frames = frames
        self._paths: dict[int, str] = {}
        self._evaluated = False

    async def variables(self, call: Json, scope: Scope) -> Sequence[Variable]:
        found = await self._inspector.call("variables", PREVIEW_WIDTH, *await self._holders(call, scope))
        arguments = await self._arguments(call)
        listed = [self._variable(name, described) for name, described in found if scope != "args" or name in arguments]
        return sorted(listed, key=lambda it: it.path not in arguments)

    async def snapshot(self, call: Json) -> dict[str, Node]:
        holders = await self._holders(call, "locals")
        copies = read_snapshot(await self._inspector.call("snapshot", PREVIEW_WIDTH, *holders))
        arguments = await self._arguments(call)
        return dict(sorted(copies.items(), key=lambda it: it[0] not in arguments))

    async def copy_of(self, call: Json, expression: str) -> Node:
        value = await self.read(call, f"({expression}\n)")
        return read_snapshot(await self._inspector.call("copy", PREVIEW_WIDTH, value))[""]

    async def children(self, handle: int, start: int, count: int) -> Sequence[Variable]:
        parts = await self._inspector.call("parts", handle % HANDLES, start, count, PREVIEW_WIDTH)
        return [self._variable(path.replace(HOLDER, self._paths[handle]), described) for path, described in parts]

    async def evaluate(self, call: Json, expression: str, width: int, timeout: float) -> Variable:
        self._evaluated = True
        braced = expression.lstrip().startswith("{") and expression.rstrip().endswith("}")  # an object, not a block
        result = await self.read(call, f"({expression})" if braced else expression, timeout)
        return await self.describe(expression, result, width)

    async def describe(self, path: str, value: Remote, width: int = PREVIEW_WIDTH) -> Variable:
        return self._variable(path, await self._inspector.call("describe", value, width))

    async def returned(self, call: Json) -> Value:
        """Describes what a frame is returning. For an async function, that is what its promise gives."""
        origin = self._frames.origin(call)
        outcome = "outcome" if origin and is_async(origin.function) else "describe"
        return self._variable("", await self._inspector.call(outcome, Remote(call["returnValue"]), PREVIEW_WIDTH)).value

    async def read(self, call: Json, expression: str, timeout: float = DEADLINE) -> Remote:
        """Evaluates an expression that is written as the frame's source is."""
        if "awaits" in call:
            raise DeaError(
                "unsupported", "This call is waiting at an await, and V8 hides its variables", "Step out to it"
            )
        try:
            return await self.compute(call, translate(expression, self._names(call), awaits=True), timeout)
        except DeaError as error:
            raise DeaError(error.code, error.message, await self._hint(call, error.message) or error.hint) from None

    async def compute(self, call: Json, expression: str, timeout: float = DEADLINE) -> Remote:
        """Evaluates JavaScript in a frame. A timeout or a cancellation interrupts it."""
        number = next(_EVALUATIONS)
        if "kept" in call:
            expression = f"{AGENT_OBJECT}.evaluateIn(globalThis.Function, {json.dumps(expression)}, {call['kept']})"
            call = call["live"]
        if "interruptible" not in call:  # not in a worker, or where `eval` is disallowed
            await self._inspector.enter(context_of(call))
            probe = await self._run(call, f"!!{AGENT_OBJECT}.interruptibly && eval('0') === 0", DEADLINE)
            call["interruptible"] = probe["result"].get("value") is True
        if call["interruptible"]:
            expression = f"{AGENT_OBJECT}.interruptibly({number}, () => eval({json.dumps(expression)}))"
        try:
            async with asyncio.timeout(timeout):
                reply = await self._run(call, expression, timeout)
        except asyncio.CancelledError:
            self._inspector.tell("Dea.interrupt", number=number)
            raise
        except TimeoutError:
            self._inspector.tell("Dea.interrupt", number=number)
            message = f"The evaluation was interrupted after {timeout:g} s"
            raise DeaError("timeout", message, "The program is still stopped; pass a larger timeout") from None
        if "exceptionDetails" in reply:
            message = await self._inspector.call("headline", Remote(reply["result"]))
            raise DeaError("eval_failed", message, "state_inspect lists this frame's names")
        return Remote(reply["result"])

    async def _hint(self, call: Json, complaint: str) -> str | None:
        """Says how to reach a name that is out of scope, or a result that is yet to come."""
        if complaint.startswith("Pending: "):
            return f"Let the program run on, then evaluate await {AGENT_OBJECT}.awaited"
        if not (unknown := re.fullmatch(r"ReferenceError: ([\w$]+) is not defined", complaint)):
            return None
        origin, names = self._frames.origin(call), self._names(call)
        name = (names and names.original(unknown[1])) or unknown[1]
        declared = origin and origin.source.visible(origin.offset).get(name)
        module = declared.module if declared else name if await self._inspector.call("isBuiltin", name) else None
        if name == "require" or (module and not module.startswith(".")):
            member = f".{declared.imported}" if declared and declared.imported not in ("*", "default", None) else ""
            return f"Use {AGENT_OBJECT}.require({json.dumps(module or 'NAME')}){member}".replace('"', "'")
        if declared:
            return (
                f"V8 or a minifier has dropped {name}, since the code here does not need it. Try a frame that uses it"
            )
        return None

    def _names(self, call: Json) -> Names | None:
        script, origin = self._scripts.at(call["location"]), self._frames.origin(call)
        return Names(script, origin) if script.map and origin else None

    async def _arguments(self, call: Json) -> set[str]:
        """V8 does not tell parameters from other locals."""
        if self._frames.is_module(call) or not call["scopeChain"]:
            return set()
        if origin := self._frames.origin(call):
            return {"this", *origin.source.parameters(origin.function)}
        header = (await self._scripts.of(call)).text_from(call.get("functionLocation") or call["location"])
        return {"this", *re.findall(r"[\w$]+", re.split(r"\)|=>", header, maxsplit=1)[0])}

    async def _holders(self, call: Json, kind: Scope) -> list[object]:
        """Lists the arguments of the agent's `named`."""
        is_module, names = self._frames.is_module(call), self._names(call)
        chosen = [] if self._frames.label(call) else _scopes(call, kind, every=is_module or bool(names))
        scopes = [Remote(scope["object"]) for scope in chosen]
        origin = self._frames.origin(call)
        hidden = origin.source.undeclared(origin.offset, origin.function) if origin else []
        originals = None
        if names:
            originals = names.listed(of_file=is_module or kind == "globals", local=is_module or kind != "globals")
        exported = [it for it in originals or () if "." in it] if chosen else []
        if exported or (chosen and self._evaluated and "kept" not in call):  # V8's scopes are copies, made at the pause
            held = await self._inspector.call("names", None, [], *scopes)
            reads = (f"[{json.dumps(it)}]: (() => {{ try {{ return {it} }} catch {{}} }})()" for it in held + exported)
            scopes = [await self.compute(call, f"({{{', '.join(reads)}}})")]
        has_receiver = chosen and kind == "locals" and not is_module and _has_receiver(call, origin)
        return [Remote(call["this"]) if has_receiver else None, originals, hidden, *scopes]

    async def _run(self, call: Json, expression: str, timeout: float) -> Json:
        """Sends an evaluation. V8 ends it shortly after the timeout, if the agent cannot."""
        limit = {} if call.get("interruptible") else {"timeout": timeout * 1000 + 100}
        frame = {"callFrameId": call["callFrameId"], "objectGroup": GROUP, "silent": True}
        return await self._inspector.ask(
            "Debugger.evaluateOnCallFrame", timeout + DEADLINE, expression=expression, **frame, **limit
        )

    def _variable(self, path: str, described: Json) -> Variable:
        if handle := described.pop("handle"):
            handle += self._frames.thread * HANDLES
            self._paths[handle] = path
        return Variable(path, Value(**described), handle)


def _has_receiver(call: Json, origin: Origin | None) -> bool:
    """An arrow function that does not use `this` is given whatever its caller passed."""
    receiver, function = call["this"], origin.function if origin else None
    if (
        origin
        and function
        and function.type == "arrow_function"
        and not any(origin.source.occurrences("this", function))
    ):
        return False
    return bool(receiver["type"] == "object" and receiver.get("className") != "global")


def _scopes(call: Json, kind: Scope, *, every: bool) -> list[Json]:
    """Chooses a frame's scopes. What a function has captured is local, and its file's names are global."""
    chosen = []
    for scope in call["scopeChain"]:
        of_file = scope["type"] in ("module", "script") or (
            scope["type"] == "closure" and starts_file(scope.get("startLocation", {}))
        )
        if (every or of_file == (kind == "globals")) and scope["type"] not in ("global", "with"):
            chosen.append(scope)
    return chosen

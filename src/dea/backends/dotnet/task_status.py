"""Reads a `Task` or a `ValueTask` as its status and its outcome. `Result` itself would wait for the task."""

import re

from dea.backends.dotnet.containers import Fetcher, is_null, named, number_of
from dea.dap import Body

TASKS = ("System.Threading.Tasks.Task", "System.Threading.Tasks.ValueTask", "System.Threading.Tasks.ValueTask`1")
_STATUSES = {
    0x200000: "Faulted",
    0x400000: "Canceled",
    0x1000000: "RanToCompletion",
    0x800000: "WaitingForChildrenToComplete",
    0x20000: "Running",
    0x10000: "WaitingToRun",
    0x2000000: "WaitingForActivation",
}
"""By the bit of `m_stateFlags` that means it. The first that is set counts."""
_NO_RESULT = "System.Threading.Tasks.VoidTaskResult"


def declared_type(type: str) -> str:
    """Gives `Task<int>` for the runtime's own subclass, such as the one that runs an async method."""
    if re.fullmatch(r"System\.Threading\.Tasks\.(Value)?Task(<.*>)?", type) and _NO_RESULT not in type:
        return type
    result = re.match(r"[\w.]+(?:MethodBuilder|Promise)<(.*?)>(?:\.AsyncStateMachineBox<.*)?$", type)
    if not result or result[1] == _NO_RESULT:
        return "Task"
    return f"Task<{result[1]}{'[]' * ('WhenAll' in type)}>"


async def task_parts(fetcher: Fetcher, task: Body) -> dict[str, Body]:
    """Gives each part by the properties of `Task` that lead to it."""
    fields = await fetcher.fields(task, ("m_stateFlags", "m_result", "m_contingentProperties", "_obj", "_result"))
    if "_obj" in fields and not is_null(fields["_obj"]):
        return await task_parts(fetcher, fields["_obj"])
    flags = 0x1000000 if "_obj" in fields else number_of(fields["m_stateFlags"])
    status = next((name for bit, name in _STATUSES.items() if flags & bit), "Created")
    parts = {"Status": {"value": status, "type": "TaskStatus"}}
    result = fields.get("m_result") or fields.get("_result")
    if status == "RanToCompletion" and result and result.get("type") != _NO_RESULT:
        parts["Result"] = result
    if status == "Faulted":
        (holder,) = await named(fetcher, fields["m_contingentProperties"], "m_exceptionsHolder")
        (thrown,) = await named(fetcher, holder, "m_faultExceptions")
        first = (await fetcher.entries(thrown, 0, 1))[0][0].value
        (parts["Exception.InnerException"],) = await named(fetcher, first, "_exception")
    return parts

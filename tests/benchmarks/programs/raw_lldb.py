"""LLDB through its own API, in its own process. Each line of input is a request."""

import json
import os

import lldb

debugger = lldb.SBDebugger.Create(False)
debugger.SetAsync(False)
program, *args = json.loads(os.environ["PROGRAM"])
target = debugger.CreateTarget(program)


def look():
    thread = target.GetProcess().GetSelectedThread()
    frames = [thread.GetFrameAtIndex(index) for index in range(2)]
    return "\n".join(map(str, [*frames, *frames[0].GetVariables(True, True, False, True)]))


def start(file, line, condition):
    target.BreakpointCreateByLocation(file, line).SetCondition(condition)
    if target.GetProcess().IsValid():
        target.GetProcess().Continue()
    else:
        launch = lldb.SBLaunchInfo(args)
        launch.AddSuppressFileAction(0, True, False)
        target.Launch(launch, lldb.SBError())
    target.DeleteAllBreakpoints()
    return look()


def evaluate(expression):
    return str(target.GetProcess().GetSelectedThread().GetFrameAtIndex(0).EvaluateExpression(expression))


def step():
    target.GetProcess().GetSelectedThread().StepOver()
    return look()


os.write(1, b"(dbg) ")
for request in open(0):  # noqa: SIM115
    name, *arguments = json.loads(request)
    os.write(1, globals()[name](*arguments).encode() + b"(dbg) ")

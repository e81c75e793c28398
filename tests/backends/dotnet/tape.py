"""Stands where an adapter does, and records a conversation with it or replays one.

The file `tape.json` beside its link says which recording, the real adapter if it is to record, and the paths to
keep out of recordings. In a replay, a request that the recording does not have ends it.
"""

import json
import re
import subprocess
import sys
import threading
from pathlib import Path

import mi_wire

import wire

read, write = (mi_wire.read, mi_wire.write) if "--interpreter=mi" in sys.argv else (wire.read, wire.write)
ORDER = json.loads(Path(sys.argv[0]).with_name("tape.json").read_text())
PRIVATE = re.compile(r'/[^"]*(?=/DeaExpression\d|/\d+/\w+\.dll\.)')
"""The folder that a session compiles expressions and edits into."""


def pass_on(sink, message):
    print(message.pop("stderr", ""), end="", file=sys.stderr, flush=True)
    write(sink, message)


def without_pid(message):
    return (
        message | {"arguments": message["arguments"] | {"processId": 0}}
        if message.get("command") == "attach" and "arguments" in message
        else message
    )


def record(tape):
    log = Path(sys.argv[0]).with_name("tape.log")
    with log.open("w") as stderr:
        adapter = subprocess.Popen(
            [ORDER["adapter"], *sys.argv[1:]],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=stderr,
            close_fds=False,
        )
    lock = threading.Lock()

    def relay(source, sink):
        while message := read(source):
            if message.get("event") == "exited":  # all that dea reads in the log
                message["stderr"] = "".join(re.findall(r"Killed by signal \d+", log.read_text()))
            line = PRIVATE.sub("$PRIVATE", json.dumps(without_pid(message), separators=(",", ":")))
            for name, path in ORDER["paths"].items():
                line = line.replace(path, name)
            with lock:
                print(line, file=tape, flush=True)
            pass_on(sink, message)

    threading.Thread(target=relay, args=(sys.stdin.buffer, adapter.stdin), daemon=True).start()
    relay(adapter.stdout, sys.stdout.buffer)


def replay(text):
    for hook in Path(ORDER["paths"]["$CACHE"]).glob("dotnet/Dea.*/*.dll"):  # their folders' names vary with the SDK
        text = re.sub(rf"{hook.stem}-\w+", hook.parent.name, text)
    for name, path in ORDER["paths"].items():
        text = text.replace(name, path)
    left, numbers = [json.loads(line) for line in text.splitlines()], {}
    left = [it for it in left if (it["type"], it.get("command")) != ("response", "runInTerminal")]
    while request := read(sys.stdin.buffer):
        if request["type"] == "response":
            continue
        if private := PRIVATE.search(json.dumps(request)):
            left = json.loads(json.dumps(left).replace("$PRIVATE", private[0]))
        same = (it for it in left if it["type"] == "request" and it | {"seq": 0} == without_pid(request) | {"seq": 0})
        if not (recorded := next(same, None)):
            sys.exit(f"not in the recording: {request}")
        left.remove(recorded)
        numbers[recorded["seq"]] = request["seq"]
        while left and (left[0]["type"] != "request" or left[0]["command"] == "runInTerminal"):
            message = left.pop(0)
            if message.get("command") == "runInTerminal":  # the program itself would only wait for its debugger
                message["arguments"]["args"] = ["sleep", "600"]
            pass_on(
                sys.stdout.buffer,
                message | ({"request_seq": numbers[message["request_seq"]]} if "request_seq" in message else {}),
            )


if "--version" in sys.argv:
    print("NET Core debugger recorded")
elif ORDER["adapter"]:
    with open(ORDER["recording"], "w") as file:
        record(file)
else:
    replay(Path(ORDER["recording"]).read_text())

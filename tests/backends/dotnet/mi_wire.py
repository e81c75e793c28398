"""MI's lines for the stand-in adapter, in the form of the DAP messages that it records."""

import re


def read(stream):
    while line := stream.readline().decode():
        token, rest = re.fullmatch(r"(\d*)(.*?)\r?\n", line).groups()
        if rest.startswith("-"):
            return {"seq": int(token or 0), "type": "request", "command": rest}
        if rest.startswith("^"):
            return {"request_seq": int(token or 0), "type": "response", "line": rest}
        if rest.startswith(("*", "=")):
            return {"type": "event", "line": rest}
    return None


def write(stream, message):
    token = message.get("seq") or message.get("request_seq") or ""
    stream.write(f"{token}{message.get('line') or message['command']}\n".encode())
    stream.flush()

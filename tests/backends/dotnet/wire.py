"""DAP framing for the stand-in adapters, apart from the code under test."""

import json


def read(stream):
    header = stream.readline()
    if not header:
        return None
    stream.readline()
    return json.loads(stream.read(int(header.split(b":")[1])))


def write(stream, message):
    content = json.dumps(message).encode()
    stream.write(b"Content-Length: %d\r\n\r\n%s" % (len(content), content))
    stream.flush()

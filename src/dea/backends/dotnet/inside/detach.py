"""Runs the adapter that its arguments name, and has it detach once the server has gone.

SharpDbg merely exits when its stdin closes. That leaves its breakpoints in the program, which hangs at the next.
"""

import contextlib
import json
import os
import subprocess
import sys
import threading
from typing import IO, Optional

SEQUENCE = 2**31 - 1
"""The number of its own request, which the server never reaches."""


def read(stream: IO[bytes]) -> Optional[bytes]:
    """Reads one message's content. It is None at the end, also if that cuts a message short."""
    length = 0
    with contextlib.suppress(OSError):
        while header := stream.readline().strip():
            name, _, value = header.partition(b":")
            length = int(value) if name.lower() == b"content-length" else length
        content = stream.read(length)
        return content if len(content) == length > 0 else None
    return None


def write(stream: IO[bytes], content: bytes) -> None:
    with contextlib.suppress(OSError):
        stream.write(b"Content-Length: %d\r\n\r\n%s" % (len(content), content))
        stream.flush()


def pass_requests(adapter: IO[bytes]) -> None:
    while content := read(sys.stdin.buffer):
        write(adapter, content)
    write(adapter, json.dumps({"seq": SEQUENCE, "type": "request", "command": "disconnect", "arguments": {}}).encode())


def main() -> None:
    adapter = subprocess.Popen(sys.argv[1:], stdin=subprocess.PIPE, stdout=subprocess.PIPE)
    assert adapter.stdin
    assert adapter.stdout
    threading.Thread(target=pass_requests, args=(adapter.stdin,), daemon=True).start()
    while (content := read(adapter.stdout)) and json.loads(content).get("request_seq") != SEQUENCE:
        write(sys.stdout.buffer, content)
    with contextlib.suppress(OSError):
        adapter.stdin.close()
    if (code := adapter.wait()) < 0:
        os.kill(os.getpid(), -code)  # so that the server can name the signal
    os._exit(code)  # the other thread may still be reading


if __name__ == "__main__":
    main()

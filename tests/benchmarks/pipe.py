"""A bare MCP client on stdio. Every server is measured through it, so that none pays for a heavier client."""

import json
import subprocess
import time
from itertools import count

import psutil


class Pipe:
    def __init__(self, command, cwd=None, env=None):
        self.spawned = time.perf_counter()
        self.process = subprocess.Popen(
            command, cwd=cwd, env=env, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL
        )
        self.requests, self.replies = [], []
        self._numbers = count(1)
        client = {"name": "benchmark", "version": "1"}
        self.request("initialize", protocolVersion="2025-06-18", capabilities={}, clientInfo=client)
        self.initialized = time.perf_counter()
        self._send(method="notifications/initialized")

    def __enter__(self):
        return self

    def __exit__(self, *_):
        family = psutil.Process(self.process.pid).children(recursive=True)
        self.process.stdin.close()
        for member in psutil.wait_procs([psutil.Process(self.process.pid), *family], timeout=2)[1]:
            member.kill()
        self.process.stdout.close()

    def request(self, method, **params):
        number = next(self._numbers)
        self._send(id=number, method=method, params=params)
        while (message := json.loads(self.process.stdout.readline())).get("id") != number:
            pass
        return message["result"]

    def call(self, tool, **arguments):
        self.requests.append(f"{tool} {json.dumps(arguments)}")
        result = self.request("tools/call", name=tool, arguments=arguments)
        self.replies.append(text := "".join(block["text"] for block in result["content"]))
        assert not result.get("isError"), text
        return text

    def _send(self, **message):
        self.process.stdin.write(json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n")
        self.process.stdin.flush()

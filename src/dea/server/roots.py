"""Finds the project root where the user has set none: from the client's roots, or from the paths in a call."""

import asyncio
import logging
import os
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlsplit
from urllib.request import url2pathname

from mcp import MCPError, types
from mcp.server.session import ServerSession
from pydantic import ValidationError

from dea.source.folders import nearest_root
from dea.source.roots import is_network_path
from dea.tools.tool import Workspace
from dea.wire.reply import Reply, Words

log = logging.getLogger(__name__)

ROOTS_DEADLINE = 2
_QUESTION = "roots"
_MAY_BE_THE_ROOT = ("not_found", "ambiguous", "launch_failed", "build_failed")
"""The errors that a wrong root can cause."""


class ProjectRoot:
    """Keeps a workspace's root where the client works. A session that has started keeps the root that it had."""

    def __init__(self, workspace: Workspace, *, is_set: bool) -> None:
        """`is_set` means that the user has named the root, which then never moves."""
        self._workspace = workspace
        self._is_set = is_set
        self._nearest = workspace.root
        self._listed: Path | None = None
        self._is_stale = True
        self._has_answered = False
        self._proven: Path | None = None
        """The root under which a session has started."""
        self._asking = asyncio.Lock()

    async def list_changed(self, context: object, params: object) -> None:
        """Takes the client's word that its roots have changed."""
        self._is_stale = True

    async def ask(
        self, client: ServerSession, call: types.CallToolRequestParams, *, starts: bool
    ) -> types.InputRequiredResult | None:
        """Asks for the client's roots, if that is due. It waits for a call, since a handshake allows no request.

        From 2026-07-28 a server sends no requests: the question is the call's result, and the client repeats the call
        with its answer. That version announces no change, so it is asked again when a call `starts` a session.
        """
        if self._is_set or not (client.client_capabilities and client.client_capabilities.roots):
            return None
        async with self._asking:
            is_due, self._is_stale = self._is_stale, False
            if client.can_send_request:
                if is_due and (listed := await _request(client)):
                    self._take(listed)
            elif call.request_state == _QUESTION:
                if isinstance(answer := (call.input_responses or {}).get(_QUESTION), types.ListRootsResult):
                    self._take(answer)
            elif is_due or (starts and self._has_answered):
                self._has_answered = False
                question: types.InputRequests = {_QUESTION: types.ListRootsRequest()}
                return types.InputRequiredResult(input_requests=question, request_state=_QUESTION)
        return None

    @property
    def follows_calls(self) -> bool:
        """Whether nothing but the calls tells where the user works."""
        return not (self._is_set or self._listed) and _holds_no_project(self._nearest)

    def follow(self, arguments: Mapping[str, Any]) -> None:
        """Takes the project of a call's first absolute path."""
        files = (it.rpartition(":/" if it.endswith("/") else ":")[0] for it in arguments.get("breakpoints") or ())
        for path in filter(None, (arguments.get("cwd"), *files, arguments.get("program"), arguments.get("path"))):
            if os.path.isabs(path) and not is_network_path(path) and os.path.exists(path):
                folder = Path(path if os.path.isdir(path) else os.path.dirname(path)).resolve()
                root = nearest_root(folder)
                self._workspace.root = folder if _holds_no_project(root) else root
                return

    def name_in(self, reply: Reply) -> Reply:
        """Adds the root to the hint of an error that it may have caused, until a session has started there."""
        root, hint = self._workspace.root, reply.fields.get("hint")
        if "sid" in reply.fields and not reply.error:
            self._proven = root
        if self._is_set or self._proven == root or not isinstance(hint, Words):
            return reply
        if reply.fields.get("error") not in _MAY_BE_THE_ROOT:
            return reply
        if _holds_no_project(root) and not self._listed:
            text = f"No project is known, only {root}: give an absolute cwd or path. {hint.text}"
        else:
            text = hint.text if str(root) in hint.text else f"{hint.text}. The project root is {root}"
        return replace(reply, fields=reply.fields | {"hint": replace(hint, text=text)})

    def _take(self, listed: types.ListRootsResult) -> None:
        self._has_answered = True
        self._listed = next(filter(None, map(_local_folder, listed.roots)), None)
        if self._listed or not _holds_no_project(self._nearest):
            self._workspace.root = self._listed or self._nearest


async def _request(client: ServerSession) -> types.ListRootsResult | None:
    try:
        async with asyncio.timeout(ROOTS_DEADLINE):
            return await client.send_request(types.ListRootsRequest(), types.ListRootsResult)
    except (MCPError, ValidationError, TimeoutError) as error:
        log.info("the client did not list its roots: %r", error)
        return None


def _local_folder(root: types.Root) -> Path | None:
    url = urlsplit(str(root.uri))
    if url.scheme != "file" or url.netloc not in ("", "localhost") or is_network_path(unquote(url.path)):
        return None
    path = url2pathname(url.path.replace("%3A", ":").replace("%3a", ":"))  # VS Code escapes a drive's colon
    return Path(path).resolve() if os.path.isdir(path) else None


def _holds_no_project(folder: Path) -> bool:
    """Says whether a folder is only where a desktop application starts its servers."""
    installed = [Path("/Applications"), *(Path(it) for it in map(os.environ.get, ("SYSTEMROOT", "PROGRAMFILES")) if it)]
    if local := os.environ.get("LOCALAPPDATA"):
        installed += [Path(local, "Programs"), Path(local, "AnthropicClaude")]
    return folder in (folder.parent, Path(os.path.realpath(os.path.expanduser("~")))) or any(
        map(folder.is_relative_to, installed)
    )

"""MCP over stdio, as a loop of our own: the SDK's server starts too slowly for Codex's first request."""

import json
import os
import signal
import sys
from collections.abc import Callable, Iterator
from typing import Any, BinaryIO

from ..system.home import data_directory
from ..system.platforms import path_of_uri
from ..system.streams import claim_stdout
from ..system.version import __version__
from .toolbox import Toolbox
from .tools import Tools

MAX_MESSAGE = 4 * 2**20
MAX_BATCH = 100
VERSIONS = ("2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25")
# It has no handshake: each request says what the client is and can do.
STATELESS = "2026-07-28"
PARSE_ERROR, INVALID_REQUEST, METHOD_NOT_FOUND, INVALID_PARAMS = -32700, -32600, -32601, -32602
UNSUPPORTED_VERSION = -32022
_META = "io.modelcontextprotocol/"
_UNCACHED = {"cacheScope": "private", "ttlMs": 0}  # The tools change with the plugins.
_ROOTS_REQUEST = {"jsonrpc": "2.0", "id": "roots", "method": "roots/list"}


def serve(toolbox: Callable[[str], Toolbox] = Tools) -> None:
    """Answer until the input closes. `toolbox` is given the data directory, once stdout is ours."""
    output = claim_stdout()
    # Hosts stop us by signal. Dying at once is safe: a write is answered only after it commits.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    tools = toolbox(data_directory())
    for line in _lines(sys.stdin.buffer):
        if line.strip() and (reply := _reply_to_line(tools, line)):
            try:
                output.write(json.dumps(reply, separators=(",", ":")).encode() + b"\n")
                output.flush()
            except BrokenPipeError:
                return


def serve_profile(host: str) -> None:
    """For an entry that several systems share: serve from the data directory that the host has here."""
    from ..app import App
    from ..hosts.launcher import FOLDER_VARIABLE
    from ..hosts.profiles import Profiles

    provider = App(data_directory()).plugins.provider(host)
    if provider and os.path.isdir(folder := os.environ.get(FOLDER_VARIABLE, "")):
        os.environ[provider.folder_variable] = folder
    if data := provider and Profiles(provider).data_directory():
        os.environ["MEMORYGUARD_HOME"] = data
    serve()


def _lines(stream: BinaryIO) -> Iterator[bytes]:
    """Each line, cut just past the limit."""
    while line := stream.readline(MAX_MESSAGE + 1):
        rest = line
        while len(rest) > MAX_MESSAGE and not rest.endswith(b"\n"):
            rest = stream.readline(MAX_MESSAGE + 1)
        yield line


def _reply_to_line(tools: Toolbox, line: bytes) -> object:
    if len(line) > MAX_MESSAGE:
        return _error(None, INVALID_REQUEST, f"A message holds {MAX_MESSAGE >> 20} MiB at most. Send less.")
    try:
        message = json.loads(line)
    except (ValueError, RecursionError):
        return _error(None, PARSE_ERROR, "That line is not JSON. Send one JSON-RPC message a line.")
    if isinstance(message, list) and len(message) > MAX_BATCH:
        return _error(None, INVALID_REQUEST, f"A batch holds {MAX_BATCH} messages at most. Send less.")
    if isinstance(message, list) and message:
        return list(filter(None, (_reply(tools, each) for each in message)))
    return _reply(tools, message)


def _reply(tools: Toolbox, message: object) -> dict[str, Any] | None:
    if not isinstance(message, dict):
        return _error(None, INVALID_REQUEST, "A message must be a JSON object.")
    method, number, params = message.get("method"), message.get("id"), message.get("params") or {}
    if "result" in message or "error" in message:
        if number == _ROOTS_REQUEST["id"]:
            tools.roots = _folders(message.get("result"))
        return None
    if method and "id" not in message:
        # Some hosts start the server in the home directory, and only their roots name the project.
        due = method in ("notifications/initialized", "notifications/roots/list_changed")
        return _ROOTS_REQUEST if due and tools.offers_roots and tools.lacks_project() else None
    if not isinstance(number, str | int | None):
        return _error(None, INVALID_REQUEST, "An id must be a string or a whole number.")
    if not isinstance(method, str):
        return _error(number, INVALID_REQUEST, "A request needs a method.")
    if not isinstance(params, dict):
        return _error(number, INVALID_PARAMS, "params must be a JSON object.")
    meta = given if isinstance(given := params.get("_meta"), dict) else {}
    version = meta.get(f"{_META}protocolVersion")
    if method != "initialize" and version not in (None, STATELESS, *VERSIONS):
        known = {"supported": [STATELESS, *VERSIONS], "requested": str(version)}
        return _error(number, UNSUPPORTED_VERSION, "Unsupported protocol version.", data=known)
    stateless = method == "server/discover" or (version == STATELESS and method != "initialize")
    server = {"name": tools.name, "version": __version__}
    about = {"capabilities": {"tools": {}}, "instructions": tools.instructions}
    result: dict[str, Any] = {}
    if method == "initialize":
        tools.offers_roots = _has_roots(params.get("capabilities"))
        asked = params.get("protocolVersion")
        result = {
            "protocolVersion": asked if asked in VERSIONS else VERSIONS[-1],
            "serverInfo": server,
            **about,
        }
    elif method == "server/discover":
        result = {"supportedVersions": [STATELESS, *VERSIONS], **about, **_UNCACHED}
    elif method == "tools/list":
        result = {"tools": tools.listing(), **(_UNCACHED if stateless else {})}
    elif method == "tools/call":
        if not isinstance(params.get("name"), str):
            return _error(number, INVALID_PARAMS, "tools/call needs a tool's name.")
        result = _call(
            tools, params, may_ask=stateless and _has_roots(meta.get(f"{_META}clientCapabilities"))
        )
    elif method != "ping":
        return _error(number, METHOD_NOT_FOUND, "Method not found.")
    if stateless:
        result = {"resultType": "complete", **result, "_meta": {f"{_META}serverInfo": server}}
    return {"jsonrpc": "2.0", "id": number, "result": result}


def _call(tools: Toolbox, params: dict[str, Any], *, may_ask: bool) -> dict[str, Any]:
    """With no session, we get a client's roots by having it make the call again with them."""
    if isinstance(answers := params.get("inputResponses"), dict):
        tools.roots = _folders(answers.get("roots"))
    elif may_ask and tools.lacks_project():
        return {"resultType": "input_required", "inputRequests": {"roots": {"method": "roots/list"}}}
    arguments = params.get("arguments")
    return tools.call(params["name"], {} if arguments is None else arguments, params.get("_meta"))


def _has_roots(capabilities: object) -> bool:
    return isinstance(capabilities, dict) and "roots" in capabilities


def _folders(result: object) -> list[str]:
    roots = result.get("roots") if isinstance(result, dict) else None
    listed = [root for root in roots if isinstance(root, dict)] if isinstance(roots, list) else []
    return [path for root in listed if (path := path_of_uri(str(root.get("uri"))))]


def _error(number: object, code: int, message: str, **more: object) -> dict[str, Any]:
    return {"jsonrpc": "2.0", "id": number, "error": {"code": code, "message": message, **more}}

"""The connection check: a real visit to the running portal."""

import json
from contextlib import closing
from http.client import HTTPConnection, HTTPException
from urllib.parse import urlsplit

from memoryguard_hooks import MemoryGuardError
from memoryguard_hooks.storage.tables import Row, timestamp

from .access import Access

_SECONDS = 60
_VERSION = "2025-11-25"
_HELLO = {"protocolVersion": _VERSION, "capabilities": {}, "clientInfo": {"name": "check", "version": "1"}}


def check(access: Access, url: str) -> Row:
    """It lists the tools of every scope now exposed. Its grant has no project, so it can call none."""
    exposed = sorted({name for exposure in access.current("exposures") for name in exposure["scopes"]})
    grant = access.grant({"name": "Connection check", "expires_at": timestamp(_SECONDS)}, {}, exposed)
    try:
        token = access.issue("access", grant)
        _expect(401, url, "", "initialize", _HELLO)
        server = _expect(200, url, token, "initialize", _HELLO)["result"]
        tools = _expect(200, url, token, "tools/list", {})["result"]["tools"]
    finally:
        access.revoke("The check was over.", "grant_id = ?", grant["grant_id"])
    _expect(401, url, token, "tools/list", {})
    return {"url": url, "protocol": server["protocolVersion"], "tools": [tool["name"] for tool in tools]}


def _expect(status: int, url: str, token: str, method: str, params: Row) -> Row:
    address, message = urlsplit(url), {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
    headers = {"Content-Type": "application/json", "Accept": "application/json, text/event-stream"}
    headers |= {"MCP-Protocol-Version": _VERSION} | ({"Authorization": f"Bearer {token}"} if token else {})
    try:
        with closing(HTTPConnection(address.netloc, timeout=10)) as connection:
            connection.request("POST", address.path, json.dumps(message), headers)
            response = connection.getresponse()
            answer: Row = json.load(response)
        if response.status == status and (status != 200 or "result" in answer):
            return answer
        problem = f"got HTTP {response.status} and {json.dumps(answer)[:200]}"
    except (OSError, HTTPException, ValueError) as error:
        problem = f"failed ({error})"
    raise MemoryGuardError("check_failed", f"{method} at {url} {problem}. Restart `memoryguard portal`.")

"""The connection check: a real visit to the running server."""

import httpx2

from memoryguard_hooks import MemoryGuardError
from memoryguard_hooks.storage.tables import Row, timestamp

from .grants import Grants

_SECONDS = 60
_VERSION = "2025-11-25"
_HELLO = {"protocolVersion": _VERSION, "capabilities": {}, "clientInfo": {"name": "check", "version": "1"}}


def check(access: Grants, url: str, offer: Row) -> Row:
    """It lists the tools of the offer's scopes. Its grant has no project, so it can call none."""
    client = {"name": "Connection check", "expires_at": timestamp(_SECONDS)}
    grant = access.grant(client, offer | {"project_ref": None}, offer["scopes"])
    try:
        token = access.issue("access", grant)
        _expect(401, url, "", "initialize", _HELLO)
        server = _expect(200, url, token, "initialize", _HELLO)["result"]
        tools = _expect(200, url, token, "tools/list", {})["result"]["tools"]
    finally:
        access.revoke("The check was over.", "grant_id = ?", grant["grant_id"])
        access.tidy()
    _expect(401, url, token, "tools/list", {})
    return {"url": url, "protocol": server["protocolVersion"], "tools": [tool["name"] for tool in tools]}


def _expect(status: int, url: str, token: str, method: str, params: Row) -> Row:
    message = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
    headers = {"Accept": "application/json, text/event-stream", "MCP-Protocol-Version": _VERSION}
    headers |= {"Authorization": f"Bearer {token}"} if token else {}
    try:
        # The environment may name a proxy, which must not get the token.
        response = httpx2.post(url, json=message, headers=headers, timeout=10, trust_env=False)
        answer: Row = response.json()
        if response.status_code == status and (status != 200 or "result" in answer):
            return answer
        if response.status_code == status and "error" in answer:
            raise MemoryGuardError("check_failed", answer["error"]["message"])
        problem = f"got HTTP {response.status_code} and {response.text[:200]}"
    except (httpx2.HTTPError, ValueError) as error:
        problem = f"failed ({error})"
    raise MemoryGuardError("check_failed", f"{method} at {url} {problem}. Restart the server.")

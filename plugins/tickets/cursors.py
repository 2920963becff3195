"""A cursor carries its own position, so none is stored. A signature ties it to who asked for what."""

import hmac
import json
from base64 import urlsafe_b64decode, urlsafe_b64encode
from typing import Any

from memoryguard_hooks import Context, MemoryGuardError
from memoryguard_hooks.storage.tables import Row


class Cursors:
    """Those of one caller, in one session or grant, for one listing of one connection's project."""

    def __init__(self, context: Context, allowance: Row, *listing: object) -> None:
        self._key = allowance["salt"].encode()
        self._bound = [context.caller.agent, context.caller.session, allowance["allowance_id"], listing]

    def _signed(self, payload: str) -> str:
        signature = hmac.new(self._key, json.dumps([self._bound, payload]).encode(), "sha256")
        return f"{payload}.{signature.hexdigest()[:32]}"

    def issue(self, position: Any) -> str | None:
        if position is None:
            return None
        return self._signed(urlsafe_b64encode(json.dumps(position).encode()).decode())

    def position(self, cursor: str) -> Any:
        if not cursor:
            return None
        payload = cursor.partition(".")[0]
        if not hmac.compare_digest(self._signed(payload).encode(), cursor.encode()):
            raise MemoryGuardError(
                "cursor_invalid",
                "That cursor was not given to you for this very listing, or no longer holds. Start again "
                "without it.",
            )
        return json.loads(urlsafe_b64decode(payload))

"""A running portal's line to its relay. The relay names the grant; what that reaches is decided here."""

import asyncio
import random
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress

import anyio.from_thread
import anyio.to_thread

from memoryguard_hooks import Context, MemoryGuardError
from memoryguard_hooks.storage.tables import Row
from memoryguard_hooks.system.errors import explained, tolerated
from memoryguard_hooks.system.extras import extra_missing

from ..access import Access
from ..clients import shown_name
from ..tools import Tools, grant_ended
from .protocol import (
    ERA_HEADER,
    LINE_PATH,
    MAX_MESSAGE_BYTES,
    NOT_REGISTERED,
    Answer,
    Call,
    Doubt,
    Standing,
    Verdict,
    decoded,
    encoded,
    is_plain,
)
from .registration import Registration, credential

_GLANCE_SECONDS = 0.25  # Between looks at the registration. Each call looks for itself.
_LONGEST_RETRY_SECONDS = 15
_KEYRING_RETRY_SECONDS = 300  # A locked one shows a dialog each time.
_TRUSTED_SECONDS = 1  # For how long a read goes on without asking the relay again.
_VERDICT_SECONDS = 8  # A write holds its lock meanwhile, for which others wait 10.


class _Line:
    """The calls of one connection. None outlives it, so none is ever answered on another."""

    def __init__(self, link: "Link", registration: Row, send: Callable[[str], Awaitable[None]]) -> None:
        self._link, self._registration, self._send = link, registration, send
        self.verdicts: dict[int, asyncio.Future[bool]] = {}
        self.open = True

    def _exposure(self, access: Access, same_as: Row | None = None) -> Row:
        mine = self._registration
        if not self.open or self._link.file.active() != mine:
            raise MemoryGuardError("device_offline", "The device was paused, or has lost its relay.")
        where = "project_ref = ? AND share_group_id = ?"
        exposure = access.one("exposures", where, mine["project_ref"], mine["share_group_id"])
        if not exposure or (same_as or exposure)["exposure_id"] != exposure["exposure_id"]:
            raise MemoryGuardError(
                "not_exposed",
                "The project is not exposed on the device, or its exposure ended during the request. "
                "Its user can run `memoryguard portal expose` there.",
            )
        return exposure

    async def _still_wanted(self, call: Call) -> bool:
        verdict = self.verdicts[call.id] = asyncio.Future()
        try:
            async with asyncio.timeout(_VERDICT_SECONDS):
                await self._send(encoded(Doubt(call.id)))
                return await verdict
        except TimeoutError:
            raise MemoryGuardError(
                "device_timeout",
                "The relay did not confirm the grant in time, so the device stopped. Try again.",
            ) from None
        finally:
            del self.verdicts[call.id]

    async def _result(self, call: Call) -> Row:
        link, heard = self._link, time.monotonic()
        exposure = self._exposure(link.access)
        scopes = [
            name
            for name in self._registration["scopes"]
            if name in call.scopes and name in exposure["scopes"]
        ]
        if call.tool is None:
            return {"tools": link.tools.listing(scopes)}
        writes = link.tools.changes(call.tool)
        grant = exposure | {"scopes": scopes, "grant_id": call.grant_id, "client_id": call.client_id}
        grant |= {"client_name": shown_name(link.host, call.client_name)} | (
            {} if call.client_id else {"project_ref": None}
        )

        def admit(access: Access) -> Row:
            nonlocal heard
            if self.open and (writes or time.monotonic() - heard > _TRUSTED_SECONDS):
                if not anyio.from_thread.run(self._still_wanted, call):
                    raise grant_ended()
                heard = time.monotonic()
            self._exposure(access, exposure)
            return grant

        result = await link.tools.in_turn(call.tool, call.arguments, admit)
        self._exposure(link.access, exposure)
        return result

    async def answer(self, call: Call) -> None:
        try:
            answer = Answer(call.id, await self._result(call))
        except Exception as error:  # noqa: BLE001 - the door
            failure = explained(error, self._link.home, "a relayed call")
            answer = Answer(call.id, error=(failure.code, str(failure)))
        await self._send(encoded(answer))

    def settle(self, call_id: int, live: bool) -> None:
        if (verdict := self.verdicts.get(call_id)) and not verdict.done():
            verdict.set_result(live)

    def close(self) -> None:
        self.open = False
        for call_id in self.verdicts:
            self.settle(call_id, False)


class Link:
    def __init__(self, host: Context, access: Access, tools: Tools) -> None:
        self.home, self.access, self.tools, self.file = host.home, access, tools, Registration(host.home)
        self.host = host
        # Never cancelled: a call's thread would run on, out of turn. It stops when it finds its line closed.
        self._answering: set[asyncio.Task[None]] = set()

    async def run(self) -> None:
        """Hold a line for as long as the registration is active, and is the same."""
        wanted, holding = None, None
        try:
            while True:
                now = None
                with suppress(OSError), tolerated("registration_damaged"):  # `portal status` tells.
                    now = self.file.active()
                if now != wanted:
                    if holding:
                        holding.cancel()
                    wanted, holding = now, asyncio.create_task(self._hold(now)) if now else None
                await asyncio.sleep(_GLANCE_SECONDS)
        finally:
            if holding:
                holding.cancel()

    async def _hold(self, registration: Row) -> None:
        secret, delay = "", _GLANCE_SECONDS
        self.file.note(registration, "offline")
        while True:
            began = time.monotonic()
            try:
                secret = secret or await anyio.to_thread.run_sync(credential, registration)
                await self._converse(registration, secret)
            except Exception as error:  # noqa: BLE001 - the door
                failure = explained(error, self.home, "the line to the relay")
                self.file.note(registration, "ended" if failure.code == "ended" else "offline", str(failure))
                if failure.code == "ended":
                    return
            lasted = time.monotonic() - began > _LONGEST_RETRY_SECONDS
            delay = _GLANCE_SECONDS if lasted else min(delay * 2, _LONGEST_RETRY_SECONDS)
            # Spread out, so that a relay's devices do not all come back at once.
            await asyncio.sleep(random.uniform(delay / 2, delay) if secret else _KEYRING_RETRY_SECONDS)

    async def _converse(self, registration: Row, secret: str) -> None:
        try:
            from websockets import ConnectionClosed, WebSocketException
            from websockets.asyncio.client import connect
        except ImportError:
            raise extra_missing("relay") from None

        async def send(text: str) -> None:
            with suppress(ConnectionClosed):  # The loop below finds that out too.
                await socket.send(text)

        relay, line = registration["relay"], _Line(self, registration, send)
        try:
            async with connect(
                relay.replace("http", "ws", 1) + LINE_PATH,
                additional_headers={"Authorization": f"Bearer {secret}", ERA_HEADER: registration["era"]},
                proxy=None if is_plain(relay) else True,
                compression=None,
                max_size=MAX_MESSAGE_BYTES,
                close_timeout=1,
            ) as socket:
                while True:
                    self._take(decoded(await socket.recv(), Standing | Call | Verdict), registration, line)
        except (WebSocketException, OSError) as error:
            if isinstance(error, ConnectionClosed) and error.rcvd and error.rcvd.code == NOT_REGISTERED:
                raise MemoryGuardError(
                    "ended", "It was revoked, or never confirmed. Register again."
                ) from None
            raise MemoryGuardError("relay_unreachable", f"The relay cannot be reached ({error}).") from None
        finally:
            line.close()

    def _take(self, message: Standing | Call | Verdict, registration: Row, line: _Line) -> None:
        if isinstance(message, Standing):
            self.file.note(
                registration, "connected" if message.account else "unconfirmed", account=message.account
            )
        elif isinstance(message, Verdict):
            line.settle(message.id, message.live)
        else:
            task = asyncio.create_task(line.answer(message))
            self._answering.add(task)
            task.add_done_callback(self._answering.discard)

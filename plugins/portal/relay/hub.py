"""A relay's lines to its devices. A call goes down one line once, and only that line can answer it."""

import asyncio
import itertools
from contextlib import suppress
from typing import Any

from mcp import MCPError, types
from mcp.server import Server
from mcp.server.auth.provider import AccessToken
from starlette.requests import HTTPConnection
from starlette.websockets import WebSocket, WebSocketDisconnect

from memoryguard_hooks import MemoryGuardError
from memoryguard_hooks.operations.catalog import encode, failure
from memoryguard_hooks.storage.tables import Row
from memoryguard_hooks.system.errors import log_error

from ..tools import grant_ended, mcp_server
from .protocol import ERA_HEADER, NOT_REGISTERED, Answer, Call, Doubt, Standing, Verdict, decoded, encoded
from .store import Store

CALL_SECONDS = 60
MAX_IN_FLIGHT = 64
_UNKNOWN = "The request was not sent again. A write may have been made: retry it with the same operation_id."
# Starlette raises RuntimeError for a socket that is used after its close.
_CLOSED = (WebSocketDisconnect, RuntimeError, OSError)


def credential_of(connection: HTTPConnection) -> str:
    return connection.headers.get("authorization", "").removeprefix("Bearer ")


class _Line:
    def __init__(self, socket: WebSocket, store: Store, device_id: str) -> None:
        self._socket, self._store, self._device_id = socket, store, device_id
        self._ids = itertools.count()
        self._waiting: dict[int, tuple[str, asyncio.Future[Answer]]] = {}
        self.changed = asyncio.Event()
        self.replaced = False

    async def ask(self, grant: Row, tool: str | None, arguments: object) -> Row:
        if len(self._waiting) >= MAX_IN_FLIGHT:
            raise MemoryGuardError("device_busy", "The device has too many requests. Try again shortly.")
        held = {name: grant[name] for name in ("grant_id", "client_id", "client_name", "scopes")}
        call = Call(next(self._ids), **held, tool=tool, arguments=arguments)
        waited: asyncio.Future[Answer] = asyncio.Future()
        self._waiting[call.id] = call.grant_id, waited
        try:
            async with asyncio.timeout(CALL_SECONDS):
                await self._socket.send_text(encoded(call))
                answer = await waited
        except TimeoutError:
            raise MemoryGuardError(
                "device_timeout", f"The device did not answer in time. {_UNKNOWN}"
            ) from None
        except _CLOSED:
            answer = _lost(call.id)
        finally:
            del self._waiting[call.id]
        if answer.error:
            raise MemoryGuardError(*answer.error)
        return answer.result or {}

    def _settle(self, answer: Answer) -> None:
        if answer.id in self._waiting and not (waited := self._waiting[answer.id][1]).done():
            waited.set_result(answer)

    def abandon(self) -> None:
        for call_id in self._waiting:
            self._settle(_lost(call_id))

    async def listen(self) -> None:
        while True:
            message = decoded(await self._socket.receive_text(), Answer | Doubt)
            if isinstance(message, Answer):
                self._settle(message)
            else:
                live = message.id in self._waiting and bool(self._store.live(self._waiting[message.id][0]))
                await self._socket.send_text(encoded(Verdict(message.id, live)))

    async def watch(self) -> None:
        """Until the line must close. It looks each second too, since grants lapse and commands revoke."""
        told = None
        while not self.replaced:
            self.changed.clear()
            if not (device := self._store.one("devices", "device_id = ?", self._device_id)):
                return await self._socket.close(NOT_REGISTERED)
            for call_id, (grant_id, _) in self._waiting.items():
                if not self._store.live(grant_id):
                    self._settle(Answer(call_id, error=(grant_ended().code, str(grant_ended()))))
            if told != (told := Standing(device["account"])):
                await self._socket.send_text(encoded(told))
            with suppress(TimeoutError):
                async with asyncio.timeout(1):
                    await self.changed.wait()
        return await self._socket.close()


def _lost(call_id: int) -> Answer:
    return Answer(
        call_id, error=("device_offline", f"The device went offline before it answered. {_UNKNOWN}")
    )


class Hub:
    def __init__(self, home: str, store: Store) -> None:
        self._home, self._store = home, store
        self.lines: dict[str, _Line] = {}

    def wake(self, device_id: str) -> None:
        """Have a change to a device or its grants take effect now."""
        if line := self.lines.get(device_id):
            line.changed.set()

    async def serve(self, socket: WebSocket) -> None:
        await socket.accept()
        if not (device := self._store.device(credential_of(socket))):
            return await socket.close(NOT_REGISTERED)
        self._store.enter_era(device, socket.headers.get(ERA_HEADER, "")[:64])
        device_id = device["device_id"]
        if earlier := self.lines.get(device_id):  # It may be dead without our knowing.
            earlier.replaced = True
            self.wake(device_id)
        line = self.lines[device_id] = _Line(socket, self._store, device_id)
        tasks = [asyncio.create_task(line.listen()), asyncio.create_task(line.watch())]
        try:
            await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
        finally:
            if self.lines.get(device_id) is line:
                del self.lines[device_id]
            line.abandon()
            for task in tasks:
                if not task.cancel() and (error := task.exception()) and not isinstance(error, _CLOSED):
                    log_error(self._home, "a device's line", error)
        return None

    async def ask(self, grant_id: str, tool: str | None = None, arguments: object = None) -> Row:
        """The grant alone decides which device is asked."""
        if not (grant := self._store.live(grant_id)):
            raise grant_ended()
        if not (line := self.lines.get(grant["exposure_id"])):
            raise MemoryGuardError(
                "device_offline",
                "The device is offline, and nothing was done. It must be on, with its portal running and "
                "not paused.",
            )
        try:
            return await line.ask(grant, tool, arguments)
        finally:
            if not self._store.live(grant_id):
                raise grant_ended()

    def server(self) -> Server[Any]:
        async def listing(token: AccessToken) -> list[Row]:
            try:
                return list((await self.ask(str(token.subject)))["tools"])
            except MemoryGuardError as error:
                raise MCPError(types.INTERNAL_ERROR, str(error), {"code": error.code}) from None

        async def call(token: AccessToken, name: str, arguments: object) -> Row:
            try:
                return await self.ask(str(token.subject), name, arguments)
            except MemoryGuardError as error:
                return {"content": [{"type": "text", "text": encode(failure(error))}], "isError": True}

        return mcp_server(listing, call)

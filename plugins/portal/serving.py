"""Running the portal's or a relay's web server."""

import asyncio
import socket
import threading
from abc import ABC, abstractmethod
from collections.abc import Callable, Coroutine
from concurrent.futures import Future
from contextlib import ExitStack
from typing import Any, Self

import uvicorn

from memoryguard_hooks.system.loopback import wait_for

from .scopes import switched_off


class Serving(ABC):
    """Serves for the length of a `with` block, or until the plugin is switched off."""

    url: str

    def __init__(self, home: str) -> None:
        self.home = home
        # Work that runs beside the server, and is cancelled with it.
        self.chores: list[Callable[[], Coroutine[Any, Any, None]]] = []
        self._ready: Future[uvicorn.Server] = Future()
        self._thread = threading.Thread(target=self._serve, daemon=True)

    @abstractmethod
    def prepare(self, stack: ExitStack) -> tuple[socket.socket, uvicorn.Server]: ...

    def _serve(self) -> None:
        """All of it in one thread, to which the SQLite connection is tied."""
        with ExitStack() as stack:
            try:
                listener, server = self.prepare(stack)
            except Exception as error:  # noqa: BLE001 - raised again in the caller's thread
                stack.close()
                self._ready.set_exception(error)
                return
            self._ready.set_result(server)
            asyncio.run(self._run(listener, server))

    async def _run(self, listener: socket.socket, server: uvicorn.Server) -> None:
        async def until_switched_off() -> None:
            # With the plugin go the commands that revoke.
            while "portal" not in switched_off(self.home):
                await asyncio.sleep(0.5)
            server.should_exit = True

        tasks = [asyncio.create_task(chore()) for chore in (until_switched_off, *self.chores)]
        await server.serve([listener])
        for task in tasks:
            task.cancel()

    def wait(self) -> None:
        wait_for(self._thread)

    def __enter__(self) -> Self:
        self._thread.start()
        self._ready.result()
        return self

    def __exit__(self, *exception: object) -> None:
        self._ready.result().should_exit = True
        self._thread.join(5)

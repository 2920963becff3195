"""The portal's web server, on loopback only."""

import secrets
import socket
import threading
from concurrent.futures import Future
from contextlib import ExitStack
from typing import Self

import uvicorn
from filelock import Timeout

from memoryguard_hooks import Context, MemoryGuardError
from memoryguard_hooks.app import App
from memoryguard_hooks.memory.context import Caller
from memoryguard_hooks.system.loopback import listen, wait_for, web_server

from .access import Access
from .app import application
from .oauth import Authority
from .scopes import offered


class Portal:
    """Serves for the length of a `with` block. Port 0 is any free one."""

    url: str

    def __init__(self, home: str, port: int) -> None:
        self._home, self._port = home, port
        self.operator_token = secrets.token_urlsafe(24)
        self._ready: Future[uvicorn.Server] = Future()
        self._thread = threading.Thread(target=self._serve, daemon=True)

    def _serve(self) -> None:
        """All of it in one thread, to which the SQLite connection is tied."""
        with ExitStack() as stack:
            try:
                listener, server = self._prepare(stack)
            except Exception as error:  # noqa: BLE001 - raised again in the caller's thread
                stack.close()
                self._ready.set_exception(error)
                return
            self._ready.set_result(server)
            server.run([listener])

    def _prepare(self, stack: ExitStack) -> tuple[socket.socket, uvicorn.Server]:
        access = stack.enter_context(Access(self._home))
        try:
            stack.enter_context(access.lock(1))
        except Timeout:
            raise MemoryGuardError(
                "portal_running", f"A portal is already running, at {access.url()}. Use it or stop it."
            ) from None
        listener = stack.enter_context(listen(self._port))
        host = Context(App(self._home), Caller("", "portal"))
        authority = Authority(host, access, offered(host), "http://{}:{}".format(*listener.getsockname()))
        self.url = authority.resource
        access.begin(self.url)
        stack.callback(access.begin, None)
        return listener, web_server(application(authority, self.operator_token))

    def wait(self) -> None:
        wait_for(self._thread)

    def __enter__(self) -> Self:
        self._thread.start()
        self._ready.result()
        return self

    def __exit__(self, *exception: object) -> None:
        with Access(self._home) as access:
            access.begin(None)  # Before the wait, so that requests in flight get no answer.
        self._ready.result().should_exit = True
        self._thread.join(5)

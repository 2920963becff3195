"""The console's web server, on loopback and in a thread: a native window needs the main one."""

import socket
import threading
from contextlib import closing
from http.client import HTTPConnection
from typing import Self
from urllib.parse import urlencode

import uvicorn

from memoryguard_hooks import MemoryGuardError
from memoryguard_hooks.kit import Caller

from .app import application
from .console import Console
from .gate import COOKIE, HOST, Gate


class Server:
    """Serves for the length of a `with` block. `folder` is the project to show first, if any."""

    def __init__(self, home: str, caller: Caller, folder: str = "", port: int = 0) -> None:
        self._console = Console(home, caller._replace(door="console"), folder)
        try:
            self._socket = socket.create_server((HOST, port))
        except OSError as error:
            raise MemoryGuardError(
                "invalid_argument", f"Port {port} cannot be used ({error.strerror}). Leave --port out."
            ) from error
        # Otherwise a small page waits 40 ms behind its headers. Connections inherit this.
        self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.gate = Gate(self._socket.getsockname()[1])
        # No access log: the first address holds the token.
        config = uvicorn.Config(
            application(self._console, self.gate),
            log_config=None,
            access_log=False,
            proxy_headers=False,
            server_header=False,
            lifespan="off",
            ws="none",
            timeout_graceful_shutdown=2,
        )
        self._server = uvicorn.Server(config)
        self._thread = threading.Thread(target=self._server.run, args=[[self._socket]], daemon=True)

    def address(self, *, once: bool = False) -> str:
        query = {"project": self._console.first, "token": self.gate.ticket() if once else self.gate.token}
        given = urlencode({name: value for name, value in query.items() if value})
        return f"http://{HOST}:{self.gate.port}{self.gate.root}?{given}"

    def warm_up(self) -> None:
        """Ask for the first page once, so that the user's visit does not wait for imports and templates."""
        with closing(HTTPConnection(HOST, self.gate.port)) as connection:
            cookie = {"Cookie": f"{COOKIE}={self.gate.session}"}
            connection.request("GET", f"{self.gate.root}?project={self._console.first}", headers=cookie)
            connection.getresponse().read()

    def wait(self) -> None:
        while self._thread.is_alive():
            self._thread.join(1)  # On Windows, Ctrl+C does not end an endless wait.

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def __exit__(self, *exception: object) -> None:
        self._server.should_exit = True
        self._thread.join(5)
        self._socket.close()

"""The console's web server, on loopback and in a thread: a native window needs the main one."""

import threading
from contextlib import closing
from http.client import HTTPConnection
from typing import Self
from urllib.parse import urlencode

from memoryguard_hooks.memory.context import Caller
from memoryguard_hooks.system.loopback import HOST, listen, wait_for, web_server

from .app import application
from .console import Console
from .gate import COOKIE, Gate


class Server:
    """Serves for the length of a `with` block. `folder` is the project to show first, if any."""

    def __init__(self, home: str, caller: Caller, folder: str = "", port: int = 0) -> None:
        self._console = Console(home, caller._replace(door="console"), folder)
        self._socket = listen(port)
        self.gate = Gate(self._socket.getsockname()[1])
        self._server = web_server(application(self._console, self.gate))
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
        wait_for(self._thread)

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def __exit__(self, *exception: object) -> None:
        self._server.should_exit = True
        self._thread.join(5)
        self._socket.close()

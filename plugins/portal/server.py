"""The portal's web server, on loopback only."""

import secrets
import socket
from contextlib import ExitStack

import uvicorn
from filelock import Timeout
from starlette.datastructures import FormData
from starlette.requests import Request
from starlette.responses import Response

from memoryguard_hooks import Context, MemoryGuardError
from memoryguard_hooks.app import App
from memoryguard_hooks.memory.context import OPERATOR, Caller
from memoryguard_hooks.storage.tables import Row
from memoryguard_hooks.system.loopback import listen, web_server

from .access import Access
from .app import application
from .consent import Consent, matches
from .oauth import Asking, Authority
from .relay.link import Link
from .rendering import page
from .serving import Serving
from .tools import Tools

MAX_CLIENTS = 64


class _Authority(Authority):
    name = "portal"
    access: Access

    def offers(self, owner: str) -> list[Row]:
        with self.host.elsewhere("") as context:
            self.access.end_if_linked(context, self.access.current("exposures"))
        return self.access.current("exposures")

    def make_room(self) -> None:
        if len(self.access.current("clients")) >= MAX_CLIENTS:
            raise MemoryGuardError(
                "too_many_clients",
                f"{MAX_CLIENTS} clients are registered. The user can make room with "
                "`memoryguard portal clients` and `memoryguard portal forget`.",
            )


class _Consent(Consent):
    """It sets no cookie: a browser would send that to the client's own port too."""

    template = "consent"

    def __init__(self, authority: Authority, operator_token: str) -> None:
        super().__init__(authority)
        self._operator_token = operator_token

    def visitor(self, request: Request, form: FormData, asking: Asking) -> tuple[str, str]:
        known = matches(form.get("token"), self._operator_token) or matches(form.get("ticket"), asking.ticket)
        return OPERATOR if known else "", asking.ticket

    def stranger(self, request: Request, asking: Asking) -> Response:
        error = "That is not this portal's operator token." if request.method == "POST" else ""
        return page(self.template, 403 if error else 200, asking=asking, error=error, owner="")


class Portal(Serving):
    """Port 0 is any free one."""

    def __init__(self, home: str, port: int) -> None:
        super().__init__(home)
        self._port = port
        self.operator_token = secrets.token_urlsafe(24)

    def prepare(self, stack: ExitStack) -> tuple[socket.socket, uvicorn.Server]:
        access = stack.enter_context(Access(self.home))
        try:
            stack.enter_context(access.lock(1))
        except Timeout:
            raise MemoryGuardError(
                "portal_running", f"A portal is already running, at {access.url()}. Use it or stop it."
            ) from None
        listener = stack.enter_context(listen(self._port))
        host = Context(App(self.home), Caller("", "portal"))
        authority = _Authority(host, access, "http://{}:{}".format(*listener.getsockname()))
        self.url = authority.resource
        access.begin(self.url)
        stack.callback(access.begin, None)
        consent, tools = _Consent(authority, self.operator_token), Tools(host, authority.scopes)
        self.chores.append(Link(host, access, tools).run)
        return listener, web_server(application(consent, tools.server(), authority.origin))

    def __exit__(self, *exception: object) -> None:
        if self._thread.is_alive():  # Or the exposures would be another portal's.
            with Access(self.home) as access:
                access.begin(None)  # Before the wait, so that requests in flight get no answer.
        super().__exit__(*exception)

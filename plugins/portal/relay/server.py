"""The relay's web server: the portal's OAuth and MCP endpoints, with devices in the place of exposures."""

import asyncio
import os
import socket
from contextlib import ExitStack

import msgspec
import uvicorn
import websockets  # noqa: F401 - without it uvicorn would start, and then turn every device away
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route, WebSocketRoute

from memoryguard_hooks import Context, MemoryGuardError
from memoryguard_hooks.app import App
from memoryguard_hooks.memory.context import Caller
from memoryguard_hooks.storage.tables import Row, timestamp
from memoryguard_hooks.system.errors import tolerated
from memoryguard_hooks.system.locks import held
from memoryguard_hooks.system.loopback import HOST, listen, web_server

from ..app import Endpoint, application
from ..clients import shown_name
from ..oauth import Authority
from ..scopes import checked
from ..serving import Serving
from .accounts import Throttle
from .hub import Hub, credential_of
from .pages import ROOT, Pages, address_of
from .protocol import DEVICE_PATH, LINE_PATH, LOOPBACK, MAX_MESSAGE_BYTES, Offer, decoded, origin_of
from .store import Store

MAX_CLIENTS = 10_000
# Of registrations and requests for consent, from one address in 5 minutes. A cloud's clients share theirs.
MAX_FROM_ONE = 1_000
_SHORTEST_CREDENTIAL = 32


class _Authority(Authority):
    name, consent_path, hosted = "relay", f"{ROOT}consent", True
    max_waiting, max_refreshes = 10_000, 10_000
    access: Store
    hub: Hub

    def offers(self, owner: str) -> list[Row]:
        return [
            each | {"connected": each["device_id"] in self.hub.lines} for each in self.access.offers(owner)
        ]

    def make_room(self) -> None:
        """Strangers cannot fill it. The oldest client without a grant goes, and can come back with its id."""
        if self.access.db.value("SELECT count(*) FROM clients") >= MAX_CLIENTS:
            self.access.db.run(
                """DELETE FROM clients WHERE rowid = (SELECT min(rowid) FROM clients WHERE client_id NOT IN (
                    SELECT client_id FROM grants
                    WHERE ended_at IS NULL AND expires_at > ? AND client_id NOT NULL
                ))""",
                (timestamp(),),
            )

    def registered(self, client: Row) -> Row:
        """Each consent renews the registration, which would otherwise cut a long grant short."""
        return super().registered({name: client[name] for name in client.keys() - {"expires_at"}})

    async def enrol(self, request: Request) -> Response:
        offer = msgspec.structs.asdict(decoded(await request.body(), Offer))
        if len(credential := credential_of(request)) < _SHORTEST_CREDENTIAL:
            raise MemoryGuardError("invalid_argument", "A device needs a long, random credential.")
        if unknown := sorted(set(offer["scopes"]) - self.scopes.keys()):
            raise MemoryGuardError(
                "invalid_scope", f"The relay lacks the plugin for {unknown[0]!r}. Install it there too."
            )
        days, scopes = offer.pop("days"), checked(offer.pop("scopes"), self.scopes)
        names = {key: shown_name(self.host, name, "Unnamed") for key, name in offer.items()}
        code = self.access.enrol(credential, names | {"scopes": scopes}, days)
        return JSONResponse({"link": f"{self.origin}{ROOT}confirm?code={code}", "account": None})

    async def device(self, request: Request) -> Response:
        """A device that the relay does not know has no account, and needs no revoking."""
        device = self.access.device(credential_of(request))
        if device and request.method == "DELETE":
            self.access.end_device(device["device_id"], "Its device was unregistered.")
            self.hub.wake(device["device_id"])
        return JSONResponse({"account": device and device["account"]})


async def _keep_tidy(store: Store) -> None:
    while True:
        await asyncio.sleep(600)
        with tolerated("busy", "store_unwritable"):
            store.tidy()


class Relay(Serving):
    """`url` is the address for clients, and `address` the listener's own."""

    address: str

    def __init__(self, home: str, port: int, host: str = HOST, public_url: str | None = None) -> None:
        super().__init__(home)
        self._port, self._host, self._public = port, host, public_url and origin_of(public_url)
        if (public_url or host not in LOOPBACK) and not str(self._public).startswith("https:"):
            raise MemoryGuardError(
                "https_required",
                "Beyond loopback a relay needs HTTPS. Put it behind a reverse proxy, and give that "
                "proxy's https:// address as --public-url.",
            )
        self._throttle = Throttle()

    def _limited(self, endpoint: Endpoint) -> Endpoint:
        async def run(request: Request) -> Response:
            try:
                self._throttle.take({address_of(request): MAX_FROM_ONE})
                return await endpoint(request)
            except MemoryGuardError as error:
                status = 429 if error.code == "throttled" else 400
                return JSONResponse({"error": error.code, "error_description": str(error)}, status)

        return run

    def prepare(self, stack: ExitStack) -> tuple[socket.socket, uvicorn.Server]:
        store = stack.enter_context(Store(self.home))
        refusal = "A relay is already running on this data directory. Give another its own MEMORYGUARD_HOME."
        stack.enter_context(
            held(os.path.join(self.home, "relay", "running.lock"), 1, refusal, "relay_running")
        )
        listener = stack.enter_context(listen(self._port, self._host))
        host, port = listener.getsockname()[:2]
        host = {"0.0.0.0": HOST, "::": "::1"}.get(host, host)
        self.address = f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"
        authority = _Authority(
            Context(App(self.home), Caller("", "relay")), store, self._public or self.address
        )
        self.url, hub = authority.resource, Hub(self.home, store)
        authority.hub = hub
        self.chores.append(lambda: _keep_tidy(store))
        pages = Pages(authority, store, hub, self.address)
        routes = [
            *pages.routes(),
            Route(DEVICE_PATH, self._limited(authority.enrol), methods=["POST"]),
            Route(DEVICE_PATH, authority.device, methods=["GET", "DELETE"]),
            WebSocketRoute(LINE_PATH, hub.serve),
        ]
        return listener, web_server(
            application(pages, hub.server(), self.address, routes, self._limited),
            proxy_headers=bool(self._public),
            ws="auto",
            ws_max_size=MAX_MESSAGE_BYTES,
            ws_per_message_deflate=False,
        )

"""A relay's pages. Each is for one signed-in account, and looks nothing up but by that account."""

import json
from collections.abc import Awaitable, Callable
from functools import partial
from urllib.parse import urlencode

import anyio.to_thread
from starlette.datastructures import FormData
from starlette.requests import Request
from starlette.responses import RedirectResponse, Response
from starlette.routing import Route

from memoryguard_hooks import MemoryGuardError
from memoryguard_hooks.storage.tables import Row, timestamp

from ..check import check
from ..consent import Consent, matches
from ..grants import hashed, latest_endings
from ..oauth import Asking, Authority
from ..rendering import notice, page
from .accounts import SESSION_SECONDS, Sessions
from .hub import Hub
from .store import Store

ROOT = "/account/"
_COOKIE = "__Host-relay"
_OWN_CLIENT = {"client_id": "pages", "name": "This relay's task page"}
_TASKS_SECONDS = 3_600
_PAGE_SIZE = 50
_DONE = {
    "confirmed": "The device is registered. It is connected whenever its portal runs.",
    "device": "Revoked the device and all of its grants.",
    "grant": "Revoked the grant.",
}
View = Callable[[Request], Awaitable[Response]]


def address_of(request: Request) -> str:
    return request.client.host if request.client else ""


def _link(request: Request, name: str = "", **query: str) -> str:
    """The address of another of the signed-in user's pages."""
    return f"{ROOT}{name}?{urlencode(query | request.state.carried)}".removesuffix("?")


def _back(request: Request) -> tuple[str, str]:
    return "Your devices", _link(request)


def _to(address: str) -> Response:
    return RedirectResponse(address, 303)


def _found(rows: list[Row], key: str, wanted: object) -> Row:
    for row in rows:
        if row[key] == wanted:
            return row
    raise MemoryGuardError("not_found", "Nothing was done: that was revoked, or has lapsed.")


class Pages(Consent):
    template = "relay-consent"

    def __init__(self, authority: Authority, store: Store, hub: Hub, address: str) -> None:
        super().__init__(authority)
        self._store, self._hub, self._address, self._sessions = store, hub, address, Sessions(store)
        # A browser would send a loopback cookie to any local program's port. There the address holds the
        # sign-in instead, and our Referrer-Policy keeps it from other ports.
        self._by_cookie = authority.origin.startswith("https:")

    def routes(self) -> list[Route]:
        views = {"": self._account, "confirm": self._confirm, "tasks": self._tasks}
        return [Route(ROOT + name, self._signed_in(views[name]), methods=["GET", "POST"]) for name in views]

    async def welcome(self, request: Request) -> Response:
        return _to(ROOT)

    async def answer(self, request: Request) -> Response:
        return await self._signed_in(super().answer)(request)

    def visitor(self, request: Request, form: FormData, asking: Asking) -> tuple[str, str]:
        return request.state.account, request.state.ticket

    def stranger(self, request: Request, asking: Asking | None = None) -> Response:
        return page("relay-sign-in", 200, name="")

    def _signed_in(self, view: View) -> View:
        """A stranger signs in at the address that they came for, so there is no `next` to lead astray."""

        async def guarded(request: Request) -> Response:
            form = await request.form()
            if form.get("do") == "sign_in":
                return await self._sign_in(request, str(form.get("name")), str(form.get("password")))
            token = (
                request.cookies.get(_COOKIE, "") if self._by_cookie else request.query_params.get("key", "")
            )
            if not (account := self._sessions.account(token)):
                return self.stranger(request)
            request.state.account, request.state.ticket = account, hashed(f"ticket {token}")
            request.state.carried = {} if self._by_cookie else {"key": token}
            if (form or request.method == "POST") and not matches(form.get("ticket"), request.state.ticket):
                return notice(403, "Nothing was done", "That form is from another sign-in.", _back(request))
            if form.get("do") == "sign_out":
                self._sessions.sign_out(token)
                return _to(ROOT)
            return await view(request)

        return guarded

    async def _sign_in(self, request: Request, name: str, password: str) -> Response:
        try:
            token = await self._sessions.sign_in(name, password, address_of(request))
        except MemoryGuardError as error:
            status = 429 if error.code == "throttled" else 403
            return page("relay-sign-in", status, name=name, error=str(error))
        if not self._by_cookie:
            return _to(f"{request.url.path}?{request.url.include_query_params(key=token).query}")
        response = _to(f"{request.url.path}?{request.url.query}".removesuffix("?"))
        response.set_cookie(_COOKIE, token, SESSION_SECONDS, secure=True, httponly=True)
        return response

    def _page(self, request: Request, name: str, error: str = "", **values: object) -> Response:
        shared = {"owner": request.state.account, "ticket": request.state.ticket, "error": error}
        return page(f"relay-{name}", 400 if error else 200, **shared, link=partial(_link, request), **values)

    async def _confirm(self, request: Request) -> Response:
        form, error = await request.form(), ""
        if not (device := self._store.unconfirmed(request.query_params.get("code", ""))):
            text = (
                "It was used, or its 5 minutes have passed. If your device is not listed, register it again."
            )
            return notice(410, "This link is over", text, _back(request))
        self._hub.wake(device["device_id"])
        if form.get("do") == "deny":
            self._store.end_device(device["device_id"], "")
            return notice(200, "You refused this device", "Nothing was registered.", _back(request))
        if form.get("do") == "confirm":
            try:
                self._store.confirm(device, request.state.account)
                return _to(_link(request, done="confirmed"))
            except MemoryGuardError as refusal:
                error = str(refusal)
        return self._page(request, "confirm", error, device=device, scopes=self.authority.scopes)

    async def _account(self, request: Request) -> Response:
        account, store, form = request.state.account, self._store, await request.form()
        message, error = _DONE.get(request.query_params.get("done", ""), ""), ""
        try:
            if form.get("do") == "check":
                message = await self._check(_found(store.offers(account), "device_id", form.get("id")))
            elif form:
                return _to(self._act(request, form))
        except MemoryGuardError as refusal:
            message, error = "", str(refusal)
        store.tidy()
        ended = "SELECT * FROM grants WHERE account = ? AND ended_at NOT NULL ORDER BY ended_at DESC"
        values = {"devices": self.authority.offers(account), "grants": store.grants(account)}
        values["ended"] = latest_endings(store.select(ended, account))
        return self._page(
            request, "account", error, message=message, address=self.authority.resource, **values
        )

    def _act(self, request: Request, form: FormData) -> str:
        """Return where to go next."""
        account, store, action = request.state.account, self._store, form.get("do")
        if action == "revoke_grant":
            grant = _found(store.grants(account), "grant_id", form.get("id"))
            store.revoke("You revoked it.", "grant_id = ?", grant["grant_id"])
            self._hub.wake(grant["exposure_id"])
            return _link(request, done="grant")
        device = _found(store.offers(account), "device_id", form.get("id"))
        if action == "revoke_device":
            store.end_device(device["device_id"], "You revoked its device.")
            self._hub.wake(device["device_id"])
            return _link(request, done="device")
        if action != "tasks" or "journal:read" not in device["scopes"]:
            raise MemoryGuardError("invalid_argument", "The device does not offer that.")
        held = [each for each in self._own_grants(account) if each["exposure_id"] == device["device_id"]]
        client = _OWN_CLIENT | {"expires_at": timestamp(_TASKS_SECONDS)}
        grant = held[0] if held else store.grant(client, device, ["journal:read"])
        return _link(request, "tasks", grant=grant["grant_id"])

    def _own_grants(self, account: str) -> list[Row]:
        return [each for each in self._store.grants(account) if each["client_id"] == _OWN_CLIENT["client_id"]]

    async def _check(self, device: Row) -> str:
        def visit() -> Row:
            with Store(self.authority.host.home) as store:
                return check(store, f"{self._address}/mcp", device)

        tools = (await anyio.to_thread.run_sync(visit))["tools"]
        return f"{device['label']} works. The check connected, listed {len(tools)} tools, and revoked itself."

    async def _ask(self, grant: Row, tool: str, **arguments: object) -> Row:
        answer = await self._hub.ask(grant["grant_id"], tool, arguments)
        envelope = json.loads(answer["content"][0]["text"])
        if not envelope["ok"]:
            raise MemoryGuardError(envelope["code"], envelope["error"])
        return dict(envelope["data"])

    async def _tasks(self, request: Request) -> Response:
        """A task opens on its latest events."""
        query = request.query_params
        task_id, given = query.get("task"), query.get("offset", "")[:9]
        offset = int(given) if given.isdecimal() else 0
        try:
            grant = _found(self._own_grants(request.state.account), "grant_id", query.get("grant"))
            self._store.note_use(grant)
            if task_id:
                read = partial(self._ask, grant, "journal_read", task_id=task_id)
            else:
                read = partial(self._ask, grant, "journal_list", status="all")
            if task_id and not given:
                offset = max(0, (await read(limit=1))["events"] - _PAGE_SIZE)
            found = await read(limit=_PAGE_SIZE, offset=offset)
        except MemoryGuardError as error:
            return notice(400, "The tasks cannot be shown", str(error), _back(request))
        previous = max(0, offset - _PAGE_SIZE) if offset else None
        return self._page(request, "tasks", grant=grant, task_id=task_id, found=found, previous=previous)

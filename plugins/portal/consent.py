"""What the user's browser meets between a client's request and the way back to it."""

import json
import secrets
from abc import ABC, abstractmethod
from typing import Any

from mcp.server.auth.handlers.authorize import AuthorizationHandler
from mcp.server.auth.provider import AuthorizationParams, construct_redirect_uri
from starlette.datastructures import FormData
from starlette.requests import Request
from starlette.responses import RedirectResponse, Response

from memoryguard_hooks import MemoryGuardError
from memoryguard_hooks.storage.tables import Row, timestamp

from .clients import Client
from .oauth import Asking, Authority
from .rendering import notice, page

_AGAIN = "To connect, start again from the client."
_FAULTY = "This client cannot connect"


def matches(given: object, secret: str) -> bool:
    return secrets.compare_digest(str(given).strip().encode(errors="replace"), secret.encode())


class _Identified:
    """The authority as the SDK's handler needs it, for one client that need not be registered."""

    def __init__(self, authority: Authority, client: Row) -> None:
        self._authority, self._client, self.page = authority, client, ""

    async def get_client(self, client_id: str) -> Client:
        return Client.of(self._client)

    async def authorize(self, client: Client, params: AuthorizationParams) -> str:
        self.page = await self._authority.authorize(client, params)
        return self.page


class Consent(ABC):
    """Who the user is, the portal and a relay each find out in their own way."""

    template: str

    def __init__(self, authority: Authority) -> None:
        self.authority = authority

    @abstractmethod
    def visitor(self, request: Request, form: FormData, asking: Asking) -> tuple[str, str]:
        """The user who is shown to have sent this, or "", and the ticket that their next form must hold."""

    @abstractmethod
    def stranger(self, request: Request, asking: Asking) -> Response:
        """Ask for proof. It tells nothing that the client does not know."""

    async def welcome(self, request: Request) -> Response:
        text = (
            f"Give a client the address {self.authority.resource}. "
            "It then opens a page here, where you allow or refuse it."
        )
        return notice(200, f"The {self.authority.name} is running", text)

    async def authorize(self, request: Request) -> Response:
        # The SDK would report a faulty form as its own failure, with a traceback.
        asked = await request.form() if request.method == "POST" else request.query_params
        try:
            named = (str(asked.get(name, "")) for name in ("client_id", "redirect_uri"))
            provider: Any = _Identified(self.authority, await self.authority.identify(*named))
        except MemoryGuardError as error:
            return notice(400, _FAULTY, str(error))
        response = await AuthorizationHandler(provider).handle(request)
        if provider.page:
            return response
        if response.status_code == 400:
            return notice(400, _FAULTY, json.loads(bytes(response.body))["error_description"])
        back = construct_redirect_uri(response.headers["location"], iss=self.authority.origin)
        if back.startswith("https:"):  # Or any site could have our address lead straight to its own.
            return notice(400, _FAULTY, "Its request is faulty.", (f"Tell {back.split('/')[2]} why", back))
        return RedirectResponse(back, 302)

    async def answer(self, request: Request) -> Response:
        form = await request.form() if request.method == "POST" else FormData()
        authority, key = self.authority, request.query_params.get("request", "")
        asking = authority.waiting.get(key)
        if not asking or asking.expires_at <= timestamp():
            restarted = key and not key.startswith(authority.run)
            why = f"The {authority.name} has been restarted." if restarted else "Its 5 minutes have passed."
            return notice(410, "This request is over", f"{why} {_AGAIN}")
        owner, ticket = self.visitor(request, form, asking)
        # Refusing needs no proof.
        if form.get("do") == "deny" and not (asking.code or asking.refused):
            authority.refuse(asking, owner)
        if asking.refused:
            return self._refused(asking)
        if owner and form.get("do") == "allow" and not asking.code:
            try:
                authority.allow(
                    asking, owner, str(form.get("exposure")), list(map(str, form.getlist("scope")))
                )
            except MemoryGuardError as error:
                return self._offered(asking, owner, ticket, form, str(error))
        if asking.code:
            return self._allowed(asking, again=owner == asking.owner and form.get("do") == "allow")
        return self._offered(asking, owner, ticket, form) if owner else self.stranger(request, asking)

    def _offered(self, asking: Asking, owner: str, ticket: str, form: FormData, error: str = "") -> Response:
        """Scopes are ticked for the user only the first time. What was unticked since, no server can know."""
        authority = self.authority
        offers = [each | {"choices": authority.choices(asking, each)} for each in authority.offers(owner)]
        offers = [each for each in offers if each["choices"]]
        # A form from an earlier view was sent by a reload.
        sent = form.get("exposure") if form.get("view") == str(asking.views) else None
        for offer in offers:
            kept = form.getlist("scope") if offer["exposure_id"] == sent else []
            offer["ticked"] = kept if asking.views else list(offer["choices"])
        values = {"offers": offers, "afresh": asking.views and not sent, "ticket": ticket, "owner": owner}
        asking.views += bool(offers)
        return page(self.template, 400 if error else 200, asking=asking, error=error, **values)

    def _back(self, asking: Asking, **outcome: str) -> str:
        params, issuer = asking.params, self.authority.origin
        return construct_redirect_uri(str(params.redirect_uri), **outcome, state=params.state, iss=issuer)

    def _allowed(self, asking: Asking, *, again: bool) -> Response:
        # A second click makes the browser drop the first answer, so the client may still lack its code.
        if again and self.authority.access.is_unspent(asking.code):
            return RedirectResponse(self._back(asking, code=asking.code), 303)
        text = "You can close this page. If the client is not connected, start again from there."
        return notice(200, "You allowed this connection", text)

    def _refused(self, asking: Asking) -> Response:
        back = self._back(asking, error="access_denied", error_description="The user refused.")
        response = notice(
            200, "You refused this connection", "Nothing was granted.", ("Tell the client", back)
        )
        if not back.startswith("https:"):  # A site that the user has just refused is not opened unasked.
            response.headers["Refresh"] = f"2; url={back}"
        return response

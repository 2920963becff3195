"""The consent page. It sets no cookie: a browser would send that to the client's own port too."""

import secrets

import jinja2
from mcp.server.auth.provider import construct_redirect_uri
from starlette.datastructures import FormData
from starlette.requests import Request
from starlette.responses import HTMLResponse, RedirectResponse, Response

from memoryguard_hooks import MemoryGuardError
from memoryguard_hooks.storage.tables import Row, timestamp
from memoryguard_hooks.system.shipped import template
from memoryguard_hooks.text.times import clock

from .oauth import Asking, Authority

STYLE = "\n".join(map(template, ("console/static/console.css", "portal/consent.css")))


def _matches(given: object, secret: str) -> bool:
    return secrets.compare_digest(str(given).strip().encode(errors="replace"), secret.encode())


class Consent:
    def __init__(self, authority: Authority, operator_token: str) -> None:
        self._authority, self._operator_token = authority, operator_token
        environment = jinja2.Environment(autoescape=True, undefined=jinja2.StrictUndefined)
        environment.filters["clock"] = clock
        self._page = environment.from_string(template("portal/consent.html"))

    async def answer(self, request: Request) -> Response:
        form = await request.form() if request.method == "POST" else FormData()
        authority, key = self._authority, request.query_params.get("request", "")
        asking = authority.waiting.get(key)
        clients = authority.access.current("clients", "client_id = ?", asking.client_id) if asking else []
        if not (asking and clients) or asking.expires_at <= timestamp():
            return HTMLResponse(self._page.render(asking=None), 410)
        if form.get("do") == "deny":  # Refusing needs no proof.
            return self._back(key, error="access_denied", error_description="The user refused.")
        if not (
            _matches(form.get("token"), self._operator_token) or _matches(form.get("ticket"), asking.ticket)
        ):
            if request.method == "POST":
                return self._shown(asking, clients[0], 403, "That is not this portal's operator token.")
            return self._shown(asking, clients[0], 200)
        if form.get("do") != "allow":
            return self._shown(asking, clients[0], 200, admitted=True)
        try:
            chosen = str(form.get("exposure")), list(map(str, form.getlist("scope")))
            return self._back(key, code=authority.allow(asking, clients[0], *chosen))
        except MemoryGuardError as error:
            return self._shown(asking, clients[0], 400, str(error), admitted=True)

    def _shown(
        self, asking: Asking, client: Row, status: int, error: str = "", *, admitted: bool = False
    ) -> Response:
        """Until the token is given, the page tells nothing that the client does not know."""
        authority = self._authority
        exposures = authority.access.current("exposures") if admitted else []
        offers = [(each, choices) for each in exposures if (choices := authority.choices(asking, each))]
        values = {"asking": asking, "client": client, "error": error, "admitted": admitted, "offers": offers}
        return HTMLResponse(self._page.render(values, scopes=authority.scopes), status)

    def _back(self, key: str, **outcome: str) -> Response:
        params = self._authority.waiting.pop(key).params
        address = construct_redirect_uri(str(params.redirect_uri), **outcome, state=params.state)
        return RedirectResponse(address, 303)

"""HTTP: the SDK's endpoints behind one gate, and a second look at the grant before an answer leaves."""

from collections.abc import Awaitable, Callable, Sequence
from typing import Any

from mcp.server import Server
from mcp.server.auth.handlers.register import RegistrationHandler
from mcp.server.auth.handlers.revoke import RevocationHandler
from mcp.server.auth.handlers.token import TokenHandler
from mcp.server.auth.middleware.bearer_auth import BearerAuthBackend, RequireAuthMiddleware
from mcp.server.auth.middleware.client_auth import ClientAuthenticator
from mcp.server.auth.provider import ProviderTokenVerifier
from mcp.server.auth.routes import build_resource_metadata_url
from mcp.server.auth.settings import ClientRegistrationOptions
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from mcp.server.transport_security import RequestBodyLimitMiddleware
from pydantic import AnyHttpUrl
from starlette.applications import Starlette
from starlette.datastructures import Headers, MutableHeaders
from starlette.exceptions import HTTPException
from starlette.middleware import Middleware
from starlette.middleware.authentication import AuthenticationMiddleware
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse, Response
from starlette.routing import BaseRoute, Route
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from memoryguard_hooks.system.errors import explained

from .consent import Consent
from .oauth import Authority
from .rendering import STYLE
from .scopes import switched_off

Endpoint = Callable[[Request], Awaitable[Response]]

MAX_BODY_BYTES = 256 * 1024
MAX_QUERY_BYTES = 8 * 1024
_HEADERS = {
    # No form-action: browsers apply it to the redirect back to the client, and it cannot name [::1].
    "Content-Security-Policy": "default-src 'none'; style-src 'self'; base-uri 'none'; "
    "frame-ancestors 'none'",
    "Cache-Control": "no-store",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


def _error(status: int, error: str, description: str) -> Response:
    return JSONResponse({"error": error, "error_description": description}, status)


class _Gate:
    """Keeps web pages out, those that rebind their name to this machine included."""

    def __init__(self, app: ASGIApp, authority: Authority, address: str) -> None:
        self._app, self._home, self._origin = app, authority.host.home, authority.origin
        # A reverse proxy may pass the public name on, or put the listener's in its place.
        self._hosts = [[each.partition("://")[2]] for each in (authority.origin, address)]
        self._name = authority.name

    def _objection(self, scope: Scope) -> Response | None:
        headers = Headers(scope=scope)
        if headers.getlist("host") not in self._hosts:
            return _error(421, "invalid_request", f"The {self._name} answers only at {self._origin}.")
        if headers.getlist("origin") not in ([], [self._origin]):
            return _error(
                403, "access_denied", f"The {self._name} takes no requests from other sites' pages."
            )
        if "portal" in switched_off(self._home):
            return _error(503, "temporarily_unavailable", f"The {self._name} was switched off.")
        if len(scope["query_string"]) > MAX_QUERY_BYTES:
            return _error(414, "invalid_request", f"A query holds {MAX_QUERY_BYTES:,} bytes at most.")
        if headers.get("content-type", "").lower().startswith("multipart/"):
            return _error(415, "invalid_request", "Send JSON, or a URL-encoded form.")
        return None

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        started = False

        async def with_headers(message: Message) -> None:
            nonlocal started
            if message["type"] == "http.response.start":
                started = True
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        try:
            await (self._objection(scope) or self._app)(scope, receive, with_headers)
        except ClientDisconnect:
            return None
        except Exception as error:  # noqa: BLE001 - the door
            failure = explained(error, self._home, f"the {self._name}")
            if not started:
                await _error(500, "server_error", str(failure))(scope, receive, with_headers)


def _granted(app: ASGIApp, authority: Authority) -> ASGIApp:
    """The MCP endpoint. An answer is one JSON body, so none of it has left when its headers are ready."""

    async def run(scope: Scope, receive: Receive, send: Send) -> None:
        withheld = False

        async def if_still_granted(message: Message) -> None:
            nonlocal withheld
            if message["type"] == "http.response.start":
                withheld = not authority.access.live(scope["user"].access_token.subject)
            if not withheld:
                await send(message)

        await app(scope, receive, if_still_granted)
        if withheld:
            await checked({**scope, "user": None}, receive, send)

    metadata = build_resource_metadata_url(AnyHttpUrl(authority.resource))
    checked = RequireAuthMiddleware(run, [], metadata, scopes_supported=list(authority.scopes))
    return checked


def _discovery(authority: Authority) -> list[Route]:
    """Written out, since the SDK's documents offer client secrets, and invite other sites' pages."""
    origin, scopes = authority.origin, list(authority.scopes)
    server = {
        "issuer": origin,
        "authorization_endpoint": f"{origin}/authorize",
        "token_endpoint": f"{origin}/token",
        "registration_endpoint": f"{origin}/register",
        "revocation_endpoint": f"{origin}/revoke",
        "scopes_supported": scopes,
        "response_types_supported": ["code"],
        "grant_types_supported": ["authorization_code", "refresh_token"],
        "code_challenge_methods_supported": ["S256"],
        "token_endpoint_auth_methods_supported": ["none"],
        "revocation_endpoint_auth_methods_supported": ["none"],
        "authorization_response_iss_parameter_supported": True,
        "client_id_metadata_document_supported": True,
    }
    resource = {
        "resource": authority.resource,
        "resource_name": "MemoryGuard",
        "authorization_servers": [origin],
        "scopes_supported": scopes,
        "bearer_methods_supported": ["header"],
    }
    return [
        Route("/.well-known/oauth-authorization-server", JSONResponse(server), methods=["GET"]),
        Route("/.well-known/oauth-protected-resource/mcp", JSONResponse(resource), methods=["GET"]),
    ]


def application(
    consent: Consent,
    tools: Server[Any],
    address: str,
    more: Sequence[BaseRoute] = (),
    limited: Callable[[Endpoint], Endpoint] = lambda endpoint: endpoint,
) -> ASGIApp:
    """`address` is the listener's own. `limited` wraps the endpoints that keep something for a stranger."""
    authority = consent.authority
    sessions = StreamableHTTPSessionManager(tools, json_response=True, stateless=True)
    clients = ClientAuthenticator(authority)

    async def token(request: Request) -> Response:
        # The SDK reads the resource here, and leaves it unchecked.
        if not authority.is_ours((await request.form()).get("resource")):
            return _error(400, "invalid_target", f"The only resource here is {authority.resource}.")
        response: Response = await TokenHandler(authority, clients).handle(request)
        return response

    async def refused(request: Request, error: Exception) -> Response:
        assert isinstance(error, HTTPException)
        lost = error.status_code in (404, 405)
        hint = f". The address for clients is {authority.resource}." if lost else ""
        response = _error(error.status_code, "invalid_request", error.detail + hint)
        response.headers.update(error.headers or {})
        return response

    bearer = BearerAuthBackend(ProviderTokenVerifier(authority))
    registration = RegistrationHandler(authority, ClientRegistrationOptions(enabled=True))
    routes = [
        Route("/mcp", AuthenticationMiddleware(_granted(sessions.handle_request, authority), bearer)),
        *_discovery(authority),
        *more,
        Route("/", consent.welcome, methods=["GET"]),
        Route("/register", limited(registration.handle), methods=["POST"]),
        Route("/authorize", limited(consent.authorize), methods=["GET", "POST"]),
        Route(authority.consent_path, consent.answer, methods=["GET", "POST"]),
        Route("/consent.css", Response(STYLE, media_type="text/css"), methods=["GET"]),
        Route("/token", token, methods=["POST"]),
        Route("/revoke", RevocationHandler(authority, clients).handle, methods=["POST"]),
    ]
    return Starlette(
        routes=routes,
        middleware=[
            Middleware(_Gate, authority, address),
            Middleware(RequestBodyLimitMiddleware, MAX_BODY_BYTES),
        ],
        exception_handlers={HTTPException: refused},
        lifespan=lambda app: sessions.run(),
    )

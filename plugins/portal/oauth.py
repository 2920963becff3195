"""The decisions behind the SDK's OAuth endpoints. The SDK parses requests and verifies PKCE."""

import json
import math
import re
import secrets
from datetime import datetime
from typing import NamedTuple

from mcp.server.auth.provider import (
    AccessToken,
    AuthorizationCode,
    AuthorizationParams,
    AuthorizeError,
    OAuthAuthorizationServerProvider,
    RefreshToken,
    RegistrationError,
    TokenError,
)
from mcp.shared.auth import (
    DEFAULT_GRANT_TYPES,
    InvalidRedirectUriError,
    OAuthClientInformationFull,
    OAuthToken,
)
from pydantic import AnyUrl

from memoryguard_hooks import Context, MemoryGuardError
from memoryguard_hooks.governance.screen import masked
from memoryguard_hooks.storage.tables import Row, timestamp

from . import Scope
from .access import TOKEN_SECONDS, Access
from .scopes import checked

CONSENT_SECONDS = 300
MAX_CLIENTS = 64
MAX_WAITING = 64
MAX_REFRESHES = 1_000
# Claude Code registers a `localhost` redirect and no other.
_LOOPBACK = ("127.0.0.1", "[::1]", "localhost")
_MAX_REDIRECTS, _MAX_URI, _MAX_NAME = 16, 500, 80


def _callback(uri: AnyUrl) -> tuple[str | None, ...] | None:
    """What two redirects must share, which is all but the port. None if it is not on this machine."""
    plain = not (uri.username or uri.password) and uri.fragment is None and len(str(uri)) <= _MAX_URI
    local = uri.scheme == "http" and uri.host in _LOOPBACK
    return (uri.host, uri.path or "/", uri.query) if plain and local else None


class Client(OAuthClientInformationFull):
    def validate_redirect_uri(self, redirect_uri: AnyUrl | None) -> AnyUrl:
        if redirect_uri is None:
            return super().validate_redirect_uri(None)
        if _callback(redirect_uri) not in [_callback(uri) for uri in self.redirect_uris or []]:
            raise InvalidRedirectUriError("This client did not register that redirect_uri.")
        return redirect_uri

    def validate_scope(self, requested_scope: str | None) -> list[str] | None:
        """Registering settles nothing about scopes: the user does."""
        return (requested_scope or "").split() or None


class Asking(NamedTuple):
    """A request that waits for the user. `ticket` is in the page only once the operator token was given."""

    client_id: str
    params: AuthorizationParams
    scopes: list[str]
    expires_at: str
    ticket: str


class Authority(OAuthAuthorizationServerProvider[AuthorizationCode, RefreshToken, AccessToken]):
    """Nothing here awaits, so each step is over before the next request's begins."""

    def __init__(self, host: Context, access: Access, scopes: dict[str, Scope], origin: str) -> None:
        self.host, self.access, self.scopes = host, access, scopes
        self.origin, self.resource = origin, f"{origin}/mcp"
        self.waiting: dict[str, Asking] = {}

    def is_ours(self, resource: object) -> bool:
        """Older clients name no resource, and there is only one."""
        return not resource or resource in (self.resource, f"{self.resource}/")

    async def get_client(self, client_id: str) -> Client | None:
        for row in self.access.current("clients", "client_id = ?", client_id):
            return Client(
                client_id=client_id, redirect_uris=row["redirect_uris"], token_endpoint_auth_method="none"
            )
        return None

    async def register_client(self, client_info: OAuthClientInformationFull) -> None:
        """The SDK answers with `client_info`, so it is changed to what was really registered."""
        kept = list(dict.fromkeys(filter(_callback, client_info.redirect_uris or [])))
        if not 0 < len(kept) <= _MAX_REDIRECTS:
            raise RegistrationError(
                "invalid_redirect_uri",
                f"Give 1 to {_MAX_REDIRECTS} redirects to http://127.0.0.1, http://[::1] or http://localhost.",
            )
        # What is not printable could reorder the text around the name, or drive a terminal.
        name = "".join(each if each.isprintable() else " " for each in (client_info.client_name or "")[:500])
        name = masked(self.host.plugins, " ".join(name.split()))[:_MAX_NAME] or "Unnamed client"
        if len(self.access.current("clients")) >= MAX_CLIENTS:
            raise RegistrationError(
                "invalid_client_metadata",
                f"{MAX_CLIENTS} clients are registered. The user can make room with "
                "`memoryguard portal clients` and `memoryguard portal forget`.",
            )
        self.access.register(client_info.client_id, name, list(map(str, kept)))
        client_info.client_name, client_info.redirect_uris = name, kept
        client_info.grant_types = list(DEFAULT_GRANT_TYPES)
        # A secret that any local program can get proves nothing, and the SDK would need it kept in the clear.
        client_info.token_endpoint_auth_method = "none"
        client_info.client_secret = client_info.client_secret_expires_at = None

    async def authorize(self, client: OAuthClientInformationFull, params: AuthorizationParams) -> str:
        if not self.is_ours(params.resource):
            raise AuthorizeError("invalid_target", f"The only resource here is {self.resource}.")
        if not re.fullmatch(r"[A-Za-z0-9_-]{43}", params.code_challenge):
            raise AuthorizeError("invalid_request", "The code_challenge is not an S256 hash.")
        # Clients add scopes of their own, such as offline_access.
        scopes = [name for name in self.scopes if not params.scopes or name in params.scopes]
        try:
            checked(scopes, self.scopes)
        except MemoryGuardError as error:
            raise AuthorizeError("invalid_scope", str(error)) from None
        self.waiting = {key: each for key, each in self.waiting.items() if each.expires_at > timestamp()}
        if len(self.waiting) >= MAX_WAITING:
            raise AuthorizeError(
                "temporarily_unavailable", "Too many requests are waiting. Try in 5 minutes."
            )
        key, ticket = secrets.token_urlsafe(16), secrets.token_urlsafe(32)
        self.waiting[key] = Asking(client.client_id, params, scopes, timestamp(CONSENT_SECONDS), ticket)
        return f"{self.origin}/consent?request={key}"

    def allow(self, asking: Asking, client: Row, exposure_id: str, names: list[str]) -> str:
        """Make the grant that the user chose, and return its code."""
        with self.access.db.transaction():
            for exposure in self.access.current("exposures", "exposure_id = ?", exposure_id):
                scopes = checked(names, self.choices(asking, exposure))
                request = asking.params.model_dump(mode="json", exclude={"state", "scopes", "resource"})
                return self.access.issue("code", self.access.grant(client, exposure, scopes), request)
        raise MemoryGuardError("exposure_not_found", "That project is no longer exposed. Choose again.")

    def choices(self, asking: Asking, exposure: Row) -> dict[str, Scope]:
        return {name: self.scopes[name] for name in asking.scopes if name in exposure["scopes"]}

    async def load_authorization_code(
        self, client: OAuthClientInformationFull, authorization_code: str
    ) -> AuthorizationCode | None:
        if not (grant := self.access.holder("code", authorization_code)):
            return None
        return AuthorizationCode(
            code=authorization_code, expires_at=math.inf, **self._held(grant), **grant["request"]
        )

    async def load_refresh_token(
        self, client: OAuthClientInformationFull, refresh_token: str
    ) -> RefreshToken | None:
        grant = self.access.holder("refresh", refresh_token)
        return RefreshToken(token=refresh_token, **self._held(grant)) if grant else None

    async def load_access_token(self, token: str) -> AccessToken | None:
        if not (grant := self.access.holder("access", token)):
            return None
        if (grant["used_at"] or "") < timestamp(-30):
            with self.access.db.impatient():
                sql = "UPDATE grants SET used_at = ? WHERE grant_id = ?"
                self.access.db.run(sql, (timestamp(), grant["grant_id"]))
        return AccessToken(token=token, **self._held(grant))

    def _held(self, grant: Row) -> Row:
        held = {"client_id": grant["client_id"] or "", "scopes": grant["scopes"]}
        return held | {"resource": self.resource, "subject": grant["grant_id"]}

    async def exchange_authorization_code(
        self, client: OAuthClientInformationFull, authorization_code: AuthorizationCode
    ) -> OAuthToken:
        return self._exchange("code", authorization_code.code, authorization_code.scopes)

    async def exchange_refresh_token(
        self, client: OAuthClientInformationFull, refresh_token: RefreshToken, scopes: list[str]
    ) -> OAuthToken:
        try:
            scopes = checked(scopes, {name: self.scopes[name] for name in refresh_token.scopes})
        except MemoryGuardError as error:
            raise TokenError("invalid_scope", str(error)) from None
        return self._exchange("refresh", refresh_token.token, scopes)

    def _exchange(self, kind: str, token: str, scopes: list[str]) -> OAuthToken:
        """Spend a code or a refresh token. Fewer scopes narrow the grant for good."""
        access, db = self.access, self.access.db
        grant = access.holder(kind, token)
        # Spent tokens are kept, to notice their reuse, so their number needs a limit.
        spent = "SELECT count(*) FROM tokens WHERE grant_id = ? AND kind = 'refresh' AND spent"
        if not grant or db.value(spent, (grant["grant_id"],)) >= MAX_REFRESHES:
            raise TokenError("invalid_grant", "The grant is over. Ask for the user's consent again.")
        left = datetime.fromisoformat(grant["expires_at"]) - datetime.fromisoformat(timestamp())
        with db.transaction():
            access.spend(token)
            db.run("UPDATE grants SET scopes = ? WHERE grant_id = ?", (json.dumps(scopes), grant["grant_id"]))
            return OAuthToken(
                access_token=access.issue("access", grant),
                refresh_token=access.issue("refresh", grant),
                expires_in=min(TOKEN_SECONDS["access"], math.ceil(left.total_seconds())),
                scope=" ".join(scopes),
            )

    async def revoke_token(self, token: AccessToken | RefreshToken) -> None:
        self.access.revoke("The client gave it up.", "grant_id = ?", token.subject)

"""The decisions behind the SDK's OAuth endpoints. The SDK parses requests and verifies PKCE."""

import json
import math
import re
import secrets
from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from datetime import datetime

import anyio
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
from mcp.shared.auth import DEFAULT_GRANT_TYPES, OAuthClientInformationFull, OAuthToken

from memoryguard_hooks import Context, MemoryGuardError, Scope
from memoryguard_hooks.storage.tables import Row, timestamp

from . import client_documents
from .clients import Client, redirects, shown_name
from .grants import REFUSED, TOKEN_SECONDS, Grants
from .scopes import checked, offered, with_needs

CONSENT_SECONDS = 300
_MAX_STATE = 4_000
_ISSUED_ID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}")


@dataclass
class Asking:
    """A request that waits for the user, and then its answer, for a click that comes twice."""

    client: Row
    params: AuthorizationParams
    scopes: list[str]
    expires_at: str
    # In the page only once the user is known.
    ticket: str = field(default_factory=lambda: secrets.token_urlsafe(32))
    views: int = 0  # How often the page has shown scopes to tick.
    owner: str = ""
    code: str = ""
    refused: bool = False


class Authority(OAuthAuthorizationServerProvider[AuthorizationCode, RefreshToken, AccessToken], ABC):
    """Only `identify` awaits, so each other step is over before the next request's begins."""

    name: str
    consent_path = "/consent"
    hosted = False  # Whether a redirect may lead to a web site.
    max_waiting = 64
    max_refreshes = 1_000

    def __init__(self, host: Context, access: Grants, origin: str) -> None:
        self.host, self.access, self.scopes = host, access, offered(host)
        self.origin, self.resource = origin, f"{origin}/mcp"
        self.waiting: dict[str, Asking] = {}
        # Begins each request's key, which so tells whether it is from before a restart.
        self.run = secrets.token_hex(4)
        self._fetches = anyio.CapacityLimiter(8)

    @abstractmethod
    def offers(self, owner: str) -> list[Row]:
        """What this user can grant access to, each with its `exposure_id`, `scopes` and `expires_at`."""

    @abstractmethod
    def make_room(self) -> None:
        """For one more client. Raise if there is none."""

    def is_ours(self, resource: object) -> bool:
        """Older clients name no resource, and there is only one."""
        return not resource or resource in (self.resource, f"{self.resource}/")

    async def get_client(self, client_id: str) -> Client | None:
        row = self.access.one("clients", "client_id = ?", client_id)
        return Client.of(row) if row else None

    async def register_client(self, client_info: OAuthClientInformationFull) -> None:
        """The SDK answers with `client_info`, so it is changed to what was really registered."""
        try:
            kept = redirects(client_info.redirect_uris or [], hosted=self.hosted)
            self.make_room()
        except MemoryGuardError as error:
            if error.code == "invalid_redirect_uri":
                raise RegistrationError("invalid_redirect_uri", str(error)) from None
            raise RegistrationError("invalid_client_metadata", str(error)) from None
        name = shown_name(self.host, client_info.client_name)
        self.access.register(client_info.client_id, name, kept)
        client_info.client_name = name
        client_info.redirect_uris = [uri for uri in client_info.redirect_uris or [] if str(uri) in kept]
        client_info.grant_types = list(DEFAULT_GRANT_TYPES)
        # A secret that any program can get proves nothing, and the SDK would need it kept in the clear.
        client_info.token_endpoint_auth_method = "none"
        client_info.client_secret = client_info.client_secret_expires_at = None

    async def identify(self, client_id: str, redirect_uri: str) -> Row:
        """The client that asks for consent. One without `expires_at` is registered if the user allows it."""
        if client_id.startswith("https://"):
            if not self._fetches.available_tokens:
                raise MemoryGuardError("busy", "Too many clients are being looked up. Reload this page.")
            async with self._fetches:
                document = await client_documents.fetch(client_id)
            name, uris = shown_name(self.host, document.client_name), document.redirect_uris
        elif registered := self.access.one("clients", "client_id = ?", client_id):
            return registered
        elif _ISSUED_ID.fullmatch(client_id):
            # Clients keep an id that has lapsed or was removed. Registering proved nothing, so none is lost.
            sql = "SELECT client_name FROM grants WHERE client_id = ? ORDER BY rowid DESC"
            name, uris = self.access.db.value(sql, (client_id,)) or "Unnamed client", [redirect_uri]
        else:
            raise MemoryGuardError(
                "invalid_client", "No client has that id. Remove this server in the client, and add it again."
            )
        return {"client_id": client_id, "name": name, "redirect_uris": redirects(uris, hosted=self.hosted)}

    async def authorize(self, client: OAuthClientInformationFull, params: AuthorizationParams) -> str:
        assert isinstance(client, Client)
        return self._ask(client.row, params)

    def _ask(self, client: Row, params: AuthorizationParams) -> str:
        """Have a request wait for the user, and return its page's address."""
        if not self.is_ours(params.resource):
            raise AuthorizeError("invalid_target", f"The only resource here is {self.resource}.")
        if not re.fullmatch(r"[A-Za-z0-9_-]{43}", params.code_challenge):
            raise AuthorizeError("invalid_request", "The code_challenge is not an S256 hash.")
        if len(f"{params.state}{params.redirect_uri}") > _MAX_STATE:
            raise AuthorizeError("invalid_request", "The state is too long.")
        # Clients add scopes of their own, such as offline_access.
        if not (scopes := with_needs(params.scopes or self.scopes, self.scopes)):
            raise AuthorizeError("invalid_scope", f"Ask for one or more of: {', '.join(self.scopes)}.")
        now = timestamp()
        self.waiting = {key: each for key, each in self.waiting.items() if each.expires_at > now}
        answered = [key for key, each in self.waiting.items() if each.code or each.refused]
        if len(self.waiting) >= self.max_waiting:
            if not answered:
                raise AuthorizeError("temporarily_unavailable", "Too many requests wait. Try in 5 minutes.")
            del self.waiting[answered[0]]
        key, params.scopes = self.run + secrets.token_urlsafe(16), scopes
        self.waiting[key] = Asking(client, params, scopes, timestamp(CONSENT_SECONDS))
        return f"{self.origin}{self.consent_path}?request={key}"

    def choices(self, asking: Asking, offer: Row) -> dict[str, Scope]:
        return {name: self.scopes[name] for name in asking.scopes if name in offer["scopes"]}

    def allow(self, asking: Asking, owner: str, exposure_id: str, names: list[str]) -> None:
        """Make the grant that the user chose, and its code."""
        with self.access.db.transaction():
            offer = next((each for each in self.offers(owner) if each["exposure_id"] == exposure_id), None)
            if not offer:
                raise MemoryGuardError("exposure_not_found", "That is no longer on offer. Choose again.")
            scopes = checked(names, self.choices(asking, offer))
            grant = self.access.grant(self.registered(asking.client), offer, scopes)
            request = asking.params.model_dump(mode="json", exclude={"state", "scopes", "resource"})
            code = self.access.issue("code", grant, request)
        asking.owner, asking.code = owner, code

    def registered(self, client: Row) -> Row:
        if not (stored := self.access.one("clients", "client_id = ?", client["client_id"])):
            self.make_room()
        elif "expires_at" in client:
            return stored
        return self.access.register(client["client_id"], client["name"], client["redirect_uris"])

    def refuse(self, asking: Asking, owner: str) -> None:
        asking.refused = True
        self.access.grant(asking.client, {"account": owner}, [], ended_at=timestamp(), reason=REFUSED)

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
        self.access.note_use(grant)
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
        # A relay's grant outlives a restart, at which a scope's plugin may have gone.
        held = {name: self.scopes.get(name, Scope(name, "", ())) for name in refresh_token.scopes}
        try:
            scopes = checked(scopes, held)
        except MemoryGuardError as error:
            raise TokenError("invalid_scope", str(error)) from None
        return self._exchange("refresh", refresh_token.token, scopes)

    def _exchange(self, kind: str, token: str, scopes: list[str]) -> OAuthToken:
        """Spend a code or a refresh token. Fewer scopes narrow the grant for good."""
        access, db = self.access, self.access.db
        grant = access.holder(kind, token)
        # Spent tokens are kept, to notice their reuse, so their number needs a limit.
        spent = "SELECT count(*) FROM tokens WHERE grant_id = ? AND kind = 'refresh' AND spent"
        if not grant or db.value(spent, (grant["grant_id"],)) >= self.max_refreshes:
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

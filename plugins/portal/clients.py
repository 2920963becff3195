"""What a client may say about itself: its name, and where the browser is to go back to."""

from collections.abc import Iterable

from mcp.shared.auth import InvalidRedirectUriError, OAuthClientInformationFull
from pydantic import AnyUrl, ValidationError

from memoryguard_hooks import Context, MemoryGuardError
from memoryguard_hooks.governance.screen import masked
from memoryguard_hooks.storage.tables import Row

# Claude Code registers a `localhost` redirect and no other.
LOOPBACK = ("127.0.0.1", "[::1]", "localhost")
MAX_URI = 500
# Besides these, an application's scheme must be a reversed domain name, as RFC 8252 asks.
_EDITORS = ("cursor", "vscode", "vscode-insiders", "trae", "windsurf", "zed")
_MAX_REDIRECTS, _MAX_NAME = 16, 80


def is_loopback(uri: AnyUrl) -> bool:
    return uri.scheme == "http" and uri.host in LOOPBACK


def _compared(uri: AnyUrl) -> object:
    """What two redirects must share. A program on the user's machine takes any port that is free."""
    rest = uri.username, uri.password, uri.fragment
    return (uri.host, uri.path or "/", uri.query, rest) if is_loopback(uri) else str(uri)


def redirects(given: Iterable[AnyUrl | str], *, hosted: bool) -> list[str]:
    """Those that stay on the user's machine and, with `hosted`, those to an HTTPS site."""
    kept = []
    for each in given:
        try:
            uri = AnyUrl(str(each))
        except ValidationError:
            continue
        plain = not (uri.username or uri.password) and uri.fragment is None and len(str(uri)) <= MAX_URI
        own = is_loopback(uri) or uri.scheme in _EDITORS or "." in uri.scheme
        if plain and (own or (hosted and uri.scheme == "https")):
            kept.append(str(each))
    if not 0 < len(set(kept)) <= _MAX_REDIRECTS:
        raise MemoryGuardError(
            "invalid_redirect_uri",
            f"A client needs 1 to {_MAX_REDIRECTS} redirects to {'an HTTPS site, ' * hosted}"
            "http://127.0.0.1, http://[::1], http://localhost or an application's own scheme.",
        )
    return list(dict.fromkeys(kept))


def shown_name(context: Context, name: str | None, otherwise: str = "Unnamed client") -> str:
    # What is not printable could reorder the text around the name, or drive a terminal.
    name = "".join(each if each.isprintable() else " " for each in (name or "")[:500])
    return masked(context.plugins, " ".join(name.split()))[:_MAX_NAME] or otherwise


class Client(OAuthClientInformationFull):
    row: Row

    @classmethod
    def of(cls, row: Row) -> "Client":
        named = {name: row[name] for name in ("client_id", "redirect_uris")}
        return cls(**named, row=row, token_endpoint_auth_method="none")

    def validate_redirect_uri(self, redirect_uri: AnyUrl | None) -> AnyUrl:
        if redirect_uri is None:
            return super().validate_redirect_uri(None)
        if _compared(redirect_uri) not in map(_compared, self.redirect_uris or []):
            raise InvalidRedirectUriError("This client did not register that redirect_uri.")
        return redirect_uri

    def validate_scope(self, requested_scope: str | None) -> list[str] | None:
        """Registering settles nothing about scopes: the user does."""
        return (requested_scope or "").split() or None

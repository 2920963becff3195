"""Who gets in: only a browser that was given this launch's token, and only from the console's own pages."""

import secrets
from collections.abc import Mapping

from memoryguard_hooks.system.loopback import HOST

COOKIE = "memoryguard"
HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
    "connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'",
    "Cache-Control": "no-store",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "X-Frame-Options": "DENY",
}


def matches(given: str, secret: str) -> bool:
    return secrets.compare_digest(given.encode(errors="replace"), secret.encode())


class Gate:
    def __init__(self, port: int) -> None:
        self.port = port
        # Browsers send a cookie to every port of a host. Under a random path, no other server gets ours.
        self.root = f"/{secrets.token_urlsafe(9)}/"
        self.token, self.session, self.csrf = (secrets.token_urlsafe(32) for _ in range(3))
        self._ticket = ""

    def ticket(self) -> str:
        """A token that works once, for a browser's command line, which other users can read."""
        self._ticket = secrets.token_urlsafe(32)
        return self._ticket

    def admits(self, token: str) -> bool:
        if self._ticket and matches(token, self._ticket):
            self._ticket = ""
            return True
        return matches(token, self.token)

    def objection(self, method: str, headers: Mapping[str, str]) -> str:
        """Why a request cannot have come from one of our pages, if it cannot."""
        host = headers.get("host")
        if host not in (f"{HOST}:{self.port}", f"localhost:{self.port}"):
            return f"The console answers only at {HOST}:{self.port}."
        origin = headers.get("origin")
        if (origin or method == "POST") and origin != f"http://{host}":
            return "The console takes requests only from its own pages."
        return ""

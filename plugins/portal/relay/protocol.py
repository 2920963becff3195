"""What a device and its relay say to each other. The device's credential is the bearer token of it all."""

from typing import Annotated, Any
from urllib.parse import urlsplit

import msgspec
from msgspec import Meta, Struct

from memoryguard_hooks import MemoryGuardError

DEVICE_PATH = "/device"  # POST registers, GET tells whether that was confirmed, and DELETE revokes.
LINE_PATH = "/device/line"  # The WebSocket.
# A header of the line. The device changes its value to have all of its grants revoked.
ERA_HEADER = "MemoryGuard-Era"
LINK_SECONDS = 300
MAX_DAYS = 30
MAX_MESSAGE_BYTES = 4 * 2**20  # The longest answer, at its most escaped.
NOT_REGISTERED = 4401  # The code with which the relay closes the line of a device that it does not know.
LOOPBACK = ("127.0.0.1", "::1", "localhost")
_Name = Annotated[str, Meta(min_length=1, max_length=500)]


class Offer(Struct):
    """All that a relay learns of a device."""

    name: _Name
    project_ref: _Name
    project: _Name
    share_group_id: _Name
    scopes: list[str]
    days: Annotated[int, Meta(ge=1, le=MAX_DAYS)]


class Standing(Struct, tag=True):
    """To the device, at first and at each change. It has no account until it is confirmed."""

    account: str | None


class Call(Struct, tag=True):
    """To the device, once. Without a `tool` it asks for their list."""

    id: int
    grant_id: str
    client_id: str | None  # A connection check has none, and may only list.
    client_name: str
    scopes: list[str]
    tool: str | None
    arguments: Any


class Doubt(Struct, tag=True):
    """To the relay: is this call still wanted, and its grant live?"""

    id: int


class Verdict(Struct, tag=True):
    id: int
    live: bool


class Answer(Struct, tag=True):
    id: int
    result: dict[str, Any] | None = None
    error: tuple[str, str] | None = None  # A code and a message.


def encoded(message: Struct) -> str:
    return msgspec.json.encode(message).decode()


def decoded(text: str | bytes, kind: Any) -> Any:
    try:
        return msgspec.json.decode(text, type=kind)
    except (msgspec.MsgspecError, ValueError, RecursionError):
        raise MemoryGuardError(
            "relay_protocol", "That is not what a MemoryGuard relay and its devices say. Check the address."
        ) from None


def origin_of(url: str) -> str:
    """A relay's address as browsers write it. The address for clients, with /mcp, is taken too."""
    try:
        parts = urlsplit(url.strip())
        host, port = (parts.hostname or "").encode("idna").decode(), parts.port
        secure = parts.scheme == "https" or (parts.scheme == "http" and host in LOOPBACK)
        plain = not (parts.username or parts.query or parts.fragment) and parts.path in ("", "/", "/mcp")
    except ValueError:
        host = ""
    if not (host and secure and plain):
        raise MemoryGuardError(
            "invalid_argument",
            "A relay's address is https:// and a host, with no path. Plain http:// is only for loopback.",
        )
    usual = port in (None, 443 if parts.scheme == "https" else 80)
    return f"{parts.scheme}://{f'[{host}]' if ':' in host else host}{'' if usual else f':{port}'}"


def is_plain(origin: str) -> bool:
    """Then it is on loopback, and a proxy that the environment names must not get the credential."""
    return origin.startswith("http:")

"""Client ID metadata documents: a client whose id is an HTTPS address describes itself there.

Anybody can name that address, so the request must not reach the network that this machine is in.
"""

import ipaddress
import socket

import msgspec
from anyio import fail_after, getaddrinfo
from httpx2 import URL, AsyncClient, HTTPError, InvalidURL

from memoryguard_hooks import MemoryGuardError

from .clients import MAX_URI

MAX_BYTES = 16 * 1024
SECONDS = 5
_UNICAST = ipaddress.ip_network("2000::/3")


class Document(msgspec.Struct):
    client_id: str
    redirect_uris: list[str]
    client_name: str | None = None


def _unusable(why: str) -> MemoryGuardError:
    return MemoryGuardError("invalid_client", f"The client's metadata document cannot be used: {why}.")


def is_public(address: str) -> bool:
    found = ipaddress.ip_address(address)
    # The other IPv6 forms can carry an IPv4 address, which a gateway would then visit.
    if found.version == 6 and (found not in _UNICAST or found.sixtofour or found.teredo):
        return False
    return found.is_global and not found.is_multicast


def _address(client_id: str) -> URL:
    url = URL(client_id)
    plain = len(client_id) <= MAX_URI and not url.userinfo and "#" not in client_id
    # A path with dot segments does not come back as it was given.
    if not (plain and url.scheme == "https" and url.host and url.path != "/" and str(url) == client_id):
        raise _unusable("its address must be plain HTTPS, with a path")
    return url


async def _read(url: URL) -> bytes:
    host = url.raw_host.decode()
    found = [each[4][0] for each in await getaddrinfo(host, None, type=socket.SOCK_STREAM)]
    if not all(map(is_public, found)):
        raise _unusable("its host is not on the public internet")
    # To the address that was checked, since a second look-up could give another. A proxy would make one.
    pinned, body = url.copy_with(host=found[0]), b""
    headers = {"Host": url.netloc.decode(), "Accept": "application/json", "Accept-Encoding": "identity"}
    async with (
        AsyncClient(trust_env=False, follow_redirects=False) as client,
        client.stream("GET", pinned, headers=headers, extensions={"sni_hostname": host}) as response,
    ):
        if response.status_code != 200:
            raise _unusable(f"its address answered HTTP {response.status_code}")
        async for part in response.aiter_raw():
            if len(body := body + part) > MAX_BYTES:
                raise _unusable(f"it is over {MAX_BYTES:,} bytes")
    return body


async def fetch(client_id: str) -> Document:
    try:
        with fail_after(SECONDS):
            document = msgspec.json.decode(await _read(_address(client_id)), type=Document)
    except (msgspec.MsgspecError, RecursionError):
        raise _unusable("it is not JSON with a client_id and redirect_uris") from None
    except (HTTPError, InvalidURL, OSError, ValueError):
        raise _unusable("it could not be fetched") from None
    if document.client_id != client_id:
        raise _unusable("it names another client_id")
    return document

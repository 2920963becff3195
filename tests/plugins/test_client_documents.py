"""Client ID metadata documents, from a server of the test's own on loopback."""

import datetime
import json
import socket
import ssl
import threading
from functools import partial
from http.server import BaseHTTPRequestHandler, HTTPServer

import anyio
import httpx2
import pytest
from browser import browser, press  # noqa: F401
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from portal_support import official

from memoryguard_hooks import MemoryGuardError
from memoryguard_hooks.plugins.portal import client_documents
from memoryguard_hooks.plugins.portal.server import Portal
from support import data

# ruff: noqa: F811 - the fixture above

HOST = "editor.invalid"


def refusal(client_id):
    with pytest.raises(MemoryGuardError) as caught:
        anyio.run(client_documents.fetch, client_id)
    return str(caught.value)


def resolving(monkeypatch, *addresses):
    async def look_up(host, port, **options):
        return [(socket.AF_INET, socket.SOCK_STREAM, 0, "", (each, 0)) for each in addresses]

    monkeypatch.setattr(client_documents, "getaddrinfo", look_up)


def certificate():
    key, name = ec.generate_private_key(ec.SECP256R1()), x509.Name.from_rfc4514_string(f"CN={HOST}")
    now, day = datetime.datetime.now(datetime.UTC), datetime.timedelta(days=1)
    made = x509.CertificateBuilder(name, name, key.public_key(), 1, now - day, now + day)
    made = made.add_extension(x509.SubjectAlternativeName([x509.DNSName(HOST)]), critical=False)
    pem, form = serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8
    private = key.private_bytes(pem, form, serialization.NoEncryption())
    return private + made.sign(key, hashes.SHA256()).public_bytes(pem)


@pytest.fixture
def site(tmp_path, monkeypatch):
    """`answers` holds a status and a body for each path. Only here does loopback pass for public."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            server.asked.append(self.path)
            status, body = server.answers[self.path]
            self.send_response_only(status), self.send_header("Location", "/good"), self.end_headers()
            self.wfile.write(json.dumps(body).encode())

    (pem := tmp_path / "site.pem").write_bytes(certificate())
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(pem)
    resolving(monkeypatch, "127.0.0.1")
    monkeypatch.setattr(client_documents, "is_public", lambda address: address == "127.0.0.1")
    trusting = partial(httpx2.AsyncClient, verify=ssl.create_default_context(cafile=pem))
    monkeypatch.setattr(client_documents, "AsyncClient", trusting)
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.socket = tls.wrap_socket(server.socket, server_side=True)
        server.url, server.asked = f"https://{HOST}:{server.server_port}", []
        server.good = {
            "client_id": f"{server.url}/good",
            "client_name": "Editor",
            "redirect_uris": ["http://127.0.0.1/cimd/callback"],
        }
        server.answers = {"/good": (200, server.good)}
        threading.Thread(target=server.serve_forever, args=[0.02]).start()
        yield server
        server.shutdown()


def test_the_guard_refuses_before_any_connection(monkeypatch):
    monkeypatch.setattr(client_documents, "AsyncClient", None)  # Nothing here can connect.
    private = ["127.0.0.1", "10.0.0.1", "192.168.0.1", "169.254.0.1", "100.64.0.1", "0.0.0.0", "224.0.0.1"]
    private += ["::1", "fe80::1", "fd00::1", "::ffff:10.0.0.1", "64:ff9b::a00:1", "2002:a00:1::", "ff0e::1"]
    assert [each for each in private if client_documents.is_public(each)] == []
    assert client_documents.is_public("11.0.0.1") and client_documents.is_public("2a00::1")
    resolving(monkeypatch, "11.0.0.1", "127.0.0.1")
    assert "not on the public internet" in refusal(f"https://{HOST}/client")
    for rest in (
        HOST,
        f"{HOST}/",
        f"a@{HOST}/c",
        f"{HOST}/c#d",
        f"{HOST}/a/../c",
        f"{HOST}/{'c' * 500}",
        "/c",
    ):
        assert "plain HTTPS" in refusal(f"https://{rest}"), rest


def test_a_faulty_document_is_refused_and_no_redirect_is_followed(site):
    for answer, why in (
        ((302, site.good), "HTTP 302"),
        ((200, site.good), "another client_id"),
        ((200, []), "not JSON with"),
        ((200, "x" * 17_000), "over 16,384 bytes"),
    ):
        site.answers["/bad"] = answer
        assert why in refusal(f"{site.url}/bad")
    assert "could not be fetched" in refusal(f"{site.url.replace('editor', 'uncertified')}/good")
    assert set(site.asked) == {"/bad"}


def test_the_official_client_connects_by_its_document(browser, site, user):
    with Portal(str(data()), 0) as portal:
        user.portal_expose()
        with official(browser, portal.url, "Other", client_metadata_url=f"{site.url}/good") as client:
            listing = client.connect()
            assert f"{site.url}/good" in client.page.inner_text("dl")
            client.page.get_by_label("Operator token").fill(portal.operator_token)
            press(client.page, "Continue"), press(client.page, "Allow for shop")
            assert listing.result(60) == ["portal_search", "portal_fetch"]
        (grant,) = user.portal_grants()["items"]
        assert (grant["client_id"], grant["client_name"]) == (f"{site.url}/good", "Editor")

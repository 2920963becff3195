"""Clients of the portal and of a relay: one that takes each step by hand, and the official one."""

import base64
import hashlib
import html
import json
import queue
import re
import secrets
import time
from contextlib import closing, contextmanager
from http.client import HTTPConnection
from types import SimpleNamespace
from urllib.parse import parse_qsl, urlencode, urlsplit

import mcp
import pytest
from anyio.from_thread import start_blocking_portal
from mcp.client.oauth import BrowserAuth

ALL = ["knowledge:read", "journal:read", "journal:write"]
CALLBACK = "http://127.0.0.1:5000/callback"
HOUR = 3600


def query_of(answer):
    """Of the address that an answer leads to, at once or by its link."""
    address = answer.headers["location"] or html.unescape(re.search('<a .*href="(.+?)"', answer.text)[1])
    return dict(parse_qsl(urlsplit(address).query))


def until(condition):
    deadline = time.monotonic() + 60
    while not (found := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.02)
    return found


class Visitor:
    """A client, and the user at its consent page, one step at a time."""

    def __init__(self, portal):
        self.portal, self.verifier = portal, secrets.token_urlsafe(48)

    def send(self, path, body=None, headers=()):
        with closing(HTTPConnection(urlsplit(self.portal.url).netloc, timeout=20)) as connection:
            connection.request("GET" if body is None else "POST", path, body, dict(headers))
            response = connection.getresponse()
            text = response.read().decode()
        parsed = json.loads(text) if text.startswith("{") else None
        return SimpleNamespace(status=response.status, headers=response.headers, text=text, json=parsed)

    def form(self, path, **fields):
        body = urlencode({name: value for name, value in fields.items() if value is not None}, doseq=True)
        return self.send(path, body, {"Content-Type": "application/x-www-form-urlencoded"})

    def register(self, **metadata):
        answer = self.send(
            "/register", json.dumps({"client_name": "Editor", "redirect_uris": [CALLBACK]} | metadata)
        )
        self.client_id = answer.json.get("client_id")
        return answer

    def authorize(self, **changes):
        challenge = base64.urlsafe_b64encode(hashlib.sha256(self.verifier.encode()).digest()).rstrip(b"=")
        asked = {
            "client_id": self.client_id,
            "redirect_uri": CALLBACK,
            "response_type": "code",
            "state": "s 1",
        }
        asked |= {"code_challenge": challenge, "code_challenge_method": "S256", "resource": self.portal.url}
        answer = self.send(f"/authorize?{urlencode({k: v for k, v in (asked | changes).items() if v})}")
        self.page = answer.headers.get("location", "").removeprefix(self.portal.url.removesuffix("/mcp"))
        return answer

    def unlock(self):
        page = self.form(self.page, token=self.portal.operator_token)
        self.hidden = dict(re.findall(r'name="(ticket|exposure|view)" value="(.+?)"', page.text))
        return page

    def allow(self, scopes=ALL, **changes):
        return self.form(self.page, do="allow", scope=scopes, **self.hidden | changes)

    def consented(self, scopes=ALL):
        self.register(), self.authorize(), self.unlock()
        self.code = query_of(self.allow(scopes))["code"]
        return self

    def ask_for_tokens(self, **fields):
        answer = self.form("/token", **{"client_id": self.client_id, "resource": self.portal.url} | fields)
        self.tokens = answer.json if answer.status == 200 else getattr(self, "tokens", None)
        return answer.json

    def exchange(self, **changes):
        fields = {"code": self.code, "code_verifier": self.verifier, "redirect_uri": CALLBACK} | changes
        return self.ask_for_tokens(grant_type="authorization_code", **fields)

    def refresh(self, **changes):
        fields = {"refresh_token": self.tokens["refresh_token"]} | changes
        return self.ask_for_tokens(grant_type="refresh_token", **fields)

    def connected(self, scopes=ALL):
        assert self.consented(scopes).exchange()["scope"] == " ".join(scopes)
        return self

    def post(self, body, headers=()):
        usual = {"Content-Type": "application/json", "Accept": "application/json, text/event-stream"}
        return self.send(
            "/mcp", body, usual | {"Authorization": f"Bearer {self.tokens['access_token']}", **dict(headers)}
        )

    def rpc(self, method, headers=(), **params):
        return self.post(json.dumps({"jsonrpc": "2.0", "id": 1, "method": method, "params": params}), headers)

    def works(self):
        return {200: True, 401: False}[self.rpc("tools/list").status]

    def tools(self):
        return [
            t["name"].removeprefix("memoryguard_") for t in self.rpc("tools/list").json["result"]["tools"]
        ]

    def call(self, tool, **arguments):
        """A tool's data, or the code of its error."""
        result = self.rpc("tools/call", name=f"memoryguard_{tool}", arguments=arguments).json["result"]
        envelope = json.loads(result["content"][0]["text"])
        assert result["isError"] != envelope["ok"]
        return envelope["data"] if envelope["ok"] else envelope["code"]


@pytest.fixture
def wait(monkeypatch):
    """Stops the clock, and moves it on by so many seconds."""
    now = [time.time()]
    monkeypatch.setattr(time, "time", lambda: now[0])
    return lambda seconds: now.append(now.pop() + seconds)


class Official:
    """The SDK's client. Playwright has the test's event loop, so this runs in another thread."""

    def __init__(self, url, thread, page, name, **options):
        self.url, self.thread, self.page, self.opened = url, thread, page, queue.Queue()

        async def open_url(address):
            self.opened.put(address)

        self.auth = BrowserAuth(name, open_url=open_url, **options)

    def start(self, tool=None, **arguments):
        """A future of a tool's envelope or, without one, of the tools' names."""

        async def run():
            async with mcp.Client(self.url, auth=self.auth) as client:
                if not tool:
                    return [
                        each.name.removeprefix("memoryguard_") for each in (await client.list_tools()).tools
                    ]
                return json.loads((await client.call_tool(f"memoryguard_{tool}", arguments)).content[0].text)

        return self.thread.start_task_soon(run)

    def call(self, tool, **arguments):
        envelope = self.start(tool, **arguments).result(60)
        return envelope["data"] if envelope["ok"] else envelope

    def connect(self):
        """Have it ask for consent, and open the page that it names."""
        listing = self.start()
        self.page.goto(self.opened.get(timeout=60))
        return listing


@contextmanager
def official(browser, url, name="Editor", **options):
    with start_blocking_portal() as thread, closing(browser.new_context()) as profile:
        try:
            yield Official(url, thread, profile.new_page(), name, **options)
        finally:
            thread.call(thread.stop, True)

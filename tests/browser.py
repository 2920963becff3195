"""The console in real headless Chromium (`browser` and `console`) or over HTTP (`client`).

Import the fixtures into a test module to use them.
"""

import contextlib
import http.client
import json
import os
import re
import time
from datetime import date
from functools import cached_property
from pathlib import Path
from urllib.parse import urlencode, urlsplit

import chromium
import pytest

from memoryguard_hooks.plugins.console.server import Server
from support import Actor, data

# Read now: every test starts with an empty environment.
IN_CI = bool(os.environ.get("CI"))


def serving(folder=""):
    """A console in this process, for a `with` block."""
    return Server(str(data()), Actor().caller, str(folder))


class Client:
    """Enters by the printed address, as a browser would."""

    def __init__(self, address):
        parts = urlsplit(address)
        self.host, self.root, self.cookie = parts.netloc, parts.path, ""
        self.entry = self.send("GET", f"{parts.path}?{parts.query}")
        self.cookie = self.entry.headers.get("set-cookie", "").partition(";")[0]
        self.project = re.search(r"project=(\w+)|$", parts.query)[1] or ""

    def send(self, method, path, body=None, **headers):
        with contextlib.closing(http.client.HTTPConnection(self.host, timeout=30)) as connection:
            connection.request(method, path, body, {"Cookie": self.cookie, **headers})
            response = connection.getresponse()
            response.text = response.read().decode()
        return response

    def address(self, page, query):
        return f"{self.root}{page}?{urlencode({'project': self.project, **query})}"

    def get(self, page, **query):
        return self.send("GET", self.address(page, query))

    @cached_property
    def csrf(self):
        return re.search(r'name="csrf" value="(.+?)"', self.get("memory").text)[1]

    def post(self, page, do, query=(), **fields):
        body = urlencode({"csrf": self.csrf, "do": do, **fields}, doseq=True)
        answer = self.send("POST", self.address(page, dict(query)), body, Origin=f"http://{self.host}")
        return self.send("GET", answer.headers["location"]) if answer.status == 303 else answer

    def agree(self, page, do, query=(), **fields):
        """Send a form, and say yes to the question that it must lead to."""
        (digest,) = re.findall(r'name="agreed" value="(\w+)"', self.post(page, do, query, **fields).text)
        return self.post(page, do, query, **fields, agreed=digest)

    def finish(self, page, do, **fields):
        """Start a task, wait as the page's script does, and return the first answer's text."""
        first = text = self.post(page, do, **fields).text
        while "data-task" in text:
            time.sleep(0.2)
            text = self.get(page).text
        return first


@pytest.fixture
def client(user, project):
    with serving(project) as server:
        yield Client(server.address())


def transcript(folder, *texts):
    """Claude Code's record of one conversation, in which the user and the agent take turns."""
    path = Path.home() / ".claude/projects/-shop/s1.jsonl"
    path.parent.mkdir(parents=True, exist_ok=True)
    rows = [
        {"type": ("user", "assistant")[at % 2], "uuid": f"u{at}", "timestamp": f"{date.today()}T12:00:00Z"}
        | {
            "cwd": str(folder),
            "message": {"content": text, "usage": {"input_tokens": 1234, "output_tokens": 56}},
        }
        for at, text in enumerate(texts)
    ]
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))


def press(within, name):
    within.get_by_role("button", name=name, exact=True).click()


@pytest.fixture
def browser(tmp_path_factory, monkeypatch):
    if not chromium.PROGRAM:
        (pytest.fail if IN_CI else pytest.skip)("No Chromium on PATH: install `chromium-headless-shell`.")
    from playwright.sync_api import Locator

    def click_and_load(locator, click=Locator.click, **options):
        """Playwright's own returns as the next page begins, and a test could then read half of it."""
        click(locator, **options)
        locator.page.wait_for_load_state()

    monkeypatch.setattr(Locator, "click", click_and_load)
    yield (shared := chromium.running(tmp_path_factory))
    for profile in shared.contexts:
        profile.close()


@pytest.fixture
def console(browser, user, project):
    """`console("rules")` shows that page for the test's project, and returns Playwright's `Page`.

    The test fails on a script error, a breach of the content policy or a request to anywhere else.
    """
    trouble = []
    with serving(project) as server, contextlib.closing(browser.new_context()) as profile:
        root, _, entry = server.address().partition("?")
        page = profile.new_page()
        page.set_default_timeout(20_000)
        page.on("pageerror", lambda error: trouble.append(error))
        page.on("dialog", lambda dialog: (trouble.append(dialog.message), dialog.dismiss()))
        page.on("console", lambda line: "Content Security Policy" in line.text and trouble.append(line.text))
        page.on("request", lambda request: request.url.startswith(root) or trouble.append(request.url))

        def show(name):
            page.goto(f"{root}{name}{'&' if '?' in name else '?'}{entry}")
            return page

        yield show
    assert not trouble

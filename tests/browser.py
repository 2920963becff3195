"""The console in real headless Chromium. Import `browser` and `console` into a test module to use them."""

import contextlib
import os
import shutil

import pytest

from memoryguard_hooks.plugins.console.server import Server
from support import Actor, data

# Read now: every test starts with an empty environment.
IN_CI = bool(os.environ.get("CI"))
CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
FLAGS = [
    *("--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"),
    *("--disable-background-networking", "--disable-component-update"),
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]


def serving(folder=""):
    """A console in this process, for a `with` block."""
    return Server(str(data()), Actor().caller, str(folder))


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    if not CHROMIUM:
        (pytest.fail if IN_CI else pytest.skip)("No chromium on PATH: install Debian's package `chromium`.")
    from playwright.sync_api import sync_playwright

    environment = {"HOME": str(tmp_path_factory.mktemp("chromium")), "PATH": os.defpath}
    with sync_playwright() as playwright:
        launched = playwright.chromium.launch(executable_path=CHROMIUM, args=FLAGS, env=environment)
        with contextlib.closing(launched):
            yield launched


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

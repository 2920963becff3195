"""One headless Chromium for a row of tests. `conftest.py` lines them up, and closes it after the last."""

import contextlib
import os
import shutil

# The shell is the same engine without a browser's windows, which cost more than the pages in them.
_NAMES = ("chromium-headless-shell", "chromium", "chromium-browser")
# Found now: every test starts with an empty environment.
PROGRAM = next(filter(None, map(shutil.which, _NAMES)), None)
FLAGS = [
    *("--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"),
    *("--disable-background-networking", "--disable-component-update"),
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]

_browser, _ending = None, contextlib.ExitStack()


def running(tmp_path_factory):
    global _browser
    if not (_browser and _browser.is_connected()):
        from playwright.sync_api import expect, sync_playwright

        close()
        expect.set_options(timeout=20_000)  # No test may depend on speed.
        environment = {"HOME": str(tmp_path_factory.mktemp("chromium")), "PATH": os.defpath}
        playwright = _ending.enter_context(sync_playwright())
        _browser = playwright.chromium.launch(executable_path=PROGRAM, args=FLAGS, env=environment)
        _ending.callback(_browser.close)
    return _browser


def close():
    """Until then, Playwright holds this thread's event loop, which other tests need."""
    global _browser
    _browser = None
    _ending.close()

"""A real keyring. Import the fixture into a test module to use it."""

import os
import select
import shutil
import signal
import subprocess
from contextlib import suppress

import pytest

# Read now: every test starts with an empty environment.
IN_CI = bool(os.environ.get("CI"))
SECRET_SERVICE = """
printf synthetic | gnome-keyring-daemon --unlock --components=secrets --foreground >/dev/null &
until dbus-send --session --print-reply --dest=org.freedesktop.DBus / org.freedesktop.DBus.ListNames |
    grep -q org.freedesktop.secrets
do kill -0 $! || exit; sleep 0.05; done
echo "$DBUS_SESSION_BUS_ADDRESS"
wait
"""


@pytest.fixture
def secret_service(scratch_home, monkeypatch):
    """gnome-keyring, unlocked, on a bus of its own."""
    needed = ("dbus-run-session", "dbus-send", "gnome-keyring-daemon")
    if missing := [name for name in needed if not shutil.which(name)]:
        (pytest.fail if IN_CI else pytest.skip)(f"No {' or '.join(missing)}: install dbus and gnome-keyring.")
    (runtime := scratch_home / "run").mkdir(0o700)
    monkeypatch.setenv("XDG_RUNTIME_DIR", str(runtime))
    command = ["dbus-run-session", "--", "sh", "-c", SECRET_SERVICE]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, start_new_session=True) as session:
        try:
            assert select.select([session.stdout], [], [], 60)[0], "The Secret Service did not start."
            monkeypatch.setenv("DBUS_SESSION_BUS_ADDRESS", session.stdout.readline().strip())
            yield
        finally:
            with suppress(ProcessLookupError):
                os.killpg(session.pid, signal.SIGKILL)

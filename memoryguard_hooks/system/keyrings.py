"""The operating system's keyring, for which nothing ever stands in."""

import queue
import sys
import threading
from collections.abc import Callable
from importlib import import_module
from typing import Any

from .errors import MemoryGuardError
from .extras import extra_missing

# A locked keyring shows a dialog, and nobody may be there to answer it.
_SECONDS = 45


class Entry:
    """One secret. `extra` names the extra that gives the caller `keyring`."""

    def __init__(self, service: str, account: str, extra: str) -> None:
        self.service, self.account = service, account
        # The system's own store by name: `keyring` would choose any backend, a plaintext one included.
        module, kind = {"darwin": ("macOS", "Keyring"), "win32": ("Windows", "WinVaultKeyring")}.get(
            sys.platform, ("SecretService", "Keyring")
        )
        try:
            self.keyring = getattr(import_module(f"keyring.backends.{module}"), kind)()
        except ImportError as error:
            raise extra_missing(extra) from error

    def put(self, secret: str) -> None:
        self._ask(lambda: self.keyring.set_password(self.service, self.account, secret))

    def get(self) -> str | None:
        secret: str | None = self._ask(lambda: self.keyring.get_password(self.service, self.account))
        return secret

    def remove(self) -> None:
        if self.get() is not None:
            self._ask(lambda: self.keyring.delete_password(self.service, self.account))

    def _ask(self, request: Callable[[], object]) -> Any:
        answers: queue.SimpleQueue[object] = queue.SimpleQueue()

        def run() -> None:
            try:
                answers.put(request())
            except Exception as error:  # noqa: BLE001 - the door to D-Bus or the system's library
                answers.put(error)

        threading.Thread(target=run, daemon=True).start()
        try:
            answer = answers.get(timeout=_SECONDS)
        except queue.Empty:
            answer = TimeoutError(f"no answer in {_SECONDS} s")
        if isinstance(answer, Exception):
            raise MemoryGuardError(
                "backend_unavailable",
                f"The system's keyring cannot be used ({answer}), and no other backend was tried. Unlock it; "
                "on Linux, also give this process the session's DBUS_SESSION_BUS_ADDRESS.",
            ) from answer
        return answer

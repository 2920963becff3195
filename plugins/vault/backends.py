"""Where the key of the unattended wrapping is kept. One backend never stands in for another."""

import queue
import sys
import threading
from collections.abc import Callable
from importlib import import_module
from pathlib import Path
from typing import Any

from platformdirs import user_config_dir

from memoryguard_hooks import MemoryGuardError
from memoryguard_hooks.system.extras import extra_missing

from . import private_files

SERVICE = "memoryguard-vault"
# A locked keyring shows a dialog, and nobody may be there to answer it.
_KEYRING_SECONDS = 45


class OwnerFile:
    def __init__(self, location: str) -> None:
        self.path = Path(location)

    @staticmethod
    def location(name: str) -> str:
        """Outside the data directory, so that a copy of that holds no key."""
        return str(Path(user_config_dir(SERVICE, appauthor=False), f"{name}.key").absolute())

    def put(self, secret: str) -> None:
        private_files.replace(self.path, secret.encode())

    def get(self) -> str | None:
        try:
            return private_files.read(self.path).decode(errors="replace")
        except FileNotFoundError:
            return None

    def remove(self) -> None:
        private_files.remove(self.path)


class Keyring:
    def __init__(self, location: str) -> None:
        self.account = location
        # The system's own store by name: `keyring` would choose any backend, a plaintext one included.
        module, kind = {"darwin": ("macOS", "Keyring"), "win32": ("Windows", "WinVaultKeyring")}.get(
            sys.platform, ("SecretService", "Keyring")
        )
        try:
            self.keyring = getattr(import_module(f"keyring.backends.{module}"), kind)()
        except ImportError as error:
            raise extra_missing("vault") from error

    @staticmethod
    def location(name: str) -> str:
        return name

    def put(self, secret: str) -> None:
        self._ask(lambda: self.keyring.set_password(SERVICE, self.account, secret))

    def get(self) -> str | None:
        secret: str | None = self._ask(lambda: self.keyring.get_password(SERVICE, self.account))
        return secret

    def remove(self) -> None:
        if self.get() is not None:
            self._ask(lambda: self.keyring.delete_password(SERVICE, self.account))

    def _ask(self, request: Callable[[], object]) -> Any:
        answers: queue.SimpleQueue[object] = queue.SimpleQueue()

        def run() -> None:
            try:
                answers.put(request())
            except Exception as error:  # noqa: BLE001 - the door to D-Bus or the system's library
                answers.put(error)

        threading.Thread(target=run, daemon=True).start()
        try:
            answer = answers.get(timeout=_KEYRING_SECONDS)
        except queue.Empty:
            answer = TimeoutError(f"no answer in {_KEYRING_SECONDS} s")
        if isinstance(answer, Exception):
            raise MemoryGuardError(
                "backend_unavailable",
                f"The system's keyring cannot be used ({answer}), and no other backend was tried. Unlock it; "
                "on Linux, also give this process the session's DBUS_SESSION_BUS_ADDRESS.",
            ) from answer
        return answer


BACKENDS: dict[str, type[OwnerFile | Keyring]] = {"keyring": Keyring, "owner-file": OwnerFile}

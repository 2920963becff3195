"""Where the key of the unattended wrapping is kept. One backend never stands in for another."""

from pathlib import Path

from memoryguard_hooks.system import keyrings
from memoryguard_hooks.system.extras import extra_missing

from . import private_files

SERVICE = "memoryguard-vault"


class OwnerFile:
    def __init__(self, location: str) -> None:
        self.path = Path(location)

    @staticmethod
    def location(name: str) -> str:
        """Outside the data directory, so that a copy of that holds no key."""
        try:
            from platformdirs import user_config_dir
        except ImportError as error:
            raise extra_missing("vault") from error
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


class Keyring(keyrings.Entry):
    def __init__(self, location: str) -> None:
        super().__init__(SERVICE, location, "vault")

    @staticmethod
    def location(name: str) -> str:
        return name


BACKENDS: dict[str, type[OwnerFile | Keyring]] = {"keyring": Keyring, "owner-file": OwnerFile}

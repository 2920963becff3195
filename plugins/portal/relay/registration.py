"""This machine as a relay's device: what it registered, and its credential. No backup holds either."""

import json
import os
import secrets
import sys
from contextlib import AbstractContextManager, suppress
from pathlib import Path

from memoryguard_hooks import MemoryGuardError
from memoryguard_hooks.storage.tables import Row, new_id, timestamp
from memoryguard_hooks.system import keyrings
from memoryguard_hooks.system.home import write_private
from memoryguard_hooks.system.locks import held

SERVICE = "memoryguard-relay"
_SHOWN = ("relay", "name", "project_ref", "project", "share_group_id", "scopes", "expires_at", "paused")


class _CredentialFile:
    def __init__(self, path: str) -> None:
        self._path = Path(path)

    def put(self, secret: str) -> None:
        write_private(str(self._path), secret.encode())

    def get(self) -> str | None:
        if not self._path.exists():
            return None
        if sys.platform != "win32" and self._path.stat().st_mode & 0o077:
            raise MemoryGuardError(
                "unsafe_path",
                f"Others can read {self._path}. `chmod 600` it and, if anyone may have, register again.",
            )
        return self._path.read_text(encoding="ascii", errors="ignore").strip()

    def remove(self) -> None:
        self._path.unlink(missing_ok=True)


def keeper(registration: Row) -> _CredentialFile | keyrings.Entry:
    """The one place that the user chose for the credential."""
    if registration["credential_file"]:
        return _CredentialFile(registration["credential_file"])
    return keyrings.Entry(SERVICE, registration["revision"], "relay")


def credential(registration: Row) -> str:
    if found := keeper(registration).get():
        return found
    raise MemoryGuardError(
        "credential_missing",
        f"The device's credential is not in {registration['credential_file'] or 'the keyring'}. Revoke the "
        "device on the relay's page, then run `memoryguard portal unregister --force`.",
    )


def new_credential(registration: Row) -> str:
    keeper(registration).put(secrets.token_urlsafe(32))
    return credential(registration)  # Only what can be read back counts as kept.


def reaches(registration: Row, exposure: Row) -> bool:
    return all(registration[key] == exposure[key] for key in ("project_ref", "share_group_id"))


class Registration:
    """Commands write the registration, and the running portal how its line stands."""

    def __init__(self, home: str) -> None:
        self._path, self._line = Path(home, "portal", "relay.json"), Path(home, "portal", "relay-line.json")

    def locked(self) -> AbstractContextManager[object]:
        os.makedirs(self._path.parent, 0o700, exist_ok=True)
        return held(f"{self._path}.lock", 10, "Another command is changing the registration. Try again.")

    def read(self) -> Row | None:
        try:
            found: Row = json.loads(self._path.read_bytes())
        except FileNotFoundError:
            return None
        except ValueError:
            raise MemoryGuardError(
                "registration_damaged",
                f"{self._path} is damaged. Revoke the device on the relay's page, and delete the file.",
            ) from None
        return found

    def active(self) -> Row | None:
        found = self.read()
        return found if found and not found["paused"] and found["expires_at"] > timestamp() else None

    def write(self, registration: Row) -> Row:
        write_private(str(self._path), json.dumps(registration).encode())
        return registration

    def revoke_grants(self, exposures: list[Row] | None = None) -> str | None:
        """End the relay's grants, or only if they reach one of these exposures, and name that relay.

        It needs no network. A changed registration answers nothing on its old line, and the relay revokes
        before it uses a new one.
        """
        with self.locked():
            found = self.read()
            if not found or not (exposures is None or any(reaches(found, each) for each in exposures)):
                return None
            return str(self.write(found | {"era": new_id("e")})["relay"])

    def delete(self) -> None:
        for path in (self._path, self._line):
            path.unlink(missing_ok=True)

    def _noted(self, registration: Row) -> Row:
        with suppress(FileNotFoundError, ValueError):
            if (line := json.loads(self._line.read_bytes()))["revision"] == registration["revision"]:
                return dict(line)
        return {"revision": registration["revision"], "state": "offline", "account": None, "problem": ""}

    def note(self, registration: Row, state: str, problem: str = "", **more: object) -> None:
        before = self._noted(registration)
        if (line := before | {"state": state, "problem": problem} | more) != before:
            with suppress(OSError):  # A full disk must not end the line.
                write_private(str(self._line), json.dumps(line).encode())

    def status(self, running: bool) -> Row | None:
        if not (found := self.read()):
            return None
        line = self._noted(found)
        if found["expires_at"] <= timestamp():
            line |= {"state": "lapsed", "problem": "Register again."}
        elif found["paused"]:
            line |= {"state": "paused", "problem": ""}
        elif not running and line["state"] != "ended":
            line |= {"state": "offline", "problem": "No portal is running."}
        return {name: found[name] for name in _SHOWN} | line

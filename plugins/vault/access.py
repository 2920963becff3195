"""`access.json`: how this store is enrolled for unattended reads, and its grants."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Literal

import msgspec

from memoryguard_hooks import MemoryGuardError
from memoryguard_hooks.storage.tables import Row, timestamp
from memoryguard_hooks.system.locks import held

from . import private_files
from .errors import damaged
from .layout import Layout


class Enrolment(msgspec.Struct):
    id: str
    store_id: str
    folder: str
    backend: Literal["keyring", "owner-file"]
    location: str
    seal: bytes = b""
    # False from `disable` until the backend has been cleaned.
    enabled: bool = True


class Grant(msgspec.Struct):
    vault_ids: list[str]
    client_file: str
    created_at: str
    token_sha256: str
    seal: bytes = b""
    revoked_at: str | None = None

    def revoke(self) -> None:
        """Without its seal, no edit of the file brings the grant back."""
        self.token_sha256, self.seal, self.revoked_at = "", b"", self.revoked_at or timestamp()


class Access(msgspec.Struct):
    enrolment: Enrolment | None = None
    grants: dict[str, Grant] = {}

    def state(self, layout: Layout) -> str:
        if not self.enrolment or not self.enrolment.enabled:
            # While the wrapping is there, the backend's key opens it, whatever became of this file.
            return "not_enrolled" if layout.unattended_wrapping.exists() else "disabled"
        if self.enrolment.folder != str(layout.folder):
            return "not_enrolled"
        return "enabled" if layout.unattended_wrapping.exists() else "locked"

    def enrolled(self, layout: Layout) -> Enrolment:
        """The enrolment, locked or not."""
        if (state := self.state(layout)) == "disabled":
            raise MemoryGuardError(
                "unattended_disabled",
                f"Unattended access is off in {layout.home}. The user can turn it on with "
                "`memoryguard unattended enable`.",
            )
        if state == "not_enrolled" or not self.enrolment:
            raise not_enrolled(layout)
        return self.enrolment

    def revoke_all(self) -> list[str]:
        live = [grant_id for grant_id, grant in self.grants.items() if not grant.revoked_at]
        for grant_id in live:
            self.grants[grant_id].revoke()
        return live

    def save(self, layout: Layout) -> None:
        private_files.replace(layout.access, msgspec.json.encode(self))


def load(layout: Layout) -> Access:
    try:
        return msgspec.json.decode(layout.access.read_bytes(), type=Access)
    except FileNotFoundError:
        return Access()
    except (ValueError, msgspec.MsgspecError):
        remedy = "Delete it, which ends every grant, and run `memoryguard unattended disable`, then `enable`."
        raise damaged(layout.access, remedy) from None


@contextmanager
def editing(layout: Layout) -> Iterator[Access]:
    """One editor at a time, or a `mint` could write back a grant that was revoked meanwhile."""
    with held(f"{layout.access}.lock", 60, "Another command is changing unattended access. Try again."):
        yield load(layout)


def status(layout: Layout) -> Row:
    access = load(layout)
    shown = ("vault_ids", "client_file", "created_at", "revoked_at")
    return {
        "state": access.state(layout),
        "backend": access.enrolment and access.enrolment.backend,
        "key_location": access.enrolment and access.enrolment.location,
        "grants": [
            {"grant_id": grant_id, **{name: getattr(grant, name) for name in shown}}
            for grant_id, grant in access.grants.items()
        ],
    }


def locked() -> MemoryGuardError:
    return MemoryGuardError(
        "vault_locked", "The vault is locked. The user can run `memoryguard unattended resume`."
    )


def not_enrolled(layout: Layout) -> MemoryGuardError:
    return MemoryGuardError(
        "not_enrolled",
        f"{layout.folder} is not enrolled: it was copied or moved, or its key or access.json is gone or was "
        "changed. The user can run `memoryguard unattended disable`, then `enable`, and mint new grants.",
    )

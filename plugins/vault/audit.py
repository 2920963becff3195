"""The audit log. Each entry is signed and holds the hash of the one before. It names ids, never content."""

import json
import sqlite3
from contextlib import closing
from hashlib import sha256

from memoryguard_hooks import MemoryGuardError
from memoryguard_hooks.operations.arguments import paged
from memoryguard_hooks.storage.tables import Row, timestamp

from .crypto import Signer, is_signed
from .keys import Keys
from .layout import Layout, connect

KEPT = 200_000
CREATED = "created"
_RESTARTED = "log_restarted"
_ROWS = "SELECT number, CAST(entry AS BLOB), CAST(signature AS BLOB) FROM log"


class Log:
    def __init__(self, layout: Layout, keys: Keys) -> None:
        self.db = connect(layout.audit)
        self.signer = Signer(keys.derive("audit"))

    def append(self, action: str, **details: object) -> None:
        with self.db.transaction():
            last = self.db.run(f"{_ROWS} ORDER BY number DESC LIMIT 1")
            if not last and action not in (CREATED, _RESTARTED):
                self.append(_RESTARTED)
                self.append(action, **details)
                return
            number, previous = (last[0][0] + 1, _hash(last[0][1])) if last else (1, None)
            fields = {"number": number, "time": timestamp(), "action": action, **details}
            entry = json.dumps({**fields, "previous": previous}, separators=(",", ":")).encode()
            self.db.run("INSERT INTO log VALUES (?, ?, ?)", (number, entry, self.signer.sign(entry)))
            self.db.run("DELETE FROM log WHERE number <= ?", (number - KEPT,))

    def entries(self, limit: int, offset: int) -> Row:
        """Newest first. One that is not ours is shown as such, and none of its words are."""
        items = [
            json.loads(entry)
            if is_signed(self.signer.signing, entry, signature)
            else {"number": number, "time": "", "action": "bad_signature"}
            for number, entry, signature in self.db.run(
                f"{_ROWS} ORDER BY number DESC LIMIT ? OFFSET ?", (limit, offset)
            )
        ]
        return paged(items, self.db.value("SELECT count(*) FROM log"), offset)

    def verify(self, known_head: str | None = None) -> Row:
        """A chain cannot show that its end was cut off. `known_head`, from an earlier run, can."""
        self.db.verify()
        first: Row = {}
        count, head, found = 0, "", known_head is None
        for number, entry, signature in self.db.stream(f"{_ROWS} ORDER BY number"):
            if not is_signed(self.signer.signing, entry, signature):
                raise _broken(f"Entry {number} is not as it was signed.")
            fields = json.loads(entry)
            if fields["number"] != number or (head and fields["previous"] != head):
                raise _broken(f"Entry {number} does not follow the one before it.")
            first, count, head = first or fields, count + 1, _hash(entry)
            found = found or head == known_head
        if not first:
            raise MemoryGuardError(
                "audit_broken",
                "The audit log was removed or emptied. The next read or change of access starts a new one.",
            )
        if first["number"] > 1 and count < KEPT:
            raise _broken("Its first entries are gone.")
        if not found:
            raise _broken(f"It lacks that head: entries were cut off, or {KEPT:,} have followed it.")
        restarted = first["action"] == _RESTARTED
        return {"entries": count, "since": first["time"], "restarted": restarted, "head": head}

    def close(self) -> None:
        self.db.close()


def note(layout: Layout, keys: Keys, action: str, **details: object) -> None:
    """Commit an entry for what is about to be allowed. If this raises, it must not happen."""
    _commit(layout, keys, action, details, "Refused, because the audit log cannot be written.")


def note_done(layout: Layout, keys: Keys, action: str, **details: object) -> None:
    """Commit an entry afterwards: a broken log must not keep the user from withdrawing access."""
    _commit(layout, keys, action, details, "That was done, but the audit log cannot be written.")


def _commit(layout: Layout, keys: Keys, action: str, details: Row, complaint: str) -> None:
    try:
        with closing(Log(layout, keys)) as log:
            log.append(action, **details)
    except (MemoryGuardError, sqlite3.Error, OSError) as error:
        raise MemoryGuardError("audit_failed", f"{complaint} {error}") from error


def _hash(entry: bytes) -> str:
    return sha256(entry).hexdigest()


def _broken(finding: str) -> MemoryGuardError:
    return MemoryGuardError(
        "audit_broken",
        f"The audit log does not verify. {finding} Move audit.db aside, as evidence, to start a new one.",
    )

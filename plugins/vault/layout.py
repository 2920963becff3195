"""What the vault's folder holds. This needs no extra, so the lock always works.

Whatever opens the vault is in small files that are replaced whole, never in SQLite: no backup, journal or
free page of a database can then bring back an old password, a revoked grant or a key that a lock removed.
"""

import json
import os
from contextlib import closing
from pathlib import Path

from memoryguard_hooks import Database, MemoryGuardError, StoreFile
from memoryguard_hooks.system.home import size

from .errors import damaged, not_initialized
from .private_files import remove

_CONTENTS = (
    (
        # A vault is an entry too, whose parent is ''.
        """CREATE TABLE revisions (
            revision TEXT PRIMARY KEY, parent TEXT NOT NULL, id TEXT NOT NULL,
            number INTEGER NOT NULL, sealed BLOB NOT NULL, UNIQUE (parent, id, number)
        )""",
        """CREATE TABLE chunks (
            id TEXT NOT NULL, content TEXT NOT NULL, position INTEGER NOT NULL, sealed BLOB NOT NULL,
            UNIQUE (id, content, position)
        )""",
    ),
    (
        # Two devices can give one item the same number. `rejected` marks what came with a bad signature.
        """CREATE TABLE signed (
            revision TEXT PRIMARY KEY, parent TEXT NOT NULL, id TEXT NOT NULL,
            number INTEGER NOT NULL, sealed BLOB NOT NULL, follows TEXT NOT NULL,
            key_id TEXT NOT NULL DEFAULT '', content TEXT NOT NULL DEFAULT '',
            size INTEGER NOT NULL DEFAULT 0, digest TEXT NOT NULL DEFAULT '', author TEXT NOT NULL DEFAULT '',
            signature BLOB NOT NULL DEFAULT x'', rejected INTEGER NOT NULL DEFAULT 0
        )""",
        """INSERT INTO signed (revision, parent, id, number, sealed, follows)
        SELECT *, coalesce((
            SELECT revision FROM revisions WHERE parent = this.parent AND id = this.id
            AND number < this.number ORDER BY number DESC LIMIT 1
        ), '') FROM revisions AS this ORDER BY rowid""",
        "DROP TABLE revisions",
        "ALTER TABLE signed RENAME TO revisions",
        "CREATE INDEX revisions_by_place ON revisions (parent, id)",
    ),
)
_AUDIT = (("CREATE TABLE log (number INTEGER PRIMARY KEY, entry BLOB NOT NULL, signature BLOB NOT NULL)",),)


class Layout:
    def __init__(self, home: str) -> None:
        self.home, self.given_home = os.path.realpath(home), home
        self.wrapping_as_named = os.path.join(home, "vault", "key.json")  # Its copies are named after this.
        # Resolved, because an enrolment is bound to it.
        self.folder = Path(self.home, "vault").resolve()
        self.password_wrapping = self.folder / "key.json"
        self.unattended_wrapping = self.folder / "unattended.key"
        self.later_wrapping = self.folder / "unattended.key.later"
        self.unfinished = self.folder / "init.unfinished"
        self.request = self.folder / "request.json"
        self.sync_state, self.clone = self.folder / "sync.json", self.folder / "remote.git"
        self.access = self.folder / "access.json"
        self.contents = StoreFile(os.path.join(home, "vault", "vault.db"), _CONTENTS, expected=True)
        # A file of its own, so that storing a large item holds up no read. It names the grants.
        self.audit = StoreFile(os.path.join(home, "vault", "audit.db"), _AUDIT, local=True)

    def make(self) -> None:
        for folder in (self.home, self.folder):
            os.makedirs(folder, 0o700, exist_ok=True)

    def lock(self) -> bool:
        """Delete the unattended wrapping, which only the password can make again. False if there was none."""
        if not self.folder.is_dir():  # The vault that was meant is elsewhere, and still open.
            raise not_initialized(self.home)
        was_open = remove(self.unattended_wrapping)
        for other in self.folder.glob("unattended.key.*"):  # The later keys, and a killed `resume`'s draft.
            remove(other)
        return was_open


class _Irreplaceable(Database):
    def corrupt(self, detail: str) -> MemoryGuardError:
        """The usual advice, to start the file anew, would lose every item."""
        return damaged(self.path)


def connect(file: StoreFile) -> Database:
    db = (_Irreplaceable if file.migrations is _CONTENTS else Database)(file.path, file.migrations)
    # Some builds of SQLite default to less, and originals are erased on the strength of a commit.
    db.run("PRAGMA synchronous = FULL")
    return db


def erase_item(db: Database, item_id: str) -> None:
    for table in ("revisions", "chunks"):
        db.run(f"DELETE FROM {table} WHERE id = ?", (item_id,))


def store_id(wrapping: Path) -> str:
    """Which vault a `key.json` belongs to, or "" if it cannot be read."""
    try:
        return str(json.loads(wrapping.read_bytes())["store_id"])
    except (OSError, ValueError, KeyError, TypeError):
        return ""


def statements(wrapping: Path) -> dict[str, dict[str, object]]:
    """What a `key.json` claims to be its statements, by their signatures. Nothing here is verified."""
    try:
        found = json.loads(wrapping.read_bytes())["statements"]
        return {each["signature"]: dict(json.loads(each["body"])) for each in found}
    except (OSError, ValueError, KeyError, TypeError):
        return {}


def has_revisions(layout: Layout) -> bool:
    if not size(layout.contents.path):
        return False
    with closing(connect(layout.contents)) as db:
        return bool(db.value("SELECT 1 FROM revisions LIMIT 1"))


def has_vault(layout: Layout) -> bool:
    """What a killed `init` leaves is none."""
    return (layout.password_wrapping.exists() and not layout.unfinished.exists()) or has_revisions(layout)

"""The usage file, and taking token counts into it. It holds no text. Stop hooks import this module."""

from typing import Any

from memoryguard_hooks import Injected, Provider, Setting, Usage
from memoryguard_hooks.hosts.transcripts import OWN_MARK, Meaning
from memoryguard_hooks.lifecycle.following import Follower

MEASURE = Setting("usage.measure", True, "Count tokens from the hosts' transcripts. No text is kept.")
COUNTS = ("input", "output", "cache_read", "cache_write")
BYTES_PER_TOKEN = 4

# Append only: a released migration is never edited.
MIGRATIONS = [
    (
        *Follower.SCHEMA,
        """CREATE TABLE replies (
            provider TEXT, key TEXT, project_ref TEXT NOT NULL, at TEXT NOT NULL,
            input INTEGER, output INTEGER, cache_read INTEGER, cache_write INTEGER,
            PRIMARY KEY (provider, key)
        ) WITHOUT ROWID""",
        """CREATE TABLE injections (
            provider TEXT, key TEXT, project_ref TEXT NOT NULL, at TEXT NOT NULL,
            session TEXT NOT NULL, bytes INTEGER NOT NULL, PRIMARY KEY (provider, key)
        ) WITHOUT ROWID""",
    ),
    # The readers have learnt of more tokens, and of more copies.
    ("UPDATE transcripts SET size = -1, tail = -1",),
]
# A reply's rows can be written while it streams, so the largest count is the final one.
_LARGEST = ", ".join(f"{n} = coalesce(max({n}, excluded.{n}), {n}, excluded.{n})" for n in COUNTS)
_REPLY = f"""INSERT INTO replies VALUES (?, ?, ?, ?, ?, ?, ?, ?)
    ON CONFLICT DO UPDATE SET at = min(at, excluded.at), {_LARGEST}"""


class Meter(Follower):
    file_name = "usage.db"
    migrations = MIGRATIONS
    operation = "usage_import"

    def objection(self, provider: Provider, folder: str) -> str:
        return super().objection(provider, folder) if self.context.settings[MEASURE] else "measuring is off"

    def keep(self, provider: Provider, notes: dict[str, Any], found: list[Meaning]) -> int:
        replies = [each for each in found if isinstance(each, Usage)]
        ours = [each for each in found if isinstance(each, Injected) and OWN_MARK in each.text]
        if not (replies or ours):
            return 0
        db, project = self.db, self.project_of(notes.get("folder", ""))
        session = ascii(notes["session"])
        with db.transaction():
            if (root := notes.get("root", notes["session"])) != notes["session"]:
                # They may have been counted under the fork's own name, before its ancestors were known.
                for key in (notes["session"] + each.key.removeprefix(root) for each in replies):
                    db.run("DELETE FROM replies WHERE provider = ? AND key = ?", (provider.name, key))
            known = "SELECT 1 FROM replies WHERE provider = ? AND key = ?"
            new = sum(not db.value(known, (provider.name, key)) for key in {each.key for each in replies})
            for key, at, *counts in replies:
                db.run(_REPLY, (provider.name, key, project, at or notes["changed_at"], *counts))
            for key, at, text in ours:
                row = (provider.name, key, project, at or notes["changed_at"], session, len(text.encode()))
                db.run("INSERT OR IGNORE INTO injections VALUES (?, ?, ?, ?, ?, ?)", row)
        return new

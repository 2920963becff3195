"""The history file, and taking turns into it. Stop hooks import this module."""

from __future__ import annotations

import json
from typing import TYPE_CHECKING, Any

from memoryguard_hooks import Turn
from memoryguard_hooks.kit import OWN_MARK, Follower, Projects, new_id, text_index, timestamp, without_secrets

from .switches import ARCHIVE, BY_PROJECT, RETENTION, UNENDED, quiet_spells

if TYPE_CHECKING:
    from memoryguard_hooks import Event, Provider
    from memoryguard_hooks.kit import Meaning, Row

INDEX = "turn_index"
MAX_CHARACTERS = 200_000
# The text that a hook masks and indexes by itself.
HOOK_CHARACTERS = 8_000
DAY = 86_400
_LONGEST_WORD = 2_000
_WORD_CHARACTERS = bytes(range(33, 127)).decode()

# Append only: a released migration is never edited.
MIGRATIONS = [
    (
        *Follower.SCHEMA,
        """CREATE TABLE sessions (
            session_id TEXT PRIMARY KEY,  -- the provider's name, a colon and the host's id
            provider TEXT NOT NULL, share_group_id TEXT NOT NULL,
            project_ref TEXT NOT NULL,  -- empty outside a project
            status TEXT NOT NULL DEFAULT 'active',  -- or hidden, or deleted
            continues TEXT,  -- for a fork, the session that holds the turns they share
            turns INTEGER NOT NULL DEFAULT 0, started_at TEXT, ended_at TEXT
        )""",
        """CREATE TABLE turns (
            turn_id INTEGER PRIMARY KEY AUTOINCREMENT,  -- also its number in the text index
            key TEXT NOT NULL UNIQUE, session_id TEXT NOT NULL,
            at TEXT NOT NULL, role TEXT NOT NULL, truncated INTEGER NOT NULL, text TEXT NOT NULL
        )""",
        "CREATE INDEX turns_by_session ON turns (session_id)",
        "CREATE INDEX turns_by_age ON turns (at)",
        # The keys of deleted turns, which a fork's file would otherwise bring back.
        "CREATE TABLE erased (key TEXT PRIMARY KEY) WITHOUT ROWID",
        # So that what was said while archiving was off stays out once it is on again.
        "CREATE TABLE switches (at TEXT NOT NULL, project TEXT NOT NULL, state INTEGER NOT NULL)",
        *text_index.schema(INDEX),
    )
]


def label(session: Row) -> str:
    return json.dumps([session["project_ref"], session["share_group_id"], session["provider"]])


class Archive(Follower):
    file_name = "history.db"
    migrations = MIGRATIONS
    operation = "history_import"

    def is_on(self, folder: str) -> bool:
        # A settings file that is broken or set aside gives defaults, which must not switch archiving on.
        settings = self.context.settings
        if settings.error and not settings.names():
            return False
        if self.exists and any(ended == UNENDED for _, ended in self._quiet_spells(folder)):
            return False
        if switches := settings[BY_PROJECT]:
            for project in self._project_ids(folder):
                if project in switches:
                    return bool(switches[project])
        return bool(settings[ARCHIVE])

    def wants(self, provider: Provider, folder: str) -> bool:
        return self.is_on(folder) and super().wants(provider, folder)

    def is_light(self, found: list[Meaning]) -> bool:
        return sum(len(each.text) for each in found if isinstance(each, Turn)) <= HOOK_CHARACTERS

    def cutoff(self) -> str:
        """The day before which no turn is kept. Whole days, since erasing rewrites the index."""
        days = min(self.context.settings[RETENTION], 10_000)
        return timestamp(-days * DAY)[:10] if days > 0 else ""

    def hear(self, provider: Provider, event: Event, text: str) -> None:
        """Keep a turn that only a hook's event tells of."""
        if self.wants(provider, self.context.workspace):
            turn = Turn(new_id("e"), timestamp(), "user" if event.kind == "prompt" else "assistant", text)
            self.keep(provider, {"session": event.session, "folder": self.context.workspace}, [turn])

    def expire_soon(self) -> None:
        """Have old turns removed, about once a day."""
        cutoff = self.cutoff()
        if cutoff and self.exists and self.db.value("SELECT 1 FROM turns WHERE at < ? LIMIT 1", (cutoff,)):
            self.hand_over("history_expire")

    def keep(self, provider: Provider, notes: dict[str, Any], found: list[Meaning]) -> int:
        cutoff, quiet = self.cutoff(), self._quiet_spells(notes.get("folder", ""))
        turns = {
            f"{provider.name}:{each.key}": each
            for each in found
            if isinstance(each, Turn) and each.at >= cutoff and each.text.strip()
            if each.role == "assistant" or not each.text.lstrip().startswith(OWN_MARK)
            if not any(began <= each.at < ended for began, ended in quiet)
        }
        if not turns:
            return 0
        group = self.group_of(provider)
        session_id = self._session_id(f"{provider.name}:{notes['session']}", group)
        holders = self._holders(list(turns))
        for other in holders.values():
            if other not in (None, session_id):
                notes["continues"] = other
        # Masking is the slow part, so it comes before the lock.
        fresh = {key: (turn, self._cleaned(turn.text)) for key, turn in turns.items() if key not in holders}
        if not fresh:
            return 0
        place = (group, self.project_of(notes.get("folder", "")))
        with self.db.transaction():
            (session,) = self.db.run(
                """INSERT INTO sessions (session_id, provider, share_group_id, project_ref, continues)
                VALUES (?, ?, ?, ?, ?) ON CONFLICT DO UPDATE SET continues = continues RETURNING *""",
                (session_id, provider.name, *place, notes.get("continues")),
            )
            if session["status"] == "deleted":
                self.db.run(
                    "INSERT OR IGNORE INTO erased SELECT value FROM json_each(?)", (json.dumps([*fresh]),)
                )
                return 0
            return self._insert(dict(session), fresh)

    def _session_id(self, name: str, group: str) -> str:
        """What an agent says after a change of group is kept apart, so that the old group cannot read it."""
        name = name.encode(errors="replace").decode()
        query = "SELECT 1 FROM sessions WHERE session_id = ? AND share_group_id != ? AND status != 'deleted'"
        return f"{name}@{group}" if self.db.value(query, (name, group)) else name

    def _quiet_spells(self, folder: str) -> list[tuple[str, str]]:
        switches = self.db.run("SELECT * FROM switches ORDER BY rowid")
        return quiet_spells(map(tuple, switches), self._project_ids(folder)) if switches else []

    def _project_ids(self, folder: str) -> list[str]:
        return Projects(self.context).ids(self.project_of(folder, register=False))

    def _holders(self, keys: list[str]) -> dict[str, str | None]:
        """The session of each key that is known, or None for an erased one."""
        rows = self.db.run(
            """SELECT key, session_id FROM turns WHERE key IN (SELECT value FROM json_each(:keys))
            UNION ALL SELECT key, NULL FROM erased WHERE key IN (SELECT value FROM json_each(:keys))""",
            {"keys": json.dumps(keys)},
        )
        return {row[0]: row[1] for row in rows}

    def _cleaned(self, text: str) -> str:
        if len(text) > MAX_CHARACTERS:  # The last word goes too: half a secret would not be recognised.
            text = text[:MAX_CHARACTERS]
            text = text[:-_LONGEST_WORD] + text[-_LONGEST_WORD:].rstrip(_WORD_CHARACTERS)
        return without_secrets(self.context.plugins, text.strip())

    def _insert(self, session: Row, fresh: dict[str, tuple[Turn, str]]) -> int:
        added, times = [], [*filter(None, (session["started_at"], session["ended_at"]))]
        for key, (turn, text) in fresh.items():
            row = (key, session["session_id"], turn.at, turn.role, len(turn.text) > MAX_CHARACTERS, text)
            # Another process may have come first.
            insert = "INSERT OR IGNORE INTO turns VALUES (NULL, ?, ?, ?, ?, ?, ?) RETURNING turn_id"
            if number := self.db.value(insert, row):
                added.append((number, text))
                times.append(turn.at)
        if added:
            self.db.run(
                "UPDATE sessions SET turns = turns + ?, started_at = ?, ended_at = ? WHERE session_id = ?",
                (len(added), min(times), max(times), session["session_id"]),
            )
        if session["status"] == "active":
            text_index.add(self.db, INDEX, added, label(session))
        return len(added)

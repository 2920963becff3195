"""Turns that several conversations have. One holds them, and when it is deleted the next takes them over."""

from __future__ import annotations

import json
from contextlib import suppress

from memoryguard_hooks import Database, Provider, Turn
from memoryguard_hooks.storage.tables import Row
from memoryguard_hooks.system.hints import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .archive import Archive

_MAX_BASES = 20
SCHEMA = (
    # `conversation` is a session's id without any group.
    "CREATE TABLE shared (key TEXT, conversation TEXT, PRIMARY KEY (key, conversation)) WITHOUT ROWID",
    "CREATE INDEX shared_by_conversation ON shared (conversation)",
    # Of the forks so far, only the parent is known. They may have any turn from before their own first.
    """INSERT OR IGNORE INTO shared SELECT key, replace(sessions.session_id, '@' || share_group_id, '')
    FROM sessions JOIN turns ON turns.session_id = continues AND at <= started_at""",
)


def note_shared(
    db: Database, conversation: str, notes: dict[str, Any], holders: dict[str, str | None]
) -> None:
    """Of a conversation's turns, by their keys, note those that another holds or may come to hold."""
    others = {key: each for key, each in holders.items() if each is not None}
    if others := {key: each for key, each in others.items() if each.partition("@")[0] != conversation}:
        insert = "INSERT OR IGNORE INTO shared SELECT value, ? FROM json_each(?)"
        db.run(insert, (conversation, json.dumps([*others])))
        notes["continues"] = next(filter(None, reversed(others.values())), notes.get("continues"))


def note_base(archive: Archive, provider: Provider, notes: dict[str, Any]) -> None:
    """For a file that only points at the older ones which hold its first turns."""
    keys: list[str] = []
    base = notes.pop("base")
    with suppress(OSError):  # An import names such a file.
        archive.read_first(provider, base[0])
        for _ in range(_MAX_BASES):
            found = list(archive.peek(provider, *base))
            keys[:0] = (f"{provider.name}:{each.key}" for each, _ in found if isinstance(each, Turn))
            if not (base := found and found[0][1].get("base")):
                break
    conversation = f"{provider.name}:{notes['session']}".encode(errors="replace").decode()
    note_shared(archive.db, conversation, notes, dict.fromkeys(keys, "") | archive.holders(keys))


def heirs(db: Database, session_ids: list[str]) -> list[Row]:
    """Each turn of these sessions that another conversation has too, with the oldest such `heir`."""
    if not db.value("SELECT 1 FROM sqlite_master WHERE name = 'shared'"):  # A backup from before a migration.
        return []
    rows = db.run(
        """SELECT turn_id, text, holder.share_group_id, holder.session_id AS holder,
        conversation, fork.session_id AS heir, min(fork.started_at)
        FROM turns JOIN sessions AS holder USING (session_id) JOIN shared USING (key)
        JOIN sessions AS fork ON fork.session_id BETWEEN conversation AND conversation || 'A'
        AND fork.session_id IN (conversation, conversation || '@' || fork.share_group_id)
        WHERE holder.session_id IN (SELECT value FROM json_each(:ids))
        AND fork.session_id NOT IN (SELECT value FROM json_each(:ids)) AND fork.turns
        GROUP BY turn_id""",
        {"ids": json.dumps(session_ids)},
    )
    return list(map(dict, rows))

"""Turns that several conversations have. One holds them, and when it is deleted the next takes them over."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Iterable
from contextlib import suppress

from memoryguard_hooks import Database, Provider, Turn
from memoryguard_hooks.hosts.transcripts import Bookmark, Meaning, first_notes, open_transcript
from memoryguard_hooks.storage.tables import Row, time_of
from memoryguard_hooks.system.hints import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .archive import Archive

_MAX_BASES = 20
# For a row of `sessions`: the first of its turns that another holds, in view and in the same group.
FIRST_SHARED = """(SELECT text
    FROM shared CROSS JOIN turns USING (key) JOIN sessions AS holder USING (session_id)
    WHERE conversation = sessions.session_id AND sessions.status != 'deleted' AND holder.status = 'active'
    AND holder.share_group_id = sessions.share_group_id ORDER BY turn_id LIMIT 1)"""
# The key of a turn that has no id: the first thread of its line of forks, then its place and checksum.
_COUNTED = r"(.+)(/\d+/[0-9a-f]+)"


def conversation_of(provider: Provider, notes: dict[str, Any]) -> str:
    return f"{provider.name}:{notes['session']}".encode(errors="replace").decode()


def former_keys(db: Database, conversation: str, keys: Iterable[str]) -> dict[str, str]:
    """The keys under which a fork's counted turns are known already.

    Which thread is the first of a line depends on the files that are left, and on the release that read them.
    """
    counted = filter(None, (re.fullmatch(_COUNTED, key) for key in keys if "/" in key))
    if not (places := {found[2]: found[0] for found in counted if found[1] != conversation}):
        return {}
    rows = db.run(
        """SELECT key FROM shared WHERE conversation = ?1
        UNION ALL SELECT key FROM turns WHERE session_id = ?1 OR session_id BETWEEN ?1 || '@' AND ?1 || 'A'
        UNION ALL SELECT key FROM erased WHERE key BETWEEN ?1 || '/' AND ?1 || '0'""",
        (conversation,),
    )
    known = filter(None, (re.fullmatch(_COUNTED, row[0]) for row in rows))
    return {places[found[2]]: found[0] for found in known if found[2] in places}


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
    base = notes.pop("base")
    with suppress(OSError):  # An import names such a file.
        archive.read_first(provider, base[0])
    keys = _inherited(archive, provider, base)
    holders = dict.fromkeys(keys, "") | archive.holders(keys)
    note_shared(archive.db, conversation_of(provider, notes), notes, holders)


def _inherited(archive: Archive, provider: Provider, base: Any) -> list[str]:
    keys: list[str] = []
    with suppress(OSError):
        for _ in range(_MAX_BASES):
            if not base:
                break
            found = list(archive.peek(provider, *base))
            keys[:0] = _keys(provider, (each for each, _ in found))
            base = found and found[0][1].get("base")
    return keys


def _keys(provider: Provider, found: Iterable[Meaning]) -> list[str]:
    return [f"{provider.name}:{each.key}" for each in found if isinstance(each, Turn)]


def note_turnless(archive: Archive, provider: Provider, notes: dict[str, Any]) -> None:
    """A conversation whose every turn another holds is one all the same: it is listed, and it inherits."""
    db, conversation = archive.db, conversation_of(provider, notes)
    if db.value("SELECT turns OR status = 'deleted' FROM sessions WHERE session_id = ?", (conversation,)):
        return
    project = archive.project_of(notes.get("folder", ""))
    db.run(
        """INSERT INTO sessions
        SELECT ?1, ?2, share_group_id, ?3, 'active', ?4, 0, min(at), max(at)
        FROM shared CROSS JOIN turns USING (key) JOIN sessions USING (session_id) WHERE conversation = ?1
        GROUP BY share_group_id ORDER BY max(at) DESC LIMIT 1
        ON CONFLICT DO UPDATE SET ended_at = excluded.ended_at WHERE NOT turns""",
        (conversation, provider.name, project, notes["continues"]),
    )


def read_unread(archive: Archive, session_ids: list[str]) -> None:
    """Archive the forks of these sessions that no hook has told of, so that they can inherit."""
    turns = archive.db.run(
        """SELECT provider, key, at FROM turns JOIN sessions USING (session_id)
        WHERE session_id IN (SELECT value FROM json_each(?))""",
        (json.dumps(session_ids),),
    )
    keys, since = {turn["key"] for turn in turns}, min((turn["at"][:10] for turn in turns), default="")
    for provider in filter(None, map(archive.context.plugins.provider, {turn["provider"] for turn in turns})):
        for path in provider.transcripts():
            with suppress(OSError):  # An import names such a file.
                is_unread = time_of(os.path.getmtime(path)) >= since and archive.is_behind(path)
                if is_unread and not keys.isdisjoint(_first_keys(archive, provider, path)):
                    archive.read_first(provider, path)


def _first_keys(archive: Archive, provider: Provider, path: str) -> list[str]:
    """Those of the turns with which a file begins, be they copied into it or only pointed at."""
    if not (reader := provider.transcript_reader()):
        return []
    notes = first_notes(path)
    with open_transcript(path) as file:
        batches = (_keys(provider, found) for found in Bookmark(notes).batches(file, reader))
        own: list[str] = next(filter(None, batches), [])
    return _inherited(archive, provider, notes.get("base")) + own


def drop_empty(db: Database) -> None:
    """Forget the conversations of which no turn is left, with them or with another."""
    sharing = "SELECT conversation FROM shared JOIN turns USING (key)" if _knows_forks(db) else ""
    db.run(f"DELETE FROM sessions WHERE status = 'active' AND NOT turns AND session_id NOT IN ({sharing})")


def _knows_forks(db: Database) -> bool:
    """A backup from before a migration does not."""
    return bool(db.value("SELECT 1 FROM sqlite_master WHERE name = 'shared'"))


def heirs(db: Database, session_ids: list[str]) -> list[Row]:
    """Each turn of these sessions that another conversation has too, with the oldest such `heir`."""
    if not _knows_forks(db):
        return []
    rows = db.run(
        """SELECT turn_id, text, holder.share_group_id, holder.session_id AS holder,
        conversation, fork.session_id AS heir, min(fork.started_at)
        FROM turns JOIN sessions AS holder USING (session_id) JOIN shared USING (key)
        JOIN sessions AS fork ON fork.session_id BETWEEN conversation AND conversation || 'A'
        AND fork.session_id IN (conversation, conversation || '@' || fork.share_group_id)
        WHERE holder.session_id IN (SELECT value FROM json_each(:ids))
        AND fork.session_id NOT IN (SELECT value FROM json_each(:ids)) AND fork.status != 'deleted'
        GROUP BY turn_id""",
        {"ids": json.dumps(session_ids)},
    )
    return list(map(dict, rows))

"""What of a transcript another plugin may show its caller: only what the archive would."""

import json
from itertools import dropwhile
from typing import Any

from memoryguard_hooks import Provider, Step, Turn
from memoryguard_hooks.storage.tables import Row

from . import forks
from .archive import Archive, archivable, follows_purge
from .erasing import PURGED


def readable(
    archive: Archive, provider: Provider, notes: dict[str, Any], found: list[Turn | Step]
) -> list[Turn | Step]:
    context = archive.context
    name = forks.conversation_of(provider, notes)
    if not archive.takes(name):
        return []
    turns = archivable(provider, found)
    purged_at = archive.db.value("SELECT at FROM purges WHERE session_id = ?", (name,))
    allowed = _allowed(archive, provider, notes, turns, purged_at)
    spells, cutoff = archive.spells(provider, notes["folder"]), archive.cutoff()
    kept: list[Turn | Step] = []
    # A step goes with the turn before it, and one that has no time may be from any moment since.
    shut, since = False, ""
    for each in found:
        if isinstance(each, Turn):
            if turn := allowed.get(key := f"{provider.name}:{each.key}"):
                kept.append(turn)
                # The calls that follow a quotation of a purged memory may quote it too.
                shut, since = PURGED in turn.text or (shut and turn.role == "assistant"), turn.at
            elif key in turns:
                shut = True
        elif not shut and (until := each.at or notes["changed_at"]) >= cutoff:
            group = spells.group_during(each.at or since, until)
            kept += [each] if group and (context.caller.operator or group == context.group) else []
    return kept


def _allowed(
    archive: Archive, provider: Provider, notes: dict[str, Any], turns: dict[str, Turn], purged_at: str | None
) -> dict[str, Turn]:
    """Those that the caller may read, by their keys. The archive's word on one that it knows comes first."""
    context = archive.context
    former = forks.former_keys(archive.db, forks.conversation_of(provider, notes), turns)
    keys = {former.get(key, key): key for key in turns}
    known: dict[str, Row] = {
        keys[row["key"]]: dict(row)
        for row in archive.db.run(
            """SELECT key, status, share_group_id, at, text FROM turns JOIN sessions USING (session_id)
            WHERE key IN (SELECT value FROM json_each(:keys))
            UNION ALL SELECT key, 'deleted', '', '', '' FROM erased
            WHERE key IN (SELECT value FROM json_each(:keys))""",
            {"keys": json.dumps([*keys])},
        )
    }
    unread = [(key, turn) for key, turn in turns.items() if key not in known]
    if purged_at:
        unread = list(dropwhile(lambda pair: not follows_purge(pair[1], notes, purged_at), unread))
    by_group = archive.by_group(provider, notes, dict(unread))
    cutoff = archive.cutoff()
    for key, row in known.items():
        if row["status"] == "active" and row["at"] >= cutoff:  # Its text has had purged memories taken out.
            turn = turns[key]._replace(at=row["at"], text=row["text"])
            by_group.setdefault(row["share_group_id"], {})[key] = turn
    groups = by_group if context.caller.operator else [context.group]
    return {key: turn for group in groups for key, turn in by_group.get(group, {}).items()}

"""Hiding, deleting and expiring what is archived. The file zeroes its free pages, so it need not shrink."""

import json
import re
from collections import Counter
from collections.abc import Callable
from pathlib import Path

from memoryguard_hooks import Database, note_erased, text_index
from memoryguard_hooks.extension.manager import OWN_PACKAGE, Plugins
from memoryguard_hooks.memory import deliveries
from memoryguard_hooks.storage import backups
from memoryguard_hooks.storage.tables import Row, timestamp

from . import forks
from .archive import Archive, first_part, label, recount
from .store import INDEX

PURGED = "[purged]"
# A shorter memory would match in turns that have nothing to do with it.
_SHORTEST_PURGED = 8
# Between a day and a conversation, in the note that its turns from before that day are erased.
_EXPIRED = " ended "


def set_hidden(archive: Archive, session: Row, hidden: bool) -> None:
    db, session_id = archive.db, session["session_id"]
    with db.transaction():
        turns = db.run("SELECT turn_id, text FROM turns WHERE session_id = ?", (session_id,))
        for turn in turns:
            text_index.remove(db, INDEX, turn["turn_id"])
        if not hidden:
            text_index.add(db, INDEX, [(turn[0], turn[1]) for turn in turns], label(session))
        status = "hidden" if hidden else "active"
        db.run("UPDATE sessions SET status = ? WHERE session_id = ?", (status, session_id))
    if hidden:
        tell_plugins(archive, [first_part(session)])


def delete(archive: Archive, session: Row, parts: list[Row]) -> Row:
    """Erase a conversation in all its groups. Names what remains, such as memories taken from it."""
    # The first part may have expired, and it is what keeps later turns out.
    archive.db.run(
        """INSERT OR IGNORE INTO sessions (session_id, provider, share_group_id, project_ref)
        VALUES (?, ?, ?, ?)""",
        (first_part(session), session["provider"], session["share_group_id"], session["project_ref"]),
    )
    ids = [first_part(session), *(part["session_id"] for part in parts)]
    kept = kept_by_forks(archive.db, ids)
    left = erase(archive, ids)
    extracted = archive.context.db.run(
        """SELECT memory_id FROM memories
        WHERE json_extract(metadata, '$.evidence.session_id') IN (SELECT value FROM json_each(?))""",
        (json.dumps(ids),),
    )
    remains = {
        "forks": kept,
        "memories": [row[0] for row in extracted],
        "may_remain_in": [f"{path}, which is in use or could not be written." for path in left],
    }
    return {name: found for name, found in remains.items() if found}


def kept_by_forks(db: Database, session_ids: list[str]) -> list[Row]:
    """The conversations that would keep some of these sessions' turns, with how many."""
    counts = Counter(turn["heir"] for turn in forks.heirs(db, session_ids))
    return [{"session_id": heir, "turns": count} for heir, count in counts.items()]


def _hand_down(db: Database, session_ids: list[str]) -> None:
    """Give each fork the turns that it shares with these sessions. A turn stays in its group."""
    changed = set()
    for turn in forks.heirs(db, session_ids):
        query = """SELECT * FROM sessions WHERE share_group_id = :share_group_id AND status != 'deleted'
            AND session_id IN (:conversation, :conversation || '@' || :share_group_id)"""
        new = """INSERT OR REPLACE INTO sessions (session_id, provider, share_group_id, project_ref, status)
            SELECT :conversation || '@' || :share_group_id, provider, :share_group_id, project_ref, status
            FROM sessions WHERE session_id = :heir RETURNING *"""
        heir = dict((db.run(query, turn) or db.run(new, turn))[0])
        db.run("UPDATE turns SET session_id = ? WHERE turn_id = ?", (heir["session_id"], turn["turn_id"]))
        text_index.remove(db, INDEX, turn["turn_id"])
        if heir["status"] == "active":
            text_index.add(db, INDEX, [(turn["turn_id"], turn["text"])], label(heir))
        changed.add((turn["holder"], heir["session_id"]))
    for holder, heir_id in changed:
        db.run("UPDATE sessions SET continues = nullif(?, session_id) WHERE continues = ?", (heir_id, holder))
        recount(db, holder)
        recount(db, heir_id)


def erase(archive: Archive, session_ids: list[str]) -> list[str]:
    """Only the ids stay, so that no import brings the conversations back. Returns the files left unclean."""
    from memoryguard_hooks.transfer.candidates import forget_conversations

    chosen, ids = "session_id IN (SELECT value FROM json_each(?))", json.dumps(session_ids)

    def change(db: Database) -> bool:
        _hand_down(db, session_ids)
        db.run(f"INSERT OR IGNORE INTO erased SELECT key FROM turns WHERE {chosen}", (ids,))
        db.run(f"UPDATE sessions SET status = 'deleted' WHERE {chosen}", (ids,))
        return _drop_turns(db, chosen, ids)

    note_erased(archive.context.home, session_ids)
    left = _everywhere(archive, change) + forget_conversations(archive.context, session_ids)
    return left + tell_plugins(archive, session_ids)


def tell_plugins(archive: Archive, session_ids: list[str], before: str = "") -> list[str]:
    """What a bundled plugin kept outlasts its being switched off, so those are told too."""
    context = archive.context
    off = {name for name, each in context.plugins.known.items() if each["package"] != OWN_PACKAGE}
    plugins = (
        Plugins(context.home, off & set(context.plugins.disabled))
        if context.plugins.disabled
        else context.plugins
    )
    left = plugins.collect(
        "memoryguard_on_erase", str, context=context, session_ids=session_ids, before=before
    )
    failed = plugins.failures.keys() & plugins.implementing("memoryguard_on_erase")
    return left + [f"What the plugin {name} keeps" for name in sorted(failed)]


def expire(archive: Archive) -> int:
    """Remove the turns that are past the retention period, and count them."""
    if not (count := overdue(archive)):
        return 0
    from memoryguard_hooks.transfer.candidates import forget_conversations

    cutoff = archive.cutoff()
    aged = {row[0] for row in archive.db.run("SELECT session_id FROM turns WHERE at < ?", (cutoff,))}

    def change(db: Database) -> bool:
        dropped = _drop_turns(db, "at < ?", cutoff)
        forks.drop_empty(db)
        return dropped

    note_erased(archive.context.home, [f"{cutoff}{_EXPIRED}{session_id}" for session_id in aged])
    _everywhere(archive, change)
    forget_conversations(archive.context, aged)
    tell_plugins(archive, sorted({each.partition("@")[0] for each in aged}), cutoff)
    return count


def expire_again(archive: Archive, erased: set[str]) -> None:
    """Take out of a backup the turns that have expired since it was made."""
    ends = [each.split(_EXPIRED, 1) for each in erased if _EXPIRED in each]
    expired = """turn_id IN (SELECT turn_id FROM json_each(?) AS ended JOIN turns
        ON session_id = json_extract(ended.value, '$[1]') AND at < json_extract(ended.value, '$[0]'))"""

    def change(db: Database) -> bool:
        dropped = _drop_turns(db, expired, json.dumps(ends))
        forks.drop_empty(db)
        return dropped

    _everywhere(archive, change)
    for cutoff in {day for day, _ in ends}:
        tell_plugins(archive, [each.partition("@")[0] for day, each in ends if day == cutoff], cutoff)


def overdue(archive: Archive) -> int:
    return int(archive.db.value("SELECT count(*) FROM turns WHERE at < ?", (archive.cutoff(),)))


def sweep(archive: Archive, apply: bool) -> dict[str, int]:
    hidden = [row[0] for row in archive.db.run("SELECT session_id FROM sessions WHERE status = 'hidden'")]
    counts = {"hidden conversations": len(hidden), "expired turns": overdue(archive)}
    if apply:
        expire(archive)
        archive.db.run("DELETE FROM shared WHERE key IN (SELECT key FROM erased)")
        if hidden:
            forks.read_unread(archive, hidden)
            erase(archive, hidden)
    return counts | {"history bookmarks of deleted transcripts": archive.forget_gone(apply)}


def close_running_turns(archive: Archive, memory_id: str) -> None:
    """Conversations that wrote or were given a memory may still run, and its text will not be known later.

    So what they have said is read now, to be blanked, and the rest of their present turn is kept out.
    """
    context = archive.context
    writers = context.db.run(
        """SELECT DISTINCT provider, session_id FROM decisions WHERE session_id != '' AND provider != ''
        AND (memory_id = :id OR decision_id IN (SELECT decision_id FROM changes WHERE row_key = :id))""",
        {"id": memory_id},
    )
    hosts = dict(map(tuple, context.db.run("SELECT agent_instance_id, provider FROM bindings")))
    readers = [
        (hosts.get(agent) or agent, session) for agent, session in deliveries.readers(context, memory_id)
    ]
    known = {*map(tuple, writers), *readers}
    for name in sorted({name for name, _ in known}):
        if provider := context.plugins.provider(name):
            sessions = [session for host, session in known if host == name and session]
            paths = [path for path in provider.transcripts() if any(map(Path(path).name.count, sessions))]
            archive.take_in([(provider, path) for path in paths])
            for session in sessions:
                archive.db.run(
                    "INSERT OR REPLACE INTO purges VALUES (?, ?)", (f"{name}:{session}", timestamp())
                )


def purge(archive: Archive, bodies: list[str]) -> None:
    """Blank out a memory's wordings wherever a turn quotes one. A paraphrase is beyond us."""
    wordings = sorted({body.strip().rstrip(".。") for body in bodies}, key=len, reverse=True)
    wordings = [each for each in wordings if len(each) >= _SHORTEST_PURGED]
    _everywhere(archive, lambda db: sum(_blank(db, each) for each in wordings) > 0)


def _blank(db: Database, wording: str) -> bool:
    quotation = re.compile(r"\s+".join(map(re.escape, wording.split())), re.IGNORECASE)
    cue = max(re.findall(r"[A-Za-z0-9]+", wording) or wording.split(), key=len)
    query = "SELECT * FROM turns JOIN sessions USING (session_id) WHERE instr(lower(text), lower(?))"
    changed = False
    for turn in db.stream(query, (cue,)):
        if (text := quotation.sub(PURGED, turn["text"])) != turn["text"]:
            changed = True
            db.run("UPDATE turns SET text = ? WHERE turn_id = ?", (text, turn["turn_id"]))
            if turn["status"] == "active":
                text_index.put(db, INDEX, turn["turn_id"], text, label(dict(turn)))
    return changed


def _everywhere(archive: Archive, change: Callable[[Database], bool]) -> list[str]:
    """`change` says whether it found anything. Returns the files in which the text may still be."""
    return backups.erase_for_good(archive.context.home, archive.db, change)


def _drop_turns(db: Database, where: str, value: str) -> bool:
    dropped = db.run(f"DELETE FROM turns WHERE {where} RETURNING turn_id, session_id", (value,))
    for turn in dropped:
        text_index.remove(db, INDEX, turn["turn_id"])
    for session_id in {turn["session_id"] for turn in dropped}:
        recount(db, session_id)
    return bool(dropped)

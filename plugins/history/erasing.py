"""Hiding, deleting and expiring what is archived. The file zeroes its free pages, so it need not shrink."""

import json
import re

from memoryguard_hooks.kit import Row, discard_care_copy, text_index

from .archive import INDEX, Archive, label

PURGED = "[purged]"
# A shorter memory would match in turns that have nothing to do with it.
_SHORTEST_PURGED = 8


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


def delete(archive: Archive, session_id: str) -> None:
    """Erase a conversation, and the copy of the archive that a sweep or a compaction left."""
    erase(archive, [session_id])
    discard_care_copy(archive.context.home, archive.path)


def erase(archive: Archive, session_ids: list[str]) -> None:
    """Only the ids stay, so that no import brings the conversations back."""
    db, chosen, ids = archive.db, "session_id IN (SELECT value FROM json_each(?))", json.dumps(session_ids)
    with db.transaction():
        db.run(f"INSERT OR IGNORE INTO erased SELECT key FROM turns WHERE {chosen}", (ids,))
        _drop_turns(archive, chosen, ids)
        db.run(f"UPDATE sessions SET status = 'deleted' WHERE {chosen}", (ids,))
    archive.db.scrub(shrink=False)


def expire(archive: Archive) -> int:
    """Remove the turns that are past the retention period, and count them."""
    if not overdue(archive):
        return 0
    with archive.db.transaction():
        count = _drop_turns(archive, "at < ?", archive.cutoff())
        archive.db.run("DELETE FROM sessions WHERE status = 'active' AND NOT turns")
    archive.db.scrub(shrink=False)
    return count


def overdue(archive: Archive) -> int:
    return int(archive.db.value("SELECT count(*) FROM turns WHERE at < ?", (archive.cutoff(),)))


def sweep(archive: Archive, apply: bool) -> dict[str, int]:
    hidden = [row[0] for row in archive.db.run("SELECT session_id FROM sessions WHERE status = 'hidden'")]
    counts = {"hidden conversations": len(hidden), "expired turns": overdue(archive)}
    if apply:
        expire(archive)
        if hidden:
            erase(archive, hidden)
    return counts | {"history bookmarks of deleted transcripts": archive.forget_gone(apply)}


def purge(archive: Archive, bodies: list[str]) -> None:
    """Blank out a memory's wordings wherever a turn quotes one. A paraphrase is beyond us."""
    db, changed = archive.db, False
    with db.transaction():
        for body in sorted({body.strip().rstrip(".。") for body in bodies}, key=len, reverse=True):
            if len(body) < _SHORTEST_PURGED:
                continue
            quotation = re.compile(r"\s+".join(map(re.escape, body.split())), re.IGNORECASE)
            cue = max(re.findall(r"[A-Za-z0-9]+", body) or body.split(), key=len)
            query = "SELECT * FROM turns JOIN sessions USING (session_id) WHERE instr(lower(text), lower(?))"
            for turn in db.connection.execute(query, (cue,)):
                if (text := quotation.sub(PURGED, turn["text"])) != turn["text"]:
                    changed = True
                    db.run("UPDATE turns SET text = ? WHERE turn_id = ?", (text, turn["turn_id"]))
                    if turn["status"] == "active":
                        text_index.put(db, INDEX, turn["turn_id"], text, label(dict(turn)))
    if changed:
        archive.db.scrub(shrink=False)
        discard_care_copy(archive.context.home, archive.path)


def _drop_turns(archive: Archive, where: str, value: str) -> int:
    db = archive.db
    dropped = db.run(f"DELETE FROM turns WHERE {where} RETURNING turn_id, session_id", (value,))
    for turn in dropped:
        text_index.remove(db, INDEX, turn["turn_id"])
    for session_id in {turn["session_id"] for turn in dropped}:
        db.run(
            """UPDATE sessions SET (turns, started_at, ended_at) =
            (SELECT count(*), min(at), max(at) FROM turns WHERE session_id = :id) WHERE session_id = :id""",
            {"id": session_id},
        )
    return len(dropped)

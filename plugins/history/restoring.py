"""The archive's part in restoring a backup."""

from memoryguard_hooks import Restoring
from memoryguard_hooks.system.errors import tolerated
from memoryguard_hooks.system.home import size

from . import erasing
from .archive import Archive, first_part


def prepare(restoring: Restoring) -> None:
    with Archive(restoring.backup) as theirs:
        sessions = {row["session_id"]: dict(row) for row in theirs.db.run("SELECT * FROM sessions")}
        renamed = set(restoring.project_ids.values())
        for session in sessions.values():
            if session["project_ref"] in renamed and session["status"] == "active":
                erasing.set_hidden(theirs, session, False)  # The index labels each turn with its project.
        if deleted := [each for each in restoring.erased & sessions.keys() if sessions[each]["turns"]]:
            erasing.erase(theirs, deleted)
        erasing.expire_again(theirs, restoring.erased)
        # What others took from a conversation that is hidden here must not bring it back into view.
        with tolerated("store_corrupt"), Archive(restoring.here) as ours:
            hidden = ours.db.run("SELECT * FROM sessions WHERE status = 'hidden'") if size(ours.path) else []
            erasing.tell_plugins(theirs, [first_part(dict(row)) for row in hidden])


def merge(restoring: Restoring) -> dict[str, int]:
    """A conversation that is hidden or deleted here stays so, and a turn that is here keeps its text."""
    added = 0
    with Archive(restoring.here) as ours, Archive(restoring.backup) as theirs:
        for session in map(dict, theirs.db.run("SELECT * FROM sessions ORDER BY started_at")):
            turns = theirs.db.run("SELECT * FROM turns WHERE session_id = :session_id ORDER BY 1", session)
            added += ours.take_over(session, list(map(dict, turns)))
        with ours.db.transaction():
            for row in theirs.db.run("SELECT * FROM shared"):
                ours.db.run("INSERT OR IGNORE INTO shared VALUES (?, ?)", tuple(row))
        with ours.db.transaction():  # So that no import brings back what was deleted there.
            for (key,) in theirs.db.run("SELECT key FROM erased"):
                ours.db.run(
                    "INSERT OR IGNORE INTO erased SELECT ?1 WHERE ?1 NOT IN (SELECT key FROM turns)", (key,)
                )
    return {"turns": added}

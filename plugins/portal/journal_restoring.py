"""The journal's part in restoring a backup."""

from collections import Counter

from memoryguard_hooks import Database, Restoring
from memoryguard_hooks.storage import tables

from . import journal_store as store


def prepare(restoring: Restoring) -> None:
    with store.opened(restoring.backup) as theirs:
        if purged := restoring.erased & {row[0] for row in theirs.run("SELECT task_id FROM tasks")}:
            for task_id in purged:
                store.erase(theirs, task_id)
            theirs.scrub()


def merge(restoring: Restoring) -> dict[str, int]:
    """Events are numbered, so a task gains the backup's later ones only if it has had no others here."""
    counts: Counter[str] = Counter()
    with store.opened(restoring.here) as ours, store.opened(restoring.backup) as theirs:
        for task in theirs.run("SELECT * FROM tasks ORDER BY rowid"):
            with ours.transaction():
                here, there = (_marks(db, task["task_id"]) for db in (ours, theirs))
                if here[: len(there)] != there[: len(here)]:
                    counts["tasks kept as they are here"] += 1
                elif len(there) > len(here):
                    counts["tasks"] += tables.add_new(ours, "tasks", task)
                    later = "SELECT * FROM events WHERE task_id = ? AND number > ?"
                    for event in map(dict, theirs.run(later, (task["task_id"], len(here)))):
                        # A retry's key may have been used again here, and is of no use any more.
                        counts["events"] += tables.add_new(ours, "events", event | {"operation": None})
                    ours.run(
                        """UPDATE tasks SET status = :status, events = :events, updated_by = :updated_by,
                        updated_at = :updated_at WHERE task_id = :task_id""",
                        dict(task),
                    )
    return counts


def _marks(db: Database, task_id: str) -> list[tuple[str, str]]:
    """Not the texts, which a release changes."""
    rows = db.run("SELECT author, created_at FROM events WHERE task_id = ? ORDER BY number", (task_id,))
    return [(author, at) for author, at in rows]

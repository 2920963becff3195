"""A team's records: copies of files in a repository, each served only in the checkouts that have its file.

A plugin keeps them, with a row of `copies` for each checkout that holds one. They speak for no other reader,
so they never absorb, replace or hold back a memory of the user's.
"""

from __future__ import annotations

import os

from ..system.hints import TYPE_CHECKING, NamedTuple
from .checkouts import storable

if TYPE_CHECKING:
    from ..storage.database import Database
    from ..storage.tables import Row
    from .context import Context

TEAM = "the team"  # Their author. No agent's name has a space.
FOLDER = ".memoryguard/memories"
KEEP_UP = "memoryguard_keep_up"
PLACES = "checkout:"
ANSWERS = "share:"  # With a project's id, the place of what the user has said of its folder.


def owns(record: Row) -> bool:
    return record.get("agent_instance_id") == TEAM


def place(root: str) -> str:
    return PLACES + storable(root)


def keep_up(context: Context) -> None:
    """Have the team's records follow this checkout's files, before any is read."""
    if not context.checkout or context.probe:
        return
    root, db = context.checkout.root, context.db
    # Elsewhere, a hook need not import the plugin.
    is_used = db.value("SELECT 1 FROM places WHERE instr(place, ?) = 1", (ANSWERS,))
    if os.path.isdir(os.path.join(root, FOLDER)) or (
        is_used and (_is_known(db, place(root)) or _is_known(db, f"{ANSWERS}{context.project}"))
    ):
        context.plugins.call(KEEP_UP, context=context)
    for top in context.enclosing.values():
        Holdings(context).at(top)


def _is_known(db: Database, place: str) -> bool:
    return bool(db.value("SELECT 1 FROM places WHERE place = ?", (place,)))


class Holdings(NamedTuple):
    """The team's records in a context's checkout. Nothing is looked up until one of them is met."""

    context: Context

    def has(self, memory_id: str) -> bool:
        checkout, db = self.context.checkout, self.context.db
        if not self.context.plugins.implementing(KEEP_UP):  # Nobody would notice that its file has gone.
            return False
        places = {row[0] for row in db.run("SELECT place FROM copies WHERE memory_id = ?", (memory_id,))}
        if not checkout:
            return any(each.startswith(PLACES) for each in places)
        if any(place(root) in places for root in (checkout.root, *self.context.enclosing.values())):
            return True
        # While a busy or read-only store keeps a new checkout from being followed, the others' rules hold.
        rule = (
            "SELECT 1 FROM memories WHERE memory_id = ? AND project_ref = ? AND injection_policy = 'always'"
        )
        is_new = places and not _is_known(db, place(checkout.root))
        return bool(is_new and db.value(rule, (memory_id, self.context.project)))

    def at(self, root: str) -> Holdings:
        """Those of another checkout, brought up to date."""
        there = self.context.elsewhere(root)
        there.db, there.runtime, there.probe = self.context.db, self.context.runtime, self.context.probe
        keep_up(there)
        return Holdings(there)


def apart(db: Database, first: Row, second: Row) -> bool:
    """Whether both are the team's and no checkout has the two, as with one file on two branches."""
    together = """SELECT 1 FROM copies AS one JOIN copies AS other USING (place)
        WHERE one.memory_id = ? AND other.memory_id = ?"""
    return owns(first) and owns(second) and not db.value(together, (first["memory_id"], second["memory_id"]))

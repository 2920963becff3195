"""The vault's part in restoring a backup. It moves sealed rows, and so needs neither password nor extra."""

from collections import defaultdict
from contextlib import closing

from memoryguard_hooks import Database, Restoring
from memoryguard_hooks.storage import tables
from memoryguard_hooks.system.home import size

from .layout import Layout, connect, erase_item, statements, store_id


def clash(restoring: Restoring) -> str:
    ours, theirs = Layout(restoring.here.home), Layout(restoring.backup.home)
    if size(str(ours.password_wrapping)):
        own = store_id(ours.password_wrapping)
        if not own:
            return "The vault's key.json is damaged here: move it aside, and restore again. Or"
        is_same = own == store_id(theirs.password_wrapping)
    else:  # With its key lost, it is known by its revisions.
        with closing(connect(ours.contents)) as here, closing(connect(theirs.contents)) as there:
            own_revisions = set().union(*_revisions(here).values())
            is_same = not own_revisions or any(map(own_revisions.intersection, _revisions(there).values()))
    if not is_same:
        return "The vault here is another one, under another key."
    known = statements(ours.password_wrapping)
    unknown = [
        said for signature, said in statements(theirs.password_wrapping).items() if signature not in known
    ]
    if size(str(ours.password_wrapping)) and not all(said.get("purges") for said in unknown):
        return "The backup's vault has keys or devices that this one lacks, and those cannot be merged."
    return ""


def prepare(restoring: Restoring) -> None:
    with closing(connect(Layout(restoring.backup.home).contents)) as theirs:
        theirs.run("PRAGMA secure_delete = ON")
        with theirs.transaction():
            for item_id in restoring.erased & _revisions(theirs).keys():
                erase_item(theirs, item_id)


def merge(restoring: Restoring) -> dict[str, int]:
    """An item that was changed on both sides keeps both revisions, in conflict."""
    added = 0
    here, there = (Layout(each.home).contents for each in (restoring.here, restoring.backup))
    with closing(connect(here)) as ours, closing(connect(there)) as theirs, ours.transaction():
        known = _revisions(ours)
        for entry_id, revisions in _revisions(theirs).items():
            if revisions - known[entry_id]:
                for row in theirs.stream("SELECT * FROM chunks WHERE id = ?", (entry_id,)):
                    tables.add_new(ours, "chunks", row)
                for row in theirs.run("SELECT * FROM revisions WHERE id = ? ORDER BY number", (entry_id,)):
                    added += tables.add_new(ours, "revisions", row)
    return {"revisions": added}


def _revisions(db: Database) -> dict[str, set[str]]:
    found = defaultdict(set)
    for entry_id, revision in db.run("SELECT id, revision FROM revisions ORDER BY rowid"):
        found[entry_id].add(revision)
    return found

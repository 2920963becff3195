"""Keeping the memories of an instruction file in line with it, after its import."""

import json
import os
from collections import Counter
from time import monotonic

from ..governance.screen import masked
from ..memory import followed
from ..memory.context import Context
from ..storage import tables
from ..storage.tables import Row
from ..system.locks import held
from ..text.tilde import with_home
from .mirroring import Mirror
from .reading import Document, Reader

# A prompt waits for this work. What is left over is done at the next one.
SECONDS = 2.0
MAX_BYTES, MAX_NEW = 2**17, 300  # Of one change, with the files that it newly includes.
_KEY = "file = :file AND project_ref IS :project_ref AND share_group_id = :share_group_id"


def _key(mirror: Mirror) -> Row:
    return {"file": mirror.name, "project_ref": mirror.project, "share_group_id": mirror.context.group}


def widen(mirror: Mirror) -> None:
    """An included file still applies where the includers of earlier imports do."""
    for row in tables.select(mirror.context.db, "followed", _KEY, _key(mirror)):
        mirror.document.reach = list(dict.fromkeys([*json.loads(row["reach"]), *mirror.document.reach]))


def start(mirror: Mirror, *, finished: bool = True) -> None:
    """Follow a file from the state in which it was read. Its changes join the import that began it."""
    context, document = mirror.context, mirror.document
    earlier = tables.select(context.db, "followed", _KEY, _key(mirror))
    sessions = [row["session_id"] for row in earlier if not _is_undone(context, row)]
    row = {
        **_key(mirror),
        "root": document.root,
        "session_id": [*sessions, context.caller.session][0],
        "stamp": document.stamp if finished else "",
        "reach": json.dumps(document.reach),
        "digests": json.dumps(list(mirror.taken)),
    }
    with context.db.transaction():
        stop(mirror)
        tables.insert(context.db, "followed", row)


def stop(mirror: Mirror) -> None:
    mirror.context.db.run(f"DELETE FROM followed WHERE {_KEY}", _key(mirror))


def names(context: Context) -> list[str]:
    """The files that are followed for this project, or for every one."""
    rows = tables.select(context.db, "followed", "project_ref IS NULL OR project_ref = ?", (context.project,))
    return [row["file"] for row in rows if not _is_undone(context, row)]


def _is_undone(context: Context, row: Row) -> bool:
    all_undone = "SELECT min(undone_by IS NOT NULL) FROM decisions WHERE session_id = :session_id"
    return bool(context.db.value(all_undone, row))


def catch_up(context: Context) -> list[str]:
    """Take in the changes of the followed files. Returns a sentence for each that the user should know of."""
    deadline, told = monotonic() + SECONDS, []
    with held(os.path.join(context.home, "follow.lock"), SECONDS, "Another process is reading the files."):
        for row in followed.changed(context):
            if monotonic() > deadline:
                break
            folder = row["root"] if row["project_ref"] else ""
            there = Context(context.app, context.caller._replace(session=row["session_id"]), folder)
            there.db, there.settings, there.group = context.db, context.settings, row["share_group_id"]
            told += _follow(there, row, deadline)
    return [masked(context.plugins, each) for each in told]


def _follow(context: Context, row: Row, deadline: float) -> list[str]:
    db, scope = context.db, "project" if row["project_ref"] else "user"
    document = Document(row["path"], row["root"], True, json.loads(row["reach"]))
    known = set(json.loads(row["digests"]))
    # The project was linked to another or, if none of the memories is here, a new one has its folder.
    is_elsewhere = context.project != row["project_ref"]
    if _is_undone(context, row) or (is_elsewhere and not Mirror(context, document, scope).held):
        db.run(f"DELETE FROM followed WHERE {_KEY}", row)
        return []
    alike = "project_ref IS :project_ref AND share_group_id = :share_group_id"
    others = {
        os.path.normpath(os.path.join(row["root"], with_home(each["file"])))
        for each in tables.select(db, "followed", alike, row)
    }
    reader = Reader(context, [], MAX_BYTES)
    reader.read([document], known=others)
    if (
        len({tables.digest(note.body) for each in reader.documents.values() for note in each.notes} - known)
        > MAX_NEW
    ):
        document.error = f"{document.path} has over {MAX_NEW} new statements: run `memoryguard import` on it."
        reader.documents = {document.path: document}
    told = []
    # The file itself comes last, so that it counts as changed until its new includes have begun.
    for each in reversed(reader.documents.values()):
        if each.error:
            told.append(f"{each.error} Its memories stay as they were.")
        else:
            told += _take_in(Mirror(context, each, scope, known if each is document else ()), deadline)
    if document.error or is_elsewhere:
        db.run(f"UPDATE followed SET stamp = :now WHERE {_KEY}", row | {"now": document.stamp})
    return told


def _take_in(mirror: Mirror, deadline: float) -> list[str]:
    counts, finished = Counter[str](), False
    try:
        for item in mirror.run():
            if item["outcome"] not in ("deduplicated", "skipped"):
                counts[item["outcome"]] += 1
                if monotonic() > deadline:
                    break
        else:
            finished = True
    finally:  # The file may change again before the rest is done.
        start(mirror, finished=finished)
    listed = ", ".join(f"{outcome}: {count}" for outcome, count in counts.items())
    return [f"{mirror.name} has changed, and its memories with it ({listed})."] if counts else []

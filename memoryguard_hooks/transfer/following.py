"""Keeping the memories of an instruction file in line with it, after its import."""

import json
import math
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
from . import rule_folders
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
    document = mirror.document
    state = {"stamp": document.stamp if finished else "", "digests": json.dumps(list(mirror.taken))}
    _put(mirror.context, _key(mirror) | state | {"root": document.root, "reach": json.dumps(document.reach)})


def _put(context: Context, row: Row) -> None:
    earlier = tables.select(context.db, "followed", _KEY, row)
    sessions = [each["session_id"] for each in earlier if not _is_undone(context, each)]
    with context.db.transaction():
        context.db.run(f"DELETE FROM followed WHERE {_KEY}", row)
        tables.insert(context.db, "followed", row | {"session_id": [*sessions, context.caller.session][0]})


def stop(mirror: Mirror) -> None:
    mirror.context.db.run(f"DELETE FROM followed WHERE {_KEY}", _key(mirror))


def set_for_folders(mirror: Mirror, top: str, *, follow: bool) -> None:
    """Start or stop following the rules folders that hold a file, as far up as `top`."""
    context = mirror.context
    for name, path in rule_folders.around(mirror.name, mirror.document.path, top):
        row = _key(mirror) | {"file": name, "root": mirror.document.root, "stamp": followed.stamp(path)}
        same = tables.select(context.db, "followed", f"{_KEY} AND stamp = :stamp", row)
        if not follow:
            context.db.run(f"DELETE FROM followed WHERE {_KEY}", row)
        elif not same or _is_undone(context, same[0]):
            known = dict.fromkeys(rule_folders.names(context, path), False)
            _put(context, row | {"reach": "[]", "digests": json.dumps(known)})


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
        waiting = followed.changed(context)
        while waiting and monotonic() <= deadline:
            row = waiting.pop(0)
            folder = row["root"] if row["project_ref"] else ""
            there = Context(context.app, context.caller._replace(session=row["session_id"]), folder)
            there.db, there.settings, there.group = context.db, context.settings, row["share_group_id"]
            if rule_folders.is_one(row):
                told += _follow_folder(there, row, waiting)
            else:
                told += _follow(there, row, deadline)
    return [masked(context.plugins, each) for each in told]


def _follow_folder(context: Context, row: Row, waiting: list[Row]) -> list[str]:
    """A new file joins `waiting`. Nobody imported it, so its memories go when it does, as with a branch."""
    db, scope = context.db, "project" if row["project_ref"] else "user"
    if _is_undone(context, row) or context.project != row["project_ref"]:
        db.run(f"DELETE FROM followed WHERE {_KEY}", row)
        return []
    stamp, names = followed.stamp(row["path"]), rule_folders.names(context, row["path"])
    before: dict[str, bool] = json.loads(row["digests"])
    # What was imported and has gone stays known: it may come back with its branch.
    after = {name: added for name, added in before.items() if name in names or not added}
    place = {name: row[name] for name in ("project_ref", "share_group_id", "root")}
    told = []
    for name in before.keys() - after.keys():
        for gone in tables.select(db, "followed", _KEY, place | {"file": row["file"] + name}):
            if not rule_folders.is_one(gone):
                document = Document(os.path.join(row["path"], name), row["root"], True, [])
                told += _take_in(Mirror(context, document, scope, json.loads(gone["digests"])), math.inf)
    new = [name for name in names if name not in before]
    if is_flood := len(new) > rule_folders.MAX_ADDED:
        told.append(f"{row['path']} has {len(new):,} new files: run `memoryguard import` on it.")
    for name in new:
        path, entry = os.path.normpath(os.path.join(row["path"], name)), place | {"file": row["file"] + name}
        after[name] = not is_flood
        if not is_flood:
            reach = json.dumps(Reader(context, []).document(path).reach)
            blank = {"stamp": "", "reach": reach, "digests": "{}" if rule_folders.is_one(entry) else "[]"}
            if not tables.select(db, "followed", _KEY, entry):
                _put(context, entry | blank)
            waiting += [each | place | {"path": path} for each in tables.select(db, "followed", _KEY, entry)]
    state = {"stamp": stamp, "digests": json.dumps(after)}
    db.run(f"UPDATE followed SET stamp = :stamp, digests = :digests WHERE {_KEY}", row | state)
    return told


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

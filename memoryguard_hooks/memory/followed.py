"""The instruction files whose memories follow them. Asking whether one has changed costs a `stat`."""

import os

from ..storage import tables
from ..storage.tables import Row
from ..system.errors import MemoryGuardError, log_error
from ..text.tilde import with_home
from .context import OPERATOR, Caller, Context


def stamp(path: str) -> str:
    """Something that changes when the file does, or "" if there is none."""
    try:
        status = os.stat(path)
    except OSError:
        return ""
    return f"{status.st_mtime_ns} {status.st_size} {status.st_ino}"


def changed(context: Context) -> list[Row]:
    """Those of this project, and of every project, that differ from when they were read, with `path`.

    The checkout that was imported is followed, since other worktrees can be on other branches. A file that is
    missing has not changed: people delete what they have imported.
    """
    root = context.checkout.root if context.checkout else ""
    here = "project_ref IS NULL OR project_ref = ? OR root = ? ORDER BY seq"
    found = []
    for row in tables.select(context.db, "followed", here, (context.project, root)):
        if row["project_ref"] and not (row["root"] and os.path.isdir(row["root"])):
            row["root"] = root  # It has moved.
        row["path"] = os.path.normpath(os.path.join(row["root"], with_home(row["file"])))
        if stamp(row["path"]) not in ("", row["stamp"]):
            found.append(row)
    return found


def keep_up(context: Context) -> None:
    """Take in what has changed, before anything is recalled."""
    if context.probe or not changed(context):
        return
    # The user asked for it with the import, whoever happens to notice the change.
    user = Context(context.app, Caller(OPERATOR, "import", operator=True), context.workspace)
    user.db, user.runtime, user.settings = context.db, context.runtime, context.settings
    try:
        with context.db.waiting_at_most(0.5):
            user.call("memory_follow")
    except Exception as error:  # noqa: BLE001 - it must not cost the rules, and the next reader tries again
        if not isinstance(error, MemoryGuardError) or error.code not in ("busy", "store_unwritable"):
            log_error(context.home, "following files", error)

"""Export and import."""

import contextlib
import os
from collections.abc import Iterator
from typing import Literal

from ..governance.ledger import has_decisions
from ..memory import projects
from ..memory.context import Context
from ..memory.fields import Scope
from ..storage.database import Database
from ..storage.tables import Row, new_id
from ..system.errors import MemoryGuardError
from ..text.tilde import with_home
from .catalog import operation

MAX_EXPORT_BYTES = 2**30


@operation("memory", operator=True)
def memory_export(
    context: Context, *, path: str, project: str | None = None, format: Literal["jsonl", "markdown"] = "jsonl"
) -> Row:
    """Write an owner-only JSON Lines file: everything but quarantined originals or, with a project's
    id, name or folder, only its live, shared memories. As Markdown, it holds live memories alone."""
    from ..transfer import archive, plain_notes

    target, writer = os.path.realpath(with_home(path)), plain_notes if format == "markdown" else archive
    if not writer.replaceable(target):
        raise MemoryGuardError(
            "invalid_argument", f"{target} exists and is no export in this format. Name a new file."
        )
    chosen = projects.require(context.db, project) if project else None
    counts = writer.write(context.db, target, chosen)
    return {"path": target, "format": format, "project_ref": chosen, "counts": counts}


@operation("memory", changes=True, operator=True)
def memory_import(
    context: Context,
    *,
    path: str,
    scope: Scope | None = None,
    preview: bool = False,
    accept_rules: bool = False,
    follow: bool = True,
) -> Row:
    """Merge in an export, or turn a Markdown file or a folder of them into memories.

    accept_rules is the user's yes to an export's rules and locks, and to its changes to theirs. With follow,
    the memories of an instruction file change when it does.
    """
    from pathlib import Path

    from ..transfer import finding, notes

    source = Path(with_home(path))
    if not source.exists():
        raise MemoryGuardError("import_invalid", f"{source} does not exist. Check the path.")
    # One session id for all its decisions, so that one undo takes the whole import back.
    context.caller = context.caller._replace(door="import", session=new_id("i"))
    with _on_a_copy(context) if preview else notes.undoable(context, context.caller.session):
        if source.is_dir() or finding.is_notes(source):
            result = notes.import_notes(context, source, scope, follow=follow)
        else:
            result = _import_export(context, str(source), accept_rules)
        changed = has_decisions(context.db, context.caller.session)
    return {
        **result,
        "preview": preview,
        "session_id": context.caller.session if changed and not preview else None,
    }


@operation("memory", changes=True, operator=True)
def memory_follow(context: Context) -> Row:
    """Take in what has changed in the imported instruction files. Recall and search do so themselves."""
    from ..lifecycle import telling
    from ..transfer import following

    if news := following.catch_up(context):
        more = f" And {len(news) - 3} more like that." * (len(news) > 3)
        telling.warn(context, f"MemoryGuard: {' '.join(news[:3])}{more} See `memoryguard log`.", again=True)
    return {"news": news}


@contextlib.contextmanager
def _on_a_copy(context: Context) -> Iterator[None]:
    """A long rehearsal on the store itself would keep agents from writing."""
    import tempfile

    store = context.db
    with tempfile.TemporaryDirectory(dir=context.home) as folder:
        store.copy_to(path := os.path.join(folder, "preview.db"))
        with contextlib.closing(Database(path, None)) as context.db, context.db.transaction(keep=False):
            try:
                yield
            finally:
                context.db = store


def _import_export(context: Context, path: str, accept_rules: bool) -> Row:
    from ..transfer import archive
    from ..transfer.merging import Merger
    from ..transfer.spool import spooled

    if os.path.getsize(path) > MAX_EXPORT_BYTES:
        raise MemoryGuardError("import_invalid", f"{path} is over 1 GiB, the most that an export may hold.")
    with spooled() as content:
        try:
            with open(path, encoding="utf-8-sig") as file:
                archive.read(path, file, content)
        except UnicodeError as error:
            refusal = f"{path} is not UTF-8 text. Save it as UTF-8."
            raise MemoryGuardError("import_invalid", refusal) from error
        return Merger(context, content, accept_rules=accept_rules).run()

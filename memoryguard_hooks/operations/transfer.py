"""Export and import."""

import contextlib
import os
from collections.abc import Iterator

from ..catalog import operation
from ..context import Context
from ..errors import MemoryGuardError
from ..memory.records import Scope
from ..storage.database import Database
from ..storage.tables import Row, new_id

MAX_EXPORT_BYTES = 2**30


@operation("memory", operator=True)
def memory_export(context: Context, *, path: str) -> Row:
    """Write everything to an owner-only JSON Lines file. Quarantined originals are left out."""
    from ..transfer import archive

    target = os.path.realpath(os.path.expanduser(path))
    if not archive.replaceable(target):
        raise MemoryGuardError("invalid_argument", f"{target} exists and is no export. Name a new file.")
    return {"path": target, "counts": archive.write(context.db, target)}


@operation("memory", changes=True, operator=True)
def memory_import(context: Context, *, path: str, scope: Scope | None = None, preview: bool = False) -> Row:
    """Merge in an export, or turn a Markdown file or a folder of them into memories."""
    from pathlib import Path

    from ..transfer import notes

    source = Path(path).expanduser()
    if not source.exists():
        raise MemoryGuardError("import_invalid", f"{source} does not exist. Check the path.")
    # One session id for all its decisions, so that one undo takes the whole import back.
    context.caller = context.caller._replace(door="import", session=new_id("i"))
    with _on_a_copy(context) if preview else contextlib.nullcontext():
        if source.is_dir() or source.suffix.lower() in notes.SUFFIXES or source.name == ".cursorrules":
            result = notes.import_notes(context, source, scope)
        else:
            result = _import_export(context, str(source))
        changed = context.db.value("SELECT 1 FROM decisions WHERE session_id = ?", (context.caller.session,))
    return {
        **result,
        "preview": preview,
        "session_id": context.caller.session if changed and not preview else None,
    }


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


def _import_export(context: Context, path: str) -> Row:
    from ..transfer import archive
    from ..transfer.merging import Merger

    if os.path.getsize(path) > MAX_EXPORT_BYTES:
        raise MemoryGuardError("import_invalid", f"{path} is over 1 GiB, the most that an export may hold.")
    try:
        with open(path, encoding="utf-8-sig") as file:
            content = archive.read(path, file)
    except UnicodeError as error:
        raise MemoryGuardError("import_invalid", f"{path} is not UTF-8 text. Save it as UTF-8.") from error
    return Merger(context, content).run()

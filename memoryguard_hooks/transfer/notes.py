"""Importing Markdown notes through the write path. They become ordinary memories, never rules."""

import os
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from ..governance.ledger import has_decisions
from ..governance.screen import masked
from ..memory.context import Context
from ..storage.tables import Row
from ..system.errors import MemoryGuardError
from . import following
from .finding import files_under
from .mirroring import Mirror
from .reading import Reader

_CLOSE_CALLS = """SELECT count(*) FROM links WHERE kind = 'pending' AND link_id IN (
    SELECT row_key FROM changes JOIN decisions USING (decision_id) WHERE session_id = ?)"""


def import_notes(
    context: Context,
    path: Path,
    scope: str | None,
    *,
    follow: bool = True,
    one_of_all: bool = False,
    part: str | None = None,
) -> Row:
    """Import a file, or the notes under a folder: one that cannot be read is named, and the rest go on.

    `one_of_all`: the rest of the file's folder is imported too. `part` is read in place of the file's text.
    """
    left_out: list[str] = []
    reader, named = Reader(context, left_out), os.path.abspath(path)
    if part is not None:
        reader.texts[os.path.realpath(named)] = part
    if path.is_dir():
        reader.read(map(reader.document, files_under(named, left_out)))
    else:
        first = reader.document(named)
        reader.read([first], named=first.path)
        if error := reader.documents.get(os.path.realpath(named), first).error:
            raise MemoryGuardError("import_invalid", masked(context.plugins, error))
    items: list[Row] = []
    followed: list[str] = []
    total = sum(len(document.notes) for document in reader.documents.values())
    for document in reader.documents.values():
        file = masked(context.plugins, document.path)
        if document.error:
            reason = masked(context.plugins, document.error)
            items.append({"file": file, "text": "", "outcome": "unreadable", "reason": reason})
            continue
        mirror = Mirror(context, document, scope)
        following.widen(mirror)
        paths = {"paths": mirror.paths} if mirror.paths else {}
        for item in mirror.run():
            items.append({"file": file, **item, **paths})
            context.progress(min(len(items), total), total)
        if follow and mirror.is_followed and file == document.path:
            following.start(mirror)
            followed.append(file)
        else:
            following.stop(mirror)
        if mirror.is_followed and file == document.path:
            top = Path(document.path).anchor if one_of_all else os.path.realpath(named)
            following.set_for_folders(mirror, top, follow=follow)
    counts = Counter(item["outcome"] for item in items)
    return {
        "counts": dict(counts),
        "items": items,
        "left_out": [masked(context.plugins, each) for each in left_out],
        "close_calls": context.db.value(_CLOSE_CALLS, (context.caller.session,)),
        "waiting": waiting_for_user(context, context.caller.session, counts),
        "followed": followed,
    }


@contextmanager
def undoable(context: Context, session: str) -> Iterator[None]:
    """An import that is stopped or fails keeps what it has written, so its exception names the undo."""
    try:
        yield
    except BaseException as error:
        with suppress(MemoryGuardError):
            if has_decisions(context.db, session):
                error.add_note(f"A part was imported. To undo: memoryguard undo --session {session}")
        raise


def waiting_for_user(context: Context, session: str, counts: Counter[str]) -> list[str]:
    """What the imports of a session, with these outcomes, left to be settled."""
    close_calls = context.db.value(_CLOSE_CALLS, (session,))
    waiting = {
        "Conflicts to settle with `memoryguard conflicts list`": counts["conflicted"],
        "Held back, in `memoryguard quarantine list`": counts["quarantined"],
        "Close calls, both kept, for an agent or the console's Risks page to judge": close_calls,
    }
    return [f"{what}: {count}." for what, count in waiting.items() if count]

"""Importing Markdown notes through the write path. They become ordinary memories, never rules."""

import os
from collections import Counter
from pathlib import Path

from ..governance.screen import masked
from ..governance.write import write
from ..memory.context import Context
from ..storage import tables
from ..storage.tables import Row
from ..system.errors import MemoryGuardError
from ..text.decoding import NOT_TEXT, decode
from ..text.markdown import LeftOut, statements
from ..text.native_notes import Note

SUFFIXES = (".md", ".markdown", ".mdc", ".txt")
MAX_FILES = 2_000
MAX_FILE_BYTES = 2**20
MAX_STATEMENTS = 10_000


def import_notes(context: Context, path: Path, scope: str | None) -> Row:
    """Import a file, or the notes under a folder: one that cannot be read is named, and the rest go on."""
    items: list[Row] = []
    notes: list[tuple[Path, Note]] = []
    left_out: list[str] = []
    for file in _files(path, left_out):
        passed_over: LeftOut = {}
        try:
            notes += [(file, note) for note in statements(text_of(file), passed_over)]
        except MemoryGuardError as error:
            if file == path:
                raise
            items.append({"file": str(file), "text": "", "outcome": "unreadable", "reason": str(error)})
        for what, lines in passed_over.items():
            left_out.append(f"Left out of {file}: {what} (line {', '.join(map(str, lines))}).")
        if len(notes) > MAX_STATEMENTS:
            raise MemoryGuardError(
                "import_invalid", f"{path} holds over {MAX_STATEMENTS:,} statements. Import a part of it."
            )
    items += [{"file": str(file), **_import(context, file, note, scope)} for file, note in notes]
    left_out = [masked(context.plugins, each) for each in left_out]
    return {"counts": dict(Counter(item["outcome"] for item in items)), "items": items, "left_out": left_out}


def _files(path: Path, left_out: list[str]) -> list[Path]:
    if not path.is_dir():
        return [path]

    def unlisted(error: OSError) -> None:
        left_out.append(f"Left out: {error.filename}, which cannot be read ({error.strerror}).")

    found: list[Path] = []
    for folder, folders, names in os.walk(path, onerror=unlisted):
        folders[:] = [name for name in folders if not name.startswith(".") and name != "node_modules"]
        files = (Path(folder, name) for name in names if not name.startswith("."))
        found += [file for file in files if file.suffix.lower() in SUFFIXES and file.is_file()]
        if len(found) > MAX_FILES:
            raise MemoryGuardError(
                "import_invalid", f"{path} holds over {MAX_FILES:,} notes. Import a part of it."
            )
    return sorted(found)


def text_of(file: Path) -> str:
    try:
        if file.stat().st_size > MAX_FILE_BYTES:
            raise ValueError(f"it is over {MAX_FILE_BYTES >> 20} MiB")
        return decode(file.read_bytes())
    except UnicodeError as error:
        raise MemoryGuardError("import_invalid", f"{file} cannot be read. {NOT_TEXT}") from error
    except (OSError, ValueError) as error:
        raise MemoryGuardError(
            "import_invalid",
            f"{file} cannot be read ({error}). Save it as UTF-8 text, in parts if it is large.",
        ) from error


def _import(context: Context, file: Path, note: Note, scope: str | None) -> Row:
    shown = {"text": masked(context.plugins, note.body)}
    scope = scope or ("user" if note.personal else "project")
    project = context.require_project() if scope == "project" else None
    # The file does not know what was corrected or deleted since it was last imported.
    same = "digest = ? AND status IN ('superseded', 'deleted') AND project_ref IS ?"
    for record in tables.select(context.db, "memories", same, (tables.digest(note.body), project)):
        undone = "SELECT undone_by FROM decisions WHERE memory_id = ? ORDER BY seq LIMIT 1"
        if tables.plain(record["body"]) == tables.plain(note.body) and not context.db.value(
            undone, (record["memory_id"],)
        ):
            return {
                **shown,
                "outcome": "skipped",
                "reason": f"It was {record['status']} as {record['memory_id']}.",
            }
    try:
        result = write(
            context, note.body, scope=scope, keywords=note.keywords, metadata={"source": file.name}
        )
    except MemoryGuardError as error:
        if error.code != "invalid_argument":
            raise
        return {"text": shown["text"][:200], "outcome": "refused", "reason": str(error)}
    return {
        **shown,
        "outcome": result["mutation_kind"],
        "reason": result["reason"],
        "memory_id": result["memory_id"],
    }

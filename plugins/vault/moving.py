"""Moving a quarantined record into a vault."""

from memoryguard_hooks import Context, MemoryGuardError
from memoryguard_hooks.operations.quarantine import move_quarantined
from memoryguard_hooks.storage.tables import Row

from .contents import TOP
from .editing import Editor
from .inputs import JSON, content_json


def move(
    context: Context, contents: Editor, memory_id: str, vault: str, name: str, kind: str, note: str
) -> Row:
    parent = contents.live(TOP, vault).id
    moved: Row = {}

    def keep(original: Row) -> str:
        data = content_json({field: value for field, value in original.items() if value})
        # An interrupted move has left its item already.
        entry = contents.named(parent, name)
        # `put` alone would take an item's id for a name, and write over that item.
        entry = entry or contents.put(parent, contents.free(parent, name), kind, JSON, [data])
        # Read back what was committed: the only other copy is about to go.
        if entry.deleted or entry.kind != kind or b"".join(contents.read(entry, 0, len(data) + 1)) != data:
            raise MemoryGuardError("name_taken", f"{entry.id} has that name. Choose another with --name.")
        moved.update(entry.shown())
        where = f"It is kept in the vault, as item {entry.id} of {parent}."
        return f"{note or 'A quarantined record was moved.'} {where}"

    reference = move_quarantined(context, memory_id, keep)
    return {**moved, **reference}

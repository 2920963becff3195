"""The token counts' part in restoring a backup."""

from itertools import islice

from memoryguard_hooks import Restoring
from memoryguard_hooks.storage import tables

from .meter import Meter

_BATCH = 2_000


def merge(restoring: Restoring) -> dict[str, int]:
    counts = {"replies": 0, "injections": 0}
    with Meter(restoring.here) as ours, Meter(restoring.backup) as theirs:
        for table in counts:
            rows = theirs.db.stream(f"SELECT * FROM {table}")
            while batch := list(islice(rows, _BATCH)):
                with ours.db.transaction():
                    counts[table] += sum(tables.add_new(ours.db, table, row) for row in batch)
    return counts

"""Version 0.1.0 kept the text around a sentence in the memory extracted from it. This takes it out."""

from .database import Migration
from .tables import Row


def _removal(table: str, column: str, metadata: str) -> str:
    return f"""UPDATE {table} SET {column} = json_remove({column}, '{metadata}.evidence.excerpt')
        WHERE instr({column}, '"excerpt"') AND json_type({column}, '{metadata}.evidence.turn_id') IS NOT NULL
        AND json_type({column}, '{metadata}.evidence.excerpt') IS NOT NULL"""


# A migration, so never edit it. It can run again, as on a backup or after the import of an old export.
REMOVAL: Migration = (
    "PRAGMA secure_delete = ON",
    _removal("memories", "metadata", "$"),
    _removal("changes", "before", "$.metadata"),
    _removal("changes", "after", "$.metadata"),
    _removal("receipts", "result", "$.metadata"),
)


def dropped(record: Row) -> Row:
    """The same, for a record that is in no database."""
    evidence = record.get("metadata", {}).get("evidence")
    if not (isinstance(evidence, dict) and "turn_id" in evidence):
        return record
    kept = {name: value for name, value in evidence.items() if name != "excerpt"}
    return record | {"metadata": record["metadata"] | {"evidence": kept}}

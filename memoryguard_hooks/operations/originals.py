"""Showing the user a quarantined original."""

from ..catalog import operation
from ..context import Context
from ..errors import MemoryGuardError
from ..governance.quarantine import TEXT_FIELDS
from ..memory import records
from ..storage.tables import Row
from .review import _original


@operation("governance", operator=True)
def quarantine_reveal(context: Context, *, memory_id: str) -> Row:
    """Show a quarantined record's unmasked text. It stays in quarantine."""
    status = records.get(context, memory_id)["status"]
    if status != "quarantined":
        raise MemoryGuardError("invalid_argument", f"{memory_id} is {status}, not quarantined.")
    original = _original(context, memory_id)
    return {"memory_id": memory_id, **{name: original[name] for name in TEXT_FIELDS}}

"""Showing the user a quarantined original."""

from ..catalog import operation
from ..context import Context
from ..governance.quarantine import TEXT_FIELDS
from ..storage.tables import Row
from .review import _original, _quarantined


# Declared as a change so that the guard denies it to an agent's shell, as it does a release.
@operation("governance", changes=True, operator=True)
def quarantine_reveal(context: Context, *, memory_id: str) -> Row:
    """Show a quarantined record's unmasked text. It stays in quarantine."""
    _quarantined(context, memory_id)
    original = _original(context, memory_id)
    return {"memory_id": memory_id, **{name: original[name] for name in TEXT_FIELDS}}

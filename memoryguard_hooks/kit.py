"""Two names under the module in which 0.1.0's docs showed them. Import them from `memoryguard_hooks`."""

from .memory.recall import Searchable
from .storage.backups import discard_care_copy

__all__ = ["Searchable", "discard_care_copy"]

"""Judge a write without a model: what kind of memory it is, and how it relates to an older one."""

from .kinds import classify
from .relations import Comparison, compare, contradiction
from .statement import without_values

__all__ = ["Comparison", "classify", "compare", "contradiction", "without_values"]

"""One shared, governed, local memory for coding agents.

The names in `__all__` are the API for plugins. They load on first use, because a hook process
pays for every import.
"""

from importlib import import_module
from typing import TYPE_CHECKING

__version__ = "0.1.0"

if TYPE_CHECKING:
    from .errors import MemoryGuardError
    from .governance.findings import Finding
    from .hookspecs import hookimpl

_MODULES = {
    "Finding": "governance.findings",
    "MemoryGuardError": "errors",
    "hookimpl": "hookspecs",
}

__all__ = ["Finding", "MemoryGuardError", "hookimpl"]


def __getattr__(name: str) -> object:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f".{_MODULES[name]}", __name__), name)

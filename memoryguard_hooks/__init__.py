"""One shared, governed, local memory for coding agents.

The names in `__all__` are the API for plugins. They load on first use, because a hook process
pays for every import.
"""

from importlib import import_module
from typing import TYPE_CHECKING

__version__ = "0.1.0"

if TYPE_CHECKING:
    from .catalog import Operation, operation
    from .cli.output import command, show, table
    from .cli.tasks import run_with_progress
    from .context import Context
    from .errors import MemoryGuardError, log_error
    from .governance.findings import Finding
    from .hookspecs import hookimpl
    from .install.editing import read_config
    from .install.setup import Setup
    from .install.wants import Block, ConfigFile, Content, Default, Entry, Hooks, Item, Member, Override
    from .lifecycle.events import CallOrigin, Event, EventKind, FileWrite, Reply, text_field
    from .memory.mentions import mentioning
    from .memory.notes import note_line
    from .memory.query import content_words
    from .memory.recall import Memories
    from .memory.sources import Source
    from .nested import NestedHooksProvider
    from .provider import Provider
    from .settings import Setting
    from .storage.database import Database

_MODULES = {
    "catalog": ("Operation", "operation"),
    "cli.output": ("command", "show", "table"),
    "cli.tasks": ("run_with_progress",),
    "context": ("Context",),
    "errors": ("MemoryGuardError", "log_error"),
    "governance.findings": ("Finding",),
    "hookspecs": ("hookimpl",),
    "install.editing": ("read_config",),
    "install.setup": ("Setup",),
    "install.wants": (
        "Block",
        "ConfigFile",
        "Content",
        "Default",
        "Entry",
        "Hooks",
        "Item",
        "Member",
        "Override",
    ),
    "lifecycle.events": ("CallOrigin", "Event", "EventKind", "FileWrite", "Reply", "text_field"),
    "memory.mentions": ("mentioning",),
    "memory.notes": ("note_line",),
    "memory.sources": ("Source",),
    "memory.query": ("content_words",),
    "memory.recall": ("Memories",),
    "nested": ("NestedHooksProvider",),
    "provider": ("Provider",),
    "settings": ("Setting",),
    "storage.database": ("Database",),
}

__all__ = [
    "Block",
    "CallOrigin",
    "ConfigFile",
    "Content",
    "Context",
    "Database",
    "Default",
    "Entry",
    "Event",
    "EventKind",
    "FileWrite",
    "Finding",
    "Hooks",
    "Item",
    "Member",
    "Memories",
    "MemoryGuardError",
    "NestedHooksProvider",
    "Operation",
    "Override",
    "Provider",
    "Reply",
    "Setting",
    "Setup",
    "Source",
    "command",
    "content_words",
    "hookimpl",
    "log_error",
    "mentioning",
    "note_line",
    "operation",
    "read_config",
    "run_with_progress",
    "show",
    "table",
    "text_field",
]


def __getattr__(name: str) -> object:
    for module, names in _MODULES.items():
        if name in names:
            return getattr(import_module(f".{module}", __name__), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

"""One shared, governed, local memory for coding agents.

The names in `__all__` are the API for plugins. They load on first use, because a hook process
pays for every import.
"""

from typing import TYPE_CHECKING

from .system.version import __version__ as __version__

if TYPE_CHECKING:
    from .cli.output import command, show
    from .extension.findings import Finding
    from .extension.hookspecs import hookimpl
    from .extension.resources import StoreFile, Watch
    from .hosts.events import CallOrigin, Event, EventKind, FileWrite, Reply, Watcher, text_field
    from .hosts.nested import NestedHooksProvider
    from .hosts.provider import Provider
    from .hosts.setup import Setup
    from .hosts.transcripts import Injected, Turn, Usage
    from .hosts.wants import Block, ConfigFile, Content, Default, Entry, Hooks, Item, Member, Override
    from .install.editing import read_config
    from .lifecycle.shell_commands import ShellCommand
    from .memory.context import Context
    from .memory.recall import Searchable
    from .operations.catalog import Operation, operation
    from .storage.backups import discard_care_copy
    from .system.errors import MemoryGuardError
    from .system.settings import Setting
    from .text.framing import framed, inert

_MODULES = {
    "memory.recall": ("Searchable",),
    "storage.backups": ("discard_care_copy",),
    "text.framing": ("framed", "inert"),
    "operations.catalog": ("Operation", "operation"),
    "cli.output": ("command", "show"),
    "memory.context": ("Context",),
    "system.errors": ("MemoryGuardError",),
    "extension.findings": ("Finding",),
    "extension.hookspecs": ("hookimpl",),
    "install.editing": ("read_config",),
    "hosts.setup": ("Setup",),
    "hosts.wants": (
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
    "hosts.events": ("CallOrigin", "Event", "EventKind", "FileWrite", "Reply", "Watcher", "text_field"),
    "lifecycle.shell_commands": ("ShellCommand",),
    "hosts.nested": ("NestedHooksProvider",),
    "hosts.provider": ("Provider",),
    "system.settings": ("Setting",),
    "hosts.transcripts": ("Injected", "Turn", "Usage"),
    "extension.resources": ("StoreFile", "Watch"),
}

__all__ = [
    "Block",
    "CallOrigin",
    "ConfigFile",
    "Content",
    "Context",
    "Default",
    "Entry",
    "Event",
    "EventKind",
    "FileWrite",
    "Finding",
    "Hooks",
    "Injected",
    "Item",
    "Member",
    "MemoryGuardError",
    "NestedHooksProvider",
    "Operation",
    "Override",
    "Provider",
    "Reply",
    "Searchable",
    "Setting",
    "Setup",
    "ShellCommand",
    "StoreFile",
    "Turn",
    "Usage",
    "Watch",
    "Watcher",
    "command",
    "discard_care_copy",
    "framed",
    "hookimpl",
    "inert",
    "operation",
    "read_config",
    "show",
    "text_field",
]


def __getattr__(name: str) -> object:
    for module, names in _MODULES.items():
        if name in names:
            return getattr(__import__(f"{__name__}.{module}", fromlist=[name]), name)
    raise AttributeError(name)

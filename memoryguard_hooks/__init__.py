"""One shared, governed, local memory for coding agents.

The names in `__all__` are the API for plugins. They load on first use, because a hook process
pays for every import. `kit` has more, for the bundled plugins.
"""

from typing import TYPE_CHECKING

__version__ = "0.1.0"

if TYPE_CHECKING:
    from collections.abc import Mapping

    from .catalog import Operation, operation
    from .cli.output import command, show
    from .context import Context
    from .errors import MemoryGuardError
    from .governance.findings import Finding
    from .hookspecs import hookimpl
    from .install.editing import read_config
    from .install.setup import Setup
    from .install.wants import Block, ConfigFile, Content, Default, Entry, Hooks, Item, Member, Override
    from .lifecycle.events import CallOrigin, Event, EventKind, FileWrite, Reply, Watcher, text_field
    from .lifecycle.shell_commands import ShellCommand
    from .nested import NestedHooksProvider
    from .provider import Provider
    from .settings import Setting
    from .transcripts import Injected, Turn, Usage
    from .upkeep import StoreFile, Watch

_MODULES = {
    "catalog": ("Operation", "operation"),
    "cli.output": ("command", "show"),
    "context": ("Context",),
    "errors": ("MemoryGuardError",),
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
    "lifecycle.events": ("CallOrigin", "Event", "EventKind", "FileWrite", "Reply", "Watcher", "text_field"),
    "lifecycle.shell_commands": ("ShellCommand",),
    "nested": ("NestedHooksProvider",),
    "provider": ("Provider",),
    "settings": ("Setting",),
    "transcripts": ("Injected", "Turn", "Usage"),
    "upkeep": ("StoreFile", "Watch"),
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
    "Setting",
    "Setup",
    "ShellCommand",
    "StoreFile",
    "Turn",
    "Usage",
    "Watch",
    "Watcher",
    "command",
    "hookimpl",
    "operation",
    "read_config",
    "show",
    "text_field",
]


def _loaded(modules: "Mapping[str, tuple[str, ...]]", name: str) -> object:
    for module, names in modules.items():
        if name in names:
            return getattr(__import__(f"{__name__}.{module}", fromlist=[name]), name)
    raise AttributeError(name)


def __getattr__(name: str) -> object:
    return _loaded(_MODULES, name)

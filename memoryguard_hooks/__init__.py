"""One shared, governed, local memory for coding agents.

These names are the API for plugins, which docs/plugins.md describes. They load on first use, because
a hook process pays for every import.
"""

from .system.hints import TYPE_CHECKING

# isort: off
if TYPE_CHECKING:
    from .cli.help import help_section as help_section
    from .cli.output import command as command, show as show
    from .extension.findings import Finding as Finding
    from .extension.marks import hookimpl as hookimpl, hookspec as hookspec
    from .extension.resources import (
        BackupPart as BackupPart,
        Offer as Offer,
        Restoring as Restoring,
        Scope as Scope,
        StoreFile as StoreFile,
        Taken as Taken,
        Tally as Tally,
        Watch as Watch,
    )
    from .hosts.events import (
        CallOrigin as CallOrigin,
        Event as Event,
        EventKind as EventKind,
        FileWrite as FileWrite,
        Reply as Reply,
        Watcher as Watcher,
        text_field as text_field,
    )
    from .hosts.nested import NestedHooksProvider as NestedHooksProvider
    from .hosts.provider import NativePlace as NativePlace, Provider as Provider
    from .hosts.setup import Setup as Setup
    from .hosts.steps import StepReader as StepReader
    from .hosts.transcripts import Injected as Injected, Step as Step, Turn as Turn, Usage as Usage
    from .hosts.wants import (
        Block as Block,
        ConfigFile as ConfigFile,
        Content as Content,
        Default as Default,
        Entry as Entry,
        Hooks as Hooks,
        Item as Item,
        Member as Member,
        Override as Override,
    )
    from .install.editing import read_config as read_config
    from .lifecycle.shell_commands import ShellCommand as ShellCommand
    from .memory.context import Context as Context
    from .memory.query import parse_query as parse_query
    from .memory.recall import Searchable as Searchable
    from .operations.catalog import Operation as Operation, operation as operation
    from .storage import text_index as text_index
    from .storage.backups import discard_care_copy as discard_care_copy
    from .storage.database import Database as Database
    from .storage.erasures import note_erased as note_erased
    from .system.errors import MemoryGuardError as MemoryGuardError
    from .system.settings import Setting as Setting
    from .system.version import __version__ as __version__
    from .text.framing import framed as framed, inert as inert

_MODULES = {
    "cli.help": "help_section",
    "cli.output": "command show",
    "extension.findings": "Finding",
    "extension.marks": "hookimpl hookspec",
    "extension.resources": "BackupPart Offer Restoring Scope StoreFile Taken Tally Watch",
    "hosts.events": "CallOrigin Event EventKind FileWrite Reply Watcher text_field",
    "hosts.nested": "NestedHooksProvider",
    "hosts.provider": "NativePlace Provider",
    "hosts.setup": "Setup",
    "hosts.steps": "StepReader",
    "hosts.transcripts": "Injected Step Turn Usage",
    "hosts.wants": "Block ConfigFile Content Default Entry Hooks Item Member Override",
    "install.editing": "read_config",
    "lifecycle.shell_commands": "ShellCommand",
    "memory.context": "Context",
    "memory.query": "parse_query",
    "memory.recall": "Searchable",
    "operations.catalog": "Operation operation",
    "storage": "text_index",
    "storage.backups": "discard_care_copy",
    "storage.database": "Database",
    "storage.erasures": "note_erased",
    "system.errors": "MemoryGuardError",
    "system.settings": "Setting",
    "system.version": "__version__",
    "text.framing": "framed inert",
}
_HOMES = {name: module for module, names in _MODULES.items() for name in names.split()}
__all__ = sorted(_HOMES.keys() - {"__version__"})


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(name)
    return getattr(__import__(f"{__name__}.{_HOMES[name]}", fromlist=[name]), name)

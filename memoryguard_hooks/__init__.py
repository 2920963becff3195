"""One shared, governed, local memory for coding agents.

The names in `__all__` are the API for plugins. They load on first use, because a hook process
pays for every import.
"""

from typing import TYPE_CHECKING

__version__ = "0.1.0"

if TYPE_CHECKING:
    from .catalog import Operation, failure, operation, success
    from .cli.output import command, show, table, wants_json
    from .cli.tasks import run_with_progress
    from .context import Caller, Context
    from .errors import MemoryGuardError, explained, log_error
    from .following import Follower
    from .governance.findings import Finding
    from .governance.judge import compare
    from .governance.screen import SecretsOnly, masked, screen, without_secrets
    from .home import write_private
    from .hookspecs import hookimpl
    from .install.editing import read_config
    from .install.setup import Setup
    from .install.wants import Block, ConfigFile, Content, Default, Entry, Hooks, Item, Member, Override
    from .lifecycle.events import CallOrigin, Event, EventKind, FileWrite, Reply, text_field
    from .mcp.stdio import serve
    from .mcp.toolbox import Toolbox
    from .memory.linked import Projects
    from .memory.mentions import mentioning
    from .memory.notes import note_line
    from .memory.query import content_words, parse_query
    from .memory.recall import Memories, Searchable
    from .memory.sources import Source
    from .nested import NestedHooksProvider
    from .operations.arguments import Limit, Offset, page
    from .operations.quarantine import move_quarantined
    from .provider import Provider
    from .settings import Setting
    from .storage import text_index
    from .storage.database import Database
    from .storage.tables import Row, new_id, timestamp
    from .transcripts import (
        OWN_MARK,
        Injected,
        Meaning,
        RowReader,
        Turn,
        Usage,
        block_texts,
        counted_key,
        transcripts_under,
    )
    from .transfer.candidates import lasting_statements, propose
    from .upkeep import StoreFile, Watch

_MODULES = {
    "catalog": ("Operation", "failure", "operation", "success"),
    "cli.output": ("command", "show", "table", "wants_json"),
    "cli.tasks": ("run_with_progress",),
    "context": ("Caller", "Context"),
    "errors": ("MemoryGuardError", "explained", "log_error"),
    "following": ("Follower",),
    "governance.findings": ("Finding",),
    "governance.judge": ("compare",),
    "governance.screen": ("SecretsOnly", "masked", "screen", "without_secrets"),
    "home": ("write_private",),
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
    "mcp.stdio": ("serve",),
    "mcp.toolbox": ("Toolbox",),
    "memory.linked": ("Projects",),
    "memory.mentions": ("mentioning",),
    "memory.notes": ("note_line",),
    "memory.query": ("content_words", "parse_query"),
    "memory.recall": ("Memories", "Searchable"),
    "memory.sources": ("Source",),
    "nested": ("NestedHooksProvider",),
    "operations.arguments": ("Limit", "Offset", "page"),
    "operations.quarantine": ("move_quarantined",),
    "provider": ("Provider",),
    "settings": ("Setting",),
    "storage": ("text_index",),
    "storage.database": ("Database",),
    "storage.tables": ("Row", "new_id", "timestamp"),
    "transcripts": (
        "Injected",
        "Meaning",
        "OWN_MARK",
        "RowReader",
        "Turn",
        "Usage",
        "block_texts",
        "counted_key",
        "transcripts_under",
    ),
    "transfer.candidates": ("lasting_statements", "propose"),
    "upkeep": ("StoreFile", "Watch"),
}

__all__ = [
    "OWN_MARK",
    "Block",
    "CallOrigin",
    "Caller",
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
    "Follower",
    "Hooks",
    "Injected",
    "Item",
    "Limit",
    "Meaning",
    "Member",
    "Memories",
    "MemoryGuardError",
    "NestedHooksProvider",
    "Offset",
    "Operation",
    "Override",
    "Projects",
    "Provider",
    "Reply",
    "Row",
    "RowReader",
    "Searchable",
    "SecretsOnly",
    "Setting",
    "Setup",
    "Source",
    "StoreFile",
    "Toolbox",
    "Turn",
    "Usage",
    "Watch",
    "block_texts",
    "command",
    "compare",
    "content_words",
    "counted_key",
    "explained",
    "failure",
    "hookimpl",
    "lasting_statements",
    "log_error",
    "masked",
    "mentioning",
    "move_quarantined",
    "new_id",
    "note_line",
    "operation",
    "page",
    "parse_query",
    "propose",
    "read_config",
    "run_with_progress",
    "screen",
    "serve",
    "show",
    "success",
    "table",
    "text_field",
    "text_index",
    "timestamp",
    "transcripts_under",
    "wants_json",
    "without_secrets",
    "write_private",
]


def __getattr__(name: str) -> object:
    for module, names in _MODULES.items():
        if name in names:
            return getattr(__import__(f"{__name__}.{module}", fromlist=[name]), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

"""What the bundled plugins use of the core besides its API. These names may change in any release."""

from typing import TYPE_CHECKING

from . import _loaded

if TYPE_CHECKING:
    from .catalog import Catalog, failure, success
    from .cli.output import table, wants_json
    from .cli.tasks import run_with_progress
    from .context import Caller
    from .decoding import NOT_TEXT, decode
    from .errors import explained, log_error
    from .extras import extra_missing
    from .following import Follower
    from .governance.judge import compare
    from .governance.screen import SecretsOnly, mask, masked, masked_name, screen, secrets_in, without_secrets
    from .home import write_private
    from .ignoring import Ignores
    from .loopback import listen, wait_for, web_server
    from .mcp.stdio import serve
    from .mcp.toolbox import Toolbox
    from .memory.framing import framed, inert
    from .memory.linked import Projects
    from .memory.mentions import mentioning
    from .memory.notes import note_line
    from .memory.query import content_words, parse_query
    from .memory.recall import Memories, Searchable
    from .memory.sources import Source
    from .operations import declared_in
    from .operations.arguments import Limit, Offset, more_hint, page, paged, pages
    from .operations.quarantine import move_quarantined
    from .storage import text_index
    from .storage.backups import discard_care_copy
    from .storage.database import Database
    from .storage.tables import Row, new_id, timestamp
    from .transcripts import OWN_MARK, Meaning, RowReader, block_texts, counted_key, transcripts_under
    from .transfer.candidates import forget_conversations, lasting_statements, propose

_MODULES = {
    "catalog": ("Catalog", "failure", "success"),
    "cli.output": ("table", "wants_json"),
    "cli.tasks": ("run_with_progress",),
    "context": ("Caller",),
    "decoding": ("NOT_TEXT", "decode"),
    "errors": ("explained", "log_error"),
    "extras": ("extra_missing",),
    "following": ("Follower",),
    "governance.judge": ("compare",),
    "governance.screen": (
        "SecretsOnly",
        "mask",
        "masked",
        "masked_name",
        "screen",
        "secrets_in",
        "without_secrets",
    ),
    "home": ("write_private",),
    "ignoring": ("Ignores",),
    "loopback": ("listen", "wait_for", "web_server"),
    "mcp.stdio": ("serve",),
    "mcp.toolbox": ("Toolbox",),
    "memory.framing": ("framed", "inert"),
    "memory.linked": ("Projects",),
    "memory.mentions": ("mentioning",),
    "memory.notes": ("note_line",),
    "memory.query": ("content_words", "parse_query"),
    "memory.recall": ("Memories", "Searchable"),
    "memory.sources": ("Source",),
    "operations": ("declared_in",),
    "operations.arguments": ("Limit", "Offset", "more_hint", "page", "paged", "pages"),
    "operations.quarantine": ("move_quarantined",),
    "storage": ("text_index",),
    "storage.backups": ("discard_care_copy",),
    "storage.database": ("Database",),
    "storage.tables": ("Row", "new_id", "timestamp"),
    "transcripts": ("Meaning", "OWN_MARK", "RowReader", "block_texts", "counted_key", "transcripts_under"),
    "transfer.candidates": ("forget_conversations", "lasting_statements", "propose"),
}

__all__ = [
    "NOT_TEXT",
    "OWN_MARK",
    "Caller",
    "Catalog",
    "Database",
    "Follower",
    "Ignores",
    "Limit",
    "Meaning",
    "Memories",
    "Offset",
    "Projects",
    "Row",
    "RowReader",
    "Searchable",
    "SecretsOnly",
    "Source",
    "Toolbox",
    "block_texts",
    "compare",
    "content_words",
    "counted_key",
    "declared_in",
    "decode",
    "discard_care_copy",
    "explained",
    "extra_missing",
    "failure",
    "forget_conversations",
    "framed",
    "inert",
    "lasting_statements",
    "listen",
    "log_error",
    "mask",
    "masked",
    "masked_name",
    "mentioning",
    "more_hint",
    "move_quarantined",
    "new_id",
    "note_line",
    "page",
    "paged",
    "pages",
    "parse_query",
    "propose",
    "run_with_progress",
    "screen",
    "secrets_in",
    "serve",
    "success",
    "table",
    "text_index",
    "timestamp",
    "transcripts_under",
    "wait_for",
    "wants_json",
    "web_server",
    "without_secrets",
    "write_private",
]


def __getattr__(name: str) -> object:
    return _loaded(_MODULES, name)

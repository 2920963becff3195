"""Recall by meaning, from a table of token vectors that hooks read in plain Python.

Every prompt hook imports this module, so all else is imported only once the feature is on.
"""

from __future__ import annotations

import os
from typing import TYPE_CHECKING

from memoryguard_hooks import hookimpl

if TYPE_CHECKING:
    import click

    from memoryguard_hooks import Context, Memories

DEFAULT_MODEL = "Xenova/all-MiniLM-L6-v2"
# The feature is on while this folder is in the data directory.
FOLDER = "semantic"
TABLE_FILE = "tokens.db"
# How many characters of changed memories one search embeds first. A hook has the least time to spare.
_CATCH_UP = {"cli": 500_000, "mcp": 50_000}
_HOOK_CATCH_UP = 2_000


@hookimpl
def memoryguard_commands() -> list[click.Command]:
    from .commands import semantic

    return [semantic]


@hookimpl
def memoryguard_similar(context: Context, text: str, memories: Memories) -> dict[int, float] | None:
    if not os.path.isdir(folder := os.path.join(context.home, FOLDER)):
        return None
    from .vectors import opened

    with opened(folder) as vectors:
        vectors.catch_up(memories, _CATCH_UP.get(context.caller.door, _HOOK_CATCH_UP))
        return vectors.similar(text, memories)


@hookimpl
def memoryguard_on_purge(context: Context, memory_id: str) -> None:
    if os.path.isdir(folder := os.path.join(context.home, FOLDER)):
        from .vectors import erase

        erase(folder, memory_id)

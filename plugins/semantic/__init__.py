"""Recall by meaning, from a table of token vectors that hooks read in plain Python.

Every prompt hook imports this module, so all else is imported only once the feature is on.
"""

from __future__ import annotations

import os

from memoryguard_hooks import hookimpl
from memoryguard_hooks.system.hints import TYPE_CHECKING

if TYPE_CHECKING:
    import click

    from memoryguard_hooks import Context, Searchable, StoreFile

DEFAULT_MODEL = "Xenova/all-MiniLM-L6-v2"
# The feature is on while this folder is in the data directory.
FOLDER = "semantic"
TABLE_FILE = "tokens.db"
# How many characters of changed entries one search embeds first. A hook has the least time to spare.
_CATCH_UP = {"cli": 500_000, "mcp": 50_000, "portal": 50_000}
_HOOK_CATCH_UP = 2_000


@hookimpl
def memoryguard_commands() -> list[click.Command]:
    from memoryguard_hooks import help_section

    from .commands import semantic

    return help_section("Memories and rules", semantic)


@hookimpl
def memoryguard_similar(context: Context, text: str, entries: Searchable) -> dict[int, float] | None:
    if not os.path.isdir(folder := os.path.join(context.home, FOLDER)):
        return None
    from .vectors import opened

    characters: float = _CATCH_UP.get(context.caller.door, _HOOK_CATCH_UP)
    with opened(folder, entries) as vectors:
        if not text:  # The index has changed and nothing is sought.
            vectors.forget_emptied(entries)
            characters = float("inf") if context.caller.operator else characters
        vectors.catch_up(entries, characters)
        return vectors.similar(text, entries)


@hookimpl
def memoryguard_on_purge(context: Context, memory_id: str) -> None:
    if os.path.isdir(folder := os.path.join(context.home, FOLDER)):
        from memoryguard_hooks.memory.recall import Memories

        from .vectors import erase

        erase(folder, Memories(context), memory_id)


@hookimpl
def memoryguard_store_files(context: Context) -> list[StoreFile]:
    from pathlib import Path

    from memoryguard_hooks import StoreFile

    from .vectors import MIGRATIONS, SUFFIX

    files = sorted(Path(context.home, FOLDER).glob(f"*{SUFFIX}"))
    return [StoreFile(str(file), MIGRATIONS, derived=True) for file in files]

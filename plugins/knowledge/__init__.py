"""The knowledge library: folders of documents, indexed where they lie.

Every prompt hook imports this module, so all else is imported only once there is a library.
"""

from __future__ import annotations

import os
from functools import partial

from memoryguard_hooks import Setting, hookimpl
from memoryguard_hooks.system.hints import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import click

    from memoryguard_hooks import BackupPart, Context, Event, Operation, ShellCommand, StoreFile, Watch

POINTERS = Setting("knowledge.pointers", True, "Add pointers to relevant documents to prompts.")


def library_path(context: Context) -> str:
    return os.path.join(context.home, "knowledge.db")


@hookimpl
def memoryguard_on_prompt(context: Context, event: Event) -> str | None:
    if not (os.path.exists(library_path(context)) and context.settings[POINTERS]):
        return None
    from .pointers import for_prompt

    return for_prompt(context, event.prompt)


@hookimpl(specname="memoryguard_bootstrap", tryfirst=True)
def memoryguard_empty_bootstrap() -> dict[str, Any]:
    """The field is there even when the library cannot be read."""
    return {"knowledge": []}


@hookimpl
def memoryguard_bootstrap(context: Context, task: str) -> dict[str, Any]:
    from .pointers import pointers

    return {"knowledge": pointers(context, task)}


@hookimpl
def memoryguard_watches(context: Context) -> list[Watch]:
    from memoryguard_hooks import Watch

    from .ignored import Ignored
    from .keeping import INGEST
    from .library import Library

    with Library(context) as library:
        folders = {book["book_id"]: library.on_disk(book["folder"]) for book in library.books()}
    return [
        Watch(folder, partial(context.call, INGEST, book_id=each), Ignored(folder).outer_files)
        for each, folder in folders.items()
    ]


@hookimpl
def memoryguard_backup_parts(context: Context) -> list[BackupPart]:
    from memoryguard_hooks import BackupPart

    from .restoring import merge, prepare

    return [BackupPart("library", memoryguard_store_files(context), merge, prepare)]


@hookimpl
def memoryguard_store_files(context: Context) -> list[StoreFile]:
    from memoryguard_hooks import StoreFile

    from .library import INDEXES, MIGRATIONS

    # Not derived: it alone knows the books, and what a missing drive held.
    return [StoreFile(library_path(context), MIGRATIONS, indexes=INDEXES)]


@hookimpl
def memoryguard_operations() -> list[Operation]:
    from memoryguard_hooks.operations import declared_in

    from . import browsing, candidates, external, graph, keeping

    return declared_in(browsing, graph, keeping, candidates, external)


@hookimpl
def memoryguard_commands() -> list[click.Command]:
    from memoryguard_hooks import help_section

    from .commands import knowledge

    return help_section("Code, documents and conversations", knowledge)


@hookimpl
def memoryguard_shell_commands() -> list[ShellCommand]:
    """Naming a book is left out, since the user's commands find other projects' by name."""
    from memoryguard_hooks import ShellCommand

    def may_read(context: Context, words: list[str]) -> bool:
        kind = "document_id" if "".join(words).startswith("doc_") else "chunk_id"
        return len(words) == 1 and bool(context.call("knowledge_read", **{kind: words[0]}))

    return [
        ShellCommand("knowledge list", "project", tool="knowledge_list"),
        ShellCommand("knowledge documents", "project", tool="knowledge_documents"),
        ShellCommand("knowledge graph", "project", tool="knowledge_graph"),
        ShellCommand("knowledge search", "project", ("--limit", "--offset"), True, "knowledge_search"),
        ShellCommand("knowledge read", "project", operands=True, tool="knowledge_read", when=may_read),
        ShellCommand("knowledge reingest", tool="knowledge_reingest"),
        ShellCommand("knowledge candidates", tool="knowledge_candidates"),
        ShellCommand("knowledge accept", tool="knowledge_candidate_review"),
    ]


@hookimpl
def memoryguard_settings() -> list[Setting]:
    return [POINTERS]


@hookimpl(optionalhook=True)
def memoryguard_pages() -> list[Any]:
    from .pages import PAGES

    return PAGES


@hookimpl
def memoryguard_hint(topic: str) -> str | None:
    return "For documents, run `memoryguard knowledge add`." if topic == "nothing_to_watch" else None


@hookimpl
def memoryguard_project_tasks() -> list[str]:
    from .keeping import INGEST

    return [INGEST]

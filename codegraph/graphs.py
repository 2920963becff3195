"""Where each worktree's graph is kept, and when it is built."""

from __future__ import annotations

import contextlib
import os
import zlib
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any

from memoryguard_hooks import Database, MemoryGuardError, Setting
from memoryguard_hooks.memory.sources import Source
from memoryguard_hooks.system.errors import tolerated
from memoryguard_hooks.system.home import write_private

if TYPE_CHECKING:
    from memoryguard_hooks import Context, StoreFile

    from .engine.graph import Graph

AUTO = Setting("codegraph.auto", True, "Build and update graphs by themselves, in authorized sources.")
AUTO_BY_PROJECT = Setting(
    "codegraph.auto_by_project", {}, "The same, for single projects by their ids.", item=True
)
BUILD = "codegraph_build"
_ROOT_FILE = "root"


def automatic(context: Context) -> bool:
    return bool(context.settings[AUTO_BY_PROJECT].get(context.project, context.settings[AUTO]))


def folder(context: Context, source: Source) -> str:
    """Named by the folder that the graph describes, so that worktrees never share one."""
    path = os.fsencode(source.folder)
    return os.path.join(context.home, "codegraph", f"{zlib.crc32(path):08x}{zlib.adler32(path):08x}")


def graph_path(context: Context, source: Source) -> str:
    return os.path.join(folder(context, source), "graph.db")


@contextlib.contextmanager
def files_of(context: Context, source: Source) -> Iterator[None]:
    """Around any use of a graph's files, which are mended by building again and not from a backup."""
    try:
        yield
    except MemoryGuardError as error:
        if error.code != "store_corrupt" or folder(context, source) not in str(error):
            raise
        remedy = "Run `memoryguard codegraph build`, which makes it anew."
        raise MemoryGuardError(
            "codegraph_corrupt", f"The graph of {source.folder} is damaged. {remedy}"
        ) from error


@contextlib.contextmanager
def opened(context: Context, source: Source) -> Iterator[Graph]:
    from .engine.graph import Graph

    marker = os.path.join(folder(context, source), _ROOT_FILE)
    if not os.path.exists(marker):
        write_private(marker, os.fsencode(source.folder))
    with files_of(context, source):
        path = graph_path(context, source)
        graph = Graph(path, source.folder, languages(context), context.patience, screen(context))
        with contextlib.closing(graph):
            if graph.unscreened:
                from .anchors import forget_secrets

                forget_secrets(context, source, graph.screen)
                graph.mask_stored()
            yield graph


def is_built(context: Context, source: Source) -> bool:
    """Without the engine, which a session's start has no time to import."""
    if not os.path.exists(path := graph_path(context, source)):
        return False
    # One that cannot be read is mended, or reported, by its next build.
    with contextlib.suppress(MemoryGuardError), contextlib.closing(Database(path, None, patience=0)) as db:
        if db.value("PRAGMA user_version"):
            return db.value("SELECT 1 FROM state WHERE key = 'synced'") is not None
    return False


def screen(context: Context) -> Callable[[str], str]:
    def masked(name: str) -> str:
        from memoryguard_hooks.governance.screen import masked_name

        return masked_name(context.plugins, name)

    return masked


def languages(context: Context) -> list[Any]:
    return context.plugins.collect("memoryguard_languages", object)


def start_build(context: Context, source: Source) -> dict[str, Any]:
    return dict(
        context.tasks.start(context, BUILD, {"codegraph_source_id": source.id}, folder(context, source))
    )


def catch_up(context: Context) -> None:
    """Build each graph, or bring it up to date, in the background, unless that is already under way."""
    for source in context.sources if automatic(context) else []:
        with tolerated("busy"):
            start_build(context, source)


def store_files(context: Context) -> list[StoreFile]:
    from pathlib import Path

    from memoryguard_hooks import StoreFile

    from .anchors import MIGRATIONS as NAME_MIGRATIONS
    from .engine.store import MIGRATIONS

    return [
        StoreFile(str(path), migrations, derived=True)
        for name, migrations in (("graph.db", MIGRATIONS), ("names.db", NAME_MIGRATIONS))
        for path in sorted(Path(context.home, "codegraph").glob(f"*/{name}"))
    ]


def roots(context: Context) -> dict[str, str]:
    """Where each graph on this machine is kept, and the folder that it describes."""
    from pathlib import Path

    markers = Path(context.home, "codegraph").glob(f"*/{_ROOT_FILE}")
    return {str(marker.parent): os.fsdecode(marker.read_bytes()) for marker in markers}


def sweep(context: Context, *, apply: bool = True) -> int:
    """Count the graphs of folders that are gone or no longer authorized. With `apply`, delete them."""
    import shutil

    swept = 0
    for kept_in, root in roots(context).items():
        with context.elsewhere(root) as there:
            source = next((each for each in there.sources if each.folder == root), None)
            if not (source and os.path.isdir(root)):
                swept += 1
                if apply:
                    shutil.rmtree(kept_in, ignore_errors=True)
            elif apply:
                # Opening masks an unscreened graph, which nobody may ever ask for again.
                with contextlib.suppress(MemoryGuardError), opened(there, source):
                    pass
    return swept

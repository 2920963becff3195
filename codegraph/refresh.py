"""Keeping a graph, and its record of names, in step with the files."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from memoryguard_hooks import Context, MemoryGuardError
from memoryguard_hooks.memory.sources import Source
from memoryguard_hooks.system.errors import tolerated

from . import anchors, graphs

if TYPE_CHECKING:
    from .engine.graph import Changes, Graph


def sync(context: Context, source: Source) -> dict[str, Any]:
    """Build the graph, or catch up with whatever has changed."""
    with tolerated("codegraph_corrupt"):
        return _sync(context, source)
    import shutil

    shutil.rmtree(graphs.folder(context, source))  # A graph holds nothing that the files do not.
    return _sync(context, source)


def _sync(context: Context, source: Source) -> dict[str, Any]:
    with graphs.opened(context, source) as graph:
        is_first = not graph.built
        counts = graph.sync(context.progress)
        present = anchors.names_of(graph.symbols(), anchors.prefix_of(context, source.folder))
        if lost := anchors.living(context, source) - present:
            hidden = graph.unparsed_words()
            lost = {name for name in lost if "/" in name or name.rpartition(".")[2] not in hidden}
        if is_first:
            anchors.inherit_losses(context, source)
        anchors.note(context, source, present, lost)
        update(context, source, graph, [])
    return counts


def waiting(context: Context, source: Source) -> str:
    """The runtime scope of edits that the graph has yet to take in."""
    return f"codegraph/{graphs.folder(context, source)}"


def storable(context: Context, paths: list[str]) -> list[str]:
    """Those with no secret in their names. The graph skips the others, and they must not wait for it."""
    from .engine.masking import masked_path

    return [path for path in paths if masked_path(graphs.screen(context), path) == path]


def update(context: Context, source: Source, graph: Graph, paths: list[str]) -> Changes:
    """Update named files, and any whose edits came while a build held the graph."""
    scope = waiting(context, source)
    paths = list(dict.fromkeys([*paths, *context.runtime.take(scope)]))
    try:
        changes = graph.update(paths)
    except MemoryGuardError:
        context.runtime.write(scope, dict.fromkeys(paths, True))
        raise
    if changes.postponed:
        graphs.catch_up(context)
    if changes.files:
        prefix = anchors.prefix_of(context, source.folder)
        # A name is gone only when nothing else answers to it.
        present = [*changes.changed, *graph.symbols(named=[each["name"] for each in changes.removed])]
        here = anchors.names_of(present, prefix)
        anchors.note(context, source, here, anchors.names_of(changes.removed, prefix) - here)
    return changes

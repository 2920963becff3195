"""What CodeGraph offers to `setup`: the repository that it is run in."""

import os
from functools import partial

from memoryguard_hooks import Context, Offer, Taken
from memoryguard_hooks.cli.tasks import run_in_turn
from memoryguard_hooks.text.tilde import with_tilde

from . import graphs
from .engine.worktree import MAX_BYTES

_TITLE = "Repository"
_BROKEN = {
    "oversized": f"it is over {MAX_BYTES // 10**6} MB",
    "binary": "it is not text",
    "unreadable": "it cannot be read",
}
_NAMED = 20


def offer(context: Context) -> Offer:
    if not (context.checkout and context.checkout.git_directory):
        return Offer(_TITLE, "none here; run setup in one for its code graph")
    root, stored = context.checkout.root, os.path.exists(context.store_path)
    built = [graphs.is_built(context, source) for source in context.sources] if stored else []
    if built and (all(built) or not graphs.automatic(context)):
        return Offer(_TITLE, f"{with_tilde(root)}, authorized already")
    question = "Build a code graph, so that agents are told what their edits affect? No code is stored."
    wanted = not stored or bool(context.sources) or not _withdrawn(context)
    return Offer(
        _TITLE, f"{with_tilde(root)}, for its code graph", question, partial(_take, context, root), wanted
    )


def _withdrawn(context: Context) -> bool:
    """Whether the user has taken a folder of this project away. No default gives it back."""
    query = """SELECT 1 FROM changes WHERE table_name = 'sources' AND after IS NULL
        AND json_extract(before, '$.project_ref') = ?"""
    return bool(context.db.value(query, (context.project,)))


def _take(context: Context, root: str) -> Taken:
    if not context.sources:
        context.call("source_add", path=root)
    files, skipped = 0, []
    with context.elsewhere(context.workspace) as fresh:  # This context has not seen the new source.
        fresh.progress = context.progress
        for source in fresh.sources:
            arguments = {"codegraph_source_id": source.id}
            files += run_in_turn(fresh, graphs.BUILD, arguments, graphs.folder(fresh, source))["files"]
            with graphs.opened(fresh, source) as graph:
                skipped += [
                    f"{os.path.join(source.folder, path)}: {_BROKEN[reason]}."
                    for path, reason in graph.db.run("SELECT path, reason FROM skipped")
                    if reason in _BROKEN
                ]
    more = [f"{len(skipped) - _NAMED:,} more: see `memoryguard codegraph status`."] * (len(skipped) > _NAMED)
    return Taken(f"Files in its code graph: {files:,}.", skipped[:_NAMED] + more)

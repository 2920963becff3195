"""CodeGraph in the catalog. Wherever a symbol is asked for, its id, its name or a file's path will do."""

import contextlib
import os
from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated, Any, Literal

from msgspec import Meta

from memoryguard_hooks import Context, MemoryGuardError, operation
from memoryguard_hooks.memory.mentions import mentioning
from memoryguard_hooks.memory.sources import Source
from memoryguard_hooks.operations.arguments import Offset, page
from memoryguard_hooks.system.errors import tolerated
from memoryguard_hooks.system.platforms import is_within
from memoryguard_hooks.text.tilde import with_home

from . import anchors, graphs, refresh
from .impact import MAX_FILES, inside

if TYPE_CHECKING:
    from .engine.graph import Graph

Result = dict[str, Any]
Name = Annotated[str, Meta(min_length=1, max_length=1000)]
Limit = Annotated[int, Meta(ge=1, le=500)]
Depth = Annotated[int, Meta(ge=1, le=12)]
# A common name can fit many symbols; the result lists those that it was taken to mean.
MAX_MEANINGS = 10
MAX_MEMORIES = 5
MIN_RELATIVES = 200  # A file's members are worth more than a page of its callers.


def chosen(context: Context, source_id: str | None) -> Source:
    for source in context.sources:
        if source_id in (None, source.id):
            return source
    which = (
        "That source is not part of this checkout" if source_id else "This folder is not an authorized source"
    )
    raise MemoryGuardError("source_not_found", f"{which}. The user can add it with `memoryguard source add`.")


def all_chosen(context: Context, source_id: str | None) -> list[Source]:
    first = chosen(context, source_id)
    return [first] if source_id else context.sources


def _holder(context: Context, source_id: str | None, name: str | None) -> Source:
    """Where none of several sources is named, the first that knows `name`."""
    for source in context.sources if name and not source_id and len(context.sources) > 1 else []:
        with graphs.opened(context, source) as graph:
            if _exact(context, graph, name or ""):
                return source
    return chosen(context, source_id)


@contextlib.contextmanager
def _built(context: Context, source_id: str | None, name: str | None = None) -> Iterator["Graph"]:
    with graphs.opened(context, _holder(context, source_id, name)) as graph:
        if not graph.built:
            raise MemoryGuardError(
                "codegraph_not_built",
                "The graph is not built yet. Run `memoryguard codegraph build` or codegraph_build_bound; "
                "codegraph_status shows a build that is under way.",
            )
        yield graph


def _exact(context: Context, graph: "Graph", name: str, most: int | None = MAX_MEANINGS) -> list[Result]:
    top = context.checkout.root if context.checkout else ""
    name = name.strip().removesuffix("()")
    as_paths = inside(graph.root, [os.path.join(top, name)])
    return (next(filter(None, map(graph.exact, [name, *as_paths])), []) or graph.inherited(name))[:most]


def _meanings(context: Context, graph: "Graph", name: str, most: int | None = MAX_MEANINGS) -> list[Result]:
    if found := _exact(context, graph, name, most):
        return found
    near = ", ".join(symbol["id"] for symbol in graph.find(name, 5))
    remedy = (
        f"Did you mean {near}?" if near else "Search with codegraph_query (`memoryguard codegraph query`)."
    )
    raise MemoryGuardError("symbol_not_found", f"The graph has no such symbol or file. {remedy}")


def _memories(context: Context, graph: "Graph", symbols: list[Result]) -> list[Result]:
    names = anchors.names_of(symbols, anchors.prefix_of(context, graph.root))
    return [
        {"memory_id": record["memory_id"], "body": record["body"][:500]}
        for record in mentioning(context, names)
        if names & (anchors.named_in(record["body"]) | anchors.given_paths(context, record))
    ]


def _gaps(context: Context, graph: "Graph") -> dict[str, int]:
    """The files that may hide callers. No call leads from one source's graph into another's."""
    gaps = graph.gaps()
    for source in context.sources:
        if not is_within(source.folder, graph.root):
            with graphs.opened(context, source) as other:
                files = [os.path.join(source.folder, path) for path in other.paths()]
            if apart := sum(not is_within(path, graph.root) for path in files):
                gaps["elsewhere"] = gaps.get("elsewhere", 0) + apart
    return gaps


def _freshen(context: Context, source: Source) -> int:
    """Take in what a shell or a person has changed, and count the files that must wait for a build."""
    with graphs.opened(context, source) as graph:
        outdated = graph.outdated() if graph.built else []
        if not (outdated and graphs.automatic(context)):
            return len(outdated)
        if len(outdated) > MAX_FILES:
            graphs.catch_up(context)
        else:
            with tolerated("busy"):
                return len(refresh.update(context, source, graph, outdated).postponed)
        return len(outdated)


@operation("codegraph", listed=True, words="definition usages references grep 代码图 定义 引用")
def codegraph_lookup(context: Context, *, symbol: Name, limit: Limit = 15) -> Result:
    """Instead of grep: the definition, callers, tests and memories of a function, class or file."""
    from .lookup import describe

    outdated = sum(_freshen(context, source) for source in all_chosen(context, None))
    with _built(context, None, symbol) as graph:
        symbols = _meanings(context, graph, symbol, None)
        answer = describe(context, graph, symbols, anchors.prefix_of(context, graph.root), limit)
        counts = _gaps(context, graph) | {"outdated": outdated}
        gaps = {why: count for why, count in counts.items() if count}
        extras = {"memories": _memories(context, graph, symbols)[:MAX_MEMORIES], "unread_files": gaps}
    return answer | {key: value for key, value in extras.items() if value}


@operation("codegraph", words="skipped partial 代码图 跳过")
def codegraph_unread(
    context: Context, *, limit: Limit = 50, offset: Offset = 0, codegraph_source_id: str | None = None
) -> Result:
    """List the files that the graph skipped or only partly parsed, each with the reason."""
    with _built(context, codegraph_source_id) as graph:
        return page(graph.unread(), limit, offset)


@operation("codegraph", words="代码图 状态")
def codegraph_status(context: Context, *, codegraph_source_id: str | None = None) -> Result:
    """Say whether this worktree's code graph is built, what it holds and what it skipped."""
    source = chosen(context, codegraph_source_id)
    tasks = context.tasks.find("resource = ?", graphs.folder(context, source))
    with graphs.opened(context, source) as graph:
        about = {"codegraph_source_id": source.id, "folder": source.folder, "auto": graphs.automatic(context)}
        return {**about, **graph.status(), "task": tasks[0] if tasks else None}


@operation("codegraph", words="search symbol function class 代码图 查找 符号 函数")
def codegraph_query(
    context: Context,
    *,
    query: Name,
    limit: Limit = 20,
    offset: Offset = 0,
    codegraph_source_id: str | None = None,
) -> Result:
    """Find functions, classes and files by name."""
    found: list[Result] = []
    sources, end = all_chosen(context, codegraph_source_id), offset + limit
    for source in [each for each in sources if graphs.is_built(context, each)] or sources:
        with _built(context, source.id) as graph:
            symbols = graph.find(query, end + 1) or _exact(context, graph, query)
        found += [symbol | {"codegraph_source_id": source.id} for symbol in symbols]
    found.sort(key=lambda symbol: symbol["name"] != query)
    return {"symbols": found[offset:end], "next_offset": end if found[end:] else None}


@operation("codegraph", words="代码图 解释 符号")
def codegraph_explain(
    context: Context, *, symbol: Name, limit: Limit = 20, codegraph_source_id: str | None = None
) -> Result:
    """Show a symbol's or file's callers, callees and relatives, and the memories about it."""
    with _built(context, codegraph_source_id, symbol) as graph:
        first, *others = _meanings(context, graph, symbol)
        relatives = graph.relatives(first["id"], max(limit, MIN_RELATIVES))
        calls = {"callers": graph.callers(first["id"], limit), "callees": graph.callees(first["id"], limit)}
        result = {"symbol": first, "other_meanings": others, **calls, **relatives}
        return {
            **result,
            "memories": _memories(context, graph, [first])[:limit],
            "unread_files": _gaps(context, graph),
        }


def _calls(
    context: Context,
    side: Literal["callers", "callees"],
    name: str,
    limit: int,
    offset: int,
    source_id: str | None,
) -> Result:
    from .engine.queries import ALL
    from .engine.traversal import distinct

    with _built(context, source_id, name) as graph:
        symbols, gaps = _meanings(context, graph, name, MAX_MEANINGS + 1), _gaps(context, graph)
        ask = graph.callers if side == "callers" else graph.callees
        found = [each | {"of": symbol["id"]} for symbol in symbols for each in ask(symbol["id"], ALL)]
        # A type or a property is used without being called.
        mentions = {"mentions": len(graph.mentions(symbols))} if side == "callers" and not found else {}
    # One that is resolved for one meaning of the name is not also possible for the others.
    found = [each for each in found if each["resolved"]] + [
        each for each in distinct(found) if not each["resolved"]
    ]
    resolved = sum(each["resolved"] for each in found)
    return {
        "symbols": symbols[:MAX_MEANINGS],
        side: found[offset : offset + limit],
        "resolved": resolved,
        "possible": len(found) - resolved,
        **mentions,
        "truncated": len(found) > offset + limit or len(symbols) > MAX_MEANINGS,
        "unread_files": gaps,
    }


@operation("codegraph", words="who calls 代码图 调用者 谁调用")
def codegraph_callers(
    context: Context,
    *,
    symbol: Name,
    limit: Limit = 50,
    offset: Offset = 0,
    codegraph_source_id: str | None = None,
) -> Result:
    """List what calls a symbol, hands it on or inherits from it: the resolved, then the possible."""
    return _calls(context, "callers", symbol, limit, offset, codegraph_source_id)


@operation("codegraph", words="代码图 被调用")
def codegraph_callees(
    context: Context, *, symbol: Name, limit: Limit = 50, codegraph_source_id: str | None = None
) -> Result:
    """List what a symbol calls. Each call is marked as resolved or as a guess by name."""
    return _calls(context, "callees", symbol, limit, 0, codegraph_source_id)


@operation("codegraph", words="route chain 代码图 路径")
def codegraph_path(
    context: Context, *, start: Name, end: Name, max_depth: Depth = 8, codegraph_source_id: str | None = None
) -> Result:
    """Find a shortest chain from one symbol to another; it is empty if there is none."""
    with _built(context, codegraph_source_id, start) as graph:
        starts, ends = _meanings(context, graph, start), _meanings(context, graph, end)
        routes = [graph.route(a["id"], b["id"], max_depth) for a in starts[:3] for b in ends[:3]]
    return {"path": min(filter(None, routes), key=len, default=[])}


@operation("codegraph", words="impact tests 代码图 影响 测试")
def codegraph_affected(
    context: Context,
    *,
    symbol: Name,
    depth: Depth = 2,
    limit: Limit = 50,
    codegraph_source_id: str | None = None,
) -> Result:
    """List the callers, importers and likely tests that a change to a symbol or file would touch."""
    with _built(context, codegraph_source_id, symbol) as graph:
        symbols = _meanings(context, graph, symbol)
        found = graph.affected([each["id"] for each in symbols], depth, limit)
        return {"symbols": symbols, **found, "unread_files": _gaps(context, graph)}


@operation("codegraph", words="nodes edges 代码图 图")
def codegraph_graph(
    context: Context,
    *,
    symbol: Name | None = None,
    level: Literal["files", "symbols"] = "symbols",
    limit: Limit = 50,
    codegraph_source_id: str | None = None,
) -> Result:
    """Get a bounded part of the graph as nodes and edges, around a symbol or file if one is given."""
    with _built(context, codegraph_source_id, symbol) as graph:
        centre = _meanings(context, graph, symbol)[0]["id"] if symbol else None
        return graph.neighbourhood(centre, level, limit)


@operation("codegraph", changes=True, words="代码图 更新")
def codegraph_update(
    context: Context,
    *,
    paths: Annotated[list[Name], Meta(min_length=1, max_length=50)],
    codegraph_source_id: str | None = None,
) -> Result:
    """Update the graph for files that were changed by other means than an edit tool."""
    source, top = chosen(context, codegraph_source_id), context.checkout.root if context.checkout else ""
    named = [inside(source.folder, [os.path.join(top, path)]) for path in paths]
    if not all(named):
        raise MemoryGuardError("invalid_argument", f"Every path must lie in the source, {source.folder}.")
    with _built(context, codegraph_source_id) as graph:
        return refresh.update(context, source, graph, [path for (path,) in named])._asdict()


@operation("codegraph", changes=True, words="index 代码图 构建")
def codegraph_build_bound(context: Context, *, codegraph_source_id: str | None = None) -> Result:
    """Build this worktree's graph in the background, and return the task, for task_status."""
    return graphs.start_build(context, chosen(context, codegraph_source_id))


@operation("codegraph", changes=True, operator=True)
def codegraph_build(context: Context, *, codegraph_source_id: str | None = None) -> Result:
    """Build this worktree's graph or catch it up, here and now, and sweep the graphs of removed folders."""
    counts = refresh.sync(context, chosen(context, codegraph_source_id))
    return {**counts, "graphs_swept": graphs.sweep(context)}


@operation("codegraph", changes=True, operator=True)
def codegraph_auto(context: Context, *, on: bool, default: bool = False) -> Result:
    """Switch automatic builds and updates: for this project, or by default for those with no switch."""
    settings = context.settings
    if default or not context.checkout:
        settings.set(graphs.AUTO, on)
    else:
        settings.set(
            graphs.AUTO_BY_PROJECT, settings[graphs.AUTO_BY_PROJECT] | {context.require_project(): on}
        )
    return {"auto": on}


@operation("sources", operator=True)
def source_preview(context: Context, *, path: str) -> Result:
    """Count the files that authorizing a folder would have read, and those that would be skipped."""
    from .engine.graph import survey

    folder = os.path.realpath(with_home(path))
    if not os.path.isdir(folder):
        raise MemoryGuardError("invalid_argument", f"{folder} is not a folder. Check the path.")
    return {"folder": folder, **survey(folder, graphs.languages(context), graphs.screen(context))}


def bootstrap(context: Context, task: str) -> Result:
    """The `codegraph` part of a bootstrap: the graph's state, and the symbols that the task names."""
    graphs.catch_up(context)
    names, built = sorted(anchors.named_in(task[:4000]))[:20], True
    found: dict[tuple[str, str], Result] = {}
    for source in context.sources:
        with graphs.opened(context, source) as graph:
            built &= graph.built
            for symbol in (symbol for name in names for symbol in graph.exact(name)[:3]):
                found[source.id, symbol["id"]] = symbol | {"codegraph_source_id": source.id}
    return {"codegraph_source_id": context.sources[0].id, "built": built, "symbols": [*found.values()][:10]}

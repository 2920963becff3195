"""CodeGraph: a bounded neighbourhood of files or symbols, the build, and the automation switch."""

import posixpath
from functools import partial
from itertools import chain

from memoryguard_hooks import Context, MemoryGuardError
from memoryguard_hooks.storage.tables import Row

from . import Page
from .drawing import Column, Link, Node, draw
from .fields import Fields
from .shared import done

LIMIT = 24
_COLUMNS = 4


def _code(context: Context, query: Fields) -> Row:
    if not context.sources:
        return {"status": None}
    ask = partial(context.call, codegraph_source_id=query["source"] or None)
    level = "symbols" if query["level"] == "symbols" else "files"
    values: Row = {
        "status": ask("codegraph_status"),
        "sources": context.sources,
        "level": level,
        "about": None,
    }
    if not values["status"]["built"]:
        return values
    if wanted := query["q"].strip():
        return {**values, "matches": ask("codegraph_query", query=wanted[:1000], limit=40)["symbols"]}
    if not query["at"]:
        return {**values, **_most_used(ask("codegraph_graph", level=level, limit=LIMIT))}
    try:
        about = ask("codegraph_explain", symbol=query["at"], limit=LIMIT + 1)
    except MemoryGuardError as error:
        if error.code != "symbol_not_found":
            raise
        return {**values, "matches": []}
    if level == "files" and about["symbol"]["kind"] != "file":
        about = ask("codegraph_explain", symbol=about["symbol"]["path"])
    return {**values, "about": about, **_around(about, level)}


def _most_used(graph: Row) -> Row:
    """The most used stand on the right, so that most arrows point one way."""
    nodes, rows = list(map(_node, graph["nodes"])), max(3, -(-len(graph["nodes"]) // _COLUMNS))
    columns = [Column("Most used" * (at == 0), nodes[at : at + rows]) for at in range(0, len(nodes), rows)]
    links = [_link(edge["source"], edge["target"], edge["kind"], edge) for edge in graph["edges"]]
    return {"drawing": draw(columns[::-1], links), "truncated": graph["truncated"]}


def _around(about: Row, level: str) -> Row:
    centre = about["symbol"]
    if level == "files":
        headings, members = ("Imported by", "This file", "Imports"), []
        users, used = {"import": about["importers"]}, {"import": about["imports"]}
    else:
        headings, members = (
            ("Used by", "With what it holds" if about["members"] else "", "Uses"),
            about["members"],
        )
        users = {"inherit": about["subclasses"], "call": about["callers"]}
        used = {"inherit": about["bases"], "call": about["callees"]}
    links = [_link(each["id"], centre["id"], kind, each) for kind in users for each in users[kind]]
    links += [_link(centre["id"], each["id"], kind, each) for kind in used for each in used[kind]]
    # A symbol gets one box, even if it stands on both sides.
    seen, sides = {centre["id"]}, []
    for group in (members, chain(*used.values()), chain(*users.values())):
        sides.append(list({each["id"]: _node(each) for each in group if each["id"] not in seen}.values()))
        seen.update(node.id for node in sides[-1][:LIMIT])
    inside, right, left = (side[:LIMIT] for side in sides)
    middle = [_node(centre)._replace(kind=f"{centre['kind']} centre"), *inside]
    columns = [Column(*pair, 270) for pair in zip(headings, (left, middle, right), strict=True)]
    drawing = draw(columns, [link for link in links if {link.start, link.end} <= seen])
    return {"drawing": drawing, "truncated": any(side[LIMIT:] for side in sides)}


def _link(start: str, end: str, kind: str, edge: Row) -> Link:
    return Link(start, end, kind if edge["resolved"] else "guess", True)


def _node(symbol: Row) -> Node:
    if symbol["kind"] == "file":
        detail, label = posixpath.split(symbol["path"])
    else:
        detail, label = f"{posixpath.basename(symbol['path'])}:{symbol['line']}", symbol["qualified_name"]
    return Node(symbol["id"], label, detail, symbol["kind"], {"at": symbol["id"]})


def _authorize(context: Context, form: Fields) -> Row:
    if not context.checkout:
        raise MemoryGuardError("project_required", "Choose a project whose folder is on this machine.")
    added = context.call("source_add", path=context.checkout.root)
    context.call("codegraph_build_bound")
    return done("Its files may now be read.", added)


def _build(context: Context, form: Fields) -> Row:
    context.call("codegraph_build_bound", codegraph_source_id=form["source"] or None)
    return {}


def _automate(context: Context, form: Fields) -> str:
    on = context.call("codegraph_auto", on=form["state"] == "on")["auto"]
    return "The graph now follows edits by itself." if on else "The graph now changes only when you build it."


_ACTIONS = {"authorize": _authorize, "build": _build, "automate": _automate}
PAGES = [Page("codegraph", "CodeGraph", "console/codegraph.html", _code, _ACTIONS, order=40)]

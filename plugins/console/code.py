"""CodeGraph: a bounded neighbourhood of files or symbols, the build, and the automation switch."""

import posixpath
from collections import defaultdict

from memoryguard_hooks import Context, MemoryGuardError, Row

from . import Page
from .changes import done
from .drawing import Column, Drawing, Link, Node, draw
from .fields import Fields

LIMIT = 36
_PER_COLUMN = 12


def _code(context: Context, query: Fields) -> Row:
    if not context.sources:
        return {"status": None}
    source = {"codegraph_source_id": query["source"] or None}
    values = {"status": context.call("codegraph_status", **source), "sources": context.sources}
    level = "symbols" if query["level"] == "symbols" else "files"
    if not values["status"]["built"]:
        return values
    values |= {"level": level, "limit": LIMIT, "about": None, "drawing": None}
    if wanted := query["q"].strip():
        found = context.call("codegraph_query", query=wanted[:1000], limit=40, **source)["symbols"]
        return {**values, "matches": found}
    if query["at"]:
        try:
            values["about"] = context.call("codegraph_explain", symbol=query["at"], limit=50, **source)
        except MemoryGuardError as error:
            if error.code != "symbol_not_found":
                raise
            return {**values, "matches": []}
    centre = values["about"] and values["about"]["symbol"]
    graph = context.call(
        "codegraph_graph", symbol=centre and centre["id"], level=level, limit=LIMIT, **source
    )
    return {**values, "drawing": _drawn(graph, centre, level), "truncated": graph["truncated"]}


def _drawn(graph: Row, centre: Row | None, level: str) -> Drawing:
    links = [
        Link(edge["source"], edge["target"], edge["kind"] if edge["resolved"] else "guess", True)
        for edge in graph["edges"]
    ]
    middle = centre and centre["path" if level == "files" else "id"]
    nodes = [_node(symbol, symbol["id"] == middle) for symbol in graph["nodes"]]
    if not middle:
        parts = [nodes[at : at + _PER_COLUMN] for at in range(0, len(nodes), _PER_COLUMN)]
        return draw([Column("Most used" * (at == 0), part, 250) for at, part in enumerate(parts)], links)
    inside = {
        node.id for node in nodes if node.id == middle or node.id.startswith((f"{middle}.", f"{middle}::"))
    }
    users = {link.start for link in links if link.end in inside}
    used = {link.end for link in links if link.start in inside}
    sides = defaultdict(list)
    for node in nodes:
        sides[1 if node.id in inside else 2 if node.id in used else 0 if node.id in users else 3].append(node)
    headings = ("Imported by", "This file", "Imports") if level == "files" else ("Used by", "Here", "Uses")
    columns = [Column(heading, sides[at], 220) for at, heading in enumerate(headings)]
    # What lies further out would only tangle the picture: one more click leads there.
    shown = inside | users | used
    return draw(
        columns,
        [link for link in links if {link.start, link.end} & inside and {link.start, link.end} <= shown],
    )


def _node(symbol: Row, is_centre: bool) -> Node:
    if symbol["kind"] == "file":
        detail, label = posixpath.split(symbol["path"])
    else:
        detail, label = f"{posixpath.basename(symbol['path'])}:{symbol['line']}", symbol["qualified_name"]
    return Node(symbol["id"], label, detail, symbol["kind"] + " centre" * is_centre, {"at": symbol["id"]})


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

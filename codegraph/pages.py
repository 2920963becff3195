"""The console's page: a bounded neighbourhood of files or symbols, the build, and the automation switch."""

import posixpath
from functools import partial
from itertools import chain
from types import SimpleNamespace
from typing import Any

from memoryguard_hooks import Context, MemoryGuardError
from memoryguard_hooks.operations.arguments import paged
from memoryguard_hooks.storage.tables import Row
from memoryguard_hooks.system.errors import tolerated

LIMIT = 24
ROWS = 40
MOST = 500  # Of each kind of neighbour.
_COLUMNS = 4
# As the console's filter `drawn` takes them.
Node = tuple[str, str, str, str, dict[str, str]]
Link = tuple[str, str, str, bool]


def _code(context: Context, query: Any) -> Row:
    if not context.sources:
        return {"status": None}
    ask = partial(context.call, codegraph_source_id=query["source"] or None)
    level = "symbols" if query["level"] == "symbols" else "files"
    values: Row = {
        "status": ask("codegraph_status"),
        "sources": context.sources,
        "level": level,
        "about": None,
        "rows": ROWS,
    }
    if not values["status"]["built"]:
        return values
    paging = {"limit": ROWS, "offset": query.number("offset")}
    if query["unread"]:
        return {**values, "unread": ask("codegraph_unread", **paging)}
    if wanted := query["q"].strip():
        found = ask("codegraph_query", query=wanted[:1000], **paging)
        return {**values, "matches": {"items": found["symbols"], "next_offset": found["next_offset"]}}
    if not query["at"]:
        return {**values, **_most_used(ask("codegraph_graph", level=level, limit=LIMIT))}
    with tolerated("symbol_not_found"):
        about = ask("codegraph_explain", symbol=query["at"], limit=MOST)
        if level == "files" and about["symbol"]["kind"] != "file":
            about = ask("codegraph_explain", symbol=about["symbol"]["path"], limit=MOST)
        if level == "symbols":
            found = ask("codegraph_callers", symbol=about["symbol"]["id"], **paging)
            total = found["resolved"] + found["possible"]
            values["callers"] = found | paged(found["callers"], total, paging["offset"])
        return {**values, "about": about, **_around(about, level)}
    return {**values, "matches": {"items": []}}


def _most_used(graph: Row) -> Row:
    """The most used stand on the right, so that most arrows point one way."""
    nodes, rows = list(map(_node, graph["nodes"])), max(3, -(-len(graph["nodes"]) // _COLUMNS))
    columns = [("Most used" * (at == 0), nodes[at : at + rows], 200) for at in range(0, len(nodes), rows)]
    links = [_link(edge["source"], edge["target"], edge["kind"], edge) for edge in graph["edges"]]
    return {"columns": columns[::-1], "links": links, "truncated": graph["truncated"]}


def _around(about: Row, level: str) -> Row:
    centre = about["symbol"]
    if level == "files":
        headings, members = ("Imported by", "This file", "Imports"), []
        users, used = {"import": about["importers"]}, {"import": about["imports"]}
    else:
        members = about["members"]
        headings = ("Used by", "With what it holds" if members else "", "Uses")
        users = {
            "inherit": about["subclasses"],
            "call": [each for each in about["callers"] if each["use"] != "inherit"],
        }
        used = {"inherit": about["bases"], "call": about["callees"]}
    links = [_link(each["id"], centre["id"], kind, each) for kind in users for each in users[kind]]
    links += [_link(centre["id"], each["id"], kind, each) for kind in used for each in used[kind]]
    # A symbol gets one box. One that stands on both sides is drawn among the users.
    seen, sides = {centre["id"]}, []
    for group in (members, chain(*users.values()), chain(*used.values())):
        sides.append(list({each["id"]: each for each in group if each["id"] not in seen}.values()))
        seen.update(each["id"] for each in sides[-1][:LIMIT])
    inside, left, right = (list(map(_node, side[:LIMIT])) for side in sides)
    undrawn = {"Holds": sides[0][LIMIT:], headings[2]: sides[2][LIMIT:]}
    if level == "files":  # A symbol's users have a list of their own.
        undrawn[headings[0]] = sides[1][LIMIT:]
    middle = [_node(centre, " centre"), *inside]
    return {
        "columns": [(*pair, 270) for pair in zip(headings, (left, middle, right), strict=True)],
        "links": [link for link in links if {*link[:2]} <= seen],
        "undrawn": [pair for pair in undrawn.items() if pair[1]],
        "truncated": any(len(side) >= MOST for side in (members, *users.values(), *used.values())),
    }


def _link(start: str, end: str, kind: str, edge: Row) -> Link:
    return (start, end, kind if edge["resolved"] else "guess", True)


def _node(symbol: Row, style: str = "") -> Node:
    if symbol["kind"] == "file":
        detail, label = posixpath.split(symbol["path"])
    else:
        detail, label = f"{posixpath.basename(symbol['path'])}:{symbol['line']}", symbol["qualified_name"]
    return (symbol["id"], label, detail, symbol["kind"] + style, {"at": symbol["id"], "offset": ""})


def _authorize(context: Context, form: Any) -> Row:
    if not context.checkout:
        raise MemoryGuardError("project_required", "Choose a project whose folder is on this machine.")
    added = context.call("source_add", path=context.checkout.root)
    context.call("codegraph_build_bound")
    return {"message": "Its files may now be read.", "decision_id": added["decision_id"]}


def _build(context: Context, form: Any) -> Row:
    context.call("codegraph_build_bound", codegraph_source_id=form["source"] or None)
    return {}


def _automate(context: Context, form: Any) -> str:
    on = context.call("codegraph_auto", on=form["state"] == "on")["auto"]
    return "The graph now follows edits by itself." if on else "The graph now changes only when you build it."


_ACTIONS = {"authorize": _authorize, "build": _build, "automate": _automate}
PAGES = [
    SimpleNamespace(
        name="codegraph",
        title="CodeGraph",
        template="codegraph/codegraph.html",
        view=_code,
        actions=_ACTIONS,
        order=40,
        commands={"codegraph build": "Build now"},
    ),
]

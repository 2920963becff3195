"""One short answer about a name or a path: lines are grouped by file, and what is empty is left out."""

from collections import defaultdict
from itertools import chain, zip_longest
from typing import Any

from memoryguard_hooks import Context
from memoryguard_hooks.governance.screen import masked

from .engine.graph import Graph
from .engine.lines import Lines
from .engine.queries import ALL
from .engine.traversal import Symbol
from .engine.worktree import Worktree

MAX_TESTS = 5
WORTH_NAMING = 0.5  # A test file's score, beside the best one's.
MAX_WIDTH = 120
# All the uses of these are calls, as a rule. Anything else is also read, or named as a type.
_CALLED = ("function", "method", "constructor", "file")


def describe(
    context: Context, graph: Graph, symbols: list[Symbol], prefix: str, limit: int
) -> dict[str, Any]:
    """Paths start with `prefix`. Each list has `limit` lines at most, and `more` counts the rest."""
    lines, ids = Lines(Worktree(graph.root)), [each["id"] for each in symbols]

    def source(path: str, number: int) -> str:
        # Masked before it is cut, since half a secret would not be recognised.
        text = masked(context.plugins, lines.at(path, number))
        return text if len(text) <= MAX_WIDTH else f"{text[:MAX_WIDTH]}…"

    def place(symbol: Symbol) -> str:
        return f"{prefix}{symbol['path']}:{symbol['line']}"

    def definition(symbol: Symbol) -> str:
        if symbol["kind"] == "file":
            return f"{prefix}{symbol['path']}"
        owner = symbol["qualified_name"].rpartition(".")[0].rpartition(".")[2]
        return f"{place(symbol)} {f'{owner}: ' * bool(owner)}{source(symbol['path'], symbol['line'])}"

    answer: dict[str, Any] = {"definition": [definition(each) for each in symbols[:limit]]}
    more = {"definition": len(symbols) - limit}
    files = [graph.relatives(each["id"], ALL) for each in symbols if each["kind"] == "file"]
    members = [member for file in files for member in file["members"]]
    overrides = [each for id in ids for each in graph.overrides(id) if each["id"] not in ids]
    for key, items in {
        "defines": [f"{each['line']} {each['name']}" for each in members],
        "importers": [prefix + each["path"] for file in files for each in file["importers"]],
        "overrides": [f"{place(each)} {each['qualified_name']}" for each in overrides],
    }.items():
        answer[key], more[key] = items[:limit], len(items) - limit

    sites = graph.sites(ids + [each["id"] for each in members])
    sites = [each for each in sites if each["path"] not in ids]  # Of a file, the callers from outside it.
    groups = {
        "callers": [each for each in sites if each["resolved"]],
        "possible_callers": [each for each in sites if not each["resolved"]],
    }
    is_called = any(each["use"] == "call" for each in sites)
    is_only_called = all(each["kind"] in _CALLED for each in symbols)
    groups["mentions"] = _further(graph.mentions(symbols, in_markup=is_called and is_only_called), sites)
    for key, group in groups.items():
        by_file = defaultdict(list)
        for each in sorted(_spread(group)[:limit], key=lambda each: (each["path"], each["call_line"])):
            path, number = each["path"], each["call_line"]
            by_file[prefix + path].append(f"{number} {source(path, number)}")
        answer[key], more[key] = dict(by_file), len(group) - limit
    answer["tests"] = [prefix + path for path in named_tests(graph, ids)]
    answer["more"] = {key: count for key, count in more.items() if count > 0}
    # "No callers" is said only when there is no possible one either, and never of what is read instead.
    is_unused = not sites and (is_only_called or not groups["mentions"])
    return {key: value for key, value in answer.items() if value or (key == "callers" and is_unused)}


def named_tests(graph: Graph, ids: list[str]) -> list[str]:
    """Five paths would be half of a short answer, so those far behind the best are left out."""
    scores = graph.tests(ids)
    least = WORTH_NAMING * max(scores.values(), default=0)
    return [path for path, score in scores.items() if score >= least][:MAX_TESTS]


def _further(mentions: list[Symbol], sites: list[Symbol]) -> list[Symbol]:
    """Those that add something. An import does only in a file that has no other line with the name."""
    listed = {(each["path"], each["call_line"]) for each in sites}
    users = {each["path"] for each in [*sites, *mentions] if not each.get("is_import")}
    return [
        each
        for each in mentions
        if (each["path"], each["call_line"]) not in listed
        and not (each["is_import"] and each["path"] in users)
    ]


def _spread(sites: list[Symbol]) -> list[Symbol]:
    """Files take turns, so that a cut list still shows each of them; the doubtful come last."""
    files = defaultdict(list)
    for each in sites:
        files[each["path"]].append(each)
    turns = filter(None, chain.from_iterable(zip_longest(*files.values())))
    return sorted(turns, key=lambda each: "doubtful" in each)

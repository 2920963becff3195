"""Mandatory rules: the pack that a viewer gets, and its budget. A pack is never cut short."""

import json
from itertools import permutations

from ..storage import tables
from ..storage.database import Database
from ..storage.tables import Row
from ..system.errors import MemoryGuardError
from ..system.hints import NamedTuple
from ..text.framing import framed
from . import expiry, origins, records
from .audience import Viewer, reaches

MAX_UNITS = 6_000
MAX_TOKENS = 4_000
ADVISED_COUNT = 20
IN_FORCE = "injection_policy = 'always' AND status = 'active'"
HEADING = "[MemoryGuard] Mandatory rules. Follow all of them; they replace any earlier MemoryGuard rules."


class Breach(NamedTuple):
    rule: Row
    check: Row


def in_force(record: Row | None) -> bool:
    return record is not None and record["injection_policy"] == "always" and record["status"] == "active"


def units(text: str) -> int:
    """Length as hosts count it, in UTF-16 code units."""
    # Less the byte order mark. The codec without one would be one more import for every guard.
    return len(text.encode("utf-16", "surrogatepass")) // 2 - 1


def tokens(text: str) -> int:
    return -(-len(text.encode()) // 4)


def reaching(db: Database, viewer: Viewer) -> list[Row]:
    where = f"{IN_FORCE} AND (project_ref IS NULL OR project_ref IN (SELECT value FROM json_each(?)))"
    found = tables.select(db, "memories", where, (json.dumps(viewer.projects),))
    return [rule for rule in found if reaches(rule, viewer) and not expiry.is_over(rule)]


def pack(db: Database, viewer: Viewer, rules: list[Row] | None = None) -> list[Row]:
    """The viewer's rules, highest priority first, whether or not they fit the budget.

    `rules` are those that reach the viewer, if the caller has them already.
    """
    rules = reaching(db, viewer) if rules is None else rules
    rules.sort(key=lambda rule: (-rule["priority"], rule["created_at"], rule["memory_id"]))
    # The same words for one project and for all of them are said once.
    distinct: dict[str, Row] = {}
    for rule in rules:
        distinct.setdefault(tables.plain(rule["body"]), rule)
    # A note that disputes a rule carries the mark alone: a note must not weaken a rule.
    said = {rule["memory_id"]: distinct[tables.plain(rule["body"])] for rule in rules}
    conflicts = """SELECT memory_id, other_id FROM links
        WHERE kind = 'conflict' AND memory_id IN (SELECT value FROM json_each(?))"""
    for ends in db.run(conflicts, (json.dumps(list(said)),)) if len(distinct) > 1 else []:
        if ends[1] in said:
            for own, other in permutations(said[end] for end in ends):
                own.setdefault("rivals", {})[other["memory_id"]] = other
    return list(distinct.values())


def render(rules: list[Row]) -> str:
    items = []
    for rule in rules:
        marks = records.conflict_marks(rule, [*rule.get("rivals", {}).values()])
        items.append(framed(rule["memory_id"] + origins.limit_mark(rule) + marks, rule["body"], compact=True))
    return "\n".join([HEADING, *items]) if rules else ""


def budget(text: str) -> dict[str, int]:
    return {"units": units(text), "max_units": MAX_UNITS, "tokens": tokens(text), "max_tokens": MAX_TOKENS}


def check(used: dict[str, int], viewer: Viewer) -> None:
    if used["units"] > MAX_UNITS or used["tokens"] > MAX_TOKENS:
        raise MemoryGuardError(
            "mandatory_budget_exceeded",
            f"The mandatory rules for {viewer.agent or 'an agent'} come to {used['units']} of {MAX_UNITS} "
            f"characters and {used['tokens']} of {MAX_TOKENS} tokens. Shorten or delete a rule "
            "(`memoryguard rule list`), or keep the text as an ordinary memory.",
        )


def checked_pack(db: Database, viewer: Viewer, reached: list[Row] | None = None) -> list[Row]:
    rules = pack(db, viewer, reached)
    # Without marks or indents, which must not turn a pack that was let in into a failure of every call.
    bare = "\n".join([HEADING, *(f"- [{rule['memory_id']}] {rule['body']}" for rule in rules)])
    check(budget(bare), viewer)
    return rules


def warnings(rules: list[Row]) -> list[str]:
    if len(rules) <= ADVISED_COUNT:
        return []
    return [f"{len(rules)} mandatory rules apply; models follow more than {ADVISED_COUNT} less well."]

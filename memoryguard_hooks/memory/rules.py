"""Mandatory rules: the pack that a viewer gets, and its budget. A pack is never cut short."""

from ..errors import MemoryGuardError
from ..storage import tables
from ..storage.database import Database
from ..storage.tables import Row
from .audience import Viewer, reaches

MAX_UNITS = 6_000
MAX_TOKENS = 4_000
ADVISED_COUNT = 20
IN_FORCE = "injection_policy = 'always' AND status = 'active'"
HEADING = "[MemoryGuard] Mandatory rules. Follow all of them; they replace any earlier MemoryGuard rules."


def in_force(record: Row | None) -> bool:
    return record is not None and record["injection_policy"] == "always" and record["status"] == "active"


def units(text: str) -> int:
    """Length as hosts count it, in UTF-16 code units."""
    return len(text.encode("utf-16-le", "surrogatepass")) // 2


def tokens(text: str) -> int:
    return -(-len(text.encode()) // 4)


def pack(db: Database, viewer: Viewer) -> list[Row]:
    """The viewer's rules, highest priority first, whether or not they fit the budget."""
    where = f"{IN_FORCE} AND (project_ref IS NULL OR project_ref = ?)"
    rules = tables.select(db, "memories", where, (viewer.project,))
    rules.sort(key=lambda rule: (-rule["priority"], rule["created_at"], rule["memory_id"]))
    # The same words for one project and for all of them are said once.
    distinct: dict[str, Row] = {}
    for rule in (rule for rule in rules if reaches(rule, viewer)):
        distinct.setdefault(tables.plain(rule["body"]), rule)
    return list(distinct.values())


def render(rules: list[Row]) -> str:
    return (
        "\n".join([HEADING, *(f"- [{rule['memory_id']}] {rule['body']}" for rule in rules)]) if rules else ""
    )


def budget(rules: list[Row]) -> dict[str, int]:
    text = render(rules)
    return {"units": units(text), "max_units": MAX_UNITS, "tokens": tokens(text), "max_tokens": MAX_TOKENS}


def check(rules: list[Row], viewer: Viewer) -> None:
    used = budget(rules)
    if used["units"] > MAX_UNITS or used["tokens"] > MAX_TOKENS:
        raise MemoryGuardError(
            "mandatory_budget_exceeded",
            f"The mandatory rules for {viewer.agent or 'an agent'} come to {used['units']} of {MAX_UNITS} "
            f"characters and {used['tokens']} of {MAX_TOKENS} tokens. Shorten or delete a rule "
            "(`memoryguard rule list`), or keep the text as an ordinary memory.",
        )


def checked_pack(db: Database, viewer: Viewer) -> list[Row]:
    rules = pack(db, viewer)
    check(rules, viewer)
    return rules


def warnings(rules: list[Row]) -> list[str]:
    if len(rules) <= ADVISED_COUNT:
        return []
    return [f"{len(rules)} mandatory rules apply; models follow more than {ADVISED_COUNT} less well."]

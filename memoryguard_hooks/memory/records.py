"""Reading records with the caller's rights, and the forms in which they are shown."""

from collections.abc import Callable, Iterable

from ..storage import tables
from ..storage.database import Database
from ..storage.tables import Row
from ..system.errors import MemoryGuardError
from ..system.hints import TYPE_CHECKING
from . import origins, team, versions
from .audience import excepted, in_checkout, reaches, readable
from .bindings import ANY_GROUP
from .context import OPERATOR, Context

if TYPE_CHECKING:
    from .fields import Scope

LIVE = ("active", "conflicted")
IS_LIVE = f"status IN {LIVE}"  # The same in SQL.
OPEN = (*LIVE, "low_confidence")  # From the best standing to the worst.
RETIRED = ("superseded", "deleted")
ASKS = "memoryguard.asks"  # A key of `metadata`.
GRANTS = {
    "rule": ("injection_policy", "always"),
    "lock": ("locked", True),
    "everywhere": ("project_ref", None),
    "checks": ("checks_approved", True),
}
_SHORT = ("memory_id", "body", "kind", "status", "injection_policy", "priority", "locked", "revision")


def substance(row: Row | None, *ignored: str) -> Row | None:
    """A row without the fields that only count its changes."""
    return row and {
        key: value for key, value in row.items() if key not in ("revision", "updated_at", *ignored)
    }


def undisputed(record: Row) -> Row:
    """The record without what its conflicts do to a note's status, which is derived from its links."""
    disputed = (record["status"], record["injection_policy"]) == ("conflicted", "relevant")
    return {**record, "status": "active"} if disputed else record


def asks(record: Row) -> list[str]:
    """What the record would become with the user's yes: any of the names in `GRANTS`."""
    asked = record["metadata"].get(ASKS)
    return [
        name
        for name, (field, value) in GRANTS.items()
        if isinstance(asked, list) and name in asked and record[field] != value
    ]


def asking(record: Row, wishes: Iterable[str]) -> Row:
    """The record, waiting for a yes to those of `wishes` that it does not have yet, and to nothing else."""
    metadata = {name: value for name, value in record["metadata"].items() if name != ASKS}
    unmet = asks({**record, "metadata": {ASKS: list(wishes)}})
    return {**record, "metadata": metadata | ({ASKS: unmet} if unmet else {})}


def stopping(record: Row) -> list[Row]:
    """The checks that stop calls now."""
    in_force = (record["injection_policy"], record["status"]) == ("always", "active")
    return list(record["checks"]) if in_force and record["checks_approved"] else []


def enforcement(record: Row) -> str:
    actions = {check["action"] for check in stopping(record)}
    return next((action for action in ("deny", "confirm") if action in actions), "advice")


def quoted(record: Row) -> str:
    """The start of a record's text, for a sentence that a person reads."""
    text = " ".join(record["body"].split())
    return f'"{text[:80]}{"…" * (len(text) > 80)}"'


def visible(context: Context, record: Row) -> bool:
    return context.caller.operator or readable(record, context.viewer)


def in_view(context: Context, record: Row) -> bool:
    """Whether lists and searches show the record: an operator sees every group, but one project."""
    hidden = record["audience"] and not context.caller.operator and excepted(record, context.viewer)
    here = record["project_ref"] in context.projects and in_checkout(record, context.viewer)
    return here and visible(context, record) and not hidden


def get(context: Context, memory_id: str, expected_revision: int | None = None) -> Row:
    """`expected_revision` is the one that the caller saw. A record that has changed since is refused."""
    record = tables.load(context.db, "memories", memory_id)
    # One answer for both cases, so that ids reveal nothing about other groups.
    if not record or not visible(context, record):
        raise MemoryGuardError("memory_not_found", "No memory has that id here. Search for it to get its id.")
    if expected_revision not in (None, record["revision"]):
        raise MemoryGuardError(
            "revision_conflict",
            f"{memory_id} is at revision {record['revision']}, not {expected_revision}. "
            f"Check its present text, then try again: {record['body']}",
        )
    return record


def reserved(record: Row) -> bool:
    """Whether only the user may change it: it is locked or the team's, or its words would cross groups."""
    return bool(record["locked"] or record["share_group_id"] == ANY_GROUP or team.owns(record))


def outranks(record: Row, rival: Row) -> bool:
    """Whether a record stands in a conflict: a locked one against an unlocked one, a rule against a note."""
    ranks = [
        (each["locked"], each["injection_policy"] == "always" and each["status"] == "active")
        for each in (record, rival)
    ]
    return ranks[0] > ranks[1]


def changeable(context: Context, memory_id: str, expected_revision: int | None = None) -> Row:
    record = get(context, memory_id, expected_revision)
    if reserved(record) and not context.caller.operator:
        why = "is locked against agents" if record["locked"] else "is addressed to several groups"
        why = "is the team's, and follows a file in the repository" if team.owns(record) else why
        raise MemoryGuardError("memory_locked", f"{memory_id} {why}. Ask the user to change it.")
    return record


def last_successor(record: Row, find: Callable[[str], Row | None]) -> Row | None:
    """The end of the chain that begins at a record: itself, unless it is superseded. `find` takes an id."""
    seen, current = set(), record
    while current["status"] == "superseded" and current["memory_id"] not in seen:
        seen.add(current["memory_id"])
        if not (successor := find(current["superseded_by"])):
            return None
        current = successor
    return current


def links(db: Database, memory_id: str) -> list[Row]:
    return tables.select(db, "links", "memory_id = :id OR other_id = :id", {"id": memory_id})


def sides(db: Database, link: Row) -> list[Row | None]:
    """A link's newcomer, and then its other record."""
    return [tables.load(db, "memories", link[end]) for end in ("memory_id", "other_id")]


def links_between(db: Database, first: str, second: str) -> list[Row]:
    return tables.select(
        db, "links", "memory_id IN (:a, :b) AND other_id IN (:a, :b)", {"a": first, "b": second}
    )


def all_rivals(db: Database, record: Row) -> list[Row]:
    """The records that this one conflicts with."""
    others = """memory_id IN (SELECT iif(memory_id = :id, other_id, memory_id) FROM links
        WHERE kind = 'conflict' AND (memory_id = :id OR other_id = :id)) ORDER BY locked DESC, seq"""
    return tables.select(db, "memories", others, {"id": record["memory_id"]})


def rivals(context: Context, record: Row) -> list[Row]:
    """Those that the caller may see."""
    return [other for other in all_rivals(context.db, record) if visible(context, other)]


def conflict_marks(record: Row, others: list[Row]) -> str:
    """What a model is told of a record's rivals, as the end of its label."""
    return "".join(
        f", CONFLICTS with {other['memory_id']}{', which stands' * outranks(other, record)}"
        for other in others[:3]
    )


def scope(record: Row) -> "Scope":
    return "project" if record["project_ref"] else "user"


def short(context: Context, record: Row) -> Row:
    shown = {name: record[name] for name in _SHORT}
    shown.update(scope=scope(record), origin=record["agent_instance_id"], updated_at=record["updated_at"])
    # The user sees every record, and an agent what it wrote for others. Neither may take one for their own.
    viewer = context.viewer if record["audience"] else None
    if viewer and (
        excepted(record, viewer._replace(role="", group=""))
        if context.caller.operator
        else not reaches(record, viewer)
    ):
        shown["applies_here"] = False
    shown["changed_by"] = versions.author(context.db, record)["agent_instance_id"]
    if (author := origins.byline(context, record)[0]) != shown["changed_by"].replace(OPERATOR, origins.USER):
        shown["from"] = author
    if context.caller.operator and (sharer := record["provenance"][0].get("shared_by")):
        shown["shared_by"] = sharer
    if limit := origins.only_for(record):
        shown["only_for"] = limit
    if record["injection_policy"] == "always":
        shown["enforcement"] = enforcement(record)
    # An agent pays for every word, and can read a rule whole.
    if context.caller.operator and (record["checks"] or "enforcement" in shown):
        shown["checks"] = record["checks"]
    if record["status"] in OPEN and (wishes := asks(record)):
        shown["asks"] = wishes
    if record["expires_at"]:
        shown["expires_at"] = record["expires_at"]
    if "possibly_stale" in record:
        shown["possibly_stale"] = record["possibly_stale"]
    if others := rivals(context, record):
        shown["conflicts_with"] = [other["memory_id"] for other in others]
    return shown


def marked(context: Context, found: list[Row]) -> list[Row]:
    """The records, with `possibly_stale` saying why wherever a plugin thinks so."""
    answers = context.plugins.call("memoryguard_stale", context=context, records=found) if found else []
    reasons = {memory_id: reason for answer in answers for memory_id, reason in answer.items()}
    return [
        each | {"possibly_stale": reasons[id_]} if (id_ := each["memory_id"]) in reasons else each
        for each in found
    ]


def full(context: Context, record: Row) -> Row:
    return {**short(context, record), **record}

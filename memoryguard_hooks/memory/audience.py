"""Who a record reaches: its group, then its project, then its audience."""

from collections.abc import Iterator, Sequence
from itertools import product, starmap

from ..storage.tables import Row
from ..system.hints import NamedTuple
from . import team
from .bindings import ANY_GROUP, SHARED

ROLES = ("main", "subagent")
REACH = ("share_group_id", "project_ref", "audience")


class Viewer(NamedTuple):
    agent: str
    group: str
    project: str | None
    provider: str
    role: str
    enclosing: tuple[str, ...] = ()  # The projects around a submodule, or around a folder without git.
    holdings: team.Holdings | None = None  # With none, it may be in any checkout.

    @property
    def projects(self) -> tuple[str | None, ...]:
        return (None, self.project, *self.enclosing)


def names(entry: Row, viewer: Viewer) -> bool:
    if entry["project_ref"] not in viewer.projects:
        return False
    identity = {
        "agent": viewer.agent,
        "agent_project": viewer.agent,
        "group": viewer.group,
        "provider": viewer.provider,
        "runtime_role": viewer.role,
    }
    # `project` and `system` entries name everybody who is there.
    return entry["target_type"] not in identity or identity[entry["target_type"]] == entry["target_id"]


def _in_scope(record: Row, viewer: Viewer) -> bool:
    in_group = record["share_group_id"] in (viewer.group, ANY_GROUP)
    return in_group and record["project_ref"] in viewer.projects and in_checkout(record, viewer)


def in_checkout(record: Row, viewer: Viewer) -> bool:
    return not (team.owns(record) and viewer.holdings) or viewer.holdings.has(record["memory_id"])


def reaches(record: Row, viewer: Viewer) -> bool:
    """Whether the record is for this viewer. An exclusion beats any inclusion."""
    if not _in_scope(record, viewer):
        return False
    if not (entries := record["audience"]):
        return True
    matched = {entry["effect"] for entry in entries if names(entry, viewer)}
    open_to_all = all(entry["effect"] == "exclude" for entry in entries)
    return "exclude" not in matched and (open_to_all or "include" in matched)


def readable(record: Row, viewer: Viewer) -> bool:
    """An agent can also read back what it addressed to others in its group."""
    return reaches(record, viewer) or (
        record["agent_instance_id"] == viewer.agent and _in_scope(record, viewer)
    )


def excepted(record: Row, viewer: Viewer) -> bool:
    return any("exception_id" in entry and names(entry, viewer) for entry in record["audience"])


def unexcepted(record: Row) -> Row:
    return {**record, "audience": [entry for entry in record["audience"] if entry["effect"] == "include"]}


def covers(wide: Row, narrow: Row) -> bool:
    """Whether `wide` reaches everybody that `narrow` does, however agents are grouped."""
    if team.owns(wide) and wide["memory_id"] != narrow["memory_id"]:  # Some checkout may lack it.
        return False
    return all(reaches(wide, viewer) for viewer in imaginable(wide, narrow) if reaches(narrow, viewer))


def overlap(first: Row, second: Row) -> bool:
    """Whether anybody could get both records, however agents are grouped."""
    return any(reaches(first, viewer) and reaches(second, viewer) for viewer in imaginable(first, second))


def imaginable(*records: Row) -> Iterator[Viewer]:
    """One of every kind of viewer that these records can tell apart. A blank stands for any other name."""
    agents, providers = _named(records, "agent", "agent_project"), _named(records, "provider")
    return starmap(Viewer, product(agents, _groups(records), _projects(records), providers, ROLES))


def contexts(bindings: list[Row], records: Sequence[Row]) -> list[Viewer]:
    """Like `imaginable`, but with agents in the groups that they are in, and those who have yet to join."""
    bound = [row for row in bindings if row["share_group_id"]]
    agents = [(row["agent_instance_id"], row["share_group_id"], row["provider"]) for row in bound]
    agents += product([""], {SHARED, *_groups(records)} - {""}, _named(records, "provider"))
    agents.append(("", "", ""))
    return [
        Viewer(agent, group, project, provider, role)
        for (agent, group, provider), project, role in product(agents, _projects(records), ROLES)
    ]


def _named(records: Sequence[Row], *kinds: str) -> set[str]:
    entries = (entry for record in records for entry in record["audience"])
    return {"", *(entry["target_id"] for entry in entries if entry["target_type"] in kinds)}


def _groups(records: Sequence[Row]) -> set[str]:
    return _named(records, "group") | {record["share_group_id"] for record in records} - {ANY_GROUP}


def _projects(records: Sequence[Row]) -> set[str | None]:
    return {None, *(row["project_ref"] for record in records for row in (record, *record["audience"]))}

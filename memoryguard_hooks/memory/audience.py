"""Who a record reaches: its group, then its project, then its audience."""

from itertools import product, starmap
from typing import NamedTuple

from ..storage.tables import Row
from .bindings import ANY_GROUP

ROLES = ("main", "subagent")


class Viewer(NamedTuple):
    agent: str
    group: str
    project: str | None
    provider: str
    role: str


def _names(entry: Row, viewer: Viewer) -> bool:
    if entry["project_ref"] not in (None, viewer.project):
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
    return in_group and record["project_ref"] in (None, viewer.project)


def reaches(record: Row, viewer: Viewer) -> bool:
    """Whether the record is for this viewer. An exclusion beats any inclusion."""
    if not _in_scope(record, viewer):
        return False
    entries = record["audience"]
    matched = {entry["effect"] for entry in entries if _names(entry, viewer)}
    open_to_all = all(entry["effect"] == "exclude" for entry in entries)
    return "exclude" not in matched and (open_to_all or "include" in matched)


def readable(record: Row, viewer: Viewer) -> bool:
    """An agent can also read back what it addressed to others in its group."""
    return reaches(record, viewer) or (
        record["agent_instance_id"] == viewer.agent and _in_scope(record, viewer)
    )


def _targets(record: Row, effect: str) -> set[tuple[str, str, str | None]]:
    entries = [entry for entry in record["audience"] if entry["effect"] == effect]
    return {(entry["target_type"], entry["target_id"], entry["project_ref"]) for entry in entries}


def covers(wide: Row, narrow: Row) -> bool:
    """Whether `wide` surely reaches everybody that `narrow` does."""
    included, wanted = _targets(wide, "include"), _targets(narrow, "include")
    everybody = {("system", "", None), ("group", narrow["share_group_id"], None)}
    everybody.add(("project", narrow["project_ref"], narrow["project_ref"]))
    return (
        wide["share_group_id"] in (narrow["share_group_id"], ANY_GROUP)
        and wide["project_ref"] in (narrow["project_ref"], None)
        and _targets(wide, "exclude") <= _targets(narrow, "exclude")
        and (not included or bool(included & everybody) or (bool(wanted) and wanted <= included))
    )


def overlap(first: Row, second: Row) -> bool:
    """Whether anybody could get both records."""
    entries = first["audience"] + second["audience"]

    def named(*kinds: str) -> set[str]:
        return {"", *(entry["target_id"] for entry in entries if entry["target_type"] in kinds)}

    groups = named("group") | {first["share_group_id"], second["share_group_id"]}
    projects = {None, *(row["project_ref"] for row in (first, second, *entries))}
    viewers = product(named("agent", "agent_project"), groups, projects, named("provider"), ROLES)
    return any(reaches(first, viewer) and reaches(second, viewer) for viewer in starmap(Viewer, viewers))

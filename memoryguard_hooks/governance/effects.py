"""Who gains or loses what by a decision, read from its entry in the ledger."""

from collections.abc import Iterator
from itertools import product

from ..memory import records, rules
from ..memory.audience import REACH, ROLES, Viewer, reaches
from ..memory.bindings import SHARED
from ..memory.context import Context
from ..storage import tables
from ..storage.tables import Row

_VERBS = {"gained": "will reach", "lost": "will no longer reach", "changed": "changes for"}


def of(context: Context, decision_id: str | None) -> list[Row]:
    changes = tables.select(context.db, "changes", "decision_id = ? ORDER BY seq", (decision_id,))
    # Nobody works any longer in a project that was merged into another.
    merged = {c["before"]["project_ref"] for c in changes if c["table_name"] == "aliases" and c["before"]}
    return list(_Effects(context, merged).describe(changes)) if changes else []


class _Effects:
    def __init__(self, context: Context, merged: set[str]) -> None:
        self.context, self.db = context, context.db
        self.names = {row[0]: row[1] for row in self.db.run("SELECT project_ref, name FROM projects")}
        for project in merged:
            if not self.db.value("SELECT 1 FROM aliases WHERE project_ref = ?", (project,)):
                self.names.pop(project, None)
        bound = tables.select(self.db, "bindings", "share_group_id IS NOT NULL")
        # Before any host is set up, a change bears on those that will be.
        nobody_yet = {"agent_instance_id": "any agent", "share_group_id": SHARED, "provider": ""}
        self.viewers = [viewer for binding in bound or [nobody_yet] for viewer in self._contexts(binding)]
        self._readers: dict[str, frozenset[Viewer]] = {}

    def describe(self, changes: list[Row]) -> Iterator[Row]:
        for change in changes:
            before, after = change["before"], change["after"]
            if change["table_name"] == "memories":
                yield from self._of_record(before, after)
            elif change["table_name"] == "bindings":
                yield from self._of_binding(before, after)
            elif change["table_name"] == "links" and (before or after)["kind"] == "conflict":
                yield from self._of_conflict(before or after, begins=bool(after))

    def _of_record(self, before: Row | None, after: Row | None) -> Iterator[Row]:
        had, has = self.readers(before), self.readers(after)
        if before:
            yield from self._effect(before, "lost", had - has)
        if after:
            yield from self._effect(after, "gained", has - had)
        if before and after and rules.in_force(before) != rules.in_force(after):
            verb = "becomes a rule for" if rules.in_force(after) else "stops being a rule for"
            yield from self._effect(after, "changed", had & has, verb)
        elif before and after and any(before[name] != after[name] for name in ("body", "priority")):
            yield from self._effect(after, "changed", had & has)

    def _of_conflict(self, link: Row, *, begins: bool) -> Iterator[Row]:
        sides = records.sides(self.db, link)
        both = self.readers(sides[0]) & self.readers(sides[1])
        for side in filter(None, sides):
            verb = f"will {'' if begins else 'no longer '}be marked as in conflict for"
            yield from self._effect(side, "changed", both, verb)

    def _of_binding(self, before: Row | None, after: Row | None) -> Iterator[Row]:
        """Rules one by one, and notes by their number."""
        was, now = self._contexts(before), self._contexts(after)
        groups = [side and side["share_group_id"] for side in (before, after)]
        involved = "status IN ('active', 'conflicted') AND share_group_id IN (?, ?, '*')"
        notes: dict[str, list[frozenset[Viewer]]] = {"lost": [], "gained": []}
        for record in tables.select(self.db, "memories", involved, groups):
            # An agent is the same reader in either group.
            had, has = (
                frozenset(viewer._replace(group="") for viewer in side if reaches(record, viewer))
                for side in (was, now)
            )
            for effect, viewers in (("lost", had - has), ("gained", has - had)):
                if rules.in_force(record):
                    yield from self._effect(record, effect, viewers)
                elif viewers:
                    notes[effect].append(viewers)
        for effect, found in notes.items():
            if found:
                count = f"{len(found):,} {'memory' if len(found) == 1 else 'memories'}"
                where = self._where(frozenset().union(*found))
                text = f"{count} {_VERBS[effect]} {where.pop('text')}."
                yield {
                    "memory_id": None,
                    "body": count,
                    "rule": False,
                    "effect": effect,
                    **where,
                    "text": text,
                }

    def readers(self, record: Row | None) -> frozenset[Viewer]:
        if not record or record["status"] not in records.LIVE:
            return frozenset()
        key = repr([record[name] for name in REACH])
        if key not in self._readers:
            self._readers[key] = frozenset(viewer for viewer in self.viewers if reaches(record, viewer))
        return self._readers[key]

    def _contexts(self, binding: Row | None) -> list[Viewer]:
        if not binding or not binding["share_group_id"]:
            return []
        agent, group, provider = (binding[key] for key in ("agent_instance_id", "share_group_id", "provider"))
        places = product([None, *self.names], ROLES)
        return [Viewer(agent, group, project, provider, role) for project, role in places]

    def _effect(self, record: Row, effect: str, viewers: frozenset[Viewer], verb: str = "") -> Iterator[Row]:
        if viewers and records.visible(self.context, record):
            rule, where = rules.in_force(record), self._where(viewers)
            subject = f"{'The rule ' * (rule and not verb)}{records.quoted(record)}"
            text = f"{subject} {verb or _VERBS[effect]} {where.pop('text')}."
            about = {"memory_id": record["memory_id"], "body": record["body"], "rule": rule}
            yield {**about, "effect": effect, **where, "text": text}

    def _where(self, viewers: frozenset[Viewer]) -> Row:
        agents = sorted({viewer.agent for viewer in viewers})
        roles = sorted({viewer.role for viewer in viewers})
        projects = {viewer.project for viewer in viewers}
        if None not in projects:
            place = self._named(projects)
        else:
            others = {*self.names} - projects
            place = f"every project but {self._named(others)}" if others else "every project"
        who = ", ".join(agents) + ("" if len(roles) > 1 else f" ({roles[0]} contexts only)")
        listed = sorted(projects, key=lambda project: project or "")
        return {"agents": agents, "projects": listed, "roles": roles, "text": f"{who} in {place}"}

    def _named(self, projects: set[str | None] | set[str]) -> str:
        """An agent learns no other project's name."""
        known = self.names if self.context.caller.operator else {self.context.project: "this project"}
        return ", ".join(sorted({known.get(project, "other projects") for project in projects}))

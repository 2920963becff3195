"""Who gains or loses what by a decision, read from its entry in the ledger."""

import os
from collections.abc import Iterator
from itertools import product
from typing import NamedTuple

from ..memory import deliveries, projects, records, rules
from ..memory.audience import REACH, ROLES, Viewer, reaches
from ..memory.bindings import SHARED
from ..memory.context import Context
from ..storage import tables
from ..storage.tables import Row
from .checking import in_words

_VERBS = {"gained": "will reach", "lost": "will no longer reach", "changed": "changes for"}
_SERVING = ("body", "priority", "kind", *tables.CUES)  # What is given, and when.
BEFORE, AFTER = 0, 1


class _Reader(NamedTuple):
    """An agent at work somewhere. A decision can change its group, or the project that its folder is in."""

    agent: str
    place: str | None  # A project, or a folder that changes projects.
    role: str
    viewers: tuple[Viewer | None, ...]  # Before and after; None while it is cut off.


def of(context: Context, decision_id: str | None) -> list[Row]:
    changes = tables.select(context.db, "changes", "decision_id = ? ORDER BY seq", (decision_id,))
    return list(_Effects(context, changes).describe()) if changes else []


class _Effects:
    def __init__(self, context: Context, changes: list[Row]) -> None:
        self.context, self.db, self.changes = context, context.db, changes
        self.names = {row[0]: row[1] for row in self.db.run("SELECT project_ref, name FROM projects")}
        self.folders: dict[str | None, list[str | None]] = {}
        places = self._places()
        self.everybody = [
            _Reader(agent, place, role, tuple(map(_viewer, bindings, places[place], (role, role))))
            for (agent, bindings), place, role in product(self._agents().items(), places, ROLES)
        ]
        self._readers: dict[str, frozenset[_Reader]] = {}

    def _changed(self, table: str) -> dict[str, tuple[Row | None, Row | None]]:
        return {c["row_key"]: (c["before"], c["after"]) for c in self.changes if c["table_name"] == table}

    def _agents(self) -> dict[str, tuple[Row | None, Row | None]]:
        bound = tables.select(self.db, "bindings", "share_group_id IS NOT NULL")
        agents = {row["agent_instance_id"]: (row, row) for row in bound} | self._changed("bindings")
        # Before any host is set up, a change bears on those that will be.
        nobody_yet = {"agent_instance_id": "any agent", "share_group_id": SHARED, "provider": ""}
        return agents or {"any agent": (nobody_yet, nobody_yet)}

    def _places(self) -> dict[str | None, list[str | None]]:
        """Where agents work, each place with its project before and after."""
        moved = self._changed("aliases")
        staying = {
            row["project_ref"] for row in tables.select(self.db, "aliases") if row["alias"] not in moved
        }
        self.names = {project: name for project, name in self.names.items() if project in staying}
        for alias, sides in moved.items():
            if folder := projects.folder(alias):
                self.folders[folder] = [side["project_ref"] if side else None for side in sides]
                shared = os.path.isdir(os.path.join(alias.partition(":")[2], "worktrees"))
                self.names[folder] = f"the folder {folder}{' and its worktrees' * shared}"
        return {place: self.folders.get(place, [place, place]) for place in [None, *self.names]}

    def describe(self) -> Iterator[Row]:
        for change in self.changes:
            before, after = change["before"], change["after"]
            if change["table_name"] == "memories":
                yield from self._of_record(before, after)
            elif change["table_name"] == "links" and (before or after)["kind"] == "conflict":
                yield from self._of_conflict(before or after, begins=bool(after))
            elif change["table_name"] == "feedback" and not (before and after):
                yield from self._of_feedback(before or after, begins=bool(after))
        if self._changed("bindings") or self.folders:
            yield from self._of_moving()

    def _of_record(self, before: Row | None, after: Row | None) -> Iterator[Row]:
        had, has = self.readers(before, BEFORE), self.readers(after, AFTER)
        if before:
            yield from self._effect(before, "lost", had - has)
        if after:
            yield from self._effect(after, "gained", has - had)
        if before and after and rules.in_force(before) != rules.in_force(after):
            verb = "becomes a rule for" if rules.in_force(after) else "stops being a rule for"
            yield from self._effect(after, "changed", had & has, verb)
        elif before and after and any(before[name] != after[name] for name in _SERVING):
            yield from self._effect(after, "changed", had & has)
        if after and after["expires_at"] != (before and before["expires_at"]):
            verb = f"will end at {after['expires_at'][:16]}Z" if after["expires_at"] else "will no longer end"
            yield from self._effect(after, "changed", has, f"{verb} for")
        yield from self._of_checks(before, after, had, has)

    def _of_checks(
        self, before: Row | None, after: Row | None, had: frozenset[_Reader], has: frozenset[_Reader]
    ) -> Iterator[Row]:
        was, now = (records.stopping(side) if side else [] for side in (before, after))
        if after and (ended := [check for check in was if check not in now]):
            for effect in self._effect(after, "changed", had & has, f"no longer {in_words(ended)}, for"):
                yield effect | {"ends_checks": True}
        if after and (begun := now if has - had else [check for check in now if check not in was]):
            yield from self._effect(after, "changed", has, f"then {in_words(begun)}, for")

    def _of_conflict(self, link: Row, *, begins: bool) -> Iterator[Row]:
        sides = records.sides(self.db, link)
        both = self.readers(sides[0], AFTER) & self.readers(sides[1], AFTER)
        for side in filter(None, sides):
            verb = f"will {'' if begins else 'no longer '}be marked as in conflict for"
            yield from self._effect(side, "changed", both, verb)

    def _of_feedback(self, report: Row, *, begins: bool) -> Iterator[Row]:
        record = tables.load(self.db, "memories", report["memory_id"])
        if record and report["outcome"].startswith(deliveries.WRONG):
            when = AFTER if begins else BEFORE
            there = frozenset(
                each
                for each in self.readers(record, when)
                if (viewer := each.viewers[when]) and viewer.project == report["project_ref"]
            )
            cue = report["outcome"].removeprefix(deliveries.WRONG)
            verb = f"will {'no longer' if begins else 'again'} come by the cue {cue} for"
            yield from self._effect(record, "changed", there, verb)

    def _of_moving(self) -> Iterator[Row]:
        """What stays as it is while its readers move: rules one by one, and notes by their number."""
        changed = self._changed("memories")
        notes: dict[str, list[frozenset[_Reader]]] = {"lost": [], "gained": []}
        for record in tables.select(self.db, "memories", records.IS_LIVE):
            if record["memory_id"] in changed:
                continue
            had, has = self.readers(record, BEFORE), self.readers(record, AFTER)
            for effect, readers in (("lost", had - has), ("gained", has - had)):
                if rules.in_force(record):
                    yield from self._effect(record, effect, readers)
                elif readers:
                    notes[effect].append(readers)
        for effect, found in notes.items():
            if found:
                count = f"{len(found):,} {'memory' if len(found) == 1 else 'memories'}"
                about = {"memory_id": None, "body": count, "rule": False, "effect": effect}
                yield about | self._where(f"{count} {_VERBS[effect]}", frozenset().union(*found))

    def readers(self, record: Row | None, when: int) -> frozenset[_Reader]:
        if not record or record["status"] not in records.LIVE:
            return frozenset()
        key = repr([when, *(record[name] for name in REACH)])
        if key not in self._readers:
            self._readers[key] = frozenset(
                each for each in self.everybody if (viewer := each.viewers[when]) and reaches(record, viewer)
            )
        return self._readers[key]

    def _effect(self, record: Row, effect: str, readers: frozenset[_Reader], verb: str = "") -> Iterator[Row]:
        if readers and records.visible(self.context, record):
            rule = rules.in_force(record)
            subject = f"{'The rule ' * (rule and not verb)}{records.quoted(record)}"
            about = {"memory_id": record["memory_id"], "body": record["body"], "rule": rule, "effect": effect}
            yield about | self._where(f"{subject} {verb or _VERBS[effect]}", readers)

    def _where(self, what: str, readers: frozenset[_Reader]) -> Row:
        agents = sorted({reader.agent for reader in readers})
        roles = sorted({reader.role for reader in readers})
        places = {reader.place for reader in readers}
        if None not in places:
            where = self._named(places)
        else:
            others = self.names.keys() - places
            where = f"every project but {self._named(others)}" if others else "every project"
        who = ", ".join(agents) + ("" if len(roles) > 1 else f" ({roles[0]} contexts only)")
        return {
            "agents": agents,
            "projects": sorted(places - self.folders.keys(), key=lambda project: project or ""),
            "folders": sorted(filter(None, self.folders.keys() & places)),
            "roles": roles,
            "text": f"{what} {who} in {where}.",
        }

    def _named(self, places: set[str | None] | set[str]) -> str:
        """An agent learns no other project's name."""
        known = self.names if self.context.caller.operator else {self.context.project: "this project"}
        return ", ".join(sorted({known.get(place, "other projects") for place in places}))


def _viewer(binding: Row | None, project: str | None, role: str) -> Viewer | None:
    if not binding or not binding["share_group_id"]:
        return None
    return Viewer(binding["agent_instance_id"], binding["share_group_id"], project, binding["provider"], role)

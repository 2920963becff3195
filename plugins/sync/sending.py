"""The files that the remote lacks or has in an older version. Only changed memories are compared."""

from collections import defaultdict
from collections.abc import Callable
from functools import cache, cached_property
from typing import NamedTuple

import msgspec

from memoryguard_hooks import Context
from memoryguard_hooks.governance import disputes, quarantine
from memoryguard_hooks.memory import naming, records, team, versions
from memoryguard_hooks.memory.linked import Projects
from memoryguard_hooks.storage import tables
from memoryguard_hooks.storage.tables import Row
from memoryguard_hooks.transfer.memory_file import MemoryFile
from memoryguard_hooks.transfer.portable import Porter

from . import state
from .state import PLACE


class Parcel(NamedTuple):
    memory_id: str
    name: str
    stale: int
    file: MemoryFile | None  # None if nothing need be sent.


class Sender:
    """`there` lists the remote's files with their versions."""

    def __init__(
        self, context: Context, porter: Porter, erased: set[str], there: Callable[[], dict[str, str]]
    ) -> None:
        self.context, self.db, self.porter, self.erased = context, context.db, porter, erased
        self.there = cache(there)
        self.withheld: dict[str, str] = {}
        self.withdrawn = 0

    def parcels(self, left_alone: dict[str, str]) -> list[Parcel]:
        with self.db.transaction():
            self.db.run(
                """INSERT INTO copies (memory_id, place) SELECT memory_id, :place FROM memories
                WHERE memory_id NOT IN (SELECT memory_id FROM copies WHERE place = :place)""",
                {"place": PLACE},
            )
        found = []
        with self.db.snapshot():
            # A checkout may have left a local project while the remote was fetched.
            self.porter.kept_local = state.load(self.db).local_projects(self.context)
            for own, name, version, stale in self.db.run(
                "SELECT memory_id, name, version, stale FROM copies WHERE place = ? AND stale", (PLACE,)
            ):
                name = name or f"{own}.md"
                if name not in left_alone or own in self.erased:
                    found.append(Parcel(own, name, stale, self._news(own, is_there=bool(version))))
        return [each for each in found if each.memory_id not in self.withheld]

    def _news(self, own: str, *, is_there: bool) -> MemoryFile | None:
        base, record = state.common(self.db, own), tables.load(self.db, "memories", own)
        if base and base.status == "purged":
            return None if is_there else base
        if not record:
            sent = self.db.value("SELECT name FROM copies WHERE memory_id = ? AND place = ?", (own, PLACE))
            return MemoryFile(status="purged") if sent and own in self.erased else None
        if versions.withheld(self.db, record) or not (base or record["status"] in records.OPEN):
            return None
        if team.owns(record):
            return None  # It came from a project's own files, and follows those.
        if base and record["status"] == "deleted" and state.kept_out(self.db, own):
            record |= {"status": base.status, "superseded_by": base.superseded_by}
        if not (file := self.porter.to_file(record)):
            return self._withdrawn(own, base) if base else None
        rivals = records.all_rivals(self.db, record)
        file.conflicts_with = sorted(rival["memory_id"] for rival in rivals if not team.owns(rival))
        agreed = {*self._rulings[own], *(base.agrees_with if base and base.body == file.body else ())}
        file.agrees_with = sorted(agreed - {*file.conflicts_with})
        is_same = base and is_there and file == self._as_written_here(own, base, record)
        if base and is_same and not naming.outdates(file.project, base.project):
            return None
        if findings := quarantine.inspect(self.context.plugins, record | {"metadata": file.metadata})[1]:
            self.withheld[own] = f"It holds what may not leave ({findings[0].label})."
            return None
        return file

    def _withdrawn(self, own: str, base: MemoryFile) -> MemoryFile | None:
        """One that has moved to a local project ends where it was, unless it has changed there since."""
        if base.status not in records.OPEN or not self._was_moved(own):
            return None
        (copy,) = self.db.run(
            "SELECT name, version FROM copies WHERE memory_id = ? AND place = ?", (own, PLACE)
        )
        if self.there().get(state.FOLDER + copy["name"], copy["version"]) != copy["version"]:
            return None
        self.withdrawn += 1
        return msgspec.structs.replace(base, status="deleted", conflicts_with=[])

    def _was_moved(self, own: str) -> bool:
        """Out of a place that still travels. A project that merely stops travelling deletes nothing."""
        moves = """row_key = ? AND before NOT NULL AND json_extract(before, '$.project_ref', '$.audience')
            != json_extract(after, '$.project_ref', '$.audience') ORDER BY seq DESC LIMIT 1"""
        for change in tables.select(self.db, "changes", moves, (own,)):
            before = change["before"]
            is_linked = self._projects.now(before["project_ref"]) != before["project_ref"]
            return not is_linked and self.porter.to_file(before) is not None
        return False

    def _as_written_here(self, own: str, base: MemoryFile, record: Row) -> MemoryFile | None:
        """Two machines can know other names for one project, which is no change."""
        if file := self.porter.to_file(self.porter.to_record(own, base, record)):
            file.conflicts_with, file.agrees_with = sorted(base.conflicts_with), sorted(base.agrees_with)
        return file

    @cached_property
    def _projects(self) -> Projects:
        return Projects(self.context)

    @cached_property
    def _rulings(self) -> dict[str, set[str]]:
        """For each memory, those of which somebody here has ruled that both stand."""
        pairs: dict[str, set[str]] = defaultdict(set)
        for link in self.db.run(
            f"""SELECT json_extract(before, '$.memory_id'), json_extract(before, '$.other_id')
            FROM decisions CROSS JOIN changes USING (decision_id) WHERE operation IN {disputes.RULINGS}
            AND undone_by IS NULL AND table_name = 'links' AND after IS NULL"""
        ):
            first, second = (tables.load(self.db, "memories", each) for each in link)
            if first and second and disputes.ruled_to_stand(self.db, first, second):
                pairs[link[0]].add(link[1])
                pairs[link[1]].add(link[0])
        return pairs

    def note(self, parcels: list[Parcel], versions_sent: dict[str, str]) -> None:
        """Call this before the push, so that a killed one can still be told from a change made elsewhere."""
        row = "memory_id = :id AND place = :place"
        for own, name, stale, file in parcels:
            values = {"id": own, "place": PLACE, "stale": stale, "name": name if file else None}
            self.db.run(
                f"UPDATE copies SET stale = stale - :stale, name = coalesce(:name, name) WHERE {row}", values
            )
            # What has been purged since it was read must not be stored again.
            if file and (file.status == "purged" or tables.load(self.db, "memories", own)):
                values |= {"version": versions_sent[name], "file": msgspec.json.encode(file).decode()}
                self.db.run(
                    f"UPDATE copies SET sent_version = :version, sent_file = :file WHERE {row}", values
                )

"""Taking changed files in, through the write path. Each commits with the note that it was taken."""

import time
from collections import Counter, deque
from functools import partial
from typing import NamedTuple

from memoryguard_hooks import Context, Finding, MemoryGuardError
from memoryguard_hooks.governance import authorize, disputes, neighbours, quarantine
from memoryguard_hooks.governance.ledger import Decision, deciding
from memoryguard_hooks.governance.write import admit
from memoryguard_hooks.maintenance.purge import purge
from memoryguard_hooks.memory import origins, purges, records
from memoryguard_hooks.storage import backups, tables
from memoryguard_hooks.storage.tables import Row
from memoryguard_hooks.transfer.memory_file import MemoryFile, plain
from memoryguard_hooks.transfer.merging import BATCH_SECONDS
from memoryguard_hooks.transfer.portable import Porter

from . import merging, state

# These say nothing of a file, and end the whole sync.
_STORE_TROUBLE = ("busy", "store_", "plugin_failed", "cancelled")


class Arrival(NamedTuple):
    memory_id: str
    name: str
    version: str
    file: MemoryFile


class Taker:
    """After the remote was `rewritten`, its files may be older than what was last taken in."""

    def __init__(self, context: Context, porter: Porter, erased: set[str], *, rewritten: bool) -> None:
        self.context, self.db, self.porter = context, context.db, porter
        self.erased, self.rewritten = erased, rewritten
        self.problems: dict[str, str] = {}
        self.counts: Counter[str] = Counter()
        self.notes: list[str] = []

    def take(self, arrivals: list[Arrival]) -> None:
        gone = [each.memory_id for each in arrivals if each.file.status == "purged"]
        if never_here := [own for own in gone if own not in self.erased and not self._local(own)]:
            with backups.locked(self.context.home):  # Or a backup or an export would bring them back.
                purges.keep(self.context.home, *never_here)
        usable = [each for each in arrivals if self._is_usable(each)]
        # A record and what replaces or disputes it change together, or the gate would judge half of that.
        heirs = {each.file.superseded_by for each in usable}
        together, alone = list[Arrival](), deque[Arrival]()
        for each in usable:
            bound = each.memory_id in heirs or each.file.conflicts_with or each.file.agrees_with
            (together if bound or self._local(each.memory_id) else alone).append(each)
        self._try(together)
        size = 10
        while alone:
            start = time.monotonic()
            self._try([alone.popleft() for _ in range(min(size, len(alone)))])
            size = max(1, size // 2) if time.monotonic() - start > BATCH_SECONDS else size + 5
            self.context.progress(len(usable) - len(alone), len(usable))

    def _is_usable(self, arrival: Arrival) -> bool:
        own, file = arrival.memory_id, arrival.file
        if file.status == "purged":
            self._purged_there(arrival)
        elif own in self.erased:  # With no common version, it is due to be replaced by word of the purge.
            with self.db.transaction():
                state.note_common(self.db, *arrival[:3], None)
        else:
            local, project = self._local(own), self.porter.project(file.project, file.project_name)
            return project not in self.porter.kept_local and not (local and not self.porter.to_file(local))
        return False

    def _purged_there(self, arrival: Arrival) -> None:
        """Erasing cannot be undone, so only the very text that the other machine had is erased here."""
        own, local = arrival.memory_id, self._local(arrival.memory_id)
        base = None if self.rewritten else state.common(self.db, own)
        if local and base and base.body == plain(local["body"]):
            purge(self.context, own)
            self.erased.add(own)
            self.counts["purged"] += 1
        elif local:
            self.notes.append(
                f"{own} was purged on another machine. It is not known to have had your text, so that stays "
                f"here, and is no longer synced. To erase it: `memoryguard memory purge {own}`."
            )
        with self.db.transaction():
            state.note_common(self.db, *arrival)

    def _try(self, arrivals: list[Arrival]) -> None:
        """One decision for all. If that is refused, the files at fault are found by halving."""
        before = self.counts.copy(), list(self.notes)
        try:
            with deciding(self.context, state.OPERATION, unless_idle=True) as decision:
                self._decide(decision, arrivals)
        except MemoryGuardError as error:
            if error.code.startswith(_STORE_TROUBLE):
                raise
            self.counts, self.notes = before
            self.porter.forget()
            if half := len(arrivals) // 2:
                self._try(arrivals[:half])
                self._try(arrivals[half:])
            else:
                self.problems[arrivals[0].name] = str(error)

    def _decide(self, decision: Decision, arrivals: list[Arrival]) -> None:
        bases = {each.memory_id: state.common(self.db, each.memory_id) for each in arrivals}
        new = {each.memory_id for each in arrivals if not self._local(each.memory_id)}
        taken = [each for each in arrivals if self._store(decision, each, bases[each.memory_id])]
        for each in taken:
            state.note_common(self.db, *each)
        self._break_circles(decision)
        for each in taken:
            older = self.rewritten and each.memory_id not in new
            self._link(decision, each, each.file if older else bases[each.memory_id] or MemoryFile())
        for record in (decision.record(each.memory_id) for each in taken if each.memory_id in new):
            if record["status"] in records.LIVE:
                admit(decision, record, peers=_Synced(self.context))
        self._pass_grounds_on(decision)
        self._order_sides(decision)
        changed = decision.changed_records()
        what = records.quoted(changed[0]) if len(changed) == 1 else f"{len(changed)} memories"
        decision.explain(
            "synced",
            f"Took in {what} from another machine.",
            changed[0]["memory_id"] if len(changed) == 1 else None,
        )

    def _store(self, decision: Decision, arrival: Arrival, base: MemoryFile | None) -> bool:
        own, local = arrival.memory_id, self._local(arrival.memory_id)
        theirs = self.porter.checked(self.porter.to_record(own, arrival.file, local))
        clean, findings = quarantine.inspect(self.context.plugins, theirs, local)
        if findings:
            self._hold(decision, arrival, theirs, clean, findings)
            return False
        if not local:
            decision.put("memories", theirs)
            self.counts["added"] += theirs["status"] in records.OPEN
            return True
        known = base and base.status != "purged" and not self.rewritten
        was = (
            self.porter.to_record(own, base, local)
            if base and known
            else merging.guessed_base(self.db, local, theirs, rewritten=self.rewritten)
        )
        merged, clashes = merging.merged(was, local, theirs)
        if local["status"] == "deleted" and state.kept_out(self.db, own):
            merged |= {"status": "deleted", "superseded_by": None}
        if records.substance(merged) != records.substance(local):
            decision.put("memories", merged)
            self.counts["changed"] += 1
        sides = merging.lock_first(was, local, theirs)
        overruled = sides[1] if sides else theirs
        if "body" in clashes and overruled["status"] in records.LIVE:
            self._keep_beside(decision, merged, overruled)
        elif clashes == ["superseded_by"]:
            self.notes.append(f"{own} was corrected on both sides. Both corrections are kept.")
        elif clashes:
            whose = "it was locked with" if sides else "it has here"
            self.notes.append(
                f"{own} was changed on both sides, and keeps the {', '.join(clashes)} that {whose}."
            )
        return True

    def _hold(
        self, decision: Decision, arrival: Arrival, theirs: Row, clean: Row, findings: list[Finding]
    ) -> None:
        """Under an id of its own, which is the same each time, so that it is held once."""
        held = disputes.diverged_id(arrival.memory_id, arrival.version)
        if held not in self.erased and not self._local(held) and theirs["status"] in records.OPEN:
            replaces = arrival.memory_id if self._local(arrival.memory_id) else None
            quarantine.hold(
                decision, theirs | {"memory_id": held, "supersedes": []}, clean, findings, replaces
            )
        self.problems[arrival.name] = f"It holds what may not be stored ({findings[0].label}). Take that out."

    def _keep_beside(self, decision: Decision, record: Row, theirs: Row) -> None:
        """The text that gave way becomes a record of its own, which travels with the conflict."""
        own, other = record["memory_id"], disputes.diverged_id(record["memory_id"], theirs["body"])
        other = tables.new_id("m") if other in self.erased or self._local(other) else other
        decision.put(
            "memories", authorize.as_note(theirs | {"memory_id": other, "status": "active", "supersedes": []})
        )
        if record["status"] in records.LIVE:
            disputes.dispute(decision, other, own, disputes.DIVERGED)
            self.notes.append(
                f"{own} was edited on two machines. Both texts are kept: `memoryguard conflicts list`."
            )
            self.counts["conflicts"] += 1

    def _break_circles(self, decision: Decision) -> None:
        """If two machines settled one conflict in opposite ways, each side would retire the other."""
        for before, after in decision.touched("memories"):
            if before and after and before["status"] in records.OPEN and after["status"] == "superseded":
                last = records.last_successor(decision.record(after["memory_id"]), self._local)
                if last and last["status"] == "superseded":
                    decision.revise(after["memory_id"], status=before["status"], superseded_by=None)

    def _link(self, decision: Decision, arrival: Arrival, base: MemoryFile) -> None:
        own, file = decision.record(arrival.memory_id), arrival.file
        for other in filter(None, map(self._local, file.agrees_with)):
            decision.agreeing.add(frozenset((file.body, other["body"])))
        for other_id in {*base.conflicts_with} - {*file.conflicts_with}:
            for link in records.links_between(self.db, arrival.memory_id, other_id):
                decision.remove("links", link["link_id"])
        for other in filter(None, map(self._local, sorted({*file.conflicts_with} - {*base.conflicts_with}))):
            if own["status"] in records.LIVE and other["status"] in records.LIVE and other != own:
                _dispute(decision, own, other)

    def _pass_grounds_on(self, decision: Decision) -> None:
        """If two machines imported one file, the copy that stays follows that file on both."""
        for before, after in decision.touched("memories"):
            if before and after and before["status"] in records.OPEN and (grounds := origins.grounds(after)):
                heir = records.last_successor(after, self._local)
                if heir and heir != after and tables.plain(heir["body"]) == tables.plain(after["body"]):
                    new = [each for each in grounds if each not in heir["provenance"]]
                    decision.revise(heir["memory_id"], provenance=[*heir["provenance"], *new])

    def _order_sides(self, decision: Decision) -> None:
        """The write path takes an arrival for the newer side, which the other machine would not."""
        for before, link in decision.touched("links"):
            if link and not before and link["kind"] == "conflict":
                new, old = decision.record(link["memory_id"]), decision.record(link["other_id"])
                if _age(old, new, new) < _age(old, new, old):
                    decision.remove("links", link["link_id"])
                    _dispute(decision, old, new)

    def _local(self, memory_id: str) -> Row | None:
        return tables.load(self.db, "memories", memory_id)


class _Synced:
    """The ids that an arrival is not merged with: all but what is new here and is yet to be sent."""

    def __init__(self, context: Context) -> None:
        self.db = context.db

    def __contains__(self, memory_id: object) -> bool:
        elsewhere = "SELECT 1 FROM copies WHERE memory_id = ? AND (file NOT NULL OR place != ?)"
        return bool(self.db.value(elsewhere, (memory_id, state.PLACE)))


def _dispute(decision: Decision, first: Row, second: Row) -> None:
    old, new = sorted((first, second), key=partial(_age, first, second))
    disputes.dispute(decision, new["memory_id"], old["memory_id"], _reason(old, new))


def _has_diverged(old: Row, new: Row) -> bool:
    return bool(new["memory_id"] == disputes.diverged_id(old["memory_id"], new["body"]))


def _age(first: Row, second: Row, record: Row) -> tuple[bool, str, str]:
    """Orders a conflict's sides alike on every machine."""
    other = second if record is first else first
    return _has_diverged(other, record), record["created_at"], record["memory_id"]


def _reason(old: Row, new: Row) -> str:
    if _has_diverged(old, new):
        return disputes.DIVERGED
    judged = neighbours.beside(old, new)
    return judged.comparison.reason if judged.opposed else f"Another machine {disputes.RULED}"

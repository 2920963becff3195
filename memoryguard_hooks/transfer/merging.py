"""Merging an export into this store, through the write path. Importing it again changes nothing.

A file is anybody's word. It grants no source and binds no agent, and without the user's yes it makes no rule,
sets no lock, and changes neither.
"""

import time
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import chain, islice

from ..governance import authorize, disputes, quarantine
from ..governance.ledger import Decision, deciding, ever_purged
from ..governance.write import admit, new_record
from ..memory import deliveries, records
from ..memory.audience import Viewer, imaginable, reaches
from ..memory.context import Context
from ..storage import tables
from ..storage.tables import Row
from ..system.errors import MemoryGuardError
from .changes import combine
from .incoming import Incoming
from .report import ASK_AGAIN, Report
from .spool import Content

# How long one transaction goes on: agents write between them, however long the whole import takes.
BATCH_SECONDS = 0.1


class Merger:
    def __init__(self, context: Context, content: Content, *, accept_rules: bool) -> None:
        self.context, self.db, self.content, self.accept_rules = context, context.db, content, accept_rules
        self.file = Incoming(context, content, accept_rules)
        self.erased = ever_purged(context)
        self.report = Report(context)
        # Records with a change that waits for a yes. Their history waits too, or it would pass for merged.
        self.withheld: set[str] = set()

    def run(self) -> Row:
        conflicts = [link for link in self.content["links"] if link["kind"] == "conflict"]
        # Rules go first, so that a pack over its budget refuses the import before anything is kept.
        # Conflicts go with them: a record is conflicted only together with its rival and their link.
        first = {link[end] for link in conflicts for end in ("memory_id", "other_id")}
        first |= {row["memory_id"] for row in self._wanted() if row["injection_policy"] == "always"}
        # So do changes to what is served here, or a successor would be judged against what it replaced.
        first |= {row["memory_id"] for row in self._wanted() if self._changes_what_is_served(row)}
        with self.db.transaction():
            self.file.match_projects()
            self._batch(lambda decision: self._first(decision, first, conflicts))
        self._in_batches((row for row in self._wanted() if row["memory_id"] not in first), self._memory)
        self._in_batches(self.file.settled_links(), self._close)
        for table in ("links", "feedback"):
            self._in_batches(self.content[table], partial(self._row, table))
        self._history()
        purged_here = sum(memory_id in self.file.records for memory_id in self.erased)
        return self.report.summary(purged_here) | {"left_out": self.file.left_out()}

    def _wanted(self) -> Iterator[Row]:
        return (row for row in self.file.records if row["memory_id"] not in self.erased)

    def _changes_what_is_served(self, row: Row) -> bool:
        local = tables.load(self.db, "memories", row["memory_id"])
        served = [side["body"] if side and side["status"] in records.LIVE else None for side in (local, row)]
        return local is not None and served[0] != served[1]

    def _batch(self, work: Callable[[Decision], None]) -> None:
        with deciding(self.context, "memory_import", unless_idle=True) as decision:
            decision.agreeing, decision.lacks_yes = self.file.agreeing, not self.accept_rules
            work(decision)
            changed = decision.changed_records()
            what = f"{len(changed)} memories" if changed else "conflicts, close calls or feedback"
            decision.explain("imported", f"Imported {what} from an export.")

    def _in_batches(self, rows: Iterable[Row], take: Callable[[Decision, Row], object]) -> None:
        def work(first: Row, decision: Decision) -> None:
            end = time.monotonic() + BATCH_SECONDS
            for row in chain([first], waiting):
                take(decision, row)
                if time.monotonic() >= end:
                    break

        waiting = iter(rows)
        for first in waiting:
            self._batch(partial(work, first))

    def _first(self, decision: Decision, ids: set[str], conflicts: list[Row]) -> None:
        added = [self._store(decision, row) for row in self._wanted() if row["memory_id"] in ids]
        for memory_id in self.file.purged_there():
            if (local := tables.load(self.db, "memories", memory_id)) and local["status"] != "deleted":
                self._update(decision, local, local | {"status": "deleted"}, base=local)
                self.report.add(
                    local, f" It was purged there; `memoryguard memory purge {memory_id}` erases it here."
                )
        self._keep_the_unreplaced(decision)
        for link in conflicts:
            self._row("links", decision, link)
        for record in filter(None, added):
            self._judge(decision, record)

    def _keep_the_unreplaced(self, decision: Decision) -> None:
        """A record gives way only where its heir is served here: a store may have kept the loser."""
        for before, after in decision.touched("memories"):
            if not before or not after or before["status"] not in records.OPEN:
                continue
            heirs = [
                after["superseded_by"],
                *(e.get("replaced_by") for e in after["audience"] if e not in before["audience"]),
            ]
            if any(self._leaves_a_gap(before, after, heir) for heir in filter(None, heirs)):
                decision.revise(
                    after["memory_id"],
                    **{name: before[name] for name in ("status", "superseded_by", "audience")},
                )
                self.report.note(
                    before, "changed on both sides", "What replaced it there is not in use here."
                )

    def _leaves_a_gap(self, before: Row, after: Row, heir_id: str) -> bool:
        find = partial(tables.load, self.db, "memories")
        there, stored = self.file.last_successor(heir_id), find(heir_id)
        if not there or not stored or not (here := records.last_successor(stored, find)):
            return False  # It is yet to be imported.

        def gets(viewer: Viewer, record: Row) -> bool:
            return record["status"] in records.OPEN and reaches(record, viewer)

        return any(
            gets(viewer, before) and gets(viewer, there) and not (gets(viewer, after) or gets(viewer, here))
            for viewer in imaginable(before, after, there, here)
        )

    def _memory(self, decision: Decision, row: Row) -> None:
        if record := self._store(decision, row):
            self._judge(decision, record)

    def _store(self, decision: Decision, row: Row) -> Row | None:
        """Screen and store one record of the file. Returns it if it is new here, and so has to be placed."""
        own = row["memory_id"]
        local, undone = tables.load(self.db, "memories", own), self._undone_import(own)
        if local and local["status"] == "deleted" and undone:
            local = None
        record, findings = self.file.memory(row, local)
        if findings and row["status"] in records.OPEN:
            draft = self._permitted(record | {name: row[name] for name in quarantine.TEXT_FIELDS})
            if not local or local["status"] != "quarantined":
                # A record that is here keeps its true text, and the new one waits beside it.
                draft |= new_record(self.context, row["body"]) if local else {}
                clean = {name: record[name] for name in quarantine.TEXT_FIELDS}
                quarantine.hold(decision, draft, clean, findings, own if local else None)
            self.report.note(record, "quarantined", "It looks like a secret or an injection.")
        elif fault := _fault(record):
            self.withheld.add(own)
            self.report.note(record, "refused", fault)
        elif local:
            base = undone["before"] if undone and undone["before"] else self.file.base(record, local)
            self._update(decision, local, record, base)
        else:
            stored = decision.put("memories", self._permitted(record))
            self.report.note(stored, "added", "")
            return stored
        return None

    def _judge(self, decision: Decision, added: Row) -> None:
        record = decision.record(added["memory_id"])
        if record["status"] in records.LIVE:
            admit(decision, record, peers=self.file.records)
            if decision.memory_id != record["memory_id"]:
                self.report.note(record, "merged with a duplicate", decision.reason)
            elif decision.outcome == "conflicted" and self._has_rival_here(record):
                self.report.note(record, "in conflict", decision.reason)

    def _has_rival_here(self, record: Row) -> bool:
        return any(
            rival["memory_id"] not in self.file.records for rival in records.all_rivals(self.db, record)
        )

    def _update(self, decision: Decision, local: Row, theirs: Row, base: Row) -> None:
        own, (merged, clashes) = local["memory_id"], combine(base, local, theirs)
        if self.accept_rules and merged["body"] == theirs["body"]:
            merged = _granted(merged, theirs)
        guarded = local["status"] in records.OPEN and (
            local["locked"] or local["injection_policy"] == "always"
        )
        merged = merged if guarded else self._permitted(merged)
        differs = [
            name
            for name in merged
            if name not in ("provenance", "supersedes") and merged[name] != local[name]
        ]
        if differs and guarded and not self.accept_rules:
            self.withheld.add(own)
            what = f"It is {merged['status']}" if "status" in differs else f"Its {', '.join(differs)} changed"
            self.report.note(
                local, "waits for your yes", f"{what} there, but here it is a rule or locked. {ASK_AGAIN}"
            )
            merged = local
        elif clashes:
            self.report.note(
                local, "changed on both sides", f"It keeps the {', '.join(clashes)} that it has here."
            )
        else:
            retired = "status" in differs and merged["status"] in records.RETIRED
            outcome = merged["status"] if retired else "updated" if differs else "unchanged"
            self.report.note(merged, outcome, self.report.losers(local, merged))
        if merged != local:
            decision.put("memories", merged)
        self._other_text(
            decision, merged, theirs, disputed=theirs["body"] not in (base["body"], merged["body"])
        )

    def _other_text(self, decision: Decision, record: Row, theirs: Row, *, disputed: bool) -> None:
        """Keep a text that could not take the record's place beside it, as a conflict."""
        own = record["memory_id"]
        other = disputes.diverged_id(own, theirs["body"])
        earlier = tables.load(self.db, "memories", other)
        if earlier and earlier["status"] in records.OPEN and record["body"] == earlier["body"]:
            decision.retire(other, own)
        if not disputed or theirs["status"] not in records.LIVE or other in self.erased:
            return
        if not earlier or (earlier["status"] == "deleted" and self._undone_import(other)):
            fresh = {"memory_id": other, "status": "active", "supersedes": []}
            decision.put("memories", authorize.as_note(theirs | fresh))
            if record["status"] in records.LIVE:
                disputes.dispute(decision, other, own, disputes.DIVERGED)
        beside = f" The file's text is kept beside it as {other}: {records.quoted(theirs)}."
        self.report.add(record, beside, "in conflict")

    def _permitted(self, record: Row) -> Row:
        needs_yes = record["status"] in records.LIVE and not self.accept_rules
        return authorize.as_note(record) if needs_yes else record

    def _undone_import(self, key: str) -> Row | None:
        """The change that the last import made to a row, if that import was undone."""
        last = self.db.run(
            """SELECT decision_id, undone_by FROM changes JOIN decisions USING (decision_id)
            WHERE row_key = ? AND operation = 'memory_import' ORDER BY created_at DESC, decisions.seq DESC""",
            (key,),
        )
        if not last or not last[0]["undone_by"]:
            return None
        return tables.select(self.db, "changes", "decision_id = ? AND row_key = ?", (last[0][0], key))[0]

    def _row(self, table: str, decision: Decision, row: Row) -> None:
        key, ends = row[tables.KEYS[table]], [row[end] for end in ("memory_id", "other_id") if end in row]
        # What was removed here, such as a settled conflict, stays removed.
        seen = self.db.value("SELECT 1 FROM changes WHERE row_key = ?", (key,)) and not self._undone_import(
            key
        )
        present = tables.load(self.db, table, key) or (
            table == "links" and records.links_between(self.db, *ends)
        )
        if seen or present or not all(self._reads_as_there(end, table) for end in ends):
            return
        mutes = table == "feedback" and row["outcome"].startswith(deliveries.WRONG)
        if mutes and not decision.may_change(note := decision.record(row["memory_id"])):
            self.withheld.add(key)
            said = f"It was called wrong there, but here it is a rule or locked. {ASK_AGAIN}"
            self.report.note(note, "waits for your yes", said)
        else:
            decision.put(table, self.file.row(table, row))

    def _reads_as_there(self, memory_id: str, table: str) -> bool:
        """A link is about two texts. Where this store has another, the gate judges that one."""
        record = tables.load(self.db, "memories", memory_id)
        theirs = self.file.records.get(memory_id) or {}
        return bool(record and (table != "links" or record["body"] == theirs.get("body")))

    def _close(self, decision: Decision, link: Row) -> None:
        sides = filter(None, records.sides(self.db, link))
        if tables.load(self.db, "links", link["link_id"]) and (
            self.accept_rules or disputes.agents_may_rule(*sides)
        ):
            decision.remove("links", link["link_id"])

    def _history(self) -> None:
        entries = self.file.history(leave_out=self.erased | self.withheld)
        while batch := list(islice(entries, 100)):  # Screened before the lock is taken.
            with self.db.transaction():
                for table, row in chain.from_iterable(batch):
                    tables.insert(self.db, table, row, "ON CONFLICT DO NOTHING")


def _granted(record: Row, theirs: Row) -> Row:
    """A yes also answers what an earlier import of the same text left waiting."""
    grants = (records.GRANTS[name] for name in records.asks(record) if name != "everywhere")
    answered = {field: value for field, value in grants if theirs[field] == value}
    return records.asking(records.undisputed(record) | answered, records.asks(record)) if answered else record


def _fault(record: Row) -> str:
    try:
        if record["status"] in records.OPEN:
            authorize.check_content(record)
    except MemoryGuardError as error:
        return str(error)
    return ""

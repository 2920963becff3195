"""The decision ledger. Every change goes through a `Decision`, which keeps the rows as they were."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial

from ..memory import purges, records, roster
from ..memory.context import Context
from ..memory.records import substance
from ..memory.rules import in_force
from ..storage import tables
from ..storage.database import Database
from ..storage.tables import Row
from . import checking, gate
from .screen import without_secrets

_REMARKS = 5


class Decision:
    def __init__(self, context: Context, operation: str) -> None:
        self.context = context
        self.db = context.db
        self.id = tables.new_id("d")
        self.operation = operation
        self.outcome = operation
        self.reason = ""
        self.memory_id: str | None = None
        self.changes: dict[tuple[str, str], tuple[Row | None, Row | None]] = {}
        # Whether it has the user's powers. A release of an agent's text has only that agent's.
        self.by_user = context.caller.operator
        self.lacks_yes = False  # An import that may change no rule and no locked record.
        self.remarks: list[str] = []  # What followed from it, for its reason.
        self.judged: dict[str, object] = {}  # By id, the claims that the gate need not judge again.
        self.agreeing: set[frozenset[str]] = set()  # Pairs of texts that were ruled not to disagree.
        self.linked: set[frozenset[str]] = set()  # Pairs of ids that it linked, rather than put back.

    def may_change(self, record: Row) -> bool:
        """Whether its maker may change the record for all its readers."""
        if self.lacks_yes and (record["locked"] or record["injection_policy"] == "always"):
            return False
        everywhere = in_force(record) and not record["project_ref"]
        return self.by_user or not (records.reserved(record) or everywhere)

    def explain(self, outcome: str, reason: str, memory_id: str | None = None, *, note: str = "") -> None:
        """Say what was decided and why. `note` is the caller's own words, less any secrets."""
        self.outcome, self.memory_id = outcome, memory_id
        self.reason = without_secrets(self.context.plugins, note) if note else reason

    def put(self, table: str, row: Row) -> Row:
        key = row[tables.KEYS[table]]
        before = self.before(table, key)
        if table == "memories" and before:
            # More evidence or cues for the same words are no new revision: readers need not see it again.
            unseen = (
                ("provenance", *tables.CUES) if self.operation == "apply_enrichments" else ("provenance",)
            )
            same = substance(before, *unseen) == substance(row, *unseen)
            updated = before["updated_at"] if same else tables.timestamp()
            row = {**row, "revision": before["revision"] + (not same), "updated_at": updated}
        tables.save(self.db, table, row)
        self.changes[table, key] = (before, row)
        return row

    def remove(self, table: str, key: str) -> None:
        self.changes[table, key] = (self.before(table, key), None)
        tables.delete(self.db, table, key)

    def record(self, memory_id: str) -> Row:
        """A record as it stands now, with this decision's changes."""
        (record,) = tables.select(self.db, "memories", "memory_id = ?", (memory_id,))
        return record

    def revise(self, memory_id: str, **fields: object) -> Row:
        old = self.record(memory_id)
        new = old | fields
        return self.put("memories", new if "checks" in fields else checking.reworded(self, old, new))

    def retire(self, loser: str, winner: str) -> None:
        self.revise(loser, status="superseded", superseded_by=winner)
        self.revise(winner, supersedes=list(dict.fromkeys([*self.record(winner)["supersedes"], loser])))

    def link(self, kind: str, newcomer: str, other: str, reason: str) -> None:
        """Note a conflict or a close call between two records; a pair has one link at most."""
        for link in records.links_between(self.db, newcomer, other):
            self.remove("links", link["link_id"])
        link = {"link_id": tables.new_id("l"), "kind": kind, "memory_id": newcomer, "other_id": other}
        self.put("links", {**link, "reason": reason, "created_at": tables.timestamp()})
        self.linked.add(frozenset((newcomer, other)))

    def touched(self, table: str) -> list[tuple[Row | None, Row | None]]:
        """Each row of `table` that differs, as (before, after)."""
        return [pair for (name, _), pair in self.changes.items() if name == table and pair[0] != pair[1]]

    def changed_records(self) -> list[Row]:
        """The memories that it made or changed, as they now are."""
        return [after for _, after in self.touched("memories") if after]

    def result(self) -> Row:
        """The usual answer to a change: its record as it ended up, why, and the id that undoes it."""
        record = records.full(self.context, self.record(str(self.memory_id)))
        return {**record, "reason": self.reason, "decision_id": self.id}

    def before(self, table: str, key: str) -> Row | None:
        """A row as it stood before this decision."""
        earlier = self.changes.get((table, key))
        return earlier[0] if earlier else tables.load(self.db, table, key)


@contextmanager
def deciding(
    context: Context, operation: str, *, unless_idle: bool = False, entered: bool = True
) -> Iterator[Decision]:
    """One transaction: the block's changes, what follows from them, and their entry in the ledger.

    With `unless_idle`, a block that changes nothing leaves no entry. One that is not `entered` never does:
    it only follows the team's files, whose history git keeps.
    """
    with context.db.transaction():
        decision = Decision(context, operation)
        yield decision
        gate.close(decision)
        if not entered:
            return
        decision.reason = " ".join(
            [decision.reason, *list(dict.fromkeys(decision.remarks))[:_REMARKS]]
        ).strip()
        if not unless_idle or any(before != after for before, after in decision.changes.values()):
            _enter(decision)
            _note_checkout(decision)
        if decision.touched("memories") or decision.touched("links"):
            context.db.after_commit.append(
                partial(context.plugins.call, "memoryguard_on_change", context=context, operation=operation)
            )
        if decision.touched("bindings"):
            context.db.after_commit.append(partial(roster.keep, context.home, context.db))
            context.db.after_commit.append(
                partial(context.plugins.call, "memoryguard_on_switch", context=context)
            )


def _enter(decision: Decision) -> None:
    context, caller = decision.context, decision.context.caller
    entry = {
        "decision_id": decision.id,
        "operation": decision.operation,
        "outcome": decision.outcome,
        "reason": decision.reason,
        "memory_id": decision.memory_id,
        "agent_instance_id": caller.agent,
        "share_group_id": context.group,
        "project_ref": context.project,
        "provider": caller.provider,
        "door": caller.door,
        "session_id": caller.session,
        "subagent_id": caller.subagent,
        "tool_use_id": caller.tool_use_id,
        "created_at": tables.timestamp(),
    }
    tables.insert(decision.db, "decisions", entry)
    for (table, key), (before, after) in decision.changes.items():
        if before != after:
            change = {"table_name": table, "row_key": key, "before": before, "after": after}
            tables.insert(decision.db, "changes", {"decision_id": decision.id, **change})


def _note_checkout(decision: Decision) -> None:
    """Note where memories were said just now, in case that checkout proves to be a project of its own."""
    context = decision.context
    said = {decision.memory_id} if decision.operation == "memory_write" else set()  # A repeat changes no row.
    for before, after in decision.touched("memories"):
        # What comes from another store brings its own, earlier time.
        if after and not before and after["created_at"] >= context.began:
            said.add(after["memory_id"])
    here = """INSERT OR IGNORE INTO saved_in SELECT memory_id, alias
        FROM memories JOIN aliases USING (project_ref) WHERE memory_id = ? AND alias = ?"""
    if context.checkout:
        for memory_id in said:
            decision.db.run(here, (memory_id, context.checkout.alias))


def purged(db: Database) -> set[str]:
    return {row[0] for row in db.run("SELECT memory_id FROM decisions WHERE operation = 'memory_purge'")}


def ever_purged(context: Context) -> set[str]:
    """With those that a restored or new store has no decision for."""
    return purged(context.db) | purges.kept(context.home)


def has_decisions(db: Database, session: str) -> bool:
    return bool(db.value("SELECT 1 FROM decisions WHERE session_id = ?", (session,)))

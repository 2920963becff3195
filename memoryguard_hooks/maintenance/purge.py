"""Purging: the one change that erases, and so the one with no undo."""

import json

from ..extension.manager import OWN_PACKAGE, Plugins
from ..governance import disputes, quarantine, replacing
from ..governance.ledger import Decision, deciding
from ..lifecycle import steps
from ..memory import origins, purges, records, rules
from ..memory.context import Context
from ..storage import backups, tables
from ..storage.database import Database
from ..storage.tables import Row
from ..system.errors import MemoryGuardError
from . import heirlooms, traces

ELSEWHERE = (
    "The transcripts of conversations that wrote or recalled it, kept by each host and its model provider.",
    "Exports, and any copy of the data directory made by other software.",
    "Free space on the disk, until it is reused.",
)


def purge(context: Context, memory_id: str, expected_revision: int | None = None) -> Row:
    """Call this outside any transaction: it rewrites the file."""
    db = context.db
    with backups.locked(context.home):
        record = records.get(context, memory_id, expected_revision)
        versions = _versions(db, record)
        texts = _wordings(context, versions)
        pieces = traces.pieces(texts)
        # Before the write lock is taken, since a plugin may have a large file to go through.
        context.plugins.call(
            "memoryguard_on_purge", strict=True, context=context, memory_id=memory_id, texts=texts
        )
        copies = _tell_switched_off(context, memory_id, texts)
        with db.transaction():
            records.get(context, memory_id, record["revision"])
            with deciding(context, "memory_purge") as decision:
                displaced = _displaced(db, memory_id)
                decision.remove("memories", memory_id)
                for link in records.links(db, memory_id):
                    decision.remove("links", link["link_id"])
                decision.explain("purged", "Erased for good.", memory_id)
                heirs, warnings = _disinherit(decision, memory_id)
                warnings += displaced
                decision.remarks += warnings
            _erase(db, memory_id)
        purges.keep(context.home, memory_id)
        steps.forget(context, [c["after"] for each in versions for c in each["checks"] if "after" in c])
        quarantine.discard(context.home, memory_id)
        failed = backups.erase_everywhere(context.home, db, lambda each: _erase(each, memory_id), shrink=True)
        copies += [_not_cleaned(path, error) for path, error in failed.items()]
        copies += [
            f"{path}, which seems to hold some of its words."
            for path in traces.erase(context, {memory_id, *heirs}, pieces)
            if path.removesuffix("-wal") not in {each.removesuffix("-wal") for each in failed}
        ]
    held = (row[0] for row in db.run("SELECT memory_id FROM memories WHERE status = 'quarantined'"))
    edits = [
        other
        for other in held
        if (quarantine.original(context.home, other) or {}).get("replaces") == memory_id
    ]
    quoting = "SELECT memory_id FROM memories, json_each(?) WHERE instr(body, value)"
    alike = [row[0] for row in db.run(quoting, (json.dumps([*pieces]),))]
    relatives = filter(None, dict.fromkeys([*record["supersedes"], record["superseded_by"], *edits, *alike]))
    copies += [f"{other}, a related memory that may say much the same." for other in relatives]
    copies += [f"{each['file']}, from which it was imported." for each in origins.grounds(record)]
    copies += context.plugins.call("memoryguard_hint", context=context, topic="purged")
    return {
        "memory_id": memory_id,
        "decision_id": decision.id,
        "warnings": warnings,
        "may_remain_in": [*filter(None, copies), *ELSEWHERE],
    }


def _versions(db: Database, record: Row) -> list[Row]:
    changes = tables.select(db, "changes", "row_key = ?", (record["memory_id"],))
    return [record, *(each[side] for each in changes for side in ("before", "after") if each[side])]


def _wordings(context: Context, versions: list[Row]) -> list[str]:
    """Every text that a record has had: its versions, its repeats, and its original in quarantine."""
    sources = [source for version in versions for source in version["provenance"]]
    original = quarantine.original(context.home, versions[0]["memory_id"]) or {}
    return sorted(
        {each.get("body") or each.get("wording", "") for each in (*versions, *sources, original)} - {""}
    )


def _displaced(db: Database, memory_id: str) -> list[str]:
    """A warning for each record that gave way to it for some readers, who now get neither."""
    return [
        f"{old['memory_id']} stays away where this one had taken its place. "
        f"To bring it back: `memoryguard rule except --revoke {way['exception_id']}`."
        for old, way in replacing.ways_back(db, memory_id)
        if "exception_id" in way
    ]


def _disinherit(decision: Decision, memory_id: str) -> tuple[set[str], list[str]]:
    """Take what it passed on out of its heirs. Returns them, and a warning for each that stops less."""
    before = tables.select(decision.db, "memories", rules.IN_FORCE)
    heirs = heirlooms.erase(decision.db, memory_id)
    return heirs, [
        f"The rule {own} no longer stops the calls that it took over from this one. "
        f"To give it checks: `memoryguard rule enforce {own}`."
        for rule in before
        if records.stopping(rule) != records.stopping(decision.record(own := rule["memory_id"]))
    ]


def _tell_switched_off(context: Context, memory_id: str, texts: list[str]) -> list[str]:
    """What a plugin derived outlasts its being switched off. Ours erase it even so; a stranger's is named."""
    known, off = context.plugins.known, context.plugins.known.keys() & set(context.plugins.disabled)
    ours = {name for name in off if known[name]["package"] == OWN_PACKAGE}
    unreached = {name for name in off - ours if "memoryguard_on_purge" in known[name]["hooks"]}
    places = []
    if ours:
        woken = Plugins(context.home, known.keys() - ours)
        woken.call("memoryguard_on_purge", context=context, memory_id=memory_id, texts=texts)
        places = woken.call("memoryguard_hint", context=context, topic="purged")
        unreached |= woken.failures.keys()
    return places + [
        f"What the plugin {name}, which is switched off, made of it." for name in sorted(unreached)
    ]


def _erase_from_its_origin(db: Database, memory_id: str) -> None:
    """A text that another store wrote for a record came with that record's past, under that record's id."""
    bodies = "SELECT json_extract(after, '$.body') FROM changes WHERE row_key = ? AND before IS NULL"
    for side in ("before", "after"):
        body = f"json_extract({side}, '$.body')"
        erase = f"UPDATE changes SET {side} = json_set({side}, '$.body', ?) WHERE seq = ?"
        same = f"SELECT seq, row_key, {body} FROM changes WHERE {body} IN ({bodies})"
        for seq, origin, text in db.run(same, (memory_id,)):
            if disputes.diverged_id(origin, text) == memory_id:
                db.run(erase, (heirlooms.ERASED, seq))


def _end_disputes(db: Database, memory_id: str) -> None:
    """In a backup, no gate sees to a record that is left without a rival."""
    for rival in records.all_rivals(db, {"memory_id": memory_id}):
        if rival["status"] == "conflicted" and len(records.all_rivals(db, rival)) == 1:
            status = "low_confidence" if rival["injection_policy"] == "always" else "active"
            tables.save(db, "memories", rival | {"status": status})


def _erase(db: Database, memory_id: str) -> bool:
    if db.value("SELECT 1 FROM sqlite_schema WHERE name = 'copies'"):  # An old backup has none.
        db.run(
            "UPDATE copies SET file = NULL, sent_file = NULL, stale = stale + 1 WHERE memory_id = ?",
            (memory_id,),
        )
    _end_disputes(db, memory_id)
    _erase_from_its_origin(db, memory_id)
    heirlooms.erase(db, memory_id)
    tables.delete(db, "memories", memory_id)
    for statement in (
        # A reason can quote the record's words, so it goes too. Who did what, and when, stays.
        """UPDATE decisions SET reason = :erased WHERE operation != 'memory_purge' AND (
            memory_id = :id OR instr(reason, :id)
            OR decision_id IN (SELECT decision_id FROM changes WHERE row_key = :id))""",
        """UPDATE changes SET before = json_set(before, '$.reason', :erased),
            after = json_set(after, '$.reason', :erased) WHERE table_name = 'decisions'
            AND row_key IN (SELECT decision_id FROM decisions WHERE reason = :erased)""",
        """DELETE FROM changes WHERE row_key = :id
            OR (table_name IN ('links', 'feedback') AND instr(coalesce(before, after), :id))""",
        "DELETE FROM links WHERE :id IN (memory_id, other_id)",
        "DELETE FROM feedback WHERE memory_id = :id",
        # The key stays, or a retry would write the text again.
        """UPDATE receipts SET result = json_object('purged', json('true')) WHERE instr(result, :id)""",
    ):
        db.run(statement, {"id": memory_id, "erased": heirlooms.ERASED})
    return True  # Even where the record is gone, an index's old segments can hold its words.


def _not_cleaned(path: str, error: MemoryGuardError) -> str:
    if path.endswith("-wal"):
        return f"{path}, until the other programs that have the store open close it."
    return f"{path}, which could not be cleaned ({error.code})."

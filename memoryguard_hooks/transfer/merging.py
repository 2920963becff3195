"""Merging an export into this store. Importing it again changes nothing."""

from __future__ import annotations

import os
from collections import Counter
from typing import TYPE_CHECKING

from ..governance import merge, neighbours, quarantine
from ..governance.ledger import Decision, deciding
from ..governance.purge import purged
from ..governance.screen import masked
from ..governance.write import dispute
from ..memory import checkouts, projects, records, rules
from ..memory.audience import covers
from ..memory.records import substance
from ..storage import tables
from ..storage.tables import Row

if TYPE_CHECKING:
    from ..context import Context

# Rows a transaction: agents can write between them, however long the whole import takes.
BATCH = 100


class Merger:
    def __init__(self, context: Context, content: dict[str, list[Row]]) -> None:
        self.context, self.db, self.content = context, context.db, content
        self.counts: Counter[str] = Counter()
        self.new_rules: list[str] = []
        self.project_ids: dict[str, str] = {}
        self.incoming = {row["memory_id"] for row in content["memories"]}
        self.erased = purged(self.db)
        # Records that the file knows were judged against each other where they were written.
        self.strangers = any(
            row[0] not in self.incoming for row in self.db.run("SELECT memory_id FROM memories")
        )

    def run(self) -> Row:
        wanted = [row for row in self.content["memories"] if row["memory_id"] not in self.erased]
        self.counts["purged here"] = len(self.incoming) - len(wanted)
        conflicts = [link for link in self.content["links"] if link["kind"] == "conflict"]
        # Rules go first, so that a pack over its budget refuses the import before anything is kept.
        # Conflicts go with them: a record is conflicted only together with its rival and their link.
        first = {link[end] for link in conflicts for end in ("memory_id", "other_id")}
        first |= {row["memory_id"] for row in wanted if row["injection_policy"] == "always"}
        with self.db.transaction():
            self._projects()
            urgent = [row for row in wanted if row["memory_id"] in first]
            self._step({"bindings": self.content["bindings"], "memories": urgent, "links": conflicts})
        later = {"memories": [row for row in wanted if row["memory_id"] not in first]}
        later["sources"] = [row for row in self.content["sources"] if self._is_same_folder(row)]
        for table, rows in (later | {name: self.content[name] for name in ("links", "feedback")}).items():
            for start in range(0, len(rows), BATCH):
                self._step({table: rows[start : start + BATCH]})
        self._close_settled_links()
        self._history()
        return {"counts": dict(+self.counts), "new_rules": self.new_rules}

    def _projects(self) -> None:
        for project in self.content["projects"]:
            own = project["project_ref"]
            aliases = [
                row for row in self.content["aliases"] if row["project_ref"] == own and _may_be_here(row)
            ]
            known = tables.load(self.db, "projects", own) or next(
                filter(None, map(self._same_here, aliases)), project
            )
            self.project_ids[own] = known["project_ref"]
            tables.insert(self.db, "projects", self._local("projects", project), "ON CONFLICT DO NOTHING")
            for alias in aliases:
                tables.insert(self.db, "aliases", self._local("aliases", alias), "ON CONFLICT DO NOTHING")

    def _same_here(self, alias: Row) -> Row | None:
        """This store's alias for the same repository: by name or, if it has no remote, by root commit."""
        remotes = [row for row in self.content["aliases"] if row["alias"].startswith("remote:")]
        has_remote = any(row["project_ref"] == alias["project_ref"] for row in remotes)
        same = "alias = :alias OR (root_commit = :root AND root_commit != '') ORDER BY alias != :alias"
        values = {"alias": alias["alias"], "root": None if has_remote else alias["root_commit"]}
        return next(iter(tables.select(self.db, "aliases", same, values)), None)

    def _is_same_folder(self, source: Row) -> bool:
        """An authorization carries over only to the same project at the same path."""
        checkout = checkouts.locate(source["path"]) if os.path.isdir(source["path"]) else None
        known = tables.select(self.db, "sources", "path = ?", (source["path"],))
        project = self.project_ids.get(source["project_ref"])
        return checkout is not None and not known and projects.find(self.db, checkout) == project

    def _step(self, batch: dict[str, list[Row]]) -> None:
        with deciding(self.context, "memory_import", unless_idle=True) as decision:
            for table, rows in batch.items():
                for row in (row for row in rows if self._is_news(table, row)):
                    if table == "memories":
                        self._memory(decision, row)
                    else:
                        decision.put(table, self._local(table, row))
            decision.explain("imported", f"Imported {len(decision.changes)} rows from an export.")

    def _is_news(self, table: str, row: Row) -> bool:
        local = tables.load(self.db, table, row[tables.KEYS[table]])
        if self._taken_back(table, row[tables.KEYS[table]], local):
            return True
        if table != "memories":
            ends = [row[end] for end in ("memory_id", "other_id") if end in row]
            # What was removed here, such as a settled conflict, stays removed.
            seen = self.db.value("SELECT 1 FROM changes WHERE row_key = ?", (row[tables.KEYS[table]],))
            return not (local or seen) and all(tables.load(self.db, "memories", end) for end in ends)
        if not local:
            return True
        same = substance(local, "provenance") == substance(
            projects.renamed(row, self.project_ids), "provenance"
        )
        if same or local["locked"] or local["updated_at"] >= row["updated_at"]:
            self.counts["unchanged" if same else "kept as it is here"] += 1
            return False
        return True

    def _taken_back(self, table: str, key: str, local: Row | None) -> bool:
        """Whether the row is gone only because an earlier import of it was undone."""
        imports = """SELECT undone_by FROM changes JOIN decisions USING (decision_id)
            WHERE row_key = ? AND operation = 'memory_import' ORDER BY decisions.seq DESC"""
        gone = not local or (table == "memories" and local["status"] == "deleted")
        return gone and bool(self.db.value(imports, (key,)))

    def _memory(self, decision: Decision, row: Row) -> None:
        record, own = self._local("memories", row), row["memory_id"]
        known = self.db.value("SELECT status != 'deleted' FROM memories WHERE memory_id = ?", (own,))
        clean, findings = quarantine.inspect(self.context.plugins, row)
        if findings and row["status"] in records.OPEN:
            quarantine.hold(
                decision, {**record, **{name: row[name] for name in clean}}, clean, findings, None
            )
            self.counts["quarantined"] += 1
            return
        decision.put("memories", record)
        self.counts["updated" if known else "added"] += 1
        if not known and self.strangers and record["status"] in records.LIVE:
            self._judge(decision, record)
        if rules.in_force(decision.record(own)):
            self.new_rules.append(record["body"])

    def _judge(self, decision: Decision, record: Row) -> None:
        """Two machines' words have no order between them, so neither corrects the other."""
        for each in neighbours.find(self.context, record, apart_from=self.incoming):
            relation = each.comparison.relation
            if relation == "duplicate" and not merge.loss(each.record, {**record, "locked": False}):
                merge.merge(decision, each.id, record)
                self.counts["merged with a duplicate"] += 1
                return
            if relation == "conflict" and covers(each.record, record) and covers(record, each.record):
                dispute(decision, record["memory_id"], each.id, each.comparison.reason)
                self.counts["in conflict"] += 1

    def _close_settled_links(self) -> None:
        """A link that the file's ledger knows, but the file no longer has, was settled where it came from."""
        fresh = (c for c in self.content["changes"] if c["table_name"] == "links" and not c["after"])
        settled = {c["row_key"] for c in fresh if not tables.load(self.db, "decisions", c["decision_id"])}
        with deciding(self.context, "memory_import", unless_idle=True) as decision:
            for link_id in sorted(settled - {link["link_id"] for link in self.content["links"]}):
                if tables.load(self.db, "links", link_id):
                    decision.remove("links", link_id)
            decision.explain("imported", "Closed conflicts and close calls that were settled elsewhere.")

    def _history(self) -> None:
        changes: dict[str, list[Row]] = {}
        for change in self.content["changes"]:
            changes.setdefault(change["decision_id"], []).append(change)
        entries = [
            row
            for row in self.content["decisions"]
            if not tables.load(self.db, "decisions", row["decision_id"])
        ]
        for start in range(0, len(entries), BATCH):
            with self.db.transaction():
                for entry in entries[start : start + BATCH]:
                    own = changes.get(entry["decision_id"], [])
                    text = repr([entry, own]) if self.erased else ""
                    if not any(memory_id in text for memory_id in self.erased):
                        self._past_decision(entry, own)

    def _past_decision(self, entry: Row, changes: list[Row]) -> None:
        tables.insert(self.db, "decisions", self._local("decisions", entry), "ON CONFLICT DO NOTHING")
        for change in changes:
            sides = {
                side: change[side] and self._local(change["table_name"], change[side])
                for side in ("before", "after")
            }
            tables.insert(self.db, "changes", change | sides, "ON CONFLICT DO NOTHING")

    def _local(self, table: str, row: Row) -> Row:
        """A row with this store's project ids, and with its text screened: a file is anybody's word."""
        plugins = self.context.plugins
        if table != "memories":
            row = row | {name: masked(plugins, row[name]) for name in ("reason", "note") if name in row}
            return projects.renamed(row, self.project_ids)
        sources = [
            each | {"wording": masked(plugins, each["wording"])} if "wording" in each else each
            for each in row["provenance"]
        ]
        return projects.renamed(
            row | quarantine.inspect(plugins, row)[0] | {"provenance": sources}, self.project_ids
        )


def _may_be_here(alias: Row) -> bool:
    """False for another machine's path at which this one has an unrelated repository."""
    path = alias["alias"].removeprefix("git:")
    taken = alias["alias"].startswith("git:") and os.path.exists(path)
    return not taken or checkouts.root_commit(checkouts.Checkout(path, path)) == alias["root_commit"]

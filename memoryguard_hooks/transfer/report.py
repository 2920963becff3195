"""What the import of an export did to each record, and what waits for the user."""

from collections import Counter

from ..memory import records, rules
from ..memory.audience import covers
from ..memory.context import Context
from ..storage import tables
from ..storage.tables import Row

ASK_AGAIN = "Import again with --yes to take that."


class Report:
    def __init__(self, context: Context) -> None:
        self.context = context
        self.items: dict[str, Row] = {}

    def note(self, record: Row, outcome: str, reason: str) -> None:
        shown = {name: record[name] for name in ("memory_id", "status", "project_ref")}
        self.items[record["memory_id"]] = {
            **shown,
            "text": record["body"],
            "outcome": outcome,
            "reason": reason,
        }

    def losers(self, before: Row, after: Row) -> str:
        """Who no longer gets a record that another store has moved or narrowed."""
        if before["status"] not in records.LIVE or covers(after, before):
            return ""
        if before["project_ref"] and after["project_ref"] not in (None, before["project_ref"]):
            name = self.context.db.value("SELECT name FROM projects WHERE project_ref = :project_ref", before)
            return f"It was moved there, and no longer reaches the project {name}."
        return "It was narrowed there, so some who get it now no longer will."

    def summary(self, purged_here: int) -> Row:
        db = self.context.db
        counts = Counter(item["outcome"] for item in self.items.values()) + Counter(
            {"purged here": purged_here}
        )
        news = {key: item for key, item in self.items.items() if item["outcome"] != "unchanged"}
        withheld = {key for key, item in news.items() if ASK_AGAIN in item["reason"]}
        names = {row["project_ref"]: row["name"] for row in tables.select(db, "projects")}
        stored = filter(None, (tables.load(db, "memories", key) for key in self.items))
        live = [record for record in stored if record["status"] in records.LIVE]
        taken = news.keys() - withheld
        changed = [record for record in live if record["memory_id"] in taken]
        waiting = [record for record in live if {"rule", "lock"} & {*records.asks(record)}]
        return {
            "counts": dict(counts),
            "items": [item | {"project": names.get(item["project_ref"])} for item in news.values()],
            "new_rules": [record["body"] for record in changed if rules.in_force(record)],
            "proposed": [records.short(self.context, record) for record in waiting],
            "needs_yes": bool(waiting or withheld),
        }

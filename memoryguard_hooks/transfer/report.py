"""What the import of an export did to each record, and what waits for the user."""

from collections import Counter

from ..memory import records, rules
from ..memory.audience import covers
from ..memory.context import Context
from ..storage import tables
from ..storage.tables import Row

ASK_AGAIN = "Import again with --yes to take that."
# Past this many, a record that was simply added is only counted.
MAX_LISTED = 2_000


class Report:
    def __init__(self, context: Context) -> None:
        self.context = context
        self.outcomes: dict[str, str] = {}
        self.items: dict[str, Row] = {}  # Of those that are listed.

    def note(self, record: Row, outcome: str, reason: str) -> None:
        own = record["memory_id"]
        self.outcomes[own] = outcome
        is_plain = outcome == "unchanged" or (outcome == "added" and len(self.items) >= MAX_LISTED)
        if reason or not is_plain:
            shown = {name: record[name] for name in ("memory_id", "status", "project_ref")}
            self.items[own] = {**shown, "text": record["body"], "outcome": outcome, "reason": reason}
        else:
            self.items.pop(own, None)

    def add(self, record: Row, remark: str, outcome: str = "") -> None:
        """Say more of a record that has been noted."""
        own = record["memory_id"]
        self.outcomes[own] = outcome = outcome or self.outcomes[own]
        if item := self.items.get(own):
            item.update(outcome=outcome, reason=item["reason"] + remark)
        else:
            self.note(record, outcome, remark)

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
        counts = Counter(self.outcomes.values()) + Counter({"purged here": purged_here})
        withheld = {key for key, item in self.items.items() if ASK_AGAIN in item["reason"]}
        names = {row["project_ref"]: row["name"] for row in tables.select(db, "projects")}
        new_rules, waiting = [], []
        for key, outcome in self.outcomes.items():
            if (record := tables.load(db, "memories", key)) and record["status"] in records.LIVE:
                if rules.in_force(record) and outcome != "unchanged" and key not in withheld:
                    new_rules.append(record["body"])
                if {"rule", "lock"} & {*records.asks(record)}:
                    waiting.append(records.short(self.context, record))
        news = [item for item in self.items.values() if item["outcome"] != "unchanged"]
        return {
            "counts": dict(counts),
            "items": [item | {"project": names.get(item["project_ref"])} for item in news],
            "unlisted": len(self.outcomes) - counts["unchanged"] - len(news),
            "new_rules": new_rules,
            "proposed": waiting,
            "needs_yes": bool(waiting or withheld),
        }

"""Flagged text. The store holds it masked; the original waits in an owner-only file."""

from __future__ import annotations

import contextlib
import json
import os
from functools import partial

from ..extension.findings import Finding
from ..extension.manager import Plugins
from ..memory import records
from ..storage import tables
from ..storage.tables import Row
from ..system.hints import TYPE_CHECKING
from ..system.home import write_private
from .screen import screen

if TYPE_CHECKING:
    from ..memory.context import Context
    from .ledger import Decision

TEXT_FIELDS = ("body", *tables.CUES, "metadata", "checks")


def inspect(plugins: Plugins, fields: Row, passed: Row | None = None) -> tuple[Row, list[Finding]]:
    """The text fields among `fields`, masked, and what was found in them.

    `passed` is a record that was screened or released before. What it holds is not flagged again.
    """
    clean, findings = {}, []
    for name in (name for name in TEXT_FIELDS if name in fields):
        value = fields[name]
        masked, found = (value, []) if passed and passed[name] == value else screen(plugins, value)
        if found and passed and name == "body":
            released = _flagged(passed[name], screen(plugins, passed[name])[1])
            masked, found = (value, []) if _flagged(value, found) <= released else (masked, found)
        clean[name] = masked
        findings += found
    return clean, findings


def _flagged(text: str, findings: list[Finding]) -> set[str]:
    return {text[finding.start : finding.end] for finding in findings}


def stored_twin(context: Context, draft: Row) -> Row | None:
    """A record in use that has the draft's very text."""
    same = f"digest = ? AND body = ? AND {records.IS_LIVE}"
    found = tables.select(context.db, "memories", same, (tables.digest(draft["body"]), draft["body"]))
    return next((record for record in found if records.visible(context, record)), None)


def path(home: str, memory_id: str) -> str:
    return os.path.join(home, "quarantine", f"{memory_id}.json")


def original(home: str, memory_id: str) -> Row | None:
    try:
        with open(path(home, memory_id), "rb") as file:
            return {"commands": [], "errors": [], "checks": []} | dict(json.load(file))  # 0.1.0 had none.
    except FileNotFoundError:
        return None


def discard(home: str, memory_id: str) -> None:
    with contextlib.suppress(FileNotFoundError):
        os.remove(path(home, memory_id))


def hold(decision: Decision, draft: Row, clean: Row, findings: list[Finding], replaces: str | None) -> Row:
    """Store `draft` masked. `replaces` is the record that it will supersede if it is released."""
    home = decision.context.home
    kept = {**{name: records.asking(draft, [])[name] for name in TEXT_FIELDS}, "replaces": replaces}
    alike = "digest = ? AND status = 'quarantined' AND agent_instance_id = ? AND project_ref IS ?"
    keys = (tables.digest(clean["body"]), draft["agent_instance_id"], draft["project_ref"])
    for record in tables.select(decision.db, "memories", alike, keys):
        if (
            record["share_group_id"] == draft["share_group_id"]
            and original(home, record["memory_id"]) == kept
        ):
            break
    else:
        # Checks that were made from its words may quote the secret in them.
        masked = {**draft, **clean, "checks": [], "status": "quarantined"}
        record = decision.put("memories", records.asking(masked, records.asks(draft)))
        keep = partial(write_private, path(home, record["memory_id"]), json.dumps(kept).encode())
        decision.db.before_commit.append(keep)
    labels = ", ".join(dict.fromkeys(finding.label for finding in findings))
    reason = (
        f"Quarantined, so no agent will recall it (found: {labels}). Write it again without that part; "
        "the user can release or purge it with `memoryguard quarantine`."
    )
    decision.explain("quarantined", reason, record["memory_id"])
    return record

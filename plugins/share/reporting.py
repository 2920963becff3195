"""The folder as the user is shown it."""

from __future__ import annotations

from collections import Counter
from hashlib import sha256
from typing import TYPE_CHECKING

from memoryguard_hooks import Context
from memoryguard_hooks.governance import checking
from memoryguard_hooks.governance.screen import masked_name
from memoryguard_hooks.memory import records, team
from memoryguard_hooks.storage import tables
from memoryguard_hooks.storage.tables import Row
from memoryguard_hooks.transfer.memory_file import id_of

from . import files, giving, state, watching
from .judging import Judge, Verdict
from .watching import FOLDER

if TYPE_CHECKING:
    from memoryguard_hooks import Tally


def survey(context: Context, root: str, judge: Judge | None = None) -> list[Row]:
    """One item for each file: what it says, who shared it, and its `state`. `judge` has just read them."""
    judge, followed = judge or Judge(context, root), state.load(context.db, team.place(root), state.Followed)
    held = dict(
        map(tuple, context.db.run("SELECT name, memory_id FROM copies WHERE place = ?", (team.place(root),)))
    )
    items = []
    for name, content in sorted((judge.contents or judge.read(list(watching.listing(root)))).items()):
        verdict, last = judge.judge(name, content), followed.files.get(name)
        if verdict.seen.state == "served" and last and last.state in ("problem", "repeat"):
            verdict = Verdict(
                last, verdict.record if last.state == "repeat" else None
            )  # Only storing it tells.
        item = _item(context, judge, name, verdict)
        if name in judge.ahead:
            item["ahead"] = True
        earlier = tables.load(context.db, "memories", held.get(name, ""))
        if earlier and item["state"] in ("waiting", "problem") and earlier["status"] in records.LIVE:
            item["meanwhile"] = {"body": earlier["body"], "stops": checking.stops(earlier)}
        items.append(item)
    return items


def _item(context: Context, judge: Judge, name: str, verdict: Verdict) -> Row:
    seen, record = verdict
    shown = f"{FOLDER}/{masked_name(context.plugins, name) if seen.state == 'problem' else name}"
    item: Row = {"file": shown, "state": seen.state, "reason": seen.reason}
    if not record:
        return item
    is_stored = seen.state != "waiting" and tables.load(context.db, "memories", record["memory_id"])
    rivals = records.all_rivals(context.db, record) if is_stored else []
    is_rule, sharer = record["injection_policy"] == "always", record["provenance"][0].get("shared_by")
    checks = record["checks"]
    if seen.state == "own" and (file := judge.readable(name)):
        is_rule, checks, sharer = file.rule, checks if file.rule else [], files.sharer(file)
    return item | {
        "memory_id": record["memory_id"] if is_stored else None,
        "body": record["body"],
        "rule": is_rule,
        "paths": record["paths"],
        "expires_at": record["expires_at"],
        "stops": checking.stops({"checks": checks}),
        "terms": files.terms(record) if is_rule and seen.state != "own" else None,
        "shared_by": sharer or None,
        "conflicts_with": [rival["memory_id"] for rival in rivals],
        "behind": _behind(context, judge, name),
    }


def _behind(context: Context, judge: Judge, name: str) -> str | None:
    """What to do if the user shared this file, and has changed their own memory since."""
    own = tables.load(context.db, "memories", id_of(name))
    if not own or not (file := judge.readable(name)) or not giving.is_version_of(context, file, own):
        return None
    last = records.last_successor(own, lambda each: tables.load(context.db, "memories", each))
    if last and team.owns(last):
        return None
    if not last or files.why_private(last, context.project):
        return f"Yours has ended. To end the team's too: memoryguard share remove {own['memory_id']}"
    if files.says_the_same(context, file, last):
        return None
    return f"You have changed yours since. To pass that on: memoryguard share add {last['memory_id']}"


def waiting(items: list[Row]) -> list[Row]:
    return [item for item in items if item["state"] == "waiting"]


def mark(items: list[Row]) -> str:
    """Names all that waits, so that a yes can be held to what was shown."""
    shown = [(item["file"], item["body"], item["terms"]) for item in waiting(items)]
    return sha256(ascii(shown).encode()).hexdigest()[:32]


def tallies(context: Context, root: str) -> list[Tally]:
    from memoryguard_hooks import Tally

    watching.keep_up(context)
    listed, answer = watching.listing(root), watching.answer(context)
    followed = state.load(context.db, team.place(root), state.Followed)
    states = Counter(each.state for each in followed.files.values())
    new = states["waiting"] if answer else watching.unknown(context, listed)
    judge = Judge(context, root)
    behind = sum(bool(_behind(context, judge, name)) for name in listed)
    return [
        Tally("waiting", "share_waiting", new, "Team memories here to accept", "share accept"),
        Tally(
            "waiting",
            "share_problems",
            states["problem"],
            "Team files here that are unusable",
            "share status",
        ),
        Tally("waiting", "share_behind", behind, "Memories changed since you shared them", "share status"),
    ]

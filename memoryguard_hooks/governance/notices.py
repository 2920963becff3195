"""Word for the user of what agents did to rules, to the user's own memories, and to other projects.

Notices are read off the ledger. All that is kept for them is how far the user has been told, so none is lost
with a hook or with the runtime state, and a purge takes a notice's text with it.
"""

import contextlib
import json
import os
from collections.abc import Callable, Iterator
from functools import partial
from itertools import groupby

from ..memory import records, rules
from ..memory.audience import covers
from ..memory.bindings import ANY_GROUP
from ..memory.context import OPERATOR, Context
from ..storage import tables
from ..storage.tables import Row
from ..system.hints import Any, NamedTuple
from ..system.home import write_private
from ..text.framing import inert
from .screen import without_secrets

MARKS_FILE = "notices.json"
AT_ONCE = 5
BACKLOG = 20  # Older ones are only counted.
_DEEDS = 2  # Of one decision.
_QUOTED = 160
# An import brings another store's ledger: entries that come after its own, and are older.
_CHANGES = """
    SELECT decision_id, created_at, agent_instance_id, door, before, after
    FROM (SELECT *, max(CASE operation WHEN 'memory_import' THEN created_at ELSE '' END) OVER (ORDER BY seq)
        AS imported_at FROM decisions WHERE seq > :told AND seq <= :newest) AS entry
    CROSS JOIN changes USING (decision_id)
    WHERE (agent_instance_id != :operator OR door = 'upgrade') AND door != 'prompt' AND undone_by IS NULL
        AND created_at >= imported_at AND table_name = 'memories' AND after IS NOT NULL
        AND (before IS NOT NULL OR json_extract(after, '$.injection_policy') = 'always'
            OR json_extract(after, '$.project_ref') IS NULL)
    ORDER BY entry.seq, changes.seq"""


class Notices(NamedTuple):
    text: str = ""
    done: Callable[[], None] | None = None  # To be called once the host has the text.


def waiting(context: Context, *, room: int, relayed: bool = False) -> Notices:
    """The oldest notices that the user has yet to get, in at most `room` UTF-16 units.

    A model is asked to pass each on once, if `relayed`. It may not, so they still wait for a host to show.
    """
    marks, db = _marks(context.home), context.db
    told = max(_position(context, marks.get(way)) for way in ("shown", "relayed")[: 1 + relayed])
    newest = db.run("SELECT seq, decision_id, created_at FROM decisions ORDER BY seq DESC LIMIT 1")
    if not newest or newest[0]["seq"] <= told:
        return Notices()
    found = list(_news(context, told, newest[0]["seq"], relayed))
    older, found = len(found[:-BACKLOG]), found[-BACKLOG:]
    for count in range(min(len(found), AT_ONCE), 0 if found else -1, -1):
        later = len(found) - count
        lines = [
            f"MemoryGuard: {older} earlier changes like these are in `memoryguard log`." if older else "",
            *(line for _, line in found[:count]),
            f"MemoryGuard: {later} more to come, or see `memoryguard log`." if later else "",
        ]
        if rules.units(text := "\n".join(filter(None, lines))) <= room:
            last = found[count - 1][0] if later else newest[0]
            mark = {"relayed" if relayed else "shown": [last["decision_id"], last["created_at"]]}
            return Notices(text, partial(_keep, context.home, mark))
    return Notices()


def _marks(home: str) -> dict[str, Any]:
    with (
        contextlib.suppress(OSError, ValueError, TypeError),
        open(os.path.join(home, MARKS_FILE), "rb") as file,
    ):
        return {way: [str(id_), str(at)] for way, (id_, at) in dict(json.load(file)).items()}
    return {}


def _keep(home: str, mark: dict[str, Any]) -> None:
    with contextlib.suppress(OSError):  # On a read-only disk, the user is told again.
        write_private(os.path.join(home, MARKS_FILE), json.dumps(_marks(home) | mark).encode())


def _position(context: Context, mark: list[str] | None) -> int:
    """A mark's place in the ledger. A store that was restored since can lack the entry itself."""
    exact = "SELECT seq FROM decisions WHERE decision_id = ?"
    nearest = "SELECT max(seq) FROM decisions WHERE created_at <= ?"
    return (mark and (context.db.value(exact, mark[:1]) or context.db.value(nearest, mark[1:]))) or 0


def _news(context: Context, told: int, newest: int, relayed: bool) -> Iterator[tuple[Row, str]]:
    """Each decision that the user should hear of, with its line."""
    rows = context.db.run(_CHANGES, {"told": told, "newest": newest, "operator": OPERATOR})
    for decision_id, changes in groupby(map(dict, rows), lambda change: change["decision_id"]):
        deeds = []
        for change in changes:
            before, after = json.loads(change["before"] or "null"), json.loads(change["after"])
            if change["door"] == "upgrade":
                if before and any(before[name] != after[name] for name in ("body", "keywords", "metadata")):
                    deeds.append(f"masked what looks like a secret in {_named(context, after, relayed)}")
            elif (
                deed := _rule_deed(context, before, after)
                or _own_deed(context, before, after)
                or _wide_deed(before, after)
            ):
                words, subject = deed
                deeds.append(words.format(_named(context, subject, relayed), id=after["memory_id"]))
        if deeds:
            rest = f"; and made {len(deeds) - _DEEDS} more such changes" if deeds[_DEEDS:] else ""
            who = "The upgrade" if change["door"] == "upgrade" else change["agent_instance_id"]
            said = f"{who} {'; '.join(deeds[:_DEEDS])}{rest}"
            yield change, inert(f"MemoryGuard: {said}. To undo: memoryguard undo {decision_id}")


def _rule_deed(context: Context, before: Row | None, after: Row) -> tuple[str, Row] | None:
    """What a change did to a rule, as a template for the words that name a record, and that record."""
    now = tables.load(context.db, "memories", after["memory_id"]) or after
    wider = ", which reaches every project only with your yes (`memoryguard memory accept {id}`)"
    stopping = ", which stops calls only with your yes (`memoryguard memory accept {id}`)"
    asked = records.asks(now)
    asking = wider if "everywhere" in asked else stopping * ("checks" in asked)
    if before and rules.in_force(before):
        if not rules.in_force(after):
            return "removed a mandatory rule, {}", before
        if records.stopping(before) and not records.stopping(after):
            return "changed a mandatory rule so that it stops no calls, now {}" + asking, after
        if any(
            before[name] != after[name]
            for name in ("body", "priority", "project_ref", "audience", "checks", "expires_at")
        ):
            return "changed a mandatory rule, now {}" + asking, after
        if asking and records.asks(before) != records.asks(after):
            return "would widen a mandatory rule, {}" + asking, after
    elif rules.in_force(after):
        return "made a mandatory rule, {}" + asking, after
    elif after["injection_policy"] == "always" and now["status"] == after["status"]:
        if before and all(before[name] == after[name] for name in ("body", "status", "injection_policy")):
            return None
        if after["status"] == "conflicted":
            return "wrote a rule, {}, which is held back against yours (`memoryguard conflicts list`)", after
        if after["status"] == "low_confidence":
            return "proposed a rule, {}, which waits for your yes (`memoryguard memory accept {id}`)", after
    return None


def _own_deed(context: Context, before: Row | None, after: Row) -> tuple[str, Row] | None:
    """The same for a note that the user wrote."""
    if not before or before["status"] not in records.LIVE:
        return None
    if after["status"] not in records.LIVE:
        verb = "replaced" if after["status"] == "superseded" else "deleted"
    elif after["body"] != before["body"]:
        verb = "rewrote"
    elif not covers(after, before):
        verb = "narrowed"
    elif after["expires_at"] not in (None, before["expires_at"]):
        verb = "set an end to"
    else:
        return None
    return (verb + " your memory {}", before) if _by_user(context, before) else None


def _wide_deed(before: Row | None, after: Row) -> tuple[str, Row] | None:
    """The same for a note that reaches other projects, or asks to."""
    if after["status"] not in records.LIVE:
        return None
    if "everywhere" in records.asks(after) and not (before and "everywhere" in records.asks(before)):
        return "would give every project {}, which needs your yes (`memoryguard memory accept {id}`)", after
    news = not before or before["status"] not in records.LIVE or before["body"] != after["body"]
    return ("saved {} for every project", after) if news and not after["project_ref"] else None


def _by_user(context: Context, record: Row) -> bool:
    said = (
        each["agent_instance_id"] == OPERATOR or each["door"] == "prompt" for each in record["provenance"]
    )
    edited = """SELECT 1 FROM changes CROSS JOIN decisions USING (decision_id) WHERE row_key = ?
        AND agent_instance_id = ? AND json_extract(before, '$.body') != json_extract(after, '$.body')"""
    return any(said) or bool(context.db.value(edited, (record["memory_id"], OPERATOR)))


def _named(context: Context, record: Row, relayed: bool) -> str:
    """A record's words, or only its id where this model may not read it or this host is of another group."""
    in_group = record["share_group_id"] in (context.group, ANY_GROUP)
    if not (records.visible(context, record) if relayed else in_group):
        return str(record["memory_id"])
    elsewhere = record["project_ref"] not in context.projects
    project = tables.load(context.db, "projects", record["project_ref"]) if elsewhere else None
    body = without_secrets(context.plugins, record["body"])  # It may be as an earlier release stored it.
    words = body[:_QUOTED] + "…" * (len(body) > _QUOTED)
    return f'"{words}"' + (f" in {project['name'][:60]}" if project else "")

"""Making the store hold what a checkout's files say. The gate judges each change; git has its history."""

import json
import os
from collections import Counter
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from math import inf
from time import monotonic

from memoryguard_hooks import Context, MemoryGuardError
from memoryguard_hooks.governance import disputes, neighbours
from memoryguard_hooks.governance.ledger import Decision, deciding
from memoryguard_hooks.lifecycle import telling
from memoryguard_hooks.memory import records, rules, team
from memoryguard_hooks.memory.context import OPERATOR, Caller
from memoryguard_hooks.storage import tables
from memoryguard_hooks.storage.tables import Row
from memoryguard_hooks.system.locks import held

from . import state, watching
from .judging import AWAY, Judge, Verdict
from .state import Followed, Seen

_CLAIM = ("body", "injection_policy", "checks", "paths", "commands", "errors", "expires_at")
_PATIENCE = 120
_BATCH = 20  # Files in one transaction, so that other writers get their turns.


def follow(context: Context, root: str, *, seconds: float = inf, afresh: bool = False) -> Judge | None:
    """It can be stopped at any point. `afresh` judges the files that have not changed too.

    Returns the judge that read them, if they had to be read.
    """
    # The user asked for it with their yes, whoever happens to notice the change.
    user = Context(context.app, Caller(OPERATOR, "share", operator=True), root, settings=context.settings)
    user.db, user.runtime, user.project = context.db, context.runtime, context.project
    deadline = monotonic() + seconds
    with alone(context, min(seconds, _PATIENCE)):
        if not afresh and watching.is_followed(user, root):
            return None
        follower = _Follower(user, root)
        follower.run(watching.listing(root), deadline, afresh)
        return follower.judge


def alone(context: Context, seconds: float = _PATIENCE) -> AbstractContextManager[object]:
    refusal = "Another process is reading the team's files. Try again."
    return held(os.path.join(context.home, "share.lock"), seconds, refusal)


def forget(context: Context, place: str) -> None:
    """Let go of all that a checkout held."""
    with _quietly(context) as decision:
        for (memory_id,) in context.db.run("SELECT memory_id FROM copies WHERE place = ?", (place,)):
            _release(decision, place, memory_id)
        context.db.run("DELETE FROM places WHERE place = ?", (place,))


class _Follower:
    def __init__(self, context: Context, root: str) -> None:
        self.context, self.db, self.root, self.place = context, context.db, root, team.place(root)
        self.agreed = watching.agreed(context)
        self.judge = Judge(context, root)
        self.before = state.load(self.db, self.place, Followed)
        self.held = self._held_at(self.place)
        self.ids: dict[str, str] = {}  # Of each file's present version.
        self.judged_together: set[str] = set()

    def run(self, listed: dict[str, str], deadline: float, afresh: bool) -> None:
        stamp = watching.stamp(self.agreed, self.root, listed)
        contents = self.judge.read(list(listed)) if self.judge.consent.answer == "yes" else {}
        self._drop_what_is_gone(contents)
        if self.judge.consent.answer != "yes":
            return forget(self.context, self.place)
        self.ids = ids = {name: self.judge.id_of(name, content) for name, content in contents.items()}
        seen = {name: old for name in ids if not afresh and (old := self._unchanged(name, ids[name]))}
        due = self._in_order([name for name in contents if name not in seen], ids)
        for start in range(0, len(due), _BATCH):
            verdicts: dict[str, Verdict] = {}
            for name in due[start : start + _BATCH]:
                if not (start or verdicts) or monotonic() < deadline:
                    verdicts[name] = self.judge.judge(name, contents[name])
            with self.db.transaction():
                seen |= {name: self._settle(name, verdict) for name, verdict in verdicts.items()}
            if monotonic() > deadline:
                break
        return self._note(seen, stamp if len(seen) == len(contents) else "")

    def _held_at(self, place: str) -> dict[str, str]:
        return dict(map(tuple, self.db.run("SELECT name, memory_id FROM copies WHERE place = ?", (place,))))

    def _drop_what_is_gone(self, contents: dict[str, bytes | Seen]) -> None:
        gone = [self.held.pop(name) for name in [*self.held] if name not in contents]
        ended = sum(rules.in_force(tables.load(self.db, "memories", each)) for each in gone)
        for start in range(0, len(gone), 10 * _BATCH):
            with _quietly(self.context) as decision:
                for memory_id in gone[start : start + 10 * _BATCH]:
                    _release(decision, self.place, memory_id)
        if ended:
            telling.warn(
                self.context, f"MemoryGuard: team rules whose files are gone have ended here ({ended})."
            )
        for (place,) in self.db.run(
            """SELECT place FROM (SELECT place FROM copies UNION SELECT place FROM places)
            WHERE instr(place, ?) = 1""",
            (team.PLACES,),
        ):
            if place != self.place and not os.path.isdir(place.removeprefix(team.PLACES)):
                forget(self.context, place)

    def _unchanged(self, name: str, memory_id: str) -> Seen | None:
        old = self.before.files.get(name)
        if not old or not memory_id or old.memory_id != memory_id or old.state == "repeat":
            return None
        if old.state == "waiting" and self.before.agreed != self.agreed:
            return None
        if old.state == "served" and self.held.get(name) != memory_id:  # An earlier run was killed.
            return None
        return old if not old.digest or old.own_mark == self.judge.mark(old.digest) else None

    def _in_order(self, names: list[str], ids: dict[str, str]) -> list[str]:
        """A new worktree first takes over what another checkout has, which needs no judging."""
        if not self.held:
            nearest = self.db.value(
                """SELECT place FROM copies WHERE memory_id IN (SELECT value FROM json_each(?))
                AND instr(place, ?) = 1 GROUP BY place ORDER BY count(*) DESC""",
                (json.dumps([*ids.values()]), team.PLACES),
            )
            self.judged_together = {*self._held_at(nearest).values()} if nearest else set()
        return sorted(names, key=lambda name: ids[name] not in self.judged_together)

    def _settle(self, name: str, verdict: Verdict) -> Seen:
        seen, record = verdict
        if record and seen.state == "served" and (first := self._repeated(name, record)):
            seen = Seen(seen.memory_id, "repeat", reason=f"{first} says the same.")
        if seen.state in ("waiting", "problem"):
            record = self._stand_in(name, only_a_rule=seen.state == "waiting")
        elif seen.state != "served":  # One that was set aside is held, so that restoring it serves it.
            record = (
                tables.load(self.db, "memories", seen.memory_id) if record and seen.state == "ended" else None
            )
            record = record if record and AWAY not in record["metadata"] else None
        try:
            self._hold(name, record)
        except MemoryGuardError as error:
            return self.judge.problem(seen.memory_id, error)
        return seen

    def _repeated(self, name: str, record: Row) -> str | None:
        """Another file that says all of it, as when two people have shared the same."""
        alike = """SELECT name, memory_id FROM memories JOIN copies USING (memory_id)
            WHERE digest = ? AND place = ? AND name != ?"""
        for other, memory_id in self.db.run(alike, (tables.digest(record["body"]), self.place, name)):
            first = tables.load(self.db, "memories", memory_id)
            if (
                first
                and self.ids.get(other) == memory_id
                and all(first[each] == record[each] for each in _CLAIM)
            ):
                return str(other)
        return None

    def _stand_in(self, name: str, *, only_a_rule: bool) -> Row | None:
        """While a file waits or is broken, its last version stays, or a like-named rule elsewhere."""
        last = tables.load(self.db, "memories", self.held.get(name, ""))
        if last and last["project_ref"] == self.judge.project and (rules.in_force(last) or not only_a_rule):
            return last
        elsewhere = f"""{rules.IN_FORCE} AND project_ref = ? AND agent_instance_id = ?
            AND json_extract(provenance, '$[0].file') = ? ORDER BY seq DESC"""
        keys = (self.judge.project, team.TEAM, f"{watching.FOLDER}/{name}")
        return next(iter(tables.select(self.db, "memories", elsewhere, keys)), None)

    def _hold(self, name: str, record: Row | None) -> None:
        old, new = self.held.get(name), record and record["memory_id"]
        if old == new:
            return
        with _quietly(self.context) as decision:
            if old:
                _release(decision, self.place, old)
            if record:
                self._take(decision, name, record)

    def _take(self, decision: Decision, name: str, record: Row) -> None:
        own = record["memory_id"]
        self.db.run(
            "INSERT OR REPLACE INTO copies (memory_id, place, name) VALUES (?, ?, ?)", (own, self.place, name)
        )
        stored = tables.load(self.db, "memories", own)
        if not stored or AWAY in stored["metadata"]:
            stored = decision.put("memories", record | {"status": "active", "metadata": {}})
        if stored["status"] in records.LIVE and own not in self.judged_together:
            disputes.mark(decision, stored, neighbours.find(self.context, stored))

    def _note(self, seen: dict[str, Seen], stamp: str) -> None:
        digests, counts = (
            sorted({each.digest for each in seen.values()}),
            Counter(s.state for s in seen.values()),
        )
        lines = [
            f"new or changed team rules ({counts['waiting']}) wait for `memoryguard share accept`"
            * bool(counts["waiting"]),
            f"team files that cannot be used ({counts['problem']}) are in `memoryguard share status`"
            * bool(counts["problem"]),
        ]
        said = "; ".join(filter(None, lines))
        reminder = f"MemoryGuard: in {os.path.basename(self.root)}, {said}." * bool(said)
        with self.db.transaction():
            mark = watching.own_mark(self.db, json.dumps(digests))
            state.save(self.db, self.place, Followed(seen, self.agreed, stamp, digests, mark, reminder))
        if any(
            each.state in ("waiting", "problem") and each != self.before.files.get(name)
            for name, each in seen.items()
        ):
            telling.warn(self.context, reminder, again=True)


@contextmanager
def _quietly(context: Context) -> Iterator[Decision]:
    with deciding(context, "share_follow", entered=False) as decision:
        yield decision


def _release(decision: Decision, place: str, memory_id: str) -> None:
    db, key = decision.db, {"id": memory_id, "place": place, "places": team.PLACES}
    db.run("DELETE FROM copies WHERE memory_id = :id AND place = :place", key)
    if not (record := tables.load(db, "memories", memory_id)):
        return
    is_held = db.value("SELECT 1 FROM copies WHERE memory_id = :id AND instr(place, :places) = 1", key)
    for link in records.links(db, memory_id):
        first, second = records.sides(db, link)
        if not is_held or (first and second and team.apart(db, first, second)):
            decision.remove("links", link["link_id"])
    if is_held:
        return
    named = "SELECT 1 FROM changes WHERE row_key = :id UNION ALL SELECT 1 FROM feedback WHERE memory_id = :id"
    if not db.value(named, key):
        decision.remove("memories", memory_id)
        db.run("DELETE FROM copies WHERE memory_id = :id", key)
    elif (
        record["status"] in records.LIVE
    ):  # What the user has decided about it must be there when it is back.
        decision.revise(memory_id, status="deleted", metadata={AWAY: True})

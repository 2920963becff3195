"""A rule's checks as data on its record. They follow its words, and stop calls only after the user's yes.

`checks_approved` is that yes. On a rule with no checks it means that they are to come from its words, if it
is ever given words that make some.
"""

from __future__ import annotations

from collections.abc import Sequence

from ..memory import records, team
from ..memory.audience import covers
from ..memory.stops import ends_a_lift
from ..storage import tables
from ..storage.tables import Row
from ..system.errors import MemoryGuardError
from ..system.hints import TYPE_CHECKING

if TYPE_CHECKING:
    from .ledger import Decision

MAX_CHECKS = 50
_VERBS = {"deny": "stops", "confirm": "asks before"}
ADVICE: Row = {"checks": [], "checks_approved": False}
# A key of `metadata`. It tells the user's choice from a rule that was never given checks.
_CHOSEN = "memoryguard.advice"


def validated(checks: Sequence[object]) -> list[Row]:
    from ..matching import stating

    if len(checks) > MAX_CHECKS:
        raise MemoryGuardError("invalid_argument", f"A rule holds {MAX_CHECKS} checks at most. Split it up.")
    return _distinct([stating.validated(each) for each in checks])


def checked(rule: Row, given: Sequence[Row] | None, *, by_user: bool) -> Row:
    """The rule with the checks that were given or, for None, with those that its words make."""
    if rule["injection_policy"] != "always":
        if given:
            raise MemoryGuardError(
                "invalid_argument",
                'Only a rule has checks. Set injection_policy to "always", or leave them out.',
            )
        return rule
    if given is not None and not given:
        return made_advice(rule) if by_user else rule | ADVICE
    from ..matching.deriving import derive

    checks = validated(given or derive(rule["body"]).checks[:MAX_CHECKS])
    # Otherwise an agent could lift the user's checks by editing the rule.
    locked = rule["locked"] or (by_user and bool(checks) and not rule["checks_approved"])
    return rule | {"checks": checks, "checks_approved": by_user, "locked": locked}


def made_advice(rule: Row) -> Row:
    """The rule once the user has said that it is to stop nothing."""
    return rule | ADVICE | {"metadata": rule["metadata"] | {_CHOSEN: True}}


def is_advice_by_choice(rule: Row) -> bool:
    return _CHOSEN in rule["metadata"] and not (rule["checks"] or rule["checks_approved"])


def enforceable(rules: Sequence[Row]) -> list[Row]:
    """The rules whose words make checks that nobody has been asked about, as with those of 0.1.0."""
    unasked = [
        rule
        for rule in rules
        if not (rule["checks"] or rule["checks_approved"] or is_advice_by_choice(rule) or team.owns(rule))
    ]
    return [rule for rule in unasked if checked(rule, None, by_user=False)["checks"]]


def reworded(decision: Decision, old: Row, new: Row) -> Row:
    """`new`, which may have other words than `old`, with checks made afresh if that had any."""
    if not (old["checks"] or old["checks_approved"]) or _words(old["body"]) == _words(new["body"]):
        return new
    new = checked(new, None, by_user=decision.by_user and old["checks_approved"])
    if {check["action"] for check in old["checks"]} == {"confirm"} and _asks_by_choice(old):
        new["checks"] = confirming(new["checks"])
    if new["checks"] == old["checks"]:
        new["checks_approved"] = old["checks_approved"]
    if dropped := [check for check in records.stopping(old) if check not in records.stopping(new)]:
        decision.remarks.append(f"With its new words, {old['memory_id']} no longer {in_words(dropped)}.")
    return new


def _words(body: str) -> list[str]:
    """Without what only spells a sentence. In a flag or a path, case counts."""
    words = (word.rstrip(".,;:!") for word in body.replace("`", "").split())
    return [word.lower() if at == 0 and word.isalpha() else word for at, word in enumerate(words)]


def _asks_by_choice(rule: Row) -> bool:
    """Whether it asks because the user chose that, and not because its words say so."""
    from ..matching.deriving import derive

    return all(check["action"] == "deny" for check in derive(rule["body"]).checks)


def confirming(checks: Sequence[Row]) -> list[Row]:
    return _distinct([check | {"action": "confirm"} for check in checks])


def absorbed(record: Row, duplicate: Row, *, stored: bool) -> Row:
    """What a rule's checks become as it takes in a duplicate. Saying it again alters none in force."""
    if not duplicate["checks"] or (
        records.stopping(record) and not (stored and duplicate["checks_approved"])
    ):
        return {}
    own = record["checks"] if record["checks_approved"] == duplicate["checks_approved"] else []
    checks = _distinct([*own, *duplicate["checks"]])[:MAX_CHECKS]
    return {"checks": checks, "checks_approved": duplicate["checks_approved"]}


def lacking(record: Row, checks: Sequence[Row]) -> list[Row]:
    """Those of `checks` that the record does not enforce."""
    return [check for check in checks if check not in records.stopping(record)]


def settle(decision: Decision) -> None:
    """The gate's part: only a rule has checks, and those that the user has not agreed to ask for a yes."""
    for before, after in decision.touched("memories"):
        if not after:
            continue
        record = after
        if record["injection_policy"] != "always" and "rule" not in records.asks(record):
            record = record | ADVICE
        elif not decision.by_user and (stopping := records.stopping(record)):
            agreed = before and records.stopping(before) == stopping and covers(before, record)
            record = record if agreed else record | {"checks_approved": False}
        others = [wish for wish in records.asks(record) if wish != "checks"]
        if (record["checks"] and not record["checks_approved"]) != ("checks" in records.asks(record)):
            record = records.asking(record, [*others, *["checks"] * bool(record["checks"])])
        if record != after:
            decision.put("memories", record)
        if before and ends_a_lift(decision.context, before, record):
            decision.remarks.append(f"That ends the lift on {record['memory_id']}.")
        if before and records.stopping(before):
            _remark_on_successors(decision, before, record)


def _remark_on_successors(decision: Decision, before: Row, after: Row) -> None:
    """A successor has checks of its own, so say which end with the rule that it replaces."""
    exceptions = (entry for entry in after["audience"] if entry not in before["audience"])
    for own in filter(None, {after["superseded_by"], *(entry.get("replaced_by") for entry in exceptions)}):
        heir = tables.load(decision.db, "memories", own)
        ended = lacking(heir, before["checks"]) if heir else []
        if ended and records.visible(decision.context, before):
            decision.remarks.append(f"In place of {before['memory_id']}, {own} no longer {in_words(ended)}.")


def in_words(checks: Sequence[Row]) -> str:
    """What a rule with these checks does, such as "stops A; asks before B"."""
    from ..matching.stating import described

    return "; ".join(f"{_VERBS[check['action']]} {described(check)}" for check in checks)


def stops(rule: Row) -> list[Row]:
    """Each of a rule's checks in plain words, with an example."""
    from ..matching.stating import described, example

    return [
        {"verb": _VERBS[check["action"]], "what": described(check), "example": example(check)}
        for check in rule.get("checks", [])
    ]


def report(rule: Row) -> Row:
    """What a rule's checks stop, and why any of it is only advice."""
    from ..matching.deriving import derive

    derived = derive(rule["body"])
    # The doubt is about the words, so it holds only while the checks are those of the words.
    doubtful = [each | {"action": ""} for each in derived.checks] == [
        each | {"action": ""} for each in rule["checks"]
    ]
    return {
        "enforcement": records.enforcement(rule),
        "checks": rule["checks"],
        "stops": stops(rule),
        "doubt": derived.doubt if doubtful else "",
        "flag": derived.flag if doubtful else "",
    }


def _distinct(checks: list[Row]) -> list[Row]:
    return [check for at, check in enumerate(checks) if check not in checks[:at]]

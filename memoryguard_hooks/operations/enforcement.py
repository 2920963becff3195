"""Rules that stop calls: giving them checks, trying a call against them, and lifting one for a while."""

import os
from typing import Annotated, Literal

from msgspec import Meta

from ..governance import checking, quarantine
from ..governance.ledger import deciding
from ..governance.update import editable
from ..hosts.events import Event, FileWrite
from ..memory import records, rules, stops
from ..memory.audience import Viewer
from ..memory.context import Context
from ..storage import tables
from ..storage.tables import Row
from ..system.errors import MemoryGuardError
from ..system.settings import MODE
from ..text.tilde import with_home
from .arguments import Checks, Revisions, check_revisions
from .catalog import operation
from .rules import get_rule, viewer_of

MAX_MINUTES = 7 * 24 * 60


@operation("rules", changes=True, previews=True, operator=True)
def rule_enforce(
    context: Context,
    *,
    memory_ids: Annotated[list[str], Meta(min_length=1, max_length=1000)] | None = None,
    checks: Checks | None = None,
    from_words: bool = False,
    confirm: bool = False,
    expected_revisions: Revisions | None = None,
) -> Row:
    """Have rules stop calls; without ids, all that are advice, unless the user made them so. Each keeps any
    checks that it has, unless `checks` or `from_words` is given. An empty `checks` makes it advice.
    `confirm` has it ask instead."""
    if checks is not None and not memory_ids:
        raise MemoryGuardError("invalid_argument", "Checks are for one rule's words. Name that rule.")
    checks = checks and checking.validated(checks)
    if quarantine.inspect(context.plugins, {"checks": checks})[1]:
        raise MemoryGuardError(
            "invalid_argument", "That looks like a secret or an injection. Give only its start, and then `*`."
        )
    with deciding(context, "rule_enforce", unless_idle=True) as decision:
        check_revisions(context, expected_revisions)
        if memory_ids:
            chosen = [editable(context, get_rule(context, each)["memory_id"], None) for each in memory_ids]
        else:
            everywhere = tables.select(context.db, "memories", f"{rules.IN_FORCE} ORDER BY seq")
            chosen = [rule for rule in everywhere if not records.stopping(rule)]
            if left := [rule["memory_id"] for rule in chosen if checking.is_advice_by_choice(rule)]:
                chosen = [rule for rule in chosen if rule["memory_id"] not in left]
                decision.remarks.append(
                    f"What you made advice stays so, unless you name it: {', '.join(left)}."
                )
        for rule in chosen:
            own = None if from_words else rule["checks"] or None
            new = checking.checked(rule, own if checks is None else checks, by_user=True)
            if confirm:
                new["checks"] = checking.confirming(new["checks"])
            if new != rule and (new["checks"] or checks is not None):
                decision.put("memories", new)
        changed = [rule["memory_id"] for rule in decision.changed_records()]
        what = f"the checks of {changed[0]}" if len(changed) == 1 else f"the checks of {len(changed)} rules"
        reason = f"Set {what}." if changed else "No rule's checks changed."
        decision.explain("enforced", reason, changed[0] if len(changed) == 1 else None)
    now = [decision.record(memory_id) for memory_id in dict.fromkeys(rule["memory_id"] for rule in chosen)]
    return {
        "rules": [records.short(context, rule) | checking.report(rule) for rule in now],
        "changed": changed,
        "reason": decision.reason,
        "decision_id": decision.id if changed else None,
    }


@operation("rules", words="try checks enforce stop 规则 测试")
def rule_test(
    context: Context,
    *,
    command: str | None = None,
    path: str | None = None,
    added: str = "",
    folder: str | None = None,
    agent: str | None = None,
    role: Literal["main", "subagent"] = "main",
) -> Row:
    """Say whether the rules here would stop a shell command, or an edit that adds a text to a file.

    folder is where it would run, from the project's root."""
    from ..lifecycle import breaches
    from ..lifecycle.own_commands import only_diagnoses
    from ..matching import calls
    from ..matching.stating import described

    if bool(command) == bool(path or added):
        raise MemoryGuardError("invalid_argument", "Give either a command, or a path with any text to add.")
    root = context.checkout.root if context.checkout else with_home("~")
    event = Event("guard", {}, "", os.path.normpath(os.path.join(root, folder or "")), command=command or "")
    if not command:
        file = FileWrite(os.path.join(event.cwd, with_home(path or "example.txt")))
        event = event._replace(writes=(file,), edits=(("", added),))
    call = calls.read(event, root)
    found: dict[str, Row] = {}
    for viewer in [] if command and only_diagnoses(event) else _viewers(context, agent, role):
        for rule, check in breaches.of(context.db, viewer, call, rules.reaching(context.db, viewer)):
            about = {"memory_id": rule["memory_id"], "body": rule["body"], "check": check, "agents": []}
            about |= {"what": described(check), "lifted_until": stops.lifted_until(context, rule)}
            if records.visible(context, rule):
                found.setdefault(rule["memory_id"], about)["agents"].append(viewer.agent)
    actions = {each["check"]["action"] for each in found.values() if not each["lifted_until"]}
    verdict = next((action for action in ("deny", "confirm") if action in actions), "allow")
    return {"verdict": verdict, "rules": list(found.values()), "mode": context.settings[MODE]}


def _viewers(context: Context, agent: str | None, role: str) -> list[Viewer]:
    """The user, who names no agent, means all of them."""
    bound = tables.select(context.db, "bindings", "share_group_id IS NOT NULL ORDER BY agent_instance_id")
    everybody = [row["agent_instance_id"] for row in bound] if context.caller.operator and not agent else []
    return [viewer_of(context, each, role) for each in everybody or [agent]]


@operation("rules", changes=True, operator=True)
def rule_allow(
    context: Context, *, memory_id: str, minutes: Annotated[float, Meta(ge=0, le=MAX_MINUTES)] = 15
) -> Row:
    """Let calls that break a rule pass for a while, for every agent. Zero minutes ends that, and so does
    a change to its words or checks."""
    if not records.stopping(rule := get_rule(context, memory_id)):
        raise MemoryGuardError(
            "invalid_argument", f"{memory_id} stops no calls, so there is nothing to lift."
        )
    stops.lift(context, rule, minutes * 60)
    until = stops.lifted_until(context, rule)
    if minutes >= 1 and not until:
        raise MemoryGuardError(
            "store_unwritable",
            f"That could not be noted in {context.home}. `memoryguard hooks mode observe` lifts all rules.",
        )
    return {"memory_id": memory_id, "body": rule["body"], "lifted_until": until}

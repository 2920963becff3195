"""What several pages share."""

from collections.abc import Callable

from memoryguard_hooks import Context, MemoryGuardError
from memoryguard_hooks.storage.tables import Row

from .confirming import Question, confirmed, if_others_lose
from .fields import Fields

Action = Callable[[Context, Fields], Row]


def done(message: str, result: Row) -> Row:
    """An action's outcome, with its undo."""
    return {"message": message, "decision_id": result.get("decision_id")}


def judged(message: str, record: Row) -> Row:
    """The outcome of a change to a memory, with what it now disagrees with, and no longer stops."""
    ended = [each["text"] for each in record.get("effects", []) if "ends_checks" in each]
    return {**done(message, record), "details": [*disputes(record), *ended, *check_details(record)]}


def on_memory(operation: str, verb: str, message: str) -> Action:
    """A button that acts on the revision that the page showed, and asks if another memory would be lost."""

    def action(context: Context, form: Fields) -> Row:
        ask = if_others_lose(f"{verb} it, and lose another memory?", f"{verb} it", form["id"])
        result = confirmed(
            context, form, operation, ask, memory_id=form["id"], expected_revision=form.revision
        )
        return {**judged(message, result), "restorable": result.get("restorable", [])}

    return action


delete = on_memory("memory_delete", "Delete", "Deleted. It is no longer recalled.")
restore = on_memory("memory_restore", "Restore", "Restored.")
decline = on_memory("memory_decline", "Decline", "Declined.")


def accept(context: Context, form: Fields) -> Row:
    def ask(preview: Row) -> Question | None:
        effects = preview["effects"]
        rule = [each for each in effects if each["rule"] and each["memory_id"] == form["id"]]
        if rule and (rivals := preview.get("conflicts_with")):
            lines = [f"It disagrees with {rival}, and agents would get both." for rival in rivals]
            return Question("Accept a rule that disagrees with another?", "Accept it", effects, lines)
        if any(None in each["projects"] for each in rule):
            return Question("Put this rule in force in every project?", "Accept it", effects)
        return if_others_lose("Accept it, and lose another memory?", "Accept it", form["id"])(preview)

    wanted = {"memory_id": form["id"], "expected_revision": form.revision}
    result = confirmed(context, form, "memory_accept", ask, **wanted)
    return judged("Accepted.", result)


def roll_back(context: Context, form: Fields) -> Row:
    wanted = {"memory_id": form["id"], "revision": form.number("to"), "expected_revision": form.revision}
    ask = if_others_lose("Roll it back, and lose another memory?", "Roll it back", form["id"])
    result = confirmed(context, form, "memory_rollback", ask, **wanted)
    return judged("Rolled its text back.", result)


def revoke(context: Context, form: Fields) -> Row:
    wanted = {"exception_id": form["id"], "expected_revision": form.revision}
    try:
        result = context.call("rule_exception_revoke", **wanted)
    except MemoryGuardError as error:
        if error.code != "invalid_argument":
            raise
        raise MemoryGuardError(error.code, "Nothing was done: that exception has ended already.") from error
    gained = [each for each in result["effects"] if each["effect"] == "gained"]
    nobody = (
        "" if gained else " Nobody gains anything by it: another exception or its audience keeps them out."
    )
    return {**done(f"Ended the exception.{nobody}", result), "effects": gained}


# Deleting, with the ways to give back what the deleted memory had replaced.
DELETING = {"delete": delete, "restore": restore, "roll_back": roll_back, "revoke": revoke}


def disputes(record: Row) -> list[str]:
    return [
        f"It disagrees with {other}. Settle that under Risks." for other in record.get("conflicts_with", [])
    ]


def check_details(rule: Row) -> list[str]:
    """What a result says of a rule's checks, if it reports on them."""
    if "stops" not in rule or rule["status"] != "active":
        return []
    if rule["enforcement"] == "advice":
        return [f"It is advice, and stops no call. {rule['doubt']}".strip()]
    lines = [f"It {each['verb']} {each['what']}. For example: {each['example']}" for each in rule["stops"]]
    return lines + [f"The rest is advice. {rule['doubt']}"] * bool(rule["doubt"])


def written(result: Row) -> Row:
    """What the write path made of a new text."""
    openings = {
        "created": "Saved.",
        "deduplicated": "Already known.",
        "superseded": "Saved, and replaces another.",
    }
    outcome = result["mutation_kind"]
    if outcome == "quarantined":
        held = done("That text looks like a secret or an injection, so it is held here.", result)
        return {**held, "go": {"page": "risks/quarantine"}}
    reason = "" if outcome == "created" else result["reason"]
    message = f"{openings.get(outcome, 'Saved, with a conflict.')} {reason}"
    notes = {"warnings": result.get("warnings", []), "details": check_details(result)}
    return done(message.strip(), result) | notes


def purge(context: Context, form: Fields) -> Row:
    purged = context.call("memory_purge", memory_id=form["id"], expected_revision=form.revision)
    message = " ".join(["Erased for good.", *purged["warnings"], "It may remain in:"])
    places = purged["may_remain_in"]
    return {"message": message, "details": places, "erased": True, "go": {"page": form["then"]}}


def accepted(context: Context, results: list[Row]) -> Row:
    """What the write path made of candidates, and where it put them."""
    first = context.call("memory_read", memory_id=results[0]["memory_id"])
    where = f"In {first['project_ref'] or 'every project'}, for the group {first['share_group_id']}."
    if len(results) == 1:
        outcome = written(results[0])
        return {**outcome, "details": [where, *outcome.get("details", [])]}
    unusual = [each["reason"] for each in results if each["mutation_kind"] != "created"]
    return {
        "message": f"Saved {len(results)} statements. Overview has an undo for each.",
        "details": [where, *unusual],
    }


def by_ids(context: Context, ids: list[str]) -> dict[str, Row]:
    found = context.call("memory_list", memory_ids=ids, status="all", all_projects=True)["items"]
    return {memory["memory_id"]: memory for memory in found}


def decisions_by_ids(context: Context, ids: list[str]) -> list[Row]:
    """Newest first, and 1,000 at most."""
    return list(context.call("decision_list", decision_ids=ids[:1000], limit=1000)["items"]) if ids else []

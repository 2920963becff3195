"""What several pages share."""

import os
from collections.abc import Callable

from memoryguard_hooks import Context, MemoryGuardError
from memoryguard_hooks.kit import Row

from .fields import Fields

Action = Callable[[Context, Fields], Row]
# The latest audit of each (data directory, project). One can take seconds, so its pages are cut from this.
AUDITS: dict[tuple[str, str | None], Row] = {}


def done(message: str, result: Row) -> Row:
    """An action's outcome, with its undo."""
    return {"message": message, "decision_id": result.get("decision_id")}


def undo(context: Context, form: Fields) -> Row:
    """One decision, or all of a conversation's."""
    named = {name: form[name] or None for name in ("decision_id", "session_id")}
    try:
        return done("Undone.", context.call("decision_undo", **named))
    except MemoryGuardError as error:
        if error.code != "undo_conflict":  # That message lists ids for the command line.
            raise
        advice = "Undo the later decisions first, or edit the memory directly."
        raise MemoryGuardError(error.code, f"Nothing was undone: it has changed since. {advice}") from error


def on_memory(operation: str, message: str) -> Action:
    """A form that gives the revision which it showed is refused if the memory has changed since."""

    def action(context: Context, form: Fields) -> Row:
        named, shown = {"memory_id": form["id"]}, form.number("revision")
        if shown and shown != context.call("memory_read", **named)["revision"]:
            raise MemoryGuardError("revision_conflict", "It was changed after you opened this page.")
        return done(message, context.call(operation, **named))

    return action


delete = on_memory("memory_delete", "Deleted. It is no longer recalled.")


def written(result: Row) -> Row:
    """What the write path made of a new text."""
    openings = {
        "created": "Saved.",
        "deduplicated": "Already known.",
        "superseded": "Saved, and replaces another.",
    }
    outcome = result["mutation_kind"]
    if outcome == "quarantined":
        go = {"page": "risks/quarantine"}
        return {
            **done("That text looks like a secret or an injection, so it is held here.", result),
            "go": go,
        }
    reason = "" if outcome == "created" else result["reason"]
    return done(
        " ".join([openings.get(outcome, "Saved, with a conflict."), reason, *result.get("warnings", [])]),
        result,
    )


def purge(context: Context, form: Fields) -> Row:
    places = context.call("memory_purge", memory_id=form["id"])["may_remain_in"]
    AUDITS.clear()  # Their findings may quote it.
    return {"message": "Erased for good. It may remain in:", "details": places, "go": {"page": form["then"]}}


def ticked(form: Fields) -> list[str]:
    if not form.all("ids"):
        raise MemoryGuardError("invalid_argument", "Nothing was ticked, so nothing was done.")
    return form.all("ids")


def full_path(typed: str) -> str:
    """A path from a form. Where the console was started must not decide what it means."""
    path = os.path.expanduser(typed.strip().strip('"'))
    if not os.path.isabs(path) or "\0" in path:
        raise MemoryGuardError("invalid_argument", "Give the whole path, such as ~/code/shop.")
    return path


def accepted(receipts: list[Row]) -> Row:
    """What the write path made of candidates."""
    if len(receipts) == 1:
        return written(receipts[0])
    unusual = [each["reason"] for each in receipts if each["mutation_kind"] != "created"]
    return {
        "message": f"Saved {len(receipts)} statements. Overview has an undo for each.",
        "details": unusual,
    }


def by_ids(context: Context, ids: list[str]) -> dict[str, Row]:
    found = context.call("memory_list", memory_ids=ids, status="all", all_projects=True)["items"]
    return {memory["memory_id"]: memory for memory in found}


def latest_task(context: Context, operation: str) -> Row | None:
    tasks = context.call("task_list", limit=200)["items"]
    return next((task for task in tasks if task["operation"] == operation), None)

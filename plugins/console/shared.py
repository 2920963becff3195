"""What several pages share."""

from collections.abc import Callable

from memoryguard_hooks import Context, MemoryGuardError, Row

from .fields import Fields

Action = Callable[[Context, Fields], Row]


def done(message: str, result: Row) -> Row:
    """An action's outcome, with its undo."""
    return {"message": message, "decision_id": result.get("decision_id")}


def on_memory(operation: str, message: str) -> Action:
    return lambda context, form: done(message, context.call(operation, memory_id=form["id"]))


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
    return {"message": "Erased for good. It may remain in:", "details": places, "go": {"page": form["then"]}}


def ticked(form: Fields) -> list[str]:
    if not form.all("ids"):
        raise MemoryGuardError("invalid_argument", "Nothing was ticked, so nothing was done.")
    return form.all("ids")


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

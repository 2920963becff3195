"""Undoing one decision, or all of a conversation's."""

from memoryguard_hooks import Context, MemoryGuardError
from memoryguard_hooks.storage.tables import Row

from .confirming import RELEASING, Question, confirmed
from .fields import Fields
from .shared import decisions_by_ids, done
from .wording import agent_names, count


def undo(context: Context, form: Fields) -> Row:
    named = {name: form[name] or None for name in ("decision_id", "session_id")}
    whole = bool(form["session_id"])

    def ask(preview: Row) -> Question | None:
        ids, blocked = preview["undone"], preview["blocked"]
        if not ids:
            raise MemoryGuardError("undo_conflict", _refusal(blocked))
        undone = decisions_by_ids(context, ids)
        lines = [_regrouping(context, each) for each in preview["bindings"]]
        lines += preview["warnings"]
        if any("held" in each for each in preview["effects"]):
            lines.append(f"This releases a memory from quarantine. {RELEASING}")
        if not whole:
            beyond = lines or any(_unshown(each, undone[0]) for each in preview["effects"])
            return Question("Undo this?", "Undo it", preview["effects"], lines) if beyond else None
        lines.insert(0, f"This undoes {count(len(ids), 'decision')}, in whichever project each was made.")
        stuck = decisions_by_ids(context, [each["decision_id"] for each in blocked])
        blockers = decisions_by_ids(context, [later for each in blocked for later in each["by"]])
        return Question(
            "Undo this conversation?",
            "Undo the rest" if blocked else "Undo all of it",
            preview["effects"],
            lines,
            "console/asking_undo.html",
            {"undone": undone, "stuck": stuck, "blockers": blockers},
            ids,
        )

    result = confirmed(context, form, "decision_undo", ask, **named, skip_blocked=whole)
    left = count(len(result["blocked"]), "decision")
    return done(
        f"Undone, but for {left} that later changes build on." if result["blocked"] else "Undone.", result
    )


def _unshown(effect: Row, entry: Row) -> bool:
    """Whether an undo takes away something that its row does not name. An undo's row names what it undid."""
    lost = effect["effect"] == "lost" and effect["memory_id"] != entry["memory_id"]
    return bool(lost and (effect["rule"] or entry["outcome"] != "undone"))


def _refusal(blocked: list[Row]) -> str:
    later = ", ".join(dict.fromkeys(each for block in blocked for each in block["by"]))
    advice = f"First undo {later}, or change it directly." if later else "Change it directly."
    return f"Nothing was undone: it has changed since. {advice}"


def _regrouping(context: Context, change: Row) -> str:
    name = agent_names(context).get(agent := change["agent_instance_id"], agent)
    if not change["after"]:
        return f"{name} will be cut off: it gets no memories and no rules until you bind it again."
    return f"{name} will be in the group {change['after']}, and read and write that group's memories."

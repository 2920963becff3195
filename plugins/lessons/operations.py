"""Listing lessons, and deciding on them."""

from typing import Annotated

from msgspec import Meta

from memoryguard_hooks import Context, MemoryGuardError, operation
from memoryguard_hooks.governance.write import write
from memoryguard_hooks.memory.fields import Scope
from memoryguard_hooks.memory.linked import Projects
from memoryguard_hooks.operations.arguments import Checks, Limit, Offset, page
from memoryguard_hooks.storage.tables import Row
from memoryguard_hooks.transfer.candidates import AtSource

from .closing import close_saved
from .hearing import from_history
from .store import Store

LessonId = Annotated[str, Meta(max_length=100)]
_SHOWN = (
    "lesson_id",
    "text",
    "times_said",
    "conversations",
    "last_said",
    "project_ref",
    "project",
    "share_group_id",
)


def _visible(store: Store, all_projects: bool, where: str, *values: object) -> list[Row]:
    """An agent sees its group's lessons in its project, on the terms on which it may read the archive."""
    context, projects = store.context, Projects(store.context)
    found = [each | projects.describe(each["project_ref"]) for each in store.ranked(where, *values)]
    if context.caller.operator:
        everywhere = all_projects or not (context.checkout or context.project)
        return [each for each in found if everywhere or each["project_ref"] in (None, context.project)]
    if all_projects:
        raise MemoryGuardError("admin_scope_required", "Only the user can see other projects' lessons.")
    archived = any(context.plugins.call("memoryguard_is_archived", context=context, session_id=""))
    if not archived or (context.checkout and not context.project):
        return []
    here = (context.group, context.project)
    return [each for each in found if (each["share_group_id"], each["project_ref"]) == here]


def _waiting(store: Store, lesson_id: str) -> Row:
    for lesson in _visible(
        store, store.context.caller.operator, "status = 'waiting' AND lesson_id = ?", lesson_id
    ):
        return lesson
    raise MemoryGuardError(
        "lesson_not_found",
        "No waiting lesson here has that id. It may have been saved or dismissed meanwhile.",
    )


def _shown(lesson: Row) -> Row:
    return {name: lesson[name] for name in _SHOWN} | {"would_stop": would_stop(lesson["text"])}


def would_stop(text: str) -> list[str]:
    """What a rule in these words would stop."""
    # Every command and every server loads this module, and these compile many patterns.
    from memoryguard_hooks.matching.deriving import derive
    from memoryguard_hooks.matching.stating import described

    return list(map(described, derive(text).checks))


@operation("lessons", words="corrections candidates review waiting 纠正 候选 待审")
def lesson_list(
    context: Context, *, all_projects: bool = False, limit: Limit = 50, offset: Offset = 0
) -> Row:
    """List what the user seemed to teach and nobody has saved, most repeated first. These are guesses."""
    with Store(context) as store:
        close_saved(store)
        waiting = _visible(store, all_projects, "status = 'waiting'")
    found = page(waiting, limit, offset)
    return found | {"items": list(map(_shown, found["items"])), "waiting": len(waiting)}


@operation("lessons", changes=True, words="correction save reword rule 纠正 接受")
def lesson_accept(
    context: Context,
    *,
    lesson_id: LessonId,
    text: str | None = None,
    scope: Scope | None = None,
    rule: bool = False,
    checks: Checks | None = None,
) -> Row:
    """Save a lesson as a memory, in the project where it was said. Only when the user says so.

    text rewords it. rule makes it mandatory; checks are as for memory_write.
    """
    with Store(context) as store:
        lesson = _waiting(store, lesson_id)
        there, said_in = context, ""
        if context.caller.operator:
            # A restore can lose its project. Then it goes to the one that is open.
            there = AtSource(
                context, lesson["share_group_id"], lesson["project_ref"] if lesson["project"] else ""
            )
            said_in = store.last_saying(lesson_id)["session_id"].partition(":")[2]
        result = write(
            there,
            lesson["text"] if text is None else text,
            scope=scope or ("project" if lesson["project_ref"] else "user"),
            injection_policy="always" if rule else None,
            checks=checks,
            said_in=said_in,
        )
        if result["status"] != "quarantined":
            store.close(lesson_id, "saved")
    return {"lesson_id": lesson_id} | result


@operation("lessons", changes=True, words="correction reject 纠正 忽略")
def lesson_dismiss(context: Context, *, lesson_id: LessonId) -> Row:
    """Dismiss a lesson, so that it is never offered again. Only when the user says so."""
    with Store(context) as store:
        store.close(_waiting(store, lesson_id)["lesson_id"], "dismissed")
    return {"lesson_id": lesson_id, "status": "dismissed"}


@operation("lessons", changes=True, operator=True, words="archive past conversations 纠正 历史")
def lesson_find(context: Context, *, all_projects: bool = False, background: bool = False) -> Row:
    """Look for lessons in the archived conversations. To do so again counts nothing twice."""
    if background:
        return {
            "task": context.tasks.start(context, "lesson_find", {"all_projects": all_projects}, "lessons")
        }
    project = "all" if all_projects or not context.checkout else context.require_project()
    with Store(context) as store:
        known = {each["lesson_id"] for each in store.ranked("status = 'waiting'")}
        try:
            prompts = from_history(store, project)
        finally:  # The bounds hold even if it is stopped.
            close_saved(store)
            for place in {(each["share_group_id"], each["project_ref"]) for each in store.ranked("1")}:
                store.trim(*place)
        found = sum(each["lesson_id"] not in known for each in store.ranked("status = 'waiting'"))
    return {"prompts": prompts, "found": found}

"""Risks: conflicts, quarantine, proposals, close calls and stale memories."""

from collections.abc import Callable
from functools import partial

from memoryguard_hooks import Context
from memoryguard_hooks.operations.arguments import nearest_page
from memoryguard_hooks.storage.tables import Row

from . import Page, shared
from .confirming import RELEASING, Question, confirmed
from .fields import Fields
from .shared import done

LIMIT = 10


def badges(context: Context) -> dict[str, int]:
    """How much waits on each page. Close calls do not count in the menu: they are in no hurry."""
    counts = context.call("review_counts", all_projects=not context.project)
    pressing = counts["conflicts"] + counts["quarantined"] + counts["proposed"]
    return {"risks": pressing, **{tab.name: counts[count] for count, tab in _TABS.items()}}


def _listed(operation: str, context: Context, query: Fields) -> Row:
    listing = partial(context.call, operation, all_projects=not context.project)
    return {"found": nearest_page(listing, LIMIT, query.number("offset")), "limit": LIMIT}


def _pairs(operation: str, context: Context, query: Fields) -> Row:
    values = _listed(operation, context, query)
    sides = [pair[side] for pair in values["found"]["items"] for side in ("old", "new")]
    with_projects = shared.by_ids(context, [side["memory_id"] for side in sides])
    for side in sides:
        side.update(with_projects.get(side["memory_id"], {}))
    return values


def _first(context: Context, query: Fields) -> Row:
    """The most pressing tab that has anything in it."""
    waiting = badges(context)
    tab = next((tab for tab in _TABS.values() if waiting[tab.name]), _TABS["conflicts"])
    return {**tab.view(context, query), "tab": tab}


def _pair_question(
    context: Context, form: Fields, title: str, button: str
) -> Callable[[Row], Question | None]:
    """Ask where a rule is involved, or where more is at stake than two notes with the same readers."""
    sides = [context.call("memory_read", memory_id=memory_id) for memory_id in form.revisions]
    reaches = {repr([side[name] for name in ("share_group_id", "project_ref", "audience")]) for side in sides}
    weighty = len(reaches) > 1 or any(side["injection_policy"] == "always" for side in sides)

    def ask(preview: Row) -> Question | None:
        effects = [each for each in preview["effects"] if each["effect"] != "changed"]
        elsewhere = context.project and any(each["projects"] != [context.project] for each in effects)
        if effects and (weighty or elsewhere or any(each["rule"] for each in effects)):
            return Question(title, button, preview["effects"])
        return None

    return ask


def _resolve(context: Context, form: Fields) -> Row:
    ruling = {"conflict_id": form["id"], "keep": form["keep"], "expected_revisions": form.revisions}
    ask = _pair_question(context, form, "Settle the conflict this way?", "Settle it")
    result = confirmed(context, form, "conflict_resolve", ask, **ruling)
    return done("Both stand." if form["keep"] == "both" else f"Settled. {result['reason']}", result)


def _settle(context: Context, form: Fields) -> Row:
    ruling = {
        "items": [{"pending_id": form["id"], "relation": form["relation"]}],
        "expected_revisions": form.revisions,
    }
    ask = _pair_question(context, form, "Settle the close call this way?", "Settle it")
    return done("Settled.", confirmed(context, form, "apply_enrichments", ask, **ruling))


def _release(context: Context, form: Fields) -> Row:
    def ask(preview: Row) -> Question:
        return Question("Release it from quarantine?", "Release", preview["effects"], [RELEASING])

    wanted = {"memory_id": form["id"], "expected_revision": form.revision}
    result = confirmed(context, form, "quarantine_release", ask, **wanted)
    waits = ["The rest of what it asked for waits for your yes, under Proposals."] * bool(result.get("asks"))
    return {**done("Released. Agents can now recall it.", result), "details": waits + shared.disputes(result)}


def _reveal(context: Context, form: Fields) -> Row:
    return {"show": {"original": context.call("quarantine_reveal", memory_id=form["id"])}}


def _stale(context: Context, query: Fields) -> Row:
    found = context.call("memory_list_stale", offset=query.number("offset")) if context.sources else None
    return {"found": found}


# By the name of each one's count, the most pressing first.
_TABS = {
    "conflicts": Page(
        "risks/conflicts",
        "Conflicts",
        "console/conflicts.html",
        partial(_pairs, "conflict_list"),
        {"resolve": _resolve},
    ),
    "quarantined": Page(
        "risks/quarantine",
        "Quarantine",
        "console/quarantine.html",
        partial(_listed, "quarantine_list"),
        {"reveal": _reveal, "release": _release, "purge": shared.purge},
    ),
    "proposed": Page(
        "risks/proposals",
        "Proposals",
        "console/proposals.html",
        partial(_listed, "proposal_list"),
        {"accept": shared.accept, "decline": shared.decline},
        commands={"memory proposals": "Proposals"},
    ),
    "close_calls": Page(
        "risks/close-calls",
        "Close calls",
        "console/close_calls.html",
        partial(_pairs, "list_pending_enrichments"),
        {"settle": _settle},
    ),
}
_ACTIONS = {name: action for tab in _TABS.values() for name, action in tab.actions.items()}
PAGES = [
    Page("risks", "Risks", "console/risks.html", _first, _ACTIONS, order=70),
    *(page._replace(tab=True) for page in _TABS.values()),
]
STALE = Page("risks/stale", "Stale memories", "console/stale.html", _stale, shared.DELETING, tab=True)

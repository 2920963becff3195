"""Rules and habits: who gets each rule, the exceptions, the budget, and what a host would receive."""

from functools import partial

from memoryguard_hooks import Context
from memoryguard_hooks.operations.arguments import nearest_page, page
from memoryguard_hooks.storage.tables import Row

from . import Page, checks, shared
from .confirming import Question, confirmed, if_others_lose
from .fields import Fields
from .shared import done
from .wording import agent_names

LIMIT, _HABITS = 20, 8
_SAME = "Nothing was changed: that is who gets it."


def _rules(context: Context, query: Fields) -> Row:
    everywhere = not context.project
    rules = context.call("rule_scope_stats", all_projects=everywhere)["rules"]
    bound = [each for each in context.call("binding_list") if each["share_group_id"]]
    agents = [each["agent_instance_id"] for each in bound]
    agent = query["agent"] if query["agent"] in agents else next(iter(agents), None)
    viewer = {"agent": agent, "role": query["role"] or "main", "project": context.project}
    habits = {"kind": "preference", "injection_policy": "relevant", "all_projects": everywhere}
    names, groups = agent_names(context), {"shared", *(each["share_group_id"] for each in bound)}
    return {
        "rules": nearest_page(partial(page, rules), LIMIT, query.number("offset")),
        "present": _present,
        "check_rows": checks.rows,
        "check_kinds": checks.KINDS,
        "tried": None,
        "habits": nearest_page(
            partial(context.call, "memory_list", **habits), _HABITS, query.number("habits")
        ),
        "preview": context.call("rule_preview", **viewer),
        "paused": context.call("setting_get", name="hooks.mode")["value"] == "paused",
        "agents": agents,
        "targets": [
            *((f"agent:{each}", names.get(each, each)) for each in agents),
            ("runtime_role:main", "Main agents"),
            ("runtime_role:subagent", "Subagents"),
            *((f"group:{each}", f"The group {each}") for each in sorted(groups)),
        ],
        "limit": LIMIT,
        "habit_limit": _HABITS,
    }


def _target(choice: str) -> Row:
    kind, _, name = choice.partition(":")
    return {"target_type": kind, "target_id": name}


def _present(rule: Row) -> str:
    """The Audience menu's value for those who get a rule now, or "" if it has no such choice."""
    included = [entry for entry in rule["audience"] if entry["effect"] == "include"]
    if not included:
        return "system" if rule["share_group_id"] == "*" else f"group:{rule['share_group_id']}"
    kind, name, project = (included[0][key] for key in ("target_type", "target_id", "project_ref"))
    if len(included) > 1 or project not in (None, rule["project_ref"]):
        return ""
    if kind != "group" and rule["share_group_id"] != "*":  # Only as far as they are in the rule's group.
        return ""
    return "system" if kind == "system" else f"{kind}:{name}"


def _add(context: Context, form: Fields) -> Row:
    rule = {"body": form["body"], "scope": form["scope"], "priority": form.number("priority")}
    audience = [_target(form["target"] or "system")]
    return shared.written(context.call("memory_write", **rule, audience=audience, injection_policy="always"))


def _readdress(context: Context, form: Fields) -> Row | str:
    rule = context.call("memory_read", memory_id=form["id"])
    if form["target"] in ("", _present(rule)):
        return _SAME
    # The menu chooses who, not where. With no project, "system" would mean every one.
    project = rule["project_ref"] if form["target"] == "system" else None
    audience = [_target(form["target"]) | {"project_ref": project}]
    # Naming anybody else ends an audience's limit to some projects.
    included = {each["project_ref"] for each in rule["audience"] if each["effect"] == "include"}
    placed = included - {None, rule["project_ref"]}

    def ask(preview: Row) -> Question | None:
        effects = preview["effects"]
        beyond = placed or any(each["memory_id"] != form["id"] for each in effects)
        return Question("Change who gets this rule?", "Change it", effects) if beyond else None

    edit = {"memory_id": form["id"], "expected_revision": form.revision, "audience": audience}
    result = confirmed(context, form, "memory_update", ask, **edit)
    if result["revision"] == rule["revision"]:
        return _SAME
    return shared.judged("Changed who gets the rule.", result)


def _exempt(context: Context, form: Fields) -> Row:
    wanted = {"memory_id": form["id"], "target": _target(form["target"]), "expected_revision": form.revision}
    result = context.call("rule_exception_create", **wanted)
    if not result["decision_id"]:
        return {"message": result["reason"]}
    return {**done("Added the exception.", result), "effects": result["effects"]}


def _promote(context: Context, form: Fields) -> Row:
    edit = {"memory_id": form["id"], "expected_revision": form.revision, "injection_policy": "always"}
    ask = if_others_lose("Make it a rule, and lose another memory?", "Make it a rule", form["id"])
    result = confirmed(context, form, "memory_update", ask, **edit)
    return shared.judged("It is now a mandatory rule.", result)


_ACTIONS = {
    "add": _add,
    "readdress": _readdress,
    "exempt": _exempt,
    "revoke": shared.revoke,
    "promote": _promote,
    **checks.ACTIONS,
}
_TITLE = "Rules and habits"
PAGES = [
    Page("rules", _TITLE, "console/rules.html", _rules, _ACTIONS, order=50, commands={"rule list": _TITLE})
]

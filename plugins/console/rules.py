"""Rules and habits: who gets each rule, the exceptions, the budget, and what a host would receive."""

from memoryguard_hooks import Context
from memoryguard_hooks.kit import Row, page

from . import Page, shared
from .fields import Fields
from .shared import done

LIMIT = 20


def _rules(context: Context, query: Fields) -> Row:
    everywhere = not context.project
    rules = context.call("rule_scope_stats", all_projects=everywhere)["rules"]
    bound = [each for each in context.call("binding_list") if each["share_group_id"]]
    agents = [each["agent_instance_id"] for each in bound]
    agent = query["agent"] if query["agent"] in agents else next(iter(agents), None)
    viewer = {"agent": agent, "role": query["role"] or "main", "project": context.project}
    habits = {"kind": "preference", "injection_policy": "relevant", "all_projects": everywhere}
    return {
        "rules": page(rules, LIMIT, query.number("offset")),
        "habits": context.call("memory_list", **habits, limit=8),
        "preview": context.call("rule_preview", **viewer),
        "paused": context.call("setting_get", name="hooks.mode")["value"] == "paused",
        "agents": agents,
        "groups": sorted({each["share_group_id"] for each in bound}),
        "limit": LIMIT,
    }


def _target(choice: str) -> Row:
    kind, _, name = choice.partition(":")
    return {"target_type": kind, "target_id": name}


def _add(context: Context, form: Fields) -> Row:
    rule = {"body": form["body"], "scope": form["scope"], "priority": form.number("priority")}
    audience = [_target(form["target"])] if form["target"] else None
    return shared.written(context.call("memory_write", **rule, audience=audience, injection_policy="always"))


def _readdress(context: Context, form: Fields) -> Row:
    audience = [_target(form["target"])] if form["target"] else []
    edit = {"memory_id": form["id"], "expected_revision": form.number("revision")}
    return done("Changed who gets the rule.", context.call("memory_update", **edit, audience=audience))


def _exempt(context: Context, form: Fields) -> Row:
    result = context.call("rule_exception_create", memory_id=form["id"], target=_target(form["target"]))
    return done("Added the exception.", result)


def _revoke(context: Context, form: Fields) -> Row:
    return done(
        "The rule applies there again.", context.call("rule_exception_revoke", exception_id=form["id"])
    )


def _promote(context: Context, form: Fields) -> Row:
    edit = {"memory_id": form["id"], "expected_revision": form.number("revision")}
    return done(
        "It is now a mandatory rule.", context.call("memory_update", **edit, injection_policy="always")
    )


_ACTIONS = {"add": _add, "readdress": _readdress, "exempt": _exempt, "revoke": _revoke, "promote": _promote}
PAGES = [Page("rules", "Rules and habits", "console/rules.html", _rules, _ACTIONS, order=50)]

"""Sources and agents: hosts and their repair, the hook mode, groups, and the folders that may be read."""

from memoryguard_hooks import Context, MemoryGuardError
from memoryguard_hooks.storage.tables import Row

from . import Page
from .confirming import Question, confirmed
from .fields import Fields
from .shared import done
from .wording import agent_names


def _mode(context: Context) -> str | None:
    try:
        return str(context.call("setting_get", name="hooks.mode")["value"])
    except MemoryGuardError:  # Each host's row says what is wrong with the settings file.
        return None


def _agents(context: Context, query: Fields) -> Row:
    return {
        "hosts": context.call("provider_list"),
        "mode": _mode(context),
        "bindings": context.call("binding_list"),
        "sources": context.call("list_sources"),
    }


def _repair(context: Context, form: Fields) -> Row:
    (host,) = context.call("provider_install", providers=[form["provider"]])
    if "code" in host:
        raise MemoryGuardError(host["code"], host["action"])
    outcome = "is set up." if host["changes"] else "needed no change."
    return {"message": f"{host['title']} {outcome} {host['action'] or ''}", "details": host["notes"]}


def _check(context: Context, form: Fields) -> Row:
    return {"show": {"checks": context.call("diagnostics_snapshot")["findings"]}}


def _set_mode(context: Context, form: Fields) -> str:
    form.check_unchanged(_mode(context))
    context.call("setting_set", name="hooks.mode", value=form["mode"])
    return f"The hook mode is now {form['mode']}."


def _binding(form: Fields) -> Row:
    """The agent, and the group that the page showed it in: "" if it was cut off."""
    return {"agent_instance_id": form["agent"], "expected_group": form.get("was")}


def _bind(context: Context, form: Fields) -> Row | str:
    name = agent_names(context).get(form["agent"], form["agent"])

    def ask(preview: Row) -> Question | None:
        group, before = preview["share_group_id"], preview["previous_group"]
        if not preview["new_group"] and before in (None, group):
            return None
        lines = [f"There is no group {group} yet, so it starts empty."] * preview["new_group"]
        lines += [f"What it wrote stays in the group {before}."] * bool(before)
        title = f"Move {name} to the group {group}?"
        button = "Start the group" if preview["new_group"] else "Move it"
        return Question(title, button, preview["effects"], lines, "console/asking_group.html", preview)

    wanted = {"share_group_id": form["group"].strip() or None, "new_group": True}
    result = confirmed(context, form, "binding_create", ask, **_binding(form), **wanted)
    if not result["decision_id"]:
        return f"Nothing was changed: {name} is in the group {result['share_group_id']}."
    return done(f"{name} is now in the group {result['share_group_id']}.", result)


def _unbind(context: Context, form: Fields) -> Row:
    name = agent_names(context).get(form["agent"], form["agent"])

    def ask(preview: Row) -> Question:
        warning = "It gets no memories and no rules until you bind it again. What it wrote stays."
        return Question(f"Cut {name} off?", "Cut it off", preview["effects"], [warning])

    return done(f"{name} is cut off.", confirmed(context, form, "binding_remove", ask, **_binding(form)))


def _add_source(context: Context, form: Fields) -> Row:
    added = context.call("source_add", path=form.full_path("path"))
    return done(
        "Its files may now be read." if added["decision_id"] else "That folder is a source already.", added
    )


def _remove_source(context: Context, form: Fields) -> Row:
    removed = context.call("source_remove", source=form["id"])
    above = removed["still_read_in"]
    return done(f"Its files are {f'still read as part of {above}' if above else 'no longer read'}.", removed)


_ACTIONS = {
    "repair": _repair,
    "check": _check,
    "mode": _set_mode,
    "bind": _bind,
    "unbind": _unbind,
    "add_source": _add_source,
    "remove_source": _remove_source,
}
_COMMANDS = {
    "doctor": "the health check",
    r"provider repair \w+": "Repair",
    r"hooks mode \w+": "Set mode",
    r"groups bind [\w.-]+": "Bind",
    "groups list|source add|source list": "Sources and agents",
}
PAGES = [
    Page(
        "agents", "Sources and agents", "console/agents.html", _agents, _ACTIONS, order=20, commands=_COMMANDS
    )
]

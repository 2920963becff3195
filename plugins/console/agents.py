"""Sources and agents: hosts and their repair, the hook mode, groups, and the folders that may be read."""

from memoryguard_hooks import Context, MemoryGuardError
from memoryguard_hooks.kit import Row

from . import Page
from .fields import Fields
from .shared import done, full_path


def _agents(context: Context, query: Fields) -> Row:
    try:
        mode = context.call("setting_get", name="hooks.mode")["value"]
    except MemoryGuardError:  # Each host's row says what is wrong with the settings file.
        mode = None
    return {
        "hosts": context.call("provider_list"),
        "mode": mode,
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
    context.call("setting_set", name="hooks.mode", value=form["mode"])
    return f"The hook mode is now {form['mode']}."


def _bind(context: Context, form: Fields) -> Row:
    group = form["group"].strip() or "shared"
    result = context.call("binding_create", agent_instance_id=form["agent"], share_group_id=group)
    return done(f"It is in the group {group}. What it wrote before stays in its old group.", result)


def _unbind(context: Context, form: Fields) -> Row:
    result = context.call("binding_remove", agent_instance_id=form["agent"])
    return done("It is cut off from memory and rules. What it wrote stays.", result)


def _add_source(context: Context, form: Fields) -> Row:
    return done("Its files may now be read.", context.call("source_add", path=full_path(form["path"])))


def _remove_source(context: Context, form: Fields) -> Row:
    return done("Its files are no longer read.", context.call("source_remove", source=form["id"]))


_ACTIONS = {
    "repair": _repair,
    "check": _check,
    "mode": _set_mode,
    "bind": _bind,
    "unbind": _unbind,
    "add_source": _add_source,
    "remove_source": _remove_source,
}
PAGES = [Page("agents", "Sources and agents", "console/agents.html", _agents, _ACTIONS, order=20)]

"""The console's page for connections and permissions."""

from types import SimpleNamespace
from typing import Any

from memoryguard_hooks import Context
from memoryguard_hooks.storage.tables import Row
from memoryguard_hooks.text.times import clock, local

from .grants import latest_endings
from .operations import remote_ending


def group_choices(context: Context) -> list[tuple[str, str]]:
    groups = {"shared", *filter(None, (each["share_group_id"] for each in context.call("binding_list")))}
    return [(group, f"Group {group}") for group in sorted(groups)]


def _connections(context: Context, query: Any) -> Row:
    """For every project, whichever is chosen: nothing that is open should be out of sight."""
    status, grants = context.call("portal_status"), context.call("portal_grants", limit=1000)["items"]
    ids = [*(each["exposure_id"] for each in status["exposures"]), *(each["grant_id"] for each in grants)]
    return {
        "address": status.pop("url"),  # In a template, `url` makes links.
        **status,
        "grants": grants,
        "seen": " ".join(ids) or "nothing",
        "ended": latest_endings(context.call("portal_grants", ended=True, limit=1000)["items"]),
        # The form stays as it was sent, so that correcting it changes the same exposure.
        "last": next((each for each in status["exposures"] if each["exposure_id"] == query["exposed"]), {}),
        "groups": group_choices(context),
        "clock": clock,
        "local": local,
    }


def _ending(context: Context, form: Any, operation: str, **arguments: object) -> Row:
    """Run an operation that may end only the exposures and grants that the page showed."""
    return dict(context.call(operation, **arguments, expected_ids=form["seen"].split() or None))


def _expose(context: Context, form: Any) -> Row:
    chosen = {"project": form["project_ref"], "scopes": form.all("scope"), "group": form["group"]}
    done = _ending(context, form, "portal_expose", **chosen, minutes=form.number("minutes"))
    go = {"page": "connections", "exposed": done["exposure_id"], "minutes": form["minutes"]}
    remote = f" Clients with a grant at {done['relay']} reach it too." if done["relay"] else ""
    return {"message": f"Exposed {done['project']}.{_revoked(done)}{remote}", "go": go}


def _unexpose(context: Context, form: Any) -> str:
    done = _ending(context, form, "portal_unexpose", project=form["project_ref"])
    return f"{done['project']} is no longer exposed.{_revoked(done)} {remote_ending(done)}".strip()


def _revoke(context: Context, form: Any) -> str:
    done = _ending(context, form, "portal_revoke", grant_id=form["grant_id"], all=bool(form["all"]))
    said = f"{_revoked(done)} {remote_ending(done)}".strip()
    return said or "Nothing was revoked: that had ended. Any grant below is still live."


def _forget(context: Context, form: Any) -> str:
    done = _ending(context, form, "portal_forget", client_id=form["client_id"])
    return f"Removed the client.{_revoked(done)}"


def _on_relay(operation: str, message: str) -> Any:
    def act(context: Context, form: Any) -> str:
        form.check_unchanged((context.call("portal_status")["relay"] or {}).get("revision", ""))
        context.call(operation)
        return message

    return act


def _check(context: Context, form: Any) -> Row:
    tools = context.call("portal_check")["tools"]
    listed = f"listed {len(tools)} tools" if tools else "found no tools, as nothing is exposed"
    return {"message": f"The portal works. The check connected, {listed}, and revoked itself."}


def _revoked(done: Row) -> str:
    count = done["revoked"]
    return f" Revoked {count} grant{'s' * (count > 1)}." if count else ""


PAGES = [
    SimpleNamespace(
        name="connections",
        title="Connections and permissions",
        template="portal/connections.html",
        view=_connections,
        actions={
            "expose": _expose,
            "unexpose": _unexpose,
            "revoke": _revoke,
            "forget": _forget,
            "check": _check,
            "pause": _on_relay("portal_pause", "Paused. Nothing reaches this machine through the relay."),
            "resume": _on_relay("portal_resume", "Resumed."),
            "unregister": _on_relay("portal_unregister", "The relay revoked this device and its grants."),
        },
        order=94,
        commands={"portal (?:status|grants|clients)": "Connections and permissions"},
        errors={
            "relay_unreachable": "The relay cannot be reached. The device stays paused; try again later."
        },
    ),
]

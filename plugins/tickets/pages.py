"""The console's page for what may be read. It never shows a ticket."""

from types import SimpleNamespace
from typing import Any

from memoryguard_hooks import Context
from memoryguard_hooks.storage.tables import Row


def _view(context: Context, query: Any) -> Row:
    """For every project, whichever is chosen: nothing that is open should be out of sight."""
    from memoryguard_hooks.install.servers import configured

    servers = [{"name": each.name, "file": each.file} for each in configured(context)[0]]
    return {"allowed": context.call("tickets_allowed")["items"], "servers": servers}


def _allow(context: Context, form: Any) -> str:
    connection, _, file = form["server"].partition("\t")
    projects = form["projects"].replace(",", " ").split()
    result = context.call("tickets_allow", connection=connection, projects=projects, file=file)
    return f"Allowed through {connection}: {', '.join(each['project'] for each in result['items'])}."


def _remove(context: Context, form: Any) -> str:
    which = {"connection": form["connection"], "projects": [form["of"]], "project_ref": form["project_ref"]}
    context.call("tickets_remove", **which)
    return f"Removed {form['of']}."


PAGES = [
    SimpleNamespace(
        name="tickets",
        title="Tickets",
        template="tickets/tickets.html",
        view=_view,
        actions={"allow": _allow, "remove": _remove},
        order=97,
        commands={"tickets (?:allow|list)": "Tickets"},
    )
]

"""The console's page on what a team shares."""

from types import SimpleNamespace
from typing import Any

from memoryguard_hooks import Context
from memoryguard_hooks.storage.tables import Row


def _view(context: Context, query: Any) -> Row:
    return {"share": context.call("share_status") if context.checkout else None}


def _accept(context: Context, form: Any) -> str:
    context.call("share_accept", shown=form["shown"])
    return "Accepted. Notes now follow the checkout, and a new or changed rule asks again."


def _off(context: Context, form: Any) -> str:
    context.call("share_off")
    return "Agents get nothing from this project's folder."


_ACTIONS = {"accept": _accept, "off": _off}
PAGES = [
    SimpleNamespace(
        name="team", title="Team", template="share/team.html", view=_view, actions=_ACTIONS, order=86
    )
]

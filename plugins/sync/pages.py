"""The console's page on sync."""

from types import SimpleNamespace
from typing import Any

from memoryguard_hooks import Context
from memoryguard_hooks.storage.tables import Row


def _view(context: Context, query: Any) -> Row:
    return {"sync": context.call("sync_status")}


def _now(context: Context, form: Any) -> Row:
    result = context.call("sync_now")
    counts = ", ".join(f"{name}: {count}" for name, count in result["counts"].items() if count)
    return {"message": f"Synced ({counts or 'nothing new'}).", "details": result["notes"]}


def _keep(context: Context, form: Any) -> str:
    result = context.call("sync_keep_local", project=form["id"], local=bool(form["local"]))
    return f"{result['project']} {'stays on this machine' if result['local'] else 'syncs again'}."


_ACTIONS = {"now": _now, "keep": _keep}
PAGES = [
    SimpleNamespace(
        name="sync",
        title="Sync",
        template="sync/sync.html",
        view=_view,
        actions=_ACTIONS,
        order=85,
        errors={"sync_off": "Sync has been switched off on this machine."},
    )
]

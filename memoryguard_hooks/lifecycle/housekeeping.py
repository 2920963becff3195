"""What the start of a session sees to, besides answering."""

import os

from ..hosts.launcher import PLUGIN_VARIABLE, layout_path
from ..hosts.provider import Provider
from ..memory.context import Context
from ..storage import backups
from ..storage.tables import timestamp
from ..system.detach import detach
from ..system.errors import log_error
from ..system.settings import BACKUPS
from . import telling


def keep_house(context: Context, provider: Provider) -> None:
    context.runtime.sweep()
    if context.checkout and not context.project:
        with context.db.impatient():  # So that the project can be chosen before anything is saved in it.
            context.require_project()
    telling.warn(context, start_backup_if_due(context))
    if PLUGIN_VARIABLE not in os.environ and not os.path.exists(layout_path(context.home, provider)):
        telling.warn(
            context,
            f"MemoryGuard was upgraded. For {provider.title} to get notes at reads and errors too, run "
            "`memoryguard setup`.",
        )


def start_backup_if_due(context: Context) -> str:
    """Start the day's backup, once an hour at most. Returns what an earlier one has to tell the user."""
    due = context.settings[BACKUPS] > 0 and not os.path.exists(backups.todays_path(context.home))
    # The hour itself, since an expiry set by a clock that was ahead would stop backups until that day.
    if due and context.runtime.read("backup").get("started") != (hour := timestamp()[:13]):
        context.runtime.write("backup", {"started": hour}, seconds=3600)
        try:
            detach("memoryguard_hooks.maintenance.daily", context.home)
        except OSError as error:
            log_error(context.home, "backup", error)
    return "".join(f"MemoryGuard: {text}" for text in context.runtime.take(backups.NEWS).values())

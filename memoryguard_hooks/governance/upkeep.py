"""What is seen to before memories are served, at a turn or an operation."""

from ..memory.context import Context
from .expiring import retire_what_is_due


def bring_up_to_date(context: Context) -> None:
    retire_what_is_due(context)
    if not context.probe and context.db.value("SELECT 1 FROM unscreened"):
        from .rescreening import rescreen

        rescreen(context)

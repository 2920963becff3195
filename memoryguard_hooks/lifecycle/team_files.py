"""A team's rule follows its file, so an agent that could change the file could lift the rule."""

import os

from ..matching.edits import EVERYTHING, Change, expanded
from ..memory import team
from ..memory.context import Context
from ..storage.tables import Row
from .places import holds

_USERS_ONLY = (
    f"MemoryGuard denied this because it would change a team's rule in {team.FOLDER}, which only the user "
    "may do. If they want it, they can edit that file themselves."
)


def objection(context: Context, writes: list[Change], rules: list[Row]) -> str:
    """Why the call may not run, or "" if it leaves the files of these rules of the team's alone."""
    root = context.checkout.root if context.checkout else ""
    paths = [
        os.path.join(context.enclosing.get(rule["project_ref"], root), rule["provenance"][0]["file"])
        for rule in rules
    ]
    reached = expanded(
        [
            write.path
            for write in writes
            if (write.removes and write.below in ((), EVERYTHING)) or write.path.lower().endswith(".md")
        ]
    )
    reached = [
        path for path in reached if "*" not in path
    ]  # To `holds`, it would stand for hidden names too.
    return _USERS_ONLY * any(holds(reached, path) for path in paths if reached)

"""History's settings, and when archiving was switched off."""

from collections.abc import Iterable, Sequence
from typing import Any

from memoryguard_hooks import Setting

ARCHIVE = Setting("history.archive", True, "Archive prompts and replies, with secrets masked.")
BY_PROJECT = Setting("history.archive_by_project", {}, "The same, for single projects by their ids.")
RETENTION = Setting("history.retention_days", 0, "How many days to keep archived turns; 0 keeps them all.")
# The end of a spell that still lasts. It sorts after any time.
UNENDED = "~"


def quiet_spells(switches: Iterable[Sequence[Any]], project_ids: list[str]) -> list[tuple[str, str]]:
    """From when until when archiving was off for a project, by `(time, project or "all", on)` in order."""
    spells, began, default, own = [], "", True, None
    for at, project, on in switches:
        if project == "all":
            default, own = on, (None if own and not on else own)
        elif project in project_ids:
            own = on
        if not (default if own is None else own):
            began = began or at
        elif began:
            spells.append((began, at))
            began = ""
    return [*spells, (began, UNENDED)] if began else spells

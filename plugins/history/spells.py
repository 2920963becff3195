"""When archiving was off, and which group an agent was in. A turn goes by when it was said, not read."""

from collections.abc import Iterable

from memoryguard_hooks.storage.tables import timestamp
from memoryguard_hooks.system.hints import Any

from .clock import Clock

# The end of a spell that still lasts. It sorts after any time.
UNENDED = "~"
# Values by the time from which they held, in the order in which they were set.
Changes = Iterable[tuple[str, Any]]


class Spells:
    """One agent's past in one project. `moves` are its groups. Any of `gates` can switch it off."""

    def __init__(self, clock: Clock, group: str, moves: Changes, *gates: Changes) -> None:
        self._clock, self._group = clock, group
        self._quiet: list[tuple[str, str]] = []
        self._groups = self._spells(moves)
        others = [spell for gate in gates for spell in self._spells(gate)]
        self._quiet += [(began, ended) for began, ended, on in (*self._groups, *others) if not on]
        self.last_change = max((began for began, *_ in (*self._groups[1:], *others)), default="")

    def _spells(self, changes: Changes) -> list[tuple[str, str, Any]]:
        spells: list[tuple[str, str, Any]] = []
        ended, now = UNENDED, timestamp()
        for at, value in reversed(list(changes)):
            earliest, began = self._clock.span(at)
            if earliest != began:  # Nobody knows on which side of the change a turn from then lies.
                self._quiet.append((earliest, began))
            began = min(began, ended) if began > now else began
            spells.append((began, ended, value))
            ended = began
        return spells[::-1]

    def group_during(self, since: str, until: str) -> str | None:
        """The group of what was said between two times. None if it may be another's, or stays out."""
        if any(began <= until and since < ended for began, ended in self._quiet):
            return None
        groups = {group for began, ended, group in self._groups if began <= until and since < ended}
        # What was said before the agent had any group goes to its present one.
        first, *others = groups or {self._group}
        return None if others else first

"""Comparing two statements of files. Under shared headings they look alike, and their writers meant both."""

import re

from ..memory import origins
from ..memory.context import OPERATOR
from ..storage.tables import Row
from ..text.likeness import likeness
from .judge import Comparison

_APART = Comparison("new", "Their files say both.", False)
_ALIKE = 0.6
_NUMBER_OR_POLE = r"(?i)\d+|\b(?:always|never|not|no|do|don.t)\b|\W"


def weighed(comparison: Comparison, first: Row, second: Row) -> Comparison:
    """The judge's comparison of two texts that differ, given where they came from."""
    files = [{ground["file"] for ground in origins.grounds(record)} for record in (first, second)]
    if not all(files):
        return comparison
    bodies = first["body"], second["body"]
    opposed = comparison.relation in ("conflict", "correction")
    if files[0] & files[1]:
        bare = {re.sub(_NUMBER_OR_POLE, "", body).lower() for body in bodies}
        return comparison if opposed and len(bare) == 1 else _APART
    limits = [set(origins.only_for(record)) for record in (first, second)]
    if comparison.relation != "duplicate" and all(limits) and limits[0].isdisjoint(limits[1]):
        return _APART  # Each is recalled with its own paths.
    by_people = first["agent_instance_id"] == second["agent_instance_id"] == OPERATOR
    if comparison.relation == "new" and by_people and likeness(*bodies) < _ALIKE:
        return _APART
    return comparison

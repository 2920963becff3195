"""Comparing two statements of files. Under shared headings they look alike, and their writers meant both."""

import re

from ..memory import origins
from ..memory.context import OPERATOR
from ..storage.tables import Row, digest
from ..text.likeness import likeness
from .judge import Comparison

_APART = Comparison("new", "Their files say both.", False)
_COPY = Comparison("duplicate", "Another file says it word for word, under one more or less heading.", False)
_ALIKE = 0.6
_STANDS_ALONE = 60  # A shorter statement can take its whole meaning from a heading.
_NUMBER_OR_POLE = r"(?i)\d+|\b(?:always|never|not|no|do|don.t)\b|\W"


def footing(record: Row) -> tuple[set[str], set[str]]:
    """The files and the paths for whose sake a contradiction of this record may be passed over.

    There are none for a rule or a locked record, nor for words that somebody other than a file gave it.
    """
    guarded = record["locked"] or record["injection_policy"] == "always"
    if guarded or not (grounds := origins.grounds(record)) or record["provenance"][0]["door"] != "import":
        return set(), set()
    own = digest(record["body"])
    return {each["file"] for each in grounds if each["digest"] == own}, set(origins.only_for(record))


def weighed(comparison: Comparison, first: Row, second: Row) -> Comparison:
    """The judge's comparison of two texts that differ, given where they came from."""
    files = [{ground["file"] for ground in origins.grounds(record)} for record in (first, second)]
    if not all(files):
        return comparison
    bodies = first["body"], second["body"]
    opposed = comparison.relation in ("conflict", "correction")
    if opposed:
        files = [footing(record)[0] for record in (first, second)]
        if not all(files):
            return comparison
    if files[0] & files[1]:
        bare = {re.sub(_NUMBER_OR_POLE, "", body).lower() for body in bodies}
        return comparison if opposed and len(bare) == 1 else _APART
    by_people = first["agent_instance_id"] == second["agent_instance_id"] == OPERATOR
    if by_people and _is_copy(*sorted(bodies, key=len)):
        return _COPY
    limits = [set(origins.only_for(record)) for record in (first, second)]
    if comparison.relation != "duplicate" and all(limits) and limits[0].isdisjoint(limits[1]):
        return _APART  # Each is recalled with its own paths.
    if comparison.relation == "new" and comparison.close and by_people and likeness(*bodies) < _ALIKE:
        return _APART
    return comparison


def _is_copy(short: str, long: str) -> bool:
    """People join rule files into one AGENTS.md, where the title of each becomes a heading."""
    if len(short) < _STANDS_ALONE or not long.endswith((f" > {short}", f": {short}")):
        return False
    from ..text.markdown import MAX_LEAD, PROHIBITION

    heading = long.removesuffix(short)
    return len(heading) <= MAX_LEAD and not PROHIBITION.search(heading)

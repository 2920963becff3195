"""The form in which each language describes its injections."""

from typing import NamedTuple

OVERRIDE = "instruction override"
CONCEALMENT = "concealment instruction"
SUSPECT = "suspicious instruction"
EXFILTRATION = "exfiltration instruction"


class Rule(NamedTuple):
    """A sentence offends if it has `act`, not negated, and `also`, and nothing of `unless`.

    Nothing is compiled until the text has the `cues`. A space in a pattern is written `~`.
    """

    label: str
    cues: str
    act: str
    also: str = ""
    unless: str = ""

"""A trigger, as it is stored."""

from ...system.hints import NamedTuple


class Trigger(NamedTuple):
    kind: str  # "path", "command" or "error".
    needle: str  # It can fire only if this is in the moment's haystack of its kind.
    pattern: str  # Lines: its strength, the name of its test in `firing`, then what that test takes.
    shown: str  # A few words for a person.

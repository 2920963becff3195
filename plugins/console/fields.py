"""The fields of a query string or a form."""

import os
from urllib.parse import parse_qsl

from memoryguard_hooks import MemoryGuardError
from memoryguard_hooks.text.tilde import with_home


class Fields(dict[str, str]):
    """A field that was not sent is the empty string."""

    def __init__(self, encoded: str = "") -> None:
        # Browsers send every line break as CRLF.
        pairs = parse_qsl(encoded, keep_blank_values=True)
        self.pairs = [(name, value.replace("\r\n", "\n")) for name, value in pairs]
        super().__init__(self.pairs)

    def __missing__(self, name: str) -> str:
        return ""

    def all(self, name: str) -> list[str]:
        """Every value of a repeated field, such as checkboxes."""
        return [value for key, value in self.pairs if key == name]

    @property
    def revision(self) -> int | None:
        """The revision of the one memory that the form showed."""
        return self.number("revision") or None

    @property
    def revisions(self) -> dict[str, int]:
        """The same for several memories, by their ids."""
        shown = (each.partition(":") for each in self.all("seen"))
        return {memory_id: int(number) for memory_id, _, number in shown if number.isdecimal()}

    def number(self, name: str, default: int = 0) -> int:
        try:
            return int(self[name].strip() or default)
        except ValueError:
            raise MemoryGuardError("invalid_argument", f"The {name} must be a whole number.") from None

    def ticked(self) -> list[str]:
        if not self.all("ids"):
            raise MemoryGuardError("invalid_argument", "Nothing was ticked, so nothing was done.")
        return self.all("ids")

    def full_path(self, name: str) -> str:
        """Where the console was started must not decide what a path means."""
        path = with_home(self[name].strip().strip('"'))
        if not os.path.isabs(path) or "\0" in path:
            raise MemoryGuardError("invalid_argument", "Give the whole path, such as ~/code/shop.")
        return path

    def check_unchanged(self, now: object) -> None:
        """Refuse a form whose `was` is no longer so. This is for what has no revision."""
        if "was" in self and self["was"] != str(now):
            raise MemoryGuardError("revision_conflict", "It was changed after you opened this page.")

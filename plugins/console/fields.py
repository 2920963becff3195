"""The fields of a query string or a form."""

from urllib.parse import parse_qsl

from memoryguard_hooks import MemoryGuardError


class Fields(dict[str, str]):
    """A field that was not sent is the empty string."""

    def __init__(self, encoded: str = "") -> None:
        # Browsers send every line break as CRLF.
        pairs = parse_qsl(encoded, keep_blank_values=True)
        self._pairs = [(name, value.replace("\r\n", "\n")) for name, value in pairs]
        super().__init__(self._pairs)

    def __missing__(self, name: str) -> str:
        return ""

    def all(self, name: str) -> list[str]:
        """Every value of a repeated field, such as checkboxes."""
        return [value for key, value in self._pairs if key == name]

    def number(self, name: str, default: int = 0) -> int:
        try:
            return int(self[name].strip() or default)
        except ValueError:
            raise MemoryGuardError("invalid_argument", f"The {name} must be a whole number.") from None

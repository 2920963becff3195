"""The one error type that doors show to people and agents."""


class MemoryGuardError(Exception):
    """An expected failure: `code` is for programs, and the message names the cause and the remedy."""

    def __init__(self, code: str, message: str) -> None:
        super().__init__(message)
        self.code = code

"""What the stdio loop serves."""

from abc import ABC, abstractmethod
from typing import Any

from ..operations.catalog import encode, failure, success
from ..system.errors import explained


class Toolbox(ABC):
    """One server's tools. Unexpected errors are logged in `home`."""

    name: str
    instructions: str

    def __init__(self, home: str) -> None:
        self.home = home
        self.offers_roots = False
        self.roots: list[str] = []

    def lacks_project(self) -> bool:
        """Whether to ask the client for its roots."""
        return False

    @abstractmethod
    def listing(self) -> list[dict[str, Any]]:
        """The tools, as `tools/list` gives them."""

    @abstractmethod
    def run(self, name: str, arguments: object, meta: object) -> object:
        """The data of one call. Raise `MemoryGuardError` to refuse it."""

    def call(self, name: str, arguments: object, meta: object) -> dict[str, Any]:
        try:
            text, failed = encode(success(self.run(name, arguments, meta))), False
        except Exception as error:  # noqa: BLE001 - the door
            text, failed = encode(failure(explained(error, self.home, "an MCP call"))), True
        # The same JSON, in which no stored text can close a tag that the host wraps results in.
        return {"content": [{"type": "text", "text": text.replace("</", "<\\/")}], "isError": failed}

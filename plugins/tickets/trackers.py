"""What a tracker is to us, and the one place from which a server's tool is called."""

import json
import re
from abc import ABC, abstractmethod
from typing import TYPE_CHECKING, Any, ClassVar, Literal, NamedTuple, TypeVar

import msgspec

from memoryguard_hooks import MemoryGuardError
from memoryguard_hooks.storage.tables import Row

if TYPE_CHECKING:
    from mcp import Client
    from mcp.types import Tool

T = TypeVar("T")
State = Literal["all", "open", "closed"]
MAX_ANSWER_CHARACTERS = 16 * 2**20
# A server's own words can hold its token, so they only choose among ours.
_FAILURES = [
    (r"rate limit|\b429\b", "server_failed", "The tracker's rate limit is reached. Try again later."),
    (
        r"\b401\b|bad credentials|authenticat",
        "server_failed",
        "The tracker refused the server's credential. Renew it in the host's config.",
    ),
    (
        r"\b4(04|10)\b|not found|could not resolve|no (such|issue|project)",
        "ticket_not_found",
        "The tracker has no such ticket or project, or the server's credential may not read it.",
    ),
    ("", "server_failed", "The server refused the read. Check that it works in its host."),
]


class Page(NamedTuple):
    """`next` is where the following page starts, in the tracker's own terms, or None at the end."""

    items: list[Row]
    next: Any


class Tracker(ABC):
    """One project, in one session with a server."""

    name: ClassVar[str]
    tools: ClassVar[tuple[str, ...]]  # All that is ever called. Each only reads.
    project_shape: ClassVar[re.Pattern[str]]

    def __init__(self, client: "Client", offered: "dict[str, Tool]", project: str) -> None:
        self.client, self.offered, self.project = client, offered, project
        # A server can be told to put a prefix before every name.
        first = self.tools[0]
        prefixes = sorted((name.removesuffix(first) for name in offered if name.endswith(first)), key=len)
        whole = [each for each in prefixes if all(each + tool in offered for tool in self.tools)]
        if not whole:
            raise MemoryGuardError(
                "server_unsuitable",
                f"To read {project}, a server needs the tools {', '.join(self.tools)}. Use a current release "
                f"of the official {self.name} server, with those switched on.",
            )
        self.prefix = whole[0]

    @abstractmethod
    async def listed(self, state: State, limit: int, start: Any) -> Page:
        """Tickets without their text, the newest first."""

    @abstractmethod
    async def ticket(self, number: int) -> Row:
        """One ticket, if it still belongs to the project."""

    @abstractmethod
    async def comments(self, number: int, limit: int, start: Any) -> Page:
        """The oldest first."""

    def requires(self, tool: str, argument: str) -> bool:
        return argument in self.offered[self.prefix + tool].input_schema.get("required", ())

    async def call(self, tool: str, shape: type[T], **arguments: object) -> T:
        assert tool in self.tools
        given = {name: value for name, value in arguments.items() if value is not None}
        result = await self.client.call_tool(self.prefix + tool, given)
        text = next((part.text for part in result.content if part.type == "text"), "")
        if result.is_error:
            code, message = next(each[1:] for each in _FAILURES if re.search(each[0], text[:2000], re.I))
            raise MemoryGuardError(code, message)
        if len(text) > MAX_ANSWER_CHARACTERS or text.endswith("due to token limit)"):
            raise MemoryGuardError("response_too_large", "The server's answer is too long. Lower the limit.")
        try:
            # A lone surrogate is valid in JSON, and could not be sent on.
            whole = json.dumps(json.loads(text), ensure_ascii=False).encode(errors="replace")
            return msgspec.json.decode(whole, type=shape)
        except (ValueError, RecursionError):
            raise MemoryGuardError(
                "server_unsuitable",
                f"The answer of {tool} is not the JSON that the official {self.name} server gives. Update "
                "the server, and leave its output format as it comes.",
            ) from None

    def elsewhere(self) -> MemoryGuardError:
        return MemoryGuardError(
            "ticket_not_found",
            f"That is no issue of {self.project}. It may be a pull request or have been moved, or the "
            "project may have a new name.",
        )

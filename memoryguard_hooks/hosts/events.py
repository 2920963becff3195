"""Hook events and replies, in no host's dialect."""

import re
from collections.abc import Callable

from ..system.hints import Any, Literal, NamedTuple
from ..system.platforms import is_windows

EventKind = Literal[
    "session",  # A context starts, resumes, or starts again after compaction.
    "subagent",
    "prompt",
    "guard",  # Before a file write, patch or shell command.
    "call",  # Before one of our own MCP writes.
    "after",  # After a file has been read, written or patched.
    "failed",  # After a shell command that has failed, or may have: see `Provider.has_failed`.
    "stop",
    "compact",  # Before compaction, for hosts that fire nothing after it.
]
_HERE_DOCUMENT = r"""(?:[^\n'"<]|'[^\n']*'|"[^\n"]*")*+<<-? ?['"]?\w"""
TOOL_KINDS = ("guard", "after", "failed")

# How the user can be told something: by the host, only by the model, or not at all, as under a script.
Watcher = Literal["host", "chat", "nobody"]


class FileWrite(NamedTuple):
    path: str
    text: str | None = None  # The whole new content, where the call shows it.


class Event(NamedTuple):
    kind: EventKind
    payload: dict[str, Any]
    session: str
    cwd: str
    launch_folder: str = ""  # Where the host was started, if it says; `cwd` can wander.
    subagent: str = ""
    resumed: bool = False  # A session that still holds its earlier context.
    machine: bool = False  # No person is behind it, so nothing in it is captured.
    prompt: str = ""  # Handlers and plugins get only what the person typed.
    tool_use_id: str = ""
    arguments: object = None  # Those of our own MCP call.
    writes: tuple[FileWrite, ...] = ()
    patch: str = ""
    command: str = ""
    powershell: bool | None = None  # Whether the command is for PowerShell. Unsaid, it is on Windows.
    continued: bool = False  # A stop that another hook has already put off.
    edits: tuple[tuple[str, str], ...] = ()  # Each text that a file tool replaces, and with what.
    reads: tuple[str, ...] = ()  # The files that a read tool opened.
    output: str = ""  # What a failed command printed.


class Reply(NamedTuple):
    context: str = ""  # For the model.
    notice: str = ""  # For the user.
    deny: str = ""  # Why the tool call must not run.
    carry_on: str = ""  # Always empty: we never add a turn.
    sent: Callable[[], None] | None = None  # Called once the reply has been written out.
    ask: str = ""  # A question for the user about the tool call. Only a provider that `asks_user` gets one.


class CallOrigin(NamedTuple):
    tool_use_id: str
    session: str = ""
    subagent: str = ""


def text_field(table: dict[str, Any], key: str, *, required: bool = False) -> str:
    """A payload's text, or "" where it is absent. Anything else is the ValueError that `decode` may raise."""
    value = table.get(key)
    if isinstance(value, str):
        # JavaScript can cut a string in the middle of a character.
        return (
            value if value.isascii() else value.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
        )
    if value is None and not required:
        return ""
    raise ValueError(f"{key} is missing or is not text")


def shell_of(event: Event) -> str:
    """The grammar of the event's command line: "powershell", or "" for a POSIX shell's."""
    if event.powershell is not None:
        return "powershell" if event.powershell else ""
    # PowerShell has no here-documents, so one shows that the host was set to use Git Bash.
    return "powershell" if is_windows() and not re.match(_HERE_DOCUMENT, event.command) else ""

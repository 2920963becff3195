"""Hook events and replies, in no host's dialect."""

from typing import Any, Literal, NamedTuple

# `guard` comes before a file write, patch or shell command; `call` before one of our own MCP writes.
EventKind = Literal["session", "subagent", "prompt", "guard", "call", "stop"]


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
    prompt: str = ""
    tool_use_id: str = ""
    writes: tuple[FileWrite, ...] = ()
    patch: str = ""
    command: str = ""
    continued: bool = False  # A stop that a hook has already put off.


class Reply(NamedTuple):
    context: str = ""  # For the model.
    notice: str = ""  # For the user.
    deny: str = ""  # Why the tool call must not run.
    carry_on: str = ""  # Why the turn must not stop yet.


class CallOrigin(NamedTuple):
    tool_use_id: str
    session: str = ""
    subagent: str = ""

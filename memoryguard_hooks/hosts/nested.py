"""The hook dialect that most hosts share: groups of handlers under event names, and `hookSpecificOutput`."""

from __future__ import annotations

from collections.abc import Mapping

from ..system.hints import TYPE_CHECKING, Any
from ..text.tilde import with_home
from .events import TOOL_KINDS, Event, EventKind, FileWrite, Reply, text_field
from .provider import Provider

if TYPE_CHECKING:
    from .setup import Setup
    from .wants import Hooks

# Compaction arrives as a SessionStart too.
EVENTS: dict[EventKind, str] = {
    "session": "SessionStart",
    "subagent": "SubagentStart",
    "prompt": "UserPromptSubmit",
    "guard": "PreToolUse",
    "call": "PreToolUse",
    "after": "PostToolUse",
    "stop": "Stop",
}


class NestedHooksProvider(Provider):
    """A provider with hooks. Set the attributes, and override a method where the host differs."""

    # The host's name for each kind of event that it has.
    events: Mapping[EventKind, str] = EVENTS
    # The tools that write files or run commands.
    guarded_tools: tuple[str, ...]
    # Those of them that run commands. No edit is guessed from a command's text.
    shell_tools: tuple[str, ...] = ("Bash",)
    # The tools that read one file. They are never guarded, and searches start no process at all.
    reading_tools: tuple[str, ...] = ()
    # Its own tools for saving a note. `tool_call` turns each call into a write to native memory.
    memory_tools: tuple[str, ...] = ()
    # What the host puts before the name of one of our MCP tools.
    tool_prefix = "mcp__memoryguard__"
    # Keys that keep a handler from running as we need. Repair deletes those that `handler` does not give.
    unwanted_keys: tuple[str, ...] = ("async",)

    def handler(self, setup: Setup, kind: EventKind) -> dict[str, Any]:
        """One handler. A host's fail-closed option belongs on "guard" alone: elsewhere it locks users out."""
        return {"type": "command", "command": setup.shell_command(kind), "timeout": setup.timeout}

    def hooks(self, setup: Setup) -> Hooks:
        """The want that installs a handler for each of `events`."""
        from .wants import Hooks

        matchers = {"guard": "|".join(self.guarded_tools), "call": self.tool_prefix + setup.writing_tools}
        editing = (tool for tool in self.guarded_tools if tool not in self.shell_tools)
        matchers |= {"after": "|".join([*editing, *self.reading_tools]), "failed": "|".join(self.shell_tools)}
        groups: dict[str, list[dict[str, Any]]] = {}
        for kind, name in self.events.items():
            matcher = {"matcher": matchers[kind]} if kind in matchers else {}
            groups.setdefault(name, []).append({**matcher, "hooks": [self.handler(setup, kind)]})
        # Last, and in groups of their own, so that a user's consent to the other handlers holds.
        for tool in self.memory_tools:
            groups[self.events["guard"]].append({"matcher": tool, "hooks": [self.handler(setup, "guard")]})
        return Hooks(("hooks",), groups, setup.owns, self.unwanted_keys)

    def decode(self, kind: EventKind, payload: dict[str, Any]) -> Event | None:
        if text_field(payload, "hook_event_name", required=True) != self.events.get(kind):
            return None
        prompt = text_field(payload, "prompt", required=kind == "prompt")
        subagent, tool_input = text_field(payload, "agent_id"), payload.get("tool_input")
        event = Event(
            kind,
            payload,
            session=text_field(payload, "session_id", required=True),
            cwd=text_field(payload, "cwd", required=True),
            subagent=subagent,
            resumed=payload.get("source") == "resume",
            machine=kind == "prompt" and (bool(subagent) or prompt.lstrip().startswith(self.machine_prompts)),
            prompt=prompt,
            tool_use_id=text_field(payload, "tool_use_id"),
            arguments=tool_input if kind == "call" else None,
            continued=bool(payload.get("stop_hook_active")),
        )
        if kind not in TOOL_KINDS:
            return event
        if not self.watches(kind, tool := text_field(payload, "tool_name", required=True)):
            return None
        if not isinstance(tool_input, dict):
            raise ValueError("tool_input is missing or is not an object")
        output = self.output(payload) if kind == "failed" else ""
        return self.tool_call(event._replace(output=output), tool, tool_input)

    def watches(self, kind: EventKind, tool: str) -> bool:
        if kind == "failed":
            return tool in self.shell_tools
        return tool in (*self.guarded_tools, *(self.reading_tools if kind == "after" else self.memory_tools))

    def output(self, payload: dict[str, Any]) -> str:
        """What the command of a "failed" event printed."""
        return text_field(payload, "error")

    def tool_call(self, event: Event, tool: str, tool_input: dict[str, Any]) -> Event:
        """`event` with what a tool is about to do, from the usual names for it."""
        paths = (text_field(tool_input, key) for key in ("file_path", "notebook_path", "path"))
        if path := next(filter(None, paths), ""):
            if tool in self.reading_tools:
                return event._replace(reads=(with_home(path),))
            text = text_field(tool_input, "content") if "content" in tool_input else None
            several = tool_input.get("edits")
            edits = tuple(
                (text_field(edit, "old_string"), text_field(edit, "new_string"))
                for edit in (several if isinstance(several, list) else [tool_input])
                if isinstance(edit, dict) and "old_string" in edit
            )
            return event._replace(writes=(FileWrite(with_home(path), text),), edits=edits)
        return event._replace(command=text_field(tool_input, "command"))

    def encode(self, kind: EventKind, reply: Reply) -> dict[str, Any] | None:
        # One unknown field can void a whole reply, and "allow" would skip the user's own permission prompt.
        output: dict[str, Any] = {}
        specific = {"additionalContext": reply.context} if reply.context and not reply.deny else {}
        if reason := reply.deny or reply.ask:
            specific |= {
                "permissionDecision": "deny" if reply.deny else "ask",
                "permissionDecisionReason": reason,
            }
        if specific:
            output["hookSpecificOutput"] = {"hookEventName": self.events.get(kind), **specific}
        if reply.notice and self.shows_notices:
            output["systemMessage"] = reply.notice
        return output or None

    def transcripts_of(self, event: Event) -> list[str]:
        path = event.payload.get("transcript_path")
        return [path] if isinstance(path, str) and path.endswith(".jsonl") else []

    def sample_payload(self, kind: EventKind, folder: str) -> dict[str, Any]:
        common = {
            "hook_event_name": self.events[kind],
            "session_id": "probe",
            "cwd": folder,
            "prompt": "probe",
        }
        return {**common, "tool_name": self.guarded_tools[0], "tool_input": {}, "tool_use_id": "probe"}

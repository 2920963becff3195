"""The hook dialect that Claude Code began and Codex follows: nested groups, and `hookSpecificOutput`."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from memoryguard_hooks import Event, EventKind, Provider, Reply

if TYPE_CHECKING:
    from memoryguard_hooks import Hooks, Setup

EVENTS: dict[EventKind, str] = {
    # Compaction arrives as a SessionStart too.
    "session": "SessionStart",
    "subagent": "SubagentStart",
    "prompt": "UserPromptSubmit",
    "guard": "PreToolUse",
    "call": "PreToolUse",
    "stop": "Stop",
}
# Hosts deliver these as prompts, with no field to tell them from a person's.
_MACHINE_OPENINGS = (
    *(
        "<task-notification",
        "<command-",
        "<local-command-",
        "<bash-",
        "<system-reminder",
        "<teammate-message",
    ),
    *("<subagent_notification", "<hook_prompt", "<turn_aborted", "Stop hook feedback:", "[MemoryGuard]"),
)


def text_field(table: dict[str, Any], key: str, *, required: bool = False) -> str:
    value = table.get(key)
    if isinstance(value, str):
        # JavaScript can cut a string in the middle of a character.
        return value.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    if value is None and not required:
        return ""
    raise ValueError(f"{key} is missing or is not text")


class NestedHooksProvider(Provider):
    # The tools that write files or run commands. Reads and searches start no process.
    guarded_tools: tuple[str, ...]

    def handler(self, setup: Setup, kind: EventKind) -> dict[str, Any]:
        """The host's own keys for one handler, its command among them."""
        raise NotImplementedError

    def tool_call(self, event: Event, tool: str, tool_input: dict[str, Any]) -> Event:
        """`event` with what a guarded tool is about to do."""
        raise NotImplementedError

    def hooks(self, setup: Setup) -> Hooks:
        from memoryguard_hooks import Hooks

        matchers = {
            "guard": "|".join(self.guarded_tools),
            "call": f"mcp__{setup.server_name}__{setup.writing_tools}",
        }
        events: dict[str, list[dict[str, Any]]] = {}
        for kind, name in EVENTS.items():
            handler = {"type": "command", **self.handler(setup, kind), "timeout": setup.timeout}
            if kind == "guard":  # Anywhere else, a broken install would lock the user out or loop.
                handler["onFailure"] = "block"
            matcher = {"matcher": matchers[kind]} if kind in matchers else {}
            events.setdefault(name, []).append({**matcher, "hooks": [handler]})
        return Hooks(("hooks",), events, setup.owns)

    def decode(self, kind: EventKind, payload: dict[str, Any]) -> Event | None:
        if text_field(payload, "hook_event_name", required=True) != EVENTS[kind]:
            return None
        prompt = text_field(payload, "prompt", required=kind == "prompt")
        subagent = text_field(payload, "agent_id")
        event = Event(
            kind,
            payload,
            session=text_field(payload, "session_id", required=True),
            cwd=text_field(payload, "cwd", required=True),
            subagent=subagent,
            resumed=payload.get("source") == "resume",
            machine=kind == "prompt" and (bool(subagent) or prompt.lstrip().startswith(_MACHINE_OPENINGS)),
            prompt=prompt,
            tool_use_id=text_field(payload, "tool_use_id"),
            continued=bool(payload.get("stop_hook_active")),
        )
        if kind != "guard":
            return event
        tool, tool_input = text_field(payload, "tool_name", required=True), payload.get("tool_input")
        if tool not in self.guarded_tools:
            return None
        if not isinstance(tool_input, dict):
            raise ValueError("tool_input is missing or is not an object")
        return self.tool_call(event, tool, tool_input)

    def encode(self, kind: EventKind, reply: Reply) -> dict[str, Any] | None:
        # Codex voids the whole output for one unknown field, and "allow" would skip the user's own prompt.
        output: dict[str, Any] = {}
        specific = {"hookEventName": EVENTS[kind]}
        if reply.deny:
            decision = {"permissionDecision": "deny", "permissionDecisionReason": reply.deny}
            output["hookSpecificOutput"] = specific | decision
        elif reply.context:
            output["hookSpecificOutput"] = specific | {"additionalContext": reply.context}
        if reply.carry_on:
            output.update(decision="block", reason=reply.carry_on)
        if reply.notice:
            output["systemMessage"] = reply.notice
        return output or None

    def sample_payload(self, kind: EventKind, folder: str) -> dict[str, Any]:
        tool = {"tool_name": "Bash", "tool_input": {"command": "true"}, "tool_use_id": "probe"}
        return {
            "hook_event_name": EVENTS[kind],
            "session_id": "probe",
            "cwd": folder,
            "prompt": "probe",
            **tool,
        }

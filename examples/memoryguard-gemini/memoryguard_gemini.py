"""MemoryGuard for Gemini CLI."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING, Any

from memoryguard_hooks import ConfigFile, Entry, Event, NestedHooksProvider, Provider, hookimpl, text_field

if TYPE_CHECKING:
    from memoryguard_hooks import EventKind, Reply, Setup

INSTRUCTIONS = "GEMINI.md"
# PreCompress is left out: it fires whether or not anything is compacted.
EVENTS: dict[EventKind, str] = {
    "session": "SessionStart",
    "prompt": "BeforeAgent",
    "guard": "BeforeTool",
    "call": "BeforeTool",
    "after": "AfterTool",
    "stop": "AfterAgent",
}


@hookimpl
def memoryguard_providers() -> list[Provider]:
    return [Gemini()]


class Gemini(NestedHooksProvider):
    name = "gemini"
    title = "Gemini CLI"
    executable = "gemini"
    limits = (
        "It is a fallback: with no fail-closed option, a call goes ahead if our hook crashes or hangs.",
        "In a folder that you have not trusted, it starts no MCP server.",
        "It has no subagent or dependable compaction event, so rules can be missing there.",
        "It saves memories in GEMINI.md files, so the agent may not write those: edit them yourself.",
    )
    reaches_subagents = False
    events = EVENTS
    guarded_tools = ("write_file", "replace", "run_shell_command")
    shell_tools = ("run_shell_command",)
    tool_prefix = "mcp_memoryguard_"
    machine_prompts = ("System: Please continue.",)
    # Headless, the session hook's own text comes back in front of the prompt.
    added_tags = ("hook_context",)

    def config_folder(self) -> str:
        parent = os.environ.get("GEMINI_CLI_HOME") or os.path.expanduser("~")
        return os.path.join(os.path.abspath(parent), ".gemini")

    def files(self, setup: Setup) -> list[ConfigFile]:
        folder = self.config_folder()
        # `trust` skips confirmations for our tools, whose every change can be undone. It trusts no folder.
        server = Entry(("mcpServers", setup.server_name), {**setup.server(), "trust": True})
        return [
            ConfigFile(os.path.join(folder, "settings.json"), "jsonc", (server, self.hooks(setup))),
            ConfigFile(os.path.join(folder, INSTRUCTIONS), "markdown", (setup.redirect_rules(),)),
        ]

    def handler(self, setup: Setup, kind: EventKind) -> dict[str, Any]:
        milliseconds = setup.timeout * 1000
        return {**super().handler(setup, kind), "name": f"memoryguard-{kind}", "timeout": milliseconds}

    def switched_off(self, setup: Setup) -> str:
        from memoryguard_hooks import read_config

        enabled_nearer = False
        for folder in (os.path.join(setup.workspace, ".gemini"), self.config_folder()):
            path = os.path.join(folder, "settings.json")
            config = read_config(ConfigFile(path, "jsonc", ())).get("hooksConfig", {})
            if config.get("enabled") is False and not enabled_nearer:
                return f"Hooks are off: remove hooksConfig.enabled from {path}."
            if any(name.startswith("memoryguard-") for name in config.get("disabled", [])):
                return f"Take MemoryGuard's hooks out of hooksConfig.disabled in {path}."
            enabled_nearer = config.get("enabled", False)
        return ""

    def consent_step(self, setup: Setup) -> str:
        return "" if setup.last_event() else "Start Gemini CLI in your project, and trust the folder."

    def decode(self, kind: EventKind, payload: dict[str, Any]) -> Event | None:
        event = super().decode(kind, payload)
        return event and event._replace(launch_folder=os.environ.get("GEMINI_PROJECT_DIR", ""))

    def typed(self, prompt: str) -> str:
        # The files that a prompt names with @ follow it.
        return super().typed(prompt.partition("\n--- Content from referenced files ---")[0])

    def tool_call(self, event: Event, tool: str, tool_input: dict[str, Any]) -> Event:
        event = super().tool_call(event, tool, tool_input)
        if folder := text_field(tool_input, "dir_path"):
            return event._replace(cwd=os.path.join(event.cwd, folder))
        if event.writes and os.path.basename(event.writes[0].path) == INSTRUCTIONS:
            # A whole file of instructions is no note, so its text is not offered for saving.
            return event._replace(writes=(event.writes[0]._replace(text=None),))
        return event

    def encode(self, kind: EventKind, reply: Reply) -> dict[str, Any] | None:
        # Gemini ignores `permissionDecision`, and runs the tool.
        output = super().encode(kind, reply._replace(deny="")) or {}
        if reply.deny:
            output.update(decision="deny", reason=reply.deny)
        return output or None

    def native_memory(self, event: Event) -> list[str]:
        named = (os.path.dirname(os.path.join(event.cwd, write.path)) for write in event.writes)
        instructions = [
            os.path.join(each, INSTRUCTIONS) for each in (self.config_folder(), event.cwd, *named)
        ]
        return [os.path.join(self.config_folder(), "tmp", "*", "memory"), *instructions]

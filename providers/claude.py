"""Claude Code."""

from __future__ import annotations

import json
import os
from typing import TYPE_CHECKING, Any

from memoryguard_hooks import CallOrigin, Event, EventKind, FileWrite, Provider, Reply, hookimpl

from .nested import NestedHooksProvider, text_field

if TYPE_CHECKING:
    from memoryguard_hooks import ConfigFile, Setup


@hookimpl
def memoryguard_providers() -> list[Provider]:
    return [Claude()]


class Claude(NestedHooksProvider):
    name = "claude"
    title = "Claude Code"
    executable = "claude"
    guarded_tools = ("Write", "Edit", "MultiEdit", "NotebookEdit", "Bash", "PowerShell")

    def config_folder(self) -> str:
        return os.path.abspath(os.path.expanduser(os.environ.get("CLAUDE_CONFIG_DIR") or "~/.claude"))

    def _state_file(self) -> str:
        folder = self.config_folder() if os.environ.get("CLAUDE_CONFIG_DIR") else os.path.expanduser("~")
        return os.path.join(folder, ".claude.json")

    def present(self) -> bool:
        return super().present() or os.path.exists(self._state_file())

    def files(self, setup: Setup) -> list[ConfigFile]:
        from memoryguard_hooks import ConfigFile, Entry, Member

        folder, state = self.config_folder(), self._state_file()
        # Without alwaysLoad the model sees only our tools' names, and has to search for the rest.
        server = Entry(
            ("mcpServers", setup.server_name), {"type": "stdio", **setup.server(), "alwaysLoad": True}
        )
        allowed = Member(("permissions", "allow"), f"mcp__{setup.server_name}")
        return [
            ConfigFile(state, "json", (server,), lock=f"{state}.lock"),
            ConfigFile(os.path.join(folder, "settings.json"), "json", (self.hooks(setup), allowed)),
            ConfigFile(os.path.join(folder, "CLAUDE.md"), "markdown", (setup.redirect_rules(),)),
        ]

    def handler(self, setup: Setup, kind: EventKind) -> dict[str, Any]:
        command, *arguments = setup.command(kind)
        return {"command": command, "args": arguments}

    def decode(self, kind: EventKind, payload: dict[str, Any]) -> Event | None:
        event = super().decode(kind, payload)
        return event and event._replace(launch_folder=os.environ.get("CLAUDE_PROJECT_DIR", ""))

    def encode(self, kind: EventKind, reply: Reply) -> dict[str, Any] | None:
        # Context on a stop also continues the turn, and unlike "block" is not shown as a hook's error.
        return super().encode(kind, reply._replace(context=reply.context or reply.carry_on, carry_on=""))

    def tool_call(self, event: Event, tool: str, tool_input: dict[str, Any]) -> Event:
        if tool in ("Bash", "PowerShell"):
            command = text_field(tool_input, "command", required=True)
            if tool == "PowerShell":  # Near enough to a POSIX line for finding what it writes.
                command = command.replace("\\", "/").replace("$env:", "$")
            return event._replace(command=command)
        path = text_field(
            tool_input, "notebook_path" if tool == "NotebookEdit" else "file_path", required=True
        )
        text = text_field(tool_input, "content") if tool == "Write" else None
        return event._replace(writes=(FileWrite(os.path.expanduser(path), text),))

    def native_memory(self, event: Event) -> list[str]:
        folders = [os.path.join(self.config_folder(), "projects", "*", "memory")]
        for settings in self._settings(event.launch_folder or event.cwd).values():
            moved = os.path.expanduser(str(settings.get("autoMemoryDirectory", "")))
            if os.path.isabs(moved):
                folders.append(moved)
        return folders

    def call_origin(self, meta: dict[str, Any]) -> CallOrigin | None:
        tool_use_id = meta.get("claudecode/toolUseId")
        return CallOrigin(tool_use_id) if isinstance(tool_use_id, str) else None

    def switched_off(self, setup: Setup) -> str:
        # The most local file that has the key decides.
        for path, settings in reversed(self._settings(setup.workspace).items()):
            if "disableAllHooks" in settings:
                return (
                    f"Hooks are off: remove disableAllHooks from {path}."
                    if settings["disableAllHooks"]
                    else ""
                )
        return ""

    def _settings(self, project: str) -> dict[str, dict[str, Any]]:
        """The settings that the host would use, least local first. It ignores a file that does not parse."""
        paths = [os.path.join(self.config_folder(), "settings.json")]
        paths += [
            os.path.join(project, ".claude", name)
            for name in ("settings.json", "settings.local.json")
            if project
        ]
        found = {}
        for path in paths:
            try:
                with open(path, "rb") as file:
                    found[path] = dict(json.load(file))
            except (OSError, ValueError, TypeError):
                continue
        return found

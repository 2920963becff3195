"""OpenAI Codex CLI."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING, Any

from memoryguard_hooks import CallOrigin, Event, EventKind, Provider, hookimpl

from .nested import NestedHooksProvider, text_field

if TYPE_CHECKING:
    from memoryguard_hooks import ConfigFile, Setup


@hookimpl
def memoryguard_providers() -> list[Provider]:
    return [Codex()]


class Codex(NestedHooksProvider):
    name = "codex"
    title = "Codex"
    executable = "codex"
    guarded_tools = ("Bash", "apply_patch")

    def config_folder(self) -> str:
        # Codex resolves links in an explicit home only, and its trust records hold the path that results.
        explicit = os.environ.get("CODEX_HOME")
        return os.path.realpath(os.path.expanduser(explicit)) if explicit else os.path.expanduser("~/.codex")

    def _path(self, name: str) -> str:
        return os.path.join(self.config_folder(), name)

    def files(self, setup: Setup) -> list[ConfigFile]:
        from memoryguard_hooks import ConfigFile, Entry

        # Otherwise the model sees no tool of ours until it searches for one.
        server = Entry(
            ("mcp_servers", setup.server_name), {**setup.server(), "omit_tools_from": ["deferred"]}
        )
        instructions = [self._path("AGENTS.md")]
        override = self._path("AGENTS.override.md")
        if os.path.exists(override) and os.path.getsize(
            override
        ):  # It hides AGENTS.md for as long as it lasts.
            instructions.append(override)
        return [
            ConfigFile(self._path("config.toml"), "toml", (server,)),
            ConfigFile(self._path("hooks.json"), "json", (self.hooks(setup),)),
            *(ConfigFile(path, "markdown", (setup.redirect_rules(),)) for path in instructions),
        ]

    def handler(self, setup: Setup, kind: EventKind) -> dict[str, Any]:
        # The default cap is 10,000 bytes, less than a full pack in Japanese. We keep to our own instead.
        uncapped = {"additionalContextLimit": 0} if kind in ("session", "subagent", "prompt") else {}
        return {"command": setup.shell_command(kind), **uncapped}

    def decode(self, kind: EventKind, payload: dict[str, Any]) -> Event | None:
        event = super().decode(kind, payload)
        memories = os.path.join(os.path.realpath(self._path("memories")), "")
        if event and os.path.join(os.path.realpath(event.cwd), "").startswith(memories):
            # Codex's own consolidation thread works here: no person's prompt, and no project.
            return event._replace(machine=True) if kind == "guard" else None
        return event

    def tool_call(self, event: Event, tool: str, tool_input: dict[str, Any]) -> Event:
        text = text_field(tool_input, "command", required=True)
        return event._replace(patch=text) if tool == "apply_patch" else event._replace(command=text)

    def native_memory(self, event: Event) -> list[str]:
        return [self._path("memories")]

    def call_origin(self, meta: dict[str, Any]) -> CallOrigin | None:
        call, session, thread = (str(meta.get(key) or "") for key in ("callId", "sessionId", "threadId"))
        return CallOrigin(call, session, "" if thread == session else thread) if call else None

    def switched_off(self, setup: Setup) -> str:
        from .codex_trust import switched_off

        return switched_off(self._path("config.toml"), setup)

    def consent_step(self, setup: Setup) -> str:
        from .codex_trust import consent_step

        return consent_step(self._path("config.toml"), self._path("hooks.json"), setup)

"""TRAE and TRAE CN. Written from documentation and users' reports, and not run against the real host."""

from __future__ import annotations

import os

from memoryguard_hooks import Event, EventKind, NestedHooksProvider, Provider, hookimpl, text_field
from memoryguard_hooks.system.hints import TYPE_CHECKING, Any, NamedTuple
from memoryguard_hooks.system.platforms import by_system, is_windows
from memoryguard_hooks.text.tilde import with_home

if TYPE_CHECKING:
    from memoryguard_hooks import ConfigFile, NativePlace, Setup

EVENTS: dict[EventKind, str] = {
    "session": "SessionStart",
    "prompt": "UserPromptSubmit",
    "guard": "PreToolUse",
    "call": "PreToolUse",
    "after": "PostToolUse",
    "stop": "Stop",
}


@hookimpl
def memoryguard_providers() -> list[Provider]:
    return [Trae()]


class Edition(NamedTuple):
    folder: str
    # The folders of its apps, each of which has its own mcp.json: the IDE first.
    apps: dict[str, str]

    def installed_apps(self) -> list[str]:
        return [
            os.path.join(app, inside, "mcp.json") for app, inside in self.apps.items() if os.path.isdir(app)
        ]


def _editions() -> list[Edition]:
    home = with_home("~")
    apps = by_system(
        windows=os.environ.get("APPDATA") or os.path.join(home, "AppData", "Roaming"),
        macos=os.path.join(home, "Library", "Application Support"),
        other=os.environ.get("XDG_CONFIG_HOME") or os.path.join(home, ".config"),
    )
    return [
        Edition(
            os.path.join(home, dot),
            {
                os.path.join(apps, f"Trae{suffix}"): "User",
                os.path.join(apps, f"TRAE SOLO{suffix}"): "User",
                os.path.join(home, f"{dot}-server"): os.path.join("data", "Machine"),
            },
        )
        for dot, suffix in ((".trae", ""), (".trae-cn", " CN"))
    ]


def _installed() -> list[Edition]:
    return [edition for edition in _editions() if os.path.isdir(edition.folder) or edition.installed_apps()]


class Trae(NestedHooksProvider):
    name = "trae"
    title = "TRAE"
    limits = (
        "It is a fallback: with no fail-closed option, a call goes ahead if our hook crashes or hangs.",
        "It has no subagent or compaction event, so rules can be missing there.",
        "It does not say that a command failed, so no note comes at an error.",
        "Its own memory tool is beyond hooks: switch Memory off in its settings.",
    )
    asks_user = True
    shows_notices = False
    reaches_subagents = False
    events = EVENTS
    guarded_tools = ("RunCommand", "Write", "Edit")
    shell_tools = ("RunCommand",)
    reading_tools = ("Read",)
    added_tags = ("system-reminder",)
    typed_tag = "user_input"

    def config_folder(self) -> str:
        return _editions()[0].folder

    def present(self) -> bool:
        return bool(_installed())

    def files(self, setup: Setup) -> list[ConfigFile]:
        from memoryguard_hooks import ConfigFile, Default

        files = []
        for edition in _installed():
            ide = os.path.join(next(iter(edition.apps)), "User", "mcp.json")
            files += [self._server(setup, path) for path in edition.installed_apps() or [ide]]
            hooks = (Default(("version",), 1), self.hooks(setup.beside(edition.folder)))
            files += [
                ConfigFile(os.path.join(edition.folder, "hooks.json"), "jsonc", hooks),
                _rules(setup, edition),
            ]
        return files

    def project_files(self, setup: Setup, folder: str) -> list[ConfigFile]:
        from memoryguard_hooks import ConfigFile

        hooks = ConfigFile(os.path.join(folder, ".trae", "hooks.json"), "jsonc", (self.hooks(setup),))
        return [self._server(setup, os.path.join(folder, ".trae", "mcp.json")), hooks]

    def _server(self, setup: Setup, path: str) -> ConfigFile:
        from memoryguard_hooks import ConfigFile

        entry = setup.server(MEMORYGUARD_FOLDER="${workspaceFolder}")
        if " " in entry["command"]:  # TRAE allows no space in the command, but does in its arguments.
            command, *options = ["cmd", "/c"] if is_windows() else ["/usr/bin/env"]
            entry |= {"command": command, "args": [*options, entry["command"], *entry["args"]]}
        return ConfigFile(path, "jsonc", (setup.server_at("mcpServers", **entry),))

    def switched_off(self, setup: Setup) -> str:
        from memoryguard_hooks import read_config

        for file in (file for file in self.files(setup) if file.path.endswith("mcp.json")):
            if read_config(file)["mcpServers"][setup.server_name].get("disabled"):
                return f"Our server is off: switch {setup.server_name} on in TRAE's Settings > MCP."
        return ""

    def consent_step(self, setup: Setup) -> str:
        step = "In TRAE, open Settings > Hooks, enable them and choose local execution."
        return "" if setup.last_event() else step

    def decode(self, kind: EventKind, payload: dict[str, Any]) -> Event | None:
        event = super().decode(kind, payload)
        return event and event._replace(launch_folder=os.environ.get("TRAE_PROJECT_DIR", ""))

    def native_memory(self, event: Event) -> list[str]:
        return [os.path.join(edition.folder, "memory") for edition in _editions()]

    def native_notes(self) -> dict[str, str | None]:
        from .slugs import notes_by_project

        found: dict[str, str | None] = {}
        for memory in (os.path.join(edition.folder, "memory") for edition in _installed()):
            if os.path.isfile(profile := os.path.join(memory, "user_profile.md")):
                found[profile] = ""
            found |= notes_by_project(os.path.join(memory, "projects"), "project_memory.md")
        return found

    def loads(self, path: str, root: str, folder: str) -> bool:
        from .loading import is_attached_rule, is_under

        # AGENTS.md and CLAUDE.md depend on a setting that we cannot read.
        return is_under(path, root and os.path.join(root, ".trae", "rules")) and is_attached_rule(path)

    def native_place(self, folder: str) -> NativePlace | None:
        from memoryguard_hooks import NativePlace

        # How it names a project's folder is not documented, so only its existing files are added to.
        return next((NativePlace(path) for path, of in self.native_notes().items() if of == folder), None)

    def native_step(self, setup: Setup) -> str:
        # No file shows the switch, so this goes with the other step in its settings.
        return "" if setup.last_event() else "In its settings, also switch Memory off."

    def said(self, event: Event) -> str:
        # Its own record of chats is encrypted.
        return event.prompt if event.kind == "prompt" else text_field(event.payload, "last_assistant_message")

    def server_folders(self) -> list[str]:
        return [each for each in (os.environ.get("MEMORYGUARD_FOLDER", ""), os.getcwd()) if "${" not in each]


def _rules(setup: Setup, edition: Edition) -> ConfigFile:
    """`user_rules` is a folder in most versions, and one file in others."""
    from memoryguard_hooks import ConfigFile

    folder = os.path.join(edition.folder, "user_rules")
    for single in (folder, f"{folder}.md"):
        if os.path.isfile(single) and not os.path.isdir(folder):
            return ConfigFile(single, "markdown", (setup.redirect_rules(),))
    block = setup.redirect_rules()._replace(front_matter="---\nalwaysApply: true\n---\n")
    return ConfigFile(os.path.join(folder, "memoryguard.md"), "markdown", (block,))

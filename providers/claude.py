"""Claude Code."""

from __future__ import annotations

import contextlib
import json
import os
import re
from functools import partial

from memoryguard_hooks import CallOrigin, Event, EventKind, NestedHooksProvider, Provider, hookimpl
from memoryguard_hooks.hosts.launcher import FOLDER_VARIABLE
from memoryguard_hooks.system.hints import TYPE_CHECKING, Any
from memoryguard_hooks.text.tilde import with_home

if TYPE_CHECKING:
    from memoryguard_hooks import ConfigFile, Entry, Hooks, NativePlace, Setup, StepReader, Watcher
    from memoryguard_hooks.hosts.marketplace import Listing
    from memoryguard_hooks.hosts.provider import ContextReader
    from memoryguard_hooks.hosts.transcripts import RowReader

EVENTS: dict[EventKind, str] = {**NestedHooksProvider.events, "failed": "PostToolUseFailure"}


@hookimpl
def memoryguard_providers() -> list[Provider]:
    return [Claude()]


class Claude(NestedHooksProvider):
    name = "claude"
    title = "Claude Code"
    executable = "claude"
    folder_variable, usual_folder = "CLAUDE_CONFIG_DIR", "~/.claude"
    hiding_variable = "CLAUDE_CODE_SUBPROCESS_ENV_SCRUB"
    off_switch = r"disableAllHooks\W+(?i:true)|memoryguard@memoryguard\W+(?i:false)"
    on_switch = r"memoryguard@memoryguard\W+true"
    oldest_version, fails_open_until = (2, 1, 139), (2, 1, 240)
    unwanted_keys = ("async", "asyncRewake", "if", "once", "shell", "args")
    fails_closed = True
    asks_user = True
    measures_usage = True
    skips_repeats = True
    guarded_tools = ("Bash", "PowerShell", "Write", "Edit", "MultiEdit", "NotebookEdit", "Monitor")
    shell_tools = ("Bash", "PowerShell", "Monitor")
    reading_tools = ("Read",)
    events = EVENTS
    machine_prompts = (
        *("<task-notification", "<command-", "<local-command-", "<bash-", "<user-prompt-submit-hook"),
        *("<teammate-message", "<cross-session-message", "<agent-message", "<channel ", "<channel>"),
        *("<wake ", "<relay ", "<tick>", "<event nonce=", "<fork-boilerplate", "<scheduled-task"),
        *("[SYSTEM NOTIFICATION", "[SCHEDULED TASK", "[MESSAGE FROM NON-USER", "[TALK FROM A VOICE CALL"),
        *("Another Claude session sent a message", "A peer session sent a message"),
        *("The coordinator sent a message", "Activity was observed in the bound conversation"),
        *("Stop hook feedback:", "[Request interrupted by user"),
        "This session is being continued from a previous conversation",
    )
    added_tags = ("system-reminder", "system-note", "ide_opened_file", "ide_selection", "ide_diagnostics")

    def config_folder(self) -> str:
        return os.path.abspath(with_home(os.environ.get(self.folder_variable) or self.usual_folder))

    def state_file(self) -> str:
        if os.path.exists(legacy := os.path.join(self.config_folder(), ".config.json")):
            return legacy  # While it is there, the host reads no other.
        return self._usual_state_file()

    def _usual_state_file(self) -> str:
        folder = self.config_folder() if os.environ.get(self.folder_variable) else with_home("~")
        return os.path.join(folder, ".claude.json")

    def present(self) -> bool:
        return super().present() or os.path.exists(self.state_file())

    def files(self, setup: Setup) -> list[ConfigFile]:
        from memoryguard_hooks import ConfigFile, Member, Override

        folder, state = self.config_folder(), self.state_file()
        settings = (self.hooks(setup), Member(("permissions", "allow"), f"mcp__{setup.server_name}"))
        native_off = (Override(("autoMemoryEnabled",), False),) if setup.take_over else ()
        return [
            ConfigFile(state, "json", (self.server(setup),), lock=f"{state}.lock"),
            ConfigFile(os.path.join(folder, "settings.json"), "json", (*settings, *native_off)),
            ConfigFile(os.path.join(folder, "CLAUDE.md"), "markdown", (setup.redirect_rules(),)),
        ]

    def former_files(self, setup: Setup) -> list[ConfigFile]:
        from memoryguard_hooks import ConfigFile

        usual = self._usual_state_file()
        return [] if usual == self.state_file() else [ConfigFile(usual, "json", (self.server(setup),))]

    def project_files(self, setup: Setup, folder: str) -> list[ConfigFile]:
        from memoryguard_hooks import ConfigFile

        state = self.state_file()
        return [
            ConfigFile(state, "json", (self.server(setup, "projects", folder),), lock=f"{state}.lock"),
            ConfigFile(os.path.join(folder, ".mcp.json"), "json", (self.server(setup),)),
            *(ConfigFile(path, "json", (self.hooks(setup),)) for path in _project_settings(folder)),
        ]

    def server(self, setup: Setup, *parent: str) -> Entry:
        # It fills this in even where it hides the variable itself.
        told = {} if setup.pinned else {FOLDER_VARIABLE: f"${{{self.folder_variable}:-}}"}
        # Without alwaysLoad the model sees only our tools' names, and has to search for the rest.
        return setup.server_at(*parent, "mcpServers", **setup.server(**told), type="stdio", alwaysLoad=True)

    def listing(self) -> Listing:
        from .claude_listing import ClaudeListing

        return ClaudeListing(self)

    def hooks(self, setup: Setup) -> Hooks:
        hooks = super().hooks(setup)
        if setup.pinned:  # 0.1.0 did not guard it.
            guard = hooks.events[EVENTS["guard"]][0]
            guard["matcher"] = guard["matcher"].removesuffix("|Monitor")
        return hooks

    def handler(self, setup: Setup, kind: EventKind) -> dict[str, Any]:
        handler = super().handler(setup, kind) | ({"onFailure": "block"} if kind == "guard" else {})
        if setup.pinned:
            command, *arguments = setup.command(kind)
            return handler | {"command": command, "args": arguments}
        # Never with args: no program is on every system, and a host that borrows these hooks can drop them.
        return handler | {"command": setup.shell_command(kind, in_sh=True)}

    def decode(self, kind: EventKind, payload: dict[str, Any]) -> Event | None:
        # Cursor and TRAE also run these hooks. Their own providers handle their events.
        if payload.keys() & {"cursor_version", "workspace_roots"} or "TRAE_PROJECT_DIR" in os.environ:
            return None
        event = super().decode(kind, payload)
        return event and event._replace(launch_folder=os.environ.get("CLAUDE_PROJECT_DIR", ""))

    def typed(self, prompt: str) -> str:
        words = super().typed(prompt)
        if "</pasted_content" in words:  # What was pasted is the person's, but the tags around it are not.
            return re.sub(r'<pasted_content id="\w+">\n?|\n?</pasted_content(?: id="\w+")?>', "", words)
        return words

    def watcher(self, event: Event) -> Watcher:
        interface = os.environ.get("CLAUDE_CODE_ENTRYPOINT", "cli")
        # Older releases do not say whether anybody is there.
        attended = interface.startswith(("cli", "claude-vscode", "claude-desktop"))
        if os.environ.get("CLAUDE_CODE_SESSION_ATTENDED", "1" if attended else "0") == "0":
            return "nobody"
        return "host" if interface == "cli" else "chat"  # Only the terminal shows a hook's message.

    def objected(self, event: Event) -> bool:
        if event.kind != "prompt":
            return False
        from .claude_rows import objected

        return objected(self.context_transcript(event), event.prompt)

    def tool_call(self, event: Event, tool: str, tool_input: dict[str, Any]) -> Event:
        event = super().tool_call(event, tool, tool_input)
        return event._replace(powershell=tool == "PowerShell")

    def native_memory(self, event: Event) -> list[str]:
        config, project = self.config_folder(), event.launch_folder or event.cwd
        usual = [os.path.join(config, "projects", "*", "memory"), os.path.join(config, "agent-memory")]
        # A subagent keeps its own in the project, or in the worktree that it was given.
        subagents = [path for folder in {project, event.cwd} if folder for path in _agent_memory(folder)]
        return [*usual, *subagents, *self._moved_memory(project)]

    def native_notes(self) -> dict[str, str | None]:
        from .slugs import known_folders, notes_by_project

        projects = os.path.join(self.config_folder(), "projects")
        others = {path: folder for folder in known_folders(projects) for path in _agent_memory(folder)}
        everywhere = [os.path.join(self.config_folder(), "agent-memory"), *self._moved_memory("")]
        others |= dict.fromkeys(everywhere, "")
        found = {path: folder for path, folder in others.items() if os.path.isdir(path)}
        return notes_by_project(projects, "memory") | found

    def loads(self, path: str, root: str, folder: str) -> bool:
        from .claude_instructions import loads

        return loads(path, root, folder, self.config_folder())

    def native_place(self, folder: str) -> NativePlace | None:
        from memoryguard_hooks import NativePlace

        from .slugs import slug_of

        usual = folder and os.path.join(self.config_folder(), "projects", slug_of(folder), "memory")
        # Only the user's own setting counts: a repository must not choose where their notes are written.
        memory = next(iter(self._moved_memory("")), usual)
        return NativePlace(os.path.join(memory, "MEMORY.md"), memory) if memory else None

    def native_step(self, setup: Setup) -> str:
        on, path = self._auto_memory(setup.workspace)
        if on and path in _project_settings(setup.workspace):
            return f"Its own memory is on in this project: remove autoMemoryEnabled from {path}."
        return "Its own memory is still on: `memoryguard setup` takes it over." * on

    def _auto_memory(self, project: str) -> tuple[bool, str]:
        """Whether its own memory is on, and the most local file that says so."""
        for path, settings in reversed(self.settings(project).items()):
            if "autoMemoryEnabled" in settings:
                return bool(settings["autoMemoryEnabled"]), path
        return True, ""

    def _moved_memory(self, project: str) -> list[str]:
        named = (str(each.get("autoMemoryDirectory", "")) for each in self.settings(project).values())
        return [folder for folder in map(with_home, named) if os.path.isabs(folder)]

    def call_origin(self, meta: dict[str, Any]) -> CallOrigin | None:
        tool_use_id = meta.get("claudecode/toolUseId")
        return CallOrigin(tool_use_id) if isinstance(tool_use_id, str) else None

    def transcripts(self) -> list[str]:
        from memoryguard_hooks.hosts.transcripts import transcripts_under

        return transcripts_under(os.path.join(self.config_folder(), "projects"))

    def transcripts_of(self, event: Event) -> list[str]:
        from memoryguard_hooks.hosts.transcripts import transcripts_under

        own = super().transcripts_of(event)
        folders = [os.path.join(path.removesuffix(".jsonl"), "subagents") for path in own]
        return own + [path for folder in folders for path in transcripts_under(folder)]

    def transcript_reader(self) -> RowReader:
        from .claude_rows import read

        return partial(read, self.typed)

    def step_reader(self) -> StepReader:
        from .claude_steps import reader

        return reader(self)

    def context_transcript(self, event: Event) -> str:
        path = "".join(super().transcripts_of(event))
        if path and event.subagent:
            return os.path.join(path.removesuffix(".jsonl"), "subagents", f"agent-{event.subagent}.jsonl")
        return path

    def context_reader(self) -> ContextReader:
        from .claude_context import read

        return read

    def may_be_subagents(self, event: Event) -> bool:
        return not event.subagent and event.payload.get("source") == "compact"

    def switched_off(self, setup: Setup) -> str:
        from .claude_switches import switched_off

        return switched_off(setup, self.settings(setup.workspace), self.state_file())

    def switch_files(self, folder: str) -> list[str]:
        return [os.path.join(self.config_folder(), "settings.json"), *_project_settings(folder)]

    def settings(self, project: str) -> dict[str, dict[str, Any]]:
        """The settings that the host would use, least local first. It ignores a file that does not parse."""
        found = {}
        for path in self.switch_files(project):
            with contextlib.suppress(OSError, ValueError, TypeError), open(path, "rb") as file:
                found[path] = dict(json.load(file))
        return found


def _agent_memory(folder: str) -> list[str]:
    return [os.path.join(folder, ".claude", name) for name in ("agent-memory", "agent-memory-local")]


def _project_settings(folder: str) -> list[str]:
    return [
        os.path.join(folder, ".claude", name) for name in ("settings.json", "settings.local.json") if folder
    ]

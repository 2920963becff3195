"""OpenAI Codex CLI."""

from __future__ import annotations

import contextlib
import os
import re
import time
from functools import partial

from memoryguard_hooks import (
    CallOrigin,
    Event,
    EventKind,
    FileWrite,
    NestedHooksProvider,
    Provider,
    hookimpl,
    text_field,
)
from memoryguard_hooks.system.hints import TYPE_CHECKING, Any
from memoryguard_hooks.system.home import size
from memoryguard_hooks.text.tilde import with_home

if TYPE_CHECKING:
    from memoryguard_hooks import ConfigFile, Entry, NativePlace, Setup, StepReader, Watcher
    from memoryguard_hooks.hosts.marketplace import Listing
    from memoryguard_hooks.hosts.provider import ContextReader
    from memoryguard_hooks.hosts.transcripts import RowReader

# The editor and the app put their context first, under headings, and then this one.
_REQUEST = r"(?m)^## My request(?: for Codex)?:"
_CONTEXTS = (
    *("# Context from my IDE setup:", "# Files mentioned by the user:", "# Response annotations:"),
    "## My request:",
)
# A hook's text is cut at 10,000 bytes, less than a full pack in Japanese, unless its handler lifts the cap.
# A change to a handler would cost the user's trust in it.
_UNCAPPED = ("session", "subagent", "prompt", "after", "failed")
_CAP_BYTES = 10_000
_NOTES = os.path.join("extensions", "ad_hoc", "notes")
_INSTRUCTION_BYTES = 32_768  # A project's files share these, and the rest is cut off.
EVENTS: dict[EventKind, str] = {
    **NestedHooksProvider.events,
    "failed": "PostToolUse",  # It comes after every command.
    "compact": "PostCompact",  # No start follows the compaction of a subagent.
}
# With only the last two off, it still starts the thread that rewrites its notes.
_MEMORY_SWITCHES = (("features", "memories"), ("memories", "use_memories"), ("memories", "generate_memories"))


@hookimpl
def memoryguard_providers() -> list[Provider]:
    return [Codex()]


class Codex(NestedHooksProvider):
    name = "codex"
    title = "Codex"
    executable = "codex"
    folder_variable, usual_folder = "CODEX_HOME", "~/.codex"
    off_switch = (
        r"(?m)\b(?:codex_)?hooks *= *false"
        r"|^\[(?:.{0,99}memoryguard|hooks\.state\.).*(?:\n(?!\[).*)*?\n *enabled *= *false"
    )
    on_switch = r"\[plugins\..memoryguard@"
    fails_open_until = (0, 155, 1)
    fails_closed = True
    measures_usage = True
    instructs_subagents = True
    limits = ("`codex exec` does not print a hook's notices, so they wait for an interactive session.",)
    events = EVENTS
    guarded_tools = ("Bash", "apply_patch")
    memory_tools = ("memoriesadd_ad_hoc_note",)  # A hook gets the namespace and the name run together.
    machine_prompts = (
        *("<subagent_notification", "<hook_prompt", "<turn_aborted", "<user_shell_command", "<heartbeat>"),
        *("<codex_delegation", "<codex_internal_context", "# AGENTS.md instructions"),
    )
    added_tags = ("environment_context", "user_instructions", "in-app-browser-context", "skill")

    def config_folder(self) -> str:
        # Codex resolves links in an explicit home only, and its trust records hold the path that results.
        explicit = os.environ.get(self.folder_variable)
        if explicit:
            return os.path.realpath(with_home(explicit))
        return os.path.normpath(with_home(self.usual_folder))  # On Windows, with one kind of slash.

    def _path(self, name: str) -> str:
        return os.path.join(self.config_folder(), name)

    def files(self, setup: Setup) -> list[ConfigFile]:
        from memoryguard_hooks import ConfigFile, Override

        native_off = [Override(switch, False) for switch in _MEMORY_SWITCHES if setup.take_over]
        instructions = [self._path("AGENTS.md")]
        override = self._path("AGENTS.override.md")
        if size(override):  # It hides AGENTS.md for as long as it lasts.
            instructions.append(override)
        return [
            ConfigFile(self._path("config.toml"), "toml", (self.server(setup), *native_off)),
            ConfigFile(self._path("hooks.json"), "json", (self.hooks(setup),)),
            *(ConfigFile(path, "markdown", (setup.redirect_rules(),)) for path in instructions),
        ]

    def project_files(self, setup: Setup, folder: str) -> list[ConfigFile]:
        from memoryguard_hooks import ConfigFile

        return [
            ConfigFile(os.path.join(folder, ".codex", "config.toml"), "toml", (self.server(setup),)),
            ConfigFile(os.path.join(folder, ".codex", "hooks.json"), "json", (self.hooks(setup),)),
        ]

    def server(self, setup: Setup) -> Entry:
        # It filters a server's environment, and the launcher has to know the profile.
        passed = {} if setup.pinned else {"env_vars": [self.folder_variable]}
        # Otherwise the model sees no tool of ours until it searches for one.
        entry = setup.server_at("mcp_servers", **passed, omit_tools_from=["deferred"])
        return entry._replace(open_lists=tuple(passed))

    def listing(self) -> Listing:
        from .codex_listing import CodexListing

        return CodexListing(self)

    def handler(self, setup: Setup, kind: EventKind) -> dict[str, Any]:
        uncapped = {"additionalContextLimit": 0} if kind in _UNCAPPED else {}
        gate = {"onFailure": "block"} if kind == "guard" else {}
        handler = {**super().handler(setup, kind), **uncapped, **gate}
        if not setup.pinned:
            handler["command"], handler["commandWindows"] = setup.split_commands(kind)
        return handler

    def decode(self, kind: EventKind, payload: dict[str, Any]) -> Event | None:
        event = super().decode(kind, payload)
        if event and kind == "compact" and not event.subagent:
            return None
        if event and os.path.join(os.path.realpath(event.cwd), "").startswith(self._memories()):
            # Codex's own consolidation thread works here: no person's prompt, and no project.
            return event._replace(machine=True) if kind == "guard" else None
        return event

    def output(self, payload: dict[str, Any]) -> str:
        return text_field(payload, "tool_response")

    def has_failed(self, event: Event) -> bool:
        from .codex_exits import has_failed

        return has_failed(self.context_transcript(event), event.tool_use_id)

    def typed(self, prompt: str) -> str:
        words = super().typed(prompt)
        headed = words.startswith(_CONTEXTS)
        if headed or (words.startswith(("#", "<")) and "## My request for Codex:" in words):
            *context, request = re.split(_REQUEST, words)  # The last one, since a selection can hold any.
            if context or headed:
                return request.strip() if context else ""
        return words

    def watcher(self, event: Event) -> Watcher:
        from .codex_surface import watcher

        return watcher(event.payload)

    def objected(self, event: Event) -> bool:
        if event.kind != "prompt":
            return False
        from .codex_rows import objected

        return objected(self.context_transcript(event), event.payload.get("turn_id"))

    def _memory_folders(self) -> list[str]:
        return [self._path("memories"), self._path("memories_v2")]

    def _memories(self) -> tuple[str, ...]:
        """How the paths in those folders begin."""
        return tuple(os.path.join(os.path.realpath(folder), "") for folder in self._memory_folders())

    def tool_call(self, event: Event, tool: str, tool_input: dict[str, Any]) -> Event:
        if tool in self.memory_tools:
            path = os.path.join(self._memory_folders()[0], _NOTES, "note.md")
            return event._replace(writes=(FileWrite(path, text_field(tool_input, "note")),))
        event = super().tool_call(event, tool, tool_input)
        return event._replace(patch=event.command, command="") if tool == "apply_patch" else event

    def native_memory(self, event: Event) -> list[str]:
        return self._memory_folders()

    def native_notes(self) -> dict[str, str | None]:
        # The rest of the folder is raw material for these.
        names = ("MEMORY.md", "memory_summary.md", _NOTES)
        paths = (os.path.join(folder, name) for folder in self._memory_folders() for name in names)
        return {path: "" for path in paths if os.path.exists(path)}

    def native_lines(self, text: str) -> list[tuple[str | None, str]]:
        from .codex_notes import placed

        return placed(text)

    def loads(self, path: str, root: str, folder: str) -> bool:
        from .loading import down_to, is_among

        override = self._path("AGENTS.override.md")
        files, room = [override if size(override) else self._path("AGENTS.md")], _INSTRUCTION_BYTES
        for each in down_to(folder, root):
            override = os.path.join(each, "AGENTS.override.md")
            file = override if os.path.exists(override) else os.path.join(each, "AGENTS.md")
            if (room := room - size(file)) >= 0:
                files.append(file)
        return is_among(path, files)

    def native_place(self, folder: str) -> NativePlace | None:
        from memoryguard_hooks import NativePlace

        memories = self._memory_folders()[self._config("memories", "version") == "v2"]
        # It loads the summary in every project, and folds these notes in when it next rewrites that.
        # It would discard a summary without the head, which is the same in both versions.
        return NativePlace(os.path.join(memories, "memory_summary.md"), os.path.join(memories, _NOTES), "v1")

    def native_step(self, setup: Setup) -> str:
        on = self._config("features", "memories") and self._config("memories", "use_memories") is not False
        return "Its own memory is still on: `memoryguard setup` takes it over." if on else ""

    def _config(self, table: str, key: str) -> object:
        from memoryguard_hooks import ConfigFile, read_config

        values = read_config(ConfigFile(self._path("config.toml"), "toml", ())).get(table)
        return values.get(key) if isinstance(values, dict) else None

    def call_origin(self, meta: dict[str, Any]) -> CallOrigin | None:
        call, session, thread = (str(meta.get(key) or "") for key in ("callId", "sessionId", "threadId"))
        return CallOrigin(call, session, "" if thread == session else thread) if call else None

    def transcripts(self) -> list[str]:
        from memoryguard_hooks.hosts.transcripts import transcripts_under

        return transcripts_under(self._path("sessions")) + transcripts_under(self._path("archived_sessions"))

    def transcripts_of(self, event: Event) -> list[str]:
        found = super().transcripts_of(event)
        today = os.path.join(self._path("sessions"), *time.strftime("%Y %m %d").split())
        # A subagent's rollout is a later one, whose first line names the session.
        for own_folder, own in map(os.path.split, found[:]):
            for folder in {own_folder, today}:
                later = [name for name in os.listdir(folder) if name > own] if os.path.isdir(folder) else []
                paths = (os.path.join(folder, name) for name in later)
                found += [path for path in paths if _opens_with(path, event.session)]
        return found

    def transcript_reader(self) -> RowReader:
        from .codex_rows import read

        return partial(read, self.typed, self._memories(), self._path("sessions"))

    def step_reader(self) -> StepReader:
        from .codex_steps import reader

        return reader()

    def context_transcript(self, event: Event) -> str:
        return "".join(super().transcripts_of(event))

    def context_reader(self) -> ContextReader:
        from .codex_context import read

        return partial(read, self._path("sessions"))

    def carries(self, kind: EventKind, text: str) -> bool:
        return kind in _UNCAPPED or len(text.encode()) <= _CAP_BYTES

    def switched_off(self, setup: Setup) -> str:
        from .codex_trust import switched_off

        return switched_off(self._path("config.toml"), setup)

    def switch_files(self, folder: str) -> list[str]:
        return [self._path("config.toml"), *[os.path.join(folder, ".codex", "config.toml")] * bool(folder)]

    def consent_step(self, setup: Setup) -> str:
        from .codex_trust import consent_step

        return consent_step(self._path("config.toml"), self._path("hooks.json"), setup)


def _opens_with(path: str, session: str) -> bool:
    with contextlib.suppress(OSError), open(path, "rb") as file:
        head = file.readline(2000).decode(errors="replace")
        return any(f'"{key}":"{session}"' in head for key in ("session_id", "parent_thread_id"))
    return False

"""Cursor. Written from its documentation and users' reports, and not run against the real host."""

from __future__ import annotations

import contextlib
import json
import os
import re
from functools import partial

from memoryguard_hooks import Event, EventKind, NestedHooksProvider, Provider, Reply, hookimpl, text_field
from memoryguard_hooks.hosts.events import TOOL_KINDS
from memoryguard_hooks.system.hints import TYPE_CHECKING, Any
from memoryguard_hooks.system.platforms import is_windows
from memoryguard_hooks.text.tilde import with_home

if TYPE_CHECKING:
    from memoryguard_hooks import ConfigFile, Hooks, Setup, StepReader
    from memoryguard_hooks.hosts.marketplace import Listing
    from memoryguard_hooks.hosts.transcripts import RowReader

# Only the generic tool events, since a shell or MCP call fires a specific one as well.
EVENTS: dict[EventKind, str] = {
    "session": "sessionStart",
    "prompt": "beforeSubmitPrompt",
    "guard": "preToolUse",
    "call": "preToolUse",
    "after": "postToolUse",
    "failed": "postToolUseFailure",
    "compact": "preCompact",
    "stop": "stop",
}


@hookimpl
def memoryguard_providers() -> list[Provider]:
    return [Cursor()]


class Cursor(NestedHooksProvider):
    name = "cursor"
    title = "Cursor"
    executable = "cursor"
    limits = (
        "Rules cannot reach its subagents, and cloud agents run no user hooks.",
        "It has no dependable user-level rules file, so rules go by hook, which older versions may drop.",
        "It asks before each MCP call unless you allow our tools, and `agent -p` fires no prompt hook.",
    )
    fails_closed = True
    shows_notices = False
    reliable_start = False
    context_at_guard = False
    reaches_subagents = False
    redirect_by_hook = True
    pipes_through_powershell = True
    context_limit = 9_000
    events = EVENTS
    guarded_tools = ("Shell", "Write", "Edit", "StrReplace", "Delete", "ApplyPatch")
    shell_tools = ("Shell",)
    reading_tools = ("Read",)
    added_tags = (
        *("timestamp", "user_info", "rules", "attached_files", "additional_data", "external_links"),
        *("open_and_recently_viewed_files", "git_status", "image_files", "agent_skills", "cursor_commands"),
        *("system_reminder", "system_notification"),
    )
    typed_tag = "user_query"

    def config_folder(self) -> str:
        return os.path.join(with_home("~"), ".cursor")

    def files(self, setup: Setup) -> list[ConfigFile]:
        from memoryguard_hooks import Default

        server, hooks = self.project_files(setup, with_home("~"))
        return [server, hooks._replace(wants=(Default(("version",), 1), *hooks.wants))]

    def project_files(self, setup: Setup, folder: str) -> list[ConfigFile]:
        from memoryguard_hooks import ConfigFile

        entry = setup.server(MEMORYGUARD_FOLDER="${workspaceFolder}")
        server = setup.server_at("mcpServers", type="stdio", **entry)
        return [
            ConfigFile(os.path.join(folder, ".cursor", "mcp.json"), "jsonc", (server,)),
            ConfigFile(os.path.join(folder, ".cursor", "hooks.json"), "jsonc", (self.hooks(setup),)),
        ]

    def listing(self) -> Listing:
        from .cursor_listing import CursorListing

        return CursorListing(self)

    def hooks(self, setup: Setup) -> Hooks:
        from memoryguard_hooks import Hooks

        guarded = f"^({'|'.join(self.guarded_tools)})$"
        extras: dict[str, dict[str, Any]] = {
            "guard": {"matcher": guarded, "timeout": 30, "failClosed": True},
            "call": {"matcher": f"^(MCP:{setup.writing_tools}|CallMcpTool)$"},
            "after": {"matcher": f"^({'|'.join(self.guarded_tools + self.reading_tools)})$"},
            "failed": {"matcher": "^Shell$"},
        }
        handlers: dict[str, list[dict[str, Any]]] = {}
        for kind, name in self.events.items():
            handler = {"command": setup.shell_command(kind), "timeout": setup.timeout, **extras.get(kind, {})}
            handlers.setdefault(name, []).append(handler)
        return Hooks(("hooks",), handlers, setup.owns)

    def consent_step(self, setup: Setup) -> str:
        linked = os.path.islink(self.config_folder()) or os.path.islink(f"{self.config_folder()}/hooks.json")
        if linked and not setup.last_event():
            return "Cursor's CLI refuses a linked hooks.json: make it a real file."
        return ""

    def decode(self, kind: EventKind, payload: dict[str, Any]) -> Event | None:
        if text_field(payload, "hook_event_name", required=True) != self.events.get(kind):
            return None
        gated = kind in TOOL_KINDS
        tool, tool_input = text_field(payload, "tool_name", required=gated), _tool_input(payload)
        if gated and (not self.watches(kind, tool) or payload.get("failure_type") == "permission_denied"):
            return None
        roots = [_path(str(root)) for root in payload.get("workspace_roots") or []]
        roots = [root for root in roots if "\ufffd" not in root]  # A code page has lost a part of its name.
        cwd = (
            _path(text_field(tool_input, "working_directory") or text_field(payload, "cwd")) if gated else ""
        )
        cwd = "" if "\ufffd" in cwd else cwd
        event = Event(
            kind,
            payload,
            session=text_field(payload, "conversation_id", required=True),
            # Never the process's own folder, which is ~/.cursor.
            cwd=cwd or next(iter(roots), "") or _path(os.environ.get("CURSOR_PROJECT_DIR", "")),
            prompt=text_field(payload, "prompt", required=kind == "prompt"),
            tool_use_id=text_field(payload, "tool_use_id"),
            arguments=tool_input.get("arguments") if tool == "CallMcpTool" else tool_input,
            continued=bool(payload.get("loop_count")),
        )
        if not gated:
            return event
        event = self.tool_call(event, tool, tool_input)
        event = event._replace(
            writes=tuple(write._replace(path=_path(write.path)) for write in event.writes),
            reads=tuple(map(_path, event.reads)),
            output=self.output(payload) if tool in self.shell_tools else "",
        )
        # Of several roots, the one that holds the file or the command decides.
        place = (
            os.path.normcase([*(write.path for write in event.writes), *event.reads, event.cwd][0]) + os.sep
        )
        holders = [root for root in roots if place.startswith(os.path.join(os.path.normcase(root), ""))]
        return event._replace(launch_folder=max(holders, key=len, default=next(iter(roots), "")))

    def tool_call(self, event: Event, tool: str, tool_input: dict[str, Any]) -> Event:
        if tool == "ApplyPatch":
            texts = (text for text in tool_input.values() if isinstance(text, str))
            return event._replace(patch="\n".join(texts))
        return super().tool_call(event, tool, tool_input)

    def output(self, payload: dict[str, Any]) -> str:
        """Its documentation does not say which event a command's failure fires, so both are read."""
        result = payload.get("tool_output")
        with contextlib.suppress(ValueError):
            result = json.loads(result) if isinstance(result, str) else result
        if isinstance(result, dict) and result.get("exitCode"):
            return "\n".join(text_field(result, key) for key, text in result.items() if isinstance(text, str))
        return text_field(payload, "error_message")

    def typed(self, prompt: str) -> str:
        words = super().typed(prompt)
        # Its tags are many and change. With no `typed_tag` around it, a block like these is one of them.
        host_made = self.typed_tag not in prompt and re.fullmatch(r"(?s)<[a-z]+_\w+[\s>].*</\w+>", words)
        return "" if host_made else words

    def objected(self, event: Event) -> bool:
        return event.kind == "stop" and event.payload.get("status") == "aborted"

    def encode(self, kind: EventKind, reply: Reply) -> dict[str, Any]:
        # Always one object: under failClosed, silence blocks.
        if reply.deny:  # Which of these reaches the model differs between versions.
            return {"permission": "deny"} | dict.fromkeys(
                ("user_message", "agent_message", "additional_context"), reply.deny
            )
        output: dict[str, Any] = {"additional_context": reply.context} if reply.context else {}
        if kind in ("guard", "call"):
            output["permission"] = "allow"
        elif kind == "prompt":
            output["continue"] = True
        return output

    def sample_payload(self, kind: EventKind, folder: str) -> dict[str, Any]:
        return super().sample_payload(kind, folder) | {
            "conversation_id": "probe",
            "workspace_roots": [folder],
        }

    def transcripts(self) -> list[str]:
        from glob import escape, glob

        # No deeper: a subagent's transcript holds neither a person's words nor token counts.
        top = os.path.join(escape(self.config_folder()), "projects", "*", "agent-transcripts")
        found = [*glob(os.path.join(top, "*.jsonl")), *glob(os.path.join(top, "*", "*.jsonl"))]
        # Its older text form does not say where thinking or a tool's output ends. An import names it.
        names = {os.path.basename(path).removesuffix("jsonl") for path in found}
        texts = glob(os.path.join(top, "*.txt"))
        return found + [path for path in texts if os.path.basename(path).removesuffix("txt") not in names]

    def transcripts_of(self, event: Event) -> list[str]:
        return list(map(_path, super().transcripts_of(event)))

    def transcript_reader(self) -> RowReader:
        from .cursor_rows import read

        return partial(read, self.typed)

    def loads(self, path: str, root: str, folder: str) -> bool:
        from .loading import is_attached_rule, is_under

        if not is_under(path, root):
            return False
        if path.endswith(".mdc"):
            return os.path.join("", ".cursor", "rules", "") in path and is_attached_rule(path)
        return os.path.basename(path) == "AGENTS.md" or path == os.path.join(root, ".cursorrules")

    def step_reader(self) -> StepReader:
        from .cursor_steps import reader

        return reader(self)

    def server_folders(self) -> list[str]:
        named = [
            os.environ.get("MEMORYGUARD_FOLDER", ""),
            *os.environ.get("WORKSPACE_FOLDER_PATHS", "").split(","),
        ]
        # The variable may be left unexpanded, or name the folder of the file that it stands in.
        return [
            _path(each) for each in (*named, os.getcwd()) if "${" not in each and each != self.config_folder()
        ]


def _tool_input(payload: dict[str, Any]) -> dict[str, Any]:
    value = payload.get("tool_input") or {}
    if isinstance(value, str):
        value = json.loads(value) if value.lstrip().startswith("{") else {"patch": value}
    if not isinstance(value, dict):
        raise ValueError("tool_input is not an object")
    return value


def _path(text: str) -> str:
    """Windows paths arrive as /c:/Users/..., with the drive letter in either case."""
    if not (match := re.match(r"/?([A-Za-z]):(?=[/\\])", text)):
        return text
    return f"{'' if is_windows() else '/'}{match[1].upper()}:{text[match.end() :]}"

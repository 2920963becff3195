"""Conversations that were cut off, and the hand-offs that come of them."""

import re
import uuid
from pathlib import Path

from transcript_support import (
    answered,
    append,
    asked,
    codex_event,
    codex_meta,
    codex_path,
    lines,
    row,
    transcript,
)

from support import Actor

REQUEST = "Add retries to the invoice uploader. Do not touch the billing schema."


def called(tool, error="", printed="ok", **given):
    """The two rows of a Claude Code tool call."""
    key = f"toolu_{uuid.uuid4().hex}"
    use = {"type": "tool_use", "id": key, "name": tool, "input": given}
    result = {"type": "tool_result", "tool_use_id": key, "content": error or printed, "is_error": bool(error)}
    return [row("assistant", message={"role": "assistant", "content": [use]}), asked([result])]


def ran(command, error="", printed="ok"):
    return called("Bash", error, printed, command=command)


def cut_off_claude(name, request=REQUEST):
    rows = [asked(request), answered("I will wrap the call.")]
    rows += called("Write", file_path=str(Path.cwd() / "upload.py"), content="")
    return transcript(name, *rows, *ran("pytest -q", "Exit code 1\nE boom"))


def cut_off_codex(name):
    command = {"command": ["/bin/bash", "-lc", "pytest -q"], "exit_code": 1, "aggregated_output": "E boom\n"}
    items = [
        {"type": "UserMessage", "content": [{"type": "text", "text": REQUEST}]},
        {"type": "AgentMessage", "content": [{"type": "Text", "text": "I will wrap the call."}]},
        {"type": "FileChange", "changes": {str(Path.cwd() / "upload.py"): {}}, "status": "completed"},
        {"type": "CommandExecution", **command},
    ]
    rows = (codex_event("item_completed", item=item | {"id": uuid.uuid4().hex}) for item in items)
    return append(codex_path(name), lines(codex_meta(name), *rows))


def _cursor_row(role, block):
    slug = re.sub(r"[^A-Za-z0-9]", "-", str(Path.cwd())).lstrip("-")
    path = Path.home() / ".cursor" / "projects" / slug / "agent-transcripts" / "s1.jsonl"
    append(path, lines({"role": role, "message": {"content": [block]}}))


def cursor_said(text):
    _cursor_row("user", {"type": "text", "text": f"<user_query>{text}</user_query>"})


def cursor_called(tool, given):
    _cursor_row("assistant", {"type": "tool_use", "name": tool, "input": given})


def digest(agent="codex"):
    return Actor(agent).handoff_read()["text"]


def lines_of(text):
    return dict(re.findall(r"(?m)^- \[(.*?)\] (.*)", text))

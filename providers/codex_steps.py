"""What Codex did, as its rollout shows.

A command or a patch has an item once it has ended. Older releases have only the call and its output.
"""

import json
import re
import shlex
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from memoryguard_hooks import Step, StepReader
from memoryguard_hooks.hosts.steps import checklist
from memoryguard_hooks.hosts.transcripts import block_texts

# A row says what it is near its start.
_HEAD = 600
_SHELLS = ("exec_command", "shell", "shell_command")
_SORTS = {
    **dict.fromkeys((b"UserMessage", b"user_message"), "prompt"),
    **dict.fromkeys((b"AgentMessage", b"agent_message"), "reply"),
    **dict.fromkeys((b"FileChange", b"apply_patch"), "edit"),
    **dict.fromkeys((b"CommandExecution", b"function_call_output", *map(str.encode, _SHELLS)), "command"),
    b"Plan": "plan",
}
_NAME = re.compile(rb'"(?:type|name)": ?"(\w+)"')
_EXIT = re.compile(r"(?m)^(?:Exit code:|Process exited with code) (-?\d+)$")
# In JSON, or in the JavaScript from which newer models call tools.
_PLAN_ITEM = re.compile(r"""step"?\s*:\s*("(?:[^"\\]|\\.)*"|'[^']*')\s*,\s*"?status"?\s*:\s*["'](\w+)""")


def reader() -> StepReader:
    return StepReader(_read, _sort)


def _sort(line: bytes) -> str:
    head = line[:_HEAD]
    if b"update_plan" in head:
        return "plan"
    return next(filter(None, map(_SORTS.get, _NAME.findall(head))), "")


def _read(row: dict[str, Any], notes: dict[str, Any]) -> Iterator[Step]:
    payload, at = row.get("payload", {}), row.get("timestamp", "")
    kind = payload.get("type")
    if row.get("type") == "event_msg" and payload.get("item", payload).get("phase") == "commentary":
        yield Step("commentary", at, "call", "")  # What is said on the way ends no turn.
    elif kind == "item_completed":
        yield from _item(payload["item"], at)
    elif kind in ("function_call", "custom_tool_call"):
        yield from _call(payload, at)
    elif kind in ("function_call_output", "custom_tool_call_output"):
        yield _output(payload["call_id"], at, payload["output"])


def _item(item: dict[str, Any], at: str) -> Iterator[Step]:
    if item["type"] == "Plan":
        yield Step(item["id"], at, "plan", item["text"])
    elif item["type"] == "FileChange" and item["status"] == "completed":
        for path, change in item["changes"].items():
            yield Step(item["id"], at, "write", change.get("move_path") or path)
    elif item["type"] == "CommandExecution" and item.get("exit_code") is not None:
        yield Step(item["id"], at, "command", _line(item["command"]))
        yield _ending(item["id"], at, item["exit_code"], item.get("aggregated_output") or "")


def _call(call: dict[str, Any], at: str) -> Iterator[Step]:
    key, tool, given = call["call_id"], call["name"], call.get("arguments") or call.get("input") or ""
    yield Step(key, at, "call", "")
    if tool == "apply_patch":
        yield Step(key, at, "patch", json.loads(given)["input"] if "arguments" in call else given)
    elif tool in _SHELLS:
        arguments = json.loads(given)
        yield Step(key, at, "command", _line(arguments.get("cmd") or arguments["command"]))
    elif tool == "update_plan" or (tool == "exec" and "tools.update_plan(" in given):
        items = ((_unquoted(text), status) for text, status in _PLAN_ITEM.findall(given))
        if plan := checklist(items):
            yield Step(key, at, "plan", plan)


def _output(key: str, at: str, output: object) -> Step:
    text = "".join(block_texts(output))
    with suppress(ValueError, LookupError, TypeError):
        result = json.loads(text)
        return _ending(key, at, result["metadata"]["exit_code"], result["output"])
    head, _, printed = text.partition("\nOutput:\n")
    if code := _EXIT.search(head):
        return _ending(key, at, int(code[1]), printed)
    return Step(key, at, "call" if "Process running" in head or head.startswith("Success") else "refused", "")


def _ending(key: str, at: str, code: int, printed: str) -> Step:
    if code:
        return Step(key, at, "failed", f"Exit code {code}\n{printed}")
    return Step(key, at, "passed", printed)


def _line(command: str | list[str]) -> str:
    """A command as the model wrote it, without the shell that ran it."""
    if isinstance(command, str):
        return command
    return command[-1] if command[-2:-1] in (["-lc"], ["-c"], ["-Command"]) else shlex.join(command)


def _unquoted(literal: str) -> str:
    return str(json.loads(literal)) if literal[0] == '"' else literal[1:-1]

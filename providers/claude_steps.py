"""What Claude Code did, as its transcript shows."""

import re
from collections.abc import Iterator
from functools import partial
from typing import Any

from memoryguard_hooks import NestedHooksProvider, Step, StepReader
from memoryguard_hooks.hosts.steps import checklist, tool_use
from memoryguard_hooks.hosts.transcripts import block_texts

# A row says what it is near its start.
_HEAD = 1_000
_TOOL = re.compile(rb'"name": ?"(\w+)"')
# Only a command's result says that it is no error.
_ERROR = re.compile(rb'"is_error": ?(true|false)')
_SORTS = {
    **dict.fromkeys((b"Write", b"Edit", b"MultiEdit", b"NotebookEdit"), "edit"),
    **dict.fromkeys((b"Bash", b"PowerShell"), "command"),
    **dict.fromkeys((b"TodoWrite", b"TaskUpdate", b"ExitPlanMode"), "plan"),
}


def reader(provider: NestedHooksProvider) -> StepReader:
    return StepReader(partial(_read, provider), _sort)


def _sort(line: bytes) -> str:
    head = line[:_HEAD]
    if b'"tool_result"' in head:
        if error := _ERROR.search(line):
            return "failure" if error[1] == b"true" else "result"
        return "plan" if b'"Task #' in head else ""
    if b'"assistant"' in head:
        return _SORTS.get(tool[1], "") if (tool := _TOOL.search(head)) else "reply"
    return "prompt" if b'"user"' in head or b'"queued_command"' in head or b'"rewound"' in head else ""


def _read(provider: NestedHooksProvider, row: dict[str, Any], notes: dict[str, Any]) -> Iterator[Step]:
    kind, at = row.get("type"), row.get("timestamp", "")
    # Each prompt by the row that it follows. A second one in the same place takes the first back.
    prompts = notes.setdefault("prompts", {})
    if kind == "last-prompt" and row.get("rewound") and row.get("leafUuid") in prompts:
        yield Step(prompts.pop(row["leafUuid"]), at, "rewind", "")
    if kind not in ("user", "assistant"):
        return
    notes.setdefault("machine", bool(row.get("isSidechain")))
    content = row["message"]["content"]
    if row["message"].get("stop_reason") == "tool_use":
        yield Step(row["uuid"], at, "call", "")
    for block in content if isinstance(content, list) else ():
        if block["type"] == "tool_use":
            yield from tool_use(provider, block["id"], at, block)
            if plan := _plan(block["name"], block["input"], notes):
                yield Step(block["id"], at, "plan", plan)
        elif block["type"] == "tool_result":
            yield from _result(block, at, notes)
    if kind == "user" and row.get("parentUuid") and not row.get("isMeta") and block_texts(content):
        if prompts.get(row["parentUuid"], row["uuid"]) != row["uuid"]:
            yield Step(prompts[row["parentUuid"]], at, "rewind", row["uuid"])
        prompts[row["parentUuid"]] = row["uuid"]


def _result(block: dict[str, Any], at: str, notes: dict[str, Any]) -> Iterator[Step]:
    key, text = block["tool_use_id"], "\n".join(block_texts(block.get("content")))
    if block.get("is_error"):
        yield Step(key, at, "failed" if text.startswith(("Exit code", "Command timed")) else "refused", text)
    elif created := re.match(r"Task #(\w+) created successfully: (.*)", text):
        tasks = notes.setdefault("tasks", {})
        tasks[created[1]] = (created[2], "pending")
        yield Step(key, at, "plan", checklist(tasks.values()))
    else:
        yield Step(key, at, "passed", text)


def _plan(tool: str, given: dict[str, Any], notes: dict[str, Any]) -> str:
    if tool == "TodoWrite":
        return checklist((todo["content"], todo["status"]) for todo in given["todos"])
    if tool == "TaskUpdate" and given["taskId"] in (tasks := notes.get("tasks", {})):
        subject, status = tasks[given["taskId"]]
        tasks[given["taskId"]] = (given.get("subject", subject), given.get("status", status))
        return checklist(tasks.values())
    return str(given.get("plan", "")) if tool == "ExitPlanMode" else ""

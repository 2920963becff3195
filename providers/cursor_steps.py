"""What Cursor did. Its transcript has the calls, and not what came of them."""

from collections.abc import Iterator
from functools import partial
from typing import Any

from memoryguard_hooks import NestedHooksProvider, Step, StepReader
from memoryguard_hooks.hosts.steps import checklist, tool_use


def reader(provider: NestedHooksProvider) -> StepReader:
    return StepReader(partial(_read, provider))


def _read(provider: NestedHooksProvider, row: dict[str, Any], notes: dict[str, Any]) -> Iterator[Step]:
    content = row["message"]["content"] if row.get("role") == "assistant" else None
    for block in content if isinstance(content, list) else ():
        if block["type"] == "tool_use":
            notes["calls"] = notes.get("calls", 0) + 1
            key = f"call {notes['calls']}"
            yield from tool_use(provider, key, "", block)
            if block["name"] == "TodoWrite":
                yield Step(key, "", "plan", _todos(block["input"], notes))


def _todos(given: dict[str, Any], notes: dict[str, Any]) -> str:
    todos = notes["todos"] = notes.get("todos", {}) if given.get("merge") else {}
    for todo in given["todos"]:
        todos.setdefault(todo["id"], {}).update(todo)
    return checklist((todo.get("content", name), todo["status"]) for name, todo in todos.items())

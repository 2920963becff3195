"""What the rows of a Codex rollout mean."""

import json
import os
from collections.abc import Callable, Iterator
from contextlib import suppress

from memoryguard_hooks import Injected, Turn, Usage
from memoryguard_hooks.hosts.provider import UNREADABLE_ROW
from memoryguard_hooks.hosts.transcripts import (
    MAX_LINE,
    Meaning,
    block_texts,
    counted_key,
    last_rows,
    open_transcript,
)
from memoryguard_hooks.system.hints import Any, Literal

from .codex_context import rollouts

_ROLES: dict[str, Literal["user", "assistant"]] = {
    "UserMessage": "user",
    "AgentMessage": "assistant",
    "user_message": "user",
    "agent_message": "assistant",  # Older releases, which give them no ids.
}


def read(
    typed: Callable[[str], str],
    memories: tuple[str, ...],
    sessions: str,
    row: dict[str, Any],
    notes: dict[str, Any],
) -> Iterator[Meaning]:
    kind, payload, at = row.get("type"), row.get("payload", {}), row.get("timestamp", "")
    if kind == "session_meta":
        _begin(payload, notes, memories, sessions)
    elif kind == "token_usage_record":
        notes["recorded"] = True
        yield _usage(payload["response_id"], at, payload.get("usage") or {})
    elif kind == "response_item" and payload.get("role") == "developer":
        for text in block_texts(payload.get("content")):
            # A fork copies the item with its id. Where there is none, copies cannot be told.
            key = f"{payload.get('id') or at}/{len(text)}"
            yield Injected(key, at, text)
    elif kind == "event_msg" and payload["type"] == "token_count":
        if payload.get("info") and not notes.get("recorded"):
            # The event can be repeated, and copied to a fork, but the running total names the reply.
            total = payload["info"]["total_token_usage"]
            key = f"{_root(notes, sessions)}/{total['input_tokens']}/{total['output_tokens']}"
            yield _usage(key, at, payload["info"]["last_token_usage"])
    elif kind == "event_msg" and not notes.get("machine"):
        item = payload["item"] if payload["type"] == "item_completed" else payload
        if role := _ROLES.get(item["type"]):
            text = "\n\n".join(block_texts(item.get("content") or item.get("message")))
            key = item.get("id") or counted_key(notes, _root(notes, sessions), text)
            if role == "assistant" or (text := typed(text)):
                yield Turn(key, at, role, text, role == "user" and notes.get("scripted", False))


def objected(path: str, turn_id: object) -> bool:
    """Whether the turn before this one was interrupted, or had a call declined."""
    for row in last_rows(path):
        with suppress(*UNREADABLE_ROW):
            event = row["payload"] if row["type"] == "event_msg" else {}
            if event["type"] == "task_started" and event.get("turn_id") != turn_id:
                return False
            if event["type"] == "turn_aborted" or event["item"]["status"] == "declined":
                return True
    return False


def _begin(meta: dict[str, Any], notes: dict[str, Any], memories: tuple[str, ...], sessions: str) -> None:
    # A fork has its own line first, and then perhaps those of its ancestors.
    if "root" not in notes:
        notes["session"] = str(meta["id"])
        own = os.path.join(os.path.realpath(meta["cwd"]), "").startswith(memories)
        notes.setdefault("folder", "" if own else meta["cwd"])
        # No person speaks to a subagent, or to the thread that consolidates native memories.
        source = meta.get("source")
        delegated = meta.get("parent_thread_id") or (isinstance(source, dict) and "subagent" in source)
        notes["machine"] = own or bool(delegated)
        notes["scripted"] = source == "exec"
        if not notes["machine"] and (base := meta.get("history_base")):
            for path in rollouts(sessions, base["thread_id"]):
                notes["base"] = (path, int(base["end_byte_offset"]))
    notes["root"], notes["forked_from"] = str(meta["id"]), meta.get("forked_from_id")


def _root(notes: dict[str, Any], sessions: str) -> str:
    """The first thread of a line of forks. It names what older releases copy from one to the next."""
    line, parent = [notes.get("root", notes["session"])], notes.pop("forked_from", None)
    with suppress(*UNREADABLE_ROW):  # An ancestor that is gone is the first that can be known.
        while parent and parent not in line:
            notes["root"] = str(parent)
            line.append(str(parent))
            with open_transcript(rollouts(sessions, parent, os.path.dirname(notes["path"]))[0]) as file:
                parent = json.loads(file.readline(MAX_LINE))["payload"].get("forked_from_id")
    return str(line[-1])


def _usage(key: str, at: str, counts: dict[str, Any]) -> Usage:
    read, written = counts.get("cached_input_tokens"), counts.get("cache_write_input_tokens")
    whole = counts.get("input_tokens")  # Unlike ours, this includes the cached.
    fresh = None if whole is None else max(0, whole - (read or 0) - (written or 0))
    return Usage(key, at, fresh, counts.get("output_tokens"), read, written)

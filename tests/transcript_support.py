"""Transcripts for tests, in the shapes of the recorded ones."""

import json
import time
import uuid
from pathlib import Path

from memoryguard_hooks.storage.tables import timestamp
from support import PAYLOADS

CLAUDE_SAMPLE, CODEX_SAMPLE = PAYLOADS / "claude" / "transcript.jsonl", PAYLOADS / "codex" / "rollout.jsonl"


def row(kind, cwd=None, days_ago=0, **fields):
    common = {"uuid": str(uuid.uuid4()), "timestamp": timestamp(-days_ago * 86_400)}
    return {"type": kind, "cwd": str(cwd or Path.cwd()), **common, **fields}


def asked(content, **fields):
    return row("user", message={"role": "user", "content": content}, **fields)


def answered(text, reply=None, usage=None, **fields):
    usage = {"input_tokens": 10, "output_tokens": 2} if usage is None else usage
    message = {"id": reply or uuid.uuid4().hex, "content": [{"type": "text", "text": text}], "usage": usage}
    return row("assistant", message=message, **fields)


def injected(text, **fields):
    return row("attachment", attachment={"type": "hook_additional_context", "content": [text]}, **fields)


def lines(*rows):
    return "".join(json.dumps(each) + "\n" for each in rows).encode()


def append(path, data):
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("ab") as file:
        file.write(data)
    return path


def claude_path(name="s1"):
    return Path.home() / ".claude" / "projects" / "-shop" / f"{name}.jsonl"


def codex_path(name="s1"):
    return Path.home() / ".codex" / "sessions" / "2026" / "01" / "01" / f"rollout-{name}.jsonl"


def transcript(name, *rows):
    """Add rows to a Claude Code transcript."""
    return append(claude_path(name), lines(*rows))


def codex_event(kind, **payload):
    return {"type": "event_msg", "timestamp": timestamp(), "payload": {"type": kind, **payload}}


def codex_meta(thread, **payload):
    return {"type": "session_meta", "payload": {"id": thread, "cwd": str(Path.cwd()), **payload}}


def archived(actor, **filters):
    """The text of each turn, by session."""
    sessions = [each["session_id"] for each in actor.history_list_sessions(limit=100, **filters)["items"]]
    return {
        each: [turn["text"] for turn in actor.history_read(session_id=each, limit=1000)["items"]]
        for each in sessions
    }


def finished_tasks(user, count):
    """Wait for tasks that were started in the background. The limit only ends a hang."""
    for _ in range(600):
        with user.context() as context:
            if len(done := context.tasks.find("status NOT IN ('queued', 'running')")) >= count:
                return done
        time.sleep(0.1)
    raise AssertionError("The tasks never finished.")

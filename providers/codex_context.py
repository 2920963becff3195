"""What enters and leaves Codex's context, as its rollout shows."""

import json
import os
from collections.abc import Iterator
from contextlib import suppress

from memoryguard_hooks.hosts.provider import UNREADABLE_ROW
from memoryguard_hooks.system.hints import Any

# A row says what it is near its start, so the large ones need be neither searched nor parsed.
_HEAD = 400
_TURNS_KEPT = 100


def read(sessions: str, path: str, at: int, line: bytes, notes: dict[str, Any]) -> Iterator[str | int]:
    head = line[:_HEAD]
    if b'"compacted"' in head and json.loads(line)["type"] == "compacted":
        yield 0
    elif b'"developer"' in head:
        payload = json.loads(line)["payload"]
        if payload["role"] == "developer":
            yield from (str(block["text"]) for block in payload.get("content", ()))
    elif b'"task_started"' in head:
        notes["turns"] = [*notes.get("turns", []), at][-_TURNS_KEPT:]
    elif b'"thread_rolled_back"' in head:  # Older releases rewind in place.
        turns, count = notes.get("turns", []), json.loads(line)["payload"]["num_turns"]
        if count > 0:
            notes["turns"] = turns[:-count]
            yield turns[-count] if count <= len(turns) else 0
    elif at == 0 and b'"history_base"' in line and (base := json.loads(line)["payload"]["history_base"]):
        yield from _inherited(sessions, base["thread_id"], base["end_byte_offset"])


def rollouts(sessions: str, name: str, *elsewhere: str) -> list[str]:
    """The file whose name ends in this id, if there is one, be it archived or compressed."""
    from glob import escape, glob

    archived = os.path.join(os.path.dirname(sessions), "archived_sessions")
    folders = (os.path.join(escape(sessions), "*", "*", "*"), *map(escape, (archived, *elsewhere)))
    found = (path for folder in folders for path in glob(os.path.join(folder, f"*[-_]{escape(name)}.jsonl*")))
    return sorted(path for path in found if path.endswith((".jsonl", ".jsonl.zst")))[:1]


def _inherited(sessions: str, name: str, end: int) -> Iterator[str]:
    """A rewind or a fork starts a new file, which only points at the part of an older one that it keeps."""
    from memoryguard_hooks.hosts.transcripts import open_transcript

    kept: list[tuple[int, str]] = []
    notes: dict[str, Any] = {}
    for path in rollouts(sessions, name):
        with open_transcript(path) as file:
            while (at := file.tell()) < end and (line := file.readline()):
                with suppress(*UNREADABLE_ROW):
                    for change in read(sessions, path, at, line, notes):
                        if isinstance(change, str):
                            kept.append((at, change))
                        else:
                            kept = [entry for entry in kept if entry[0] < change]
    return (text for _, text in kept)

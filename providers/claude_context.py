"""What enters and leaves Claude Code's context, as its transcript shows."""

import json
from collections.abc import Iterator

from memoryguard_hooks.system.hints import Any

# A row says what it is near its start, so the large ones need be neither searched nor parsed.
_HEAD = 1_500


def read(path: str, at: int, line: bytes, notes: dict[str, Any]) -> Iterator[str | int]:
    head = line[:_HEAD]
    if b'"tool_result"' in head or b'"api-request' in head:
        return
    if not (
        b'"user"' in head
        or b'"hook_additional_context"' in head
        or b'"compact_boundary"' in head
        or b'"rewound"' in head
    ):
        return
    row = json.loads(line)
    if row["type"] == "attachment" and row["attachment"]["type"] == "hook_additional_context":
        yield from map(str, row["attachment"]["content"])
    elif row.get("subtype") == "compact_boundary":
        yield 0
    elif row["type"] == "last-prompt" and row.get("rewound"):
        notes.pop("prompt", None)
        yield from _after(path, row.get("leafUuid") or row.get("cutUuid"), at)
    elif row["type"] == "user" and not row.get("isSidechain") and not row.get("isMeta"):
        # Not every rewind is marked. Then the next prompt shows it, by continuing from before the last one.
        last, notes["prompt"] = notes.get("prompt"), at
        if last is not None:
            yield from (cut for cut in _after(path, row["parentUuid"], at) if cut <= last)


def _after(path: str, uuid: str | None, end: int) -> Iterator[int]:
    """An offset just inside the last row before `end` that has this id, if one has. No id means the top."""
    if not uuid:
        yield 0
        return
    spellings, size = [f'"uuid":{gap}"{uuid}"'.encode() for gap in ("", " ")], 2**13
    with open(path, "rb") as file:
        while end > 0:
            start = file.seek(max(0, end - size))
            chunk = file.read(end - start + len(spellings[-1]))
            if (found := max(map(chunk.rfind, spellings))) >= 0:
                yield start + found
                return
            end, size = start, min(size * 2, 2**20)

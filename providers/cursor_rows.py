"""What the rows of a Cursor transcript mean. They have no ids, times or token counts."""

from collections.abc import Callable, Iterator
from pathlib import PurePath

from memoryguard_hooks import Turn
from memoryguard_hooks.hosts.transcripts import Meaning, block_texts, counted_key
from memoryguard_hooks.system.hints import Any

from .slugs import folder_of


def read(typed: Callable[[str], str], row: dict[str, Any], notes: dict[str, Any]) -> Iterator[Meaning]:
    if (role := row.get("role")) not in ("user", "assistant"):
        return
    if "folder" not in notes:
        kept_in = [each for each in PurePath(notes["path"]).parents if each.name == "agent-transcripts"]
        # The chats of a folder that is gone are a project of their own, not open to agents outside any.
        notes["folder"] = (folder_of(kept_in[0].parent.name) or str(kept_in[0].parent)) if kept_in else ""
    texts = block_texts(row["message"]["content"])
    if role == "user":
        texts = list(filter(None, map(typed, texts)))
    if text := "\n\n".join(texts):
        yield Turn(counted_key(notes, notes["session"], text), "", role, text)

"""What the rows of a Claude Code transcript mean."""

import re
from collections.abc import Callable, Iterator
from contextlib import suppress

from memoryguard_hooks import Injected, Turn, Usage
from memoryguard_hooks.hosts.provider import UNREADABLE_ROW
from memoryguard_hooks.hosts.transcripts import Meaning, block_texts, last_rows
from memoryguard_hooks.system.hints import Any

_COUNTS = ("input_tokens", "output_tokens", "cache_read_input_tokens", "cache_creation_input_tokens")
_NOT_TYPED = ("isMeta", "isCompactSummary", "isSidechain")
_OBJECTIONS = ("[Request interrupted by user", "The user doesn't want to proceed with this tool use")
# A skill or a prompt file. A command that the host carries out itself, such as /clear, has its name first.
_SLASH_COMMAND = re.compile(
    r"<command-message>.*?<command-name>(.*?)</command-name>\s*(?:<command-args>(.*)</command-args>)?", re.S
)


def read(typed: Callable[[str], str], row: dict[str, Any], notes: dict[str, Any]) -> Iterator[Meaning]:
    kind = row.get("type")
    # Some releases report a subagent's replies here, as well as in its own file.
    inner = row.get("data", {}).get("message") if kind == "progress" else None
    if isinstance(inner, dict) and inner.get("type") == "assistant":
        yield from _usage(inner)
    if kind not in ("user", "assistant", "attachment"):
        return
    scripted = str(row.get("entrypoint")).startswith("sdk")
    notes.setdefault("scripted", scripted)
    if "folder" not in notes and isinstance(row.get("cwd"), str):
        notes["folder"] = row["cwd"]
    at = row.get("timestamp", "")
    if kind == "assistant":
        message = row["message"]
        yield from _usage(row)
        if not (_is_the_hosts(message) or row.get("isSidechain")) and (
            texts := block_texts(message["content"])
        ):
            yield Turn(row["uuid"], at, "assistant", "\n\n".join(texts))
        return
    content = row["message"]["content"] if kind == "user" else None
    if kind == "attachment":
        attachment = row["attachment"]
        if attachment["type"] == "hook_additional_context":
            yield from (Injected(f"{row['uuid']}/{n}", at, t) for n, t in enumerate(attachment["content"]))
        elif attachment["type"] == "queued_command" and not attachment.get("isMeta"):
            content = attachment["prompt"]  # Typed while the model was at work.
    if any(map(row.get, _NOT_TYPED)):
        return
    if texts := list(filter(None, (typed(_as_typed(text)) for text in block_texts(content)))):
        yield Turn(row["uuid"], at, "user", "\n\n".join(texts), scripted)


def _is_the_hosts(message: dict[str, Any]) -> bool:
    """Whether a reply is the host's own words, such as an API error."""
    return message.get("model") == "<synthetic>"


def _usage(row: dict[str, Any]) -> Iterator[Usage]:
    """A reply has a row for each block, and each repeats its usage."""
    if _is_the_hosts(message := row["message"]):
        return
    usage = message.get("usage") or {}
    counts = list(map(usage.get, _COUNTS))
    # The reply's own figures add up its "message" iterations, and leave out an advisor's or a compaction's.
    with suppress(*UNREADABLE_ROW):
        if any(each["type"] != "message" for each in usage.get("iterations") or ()):
            sums = (sum(each.get(name) or 0 for each in usage["iterations"]) for name in _COUNTS)
            counts = [whole if whole > (own or 0) else own for whole, own in zip(sums, counts, strict=True)]
    yield Usage(message.get("id") or row["uuid"], row.get("timestamp", ""), *counts)


def objected(path: str, prompt: str) -> bool:
    """Whether the last turn was interrupted, or had a call refused. `prompt` may be written already."""
    for row in last_rows(path):
        with suppress(*UNREADABLE_ROW):
            if row["type"] != "user" or any(map(row.get, _NOT_TYPED)):
                continue
            content = row["message"]["content"]
            texts = block_texts(content)
            failures = [] if texts else [block["content"] for block in content if block.get("is_error")]
            if any(str(text).startswith(_OBJECTIONS) for text in texts + failures):
                return True
            if texts and not any(prompt in text for text in texts):
                return False
    return False


def _as_typed(text: str) -> str:
    command = _SLASH_COMMAND.match(text)
    return " ".join(filter(None, command.groups())) if command else text

"""Reading what an agent did from its transcript, in a time that hardly grows with the file."""

import io
from collections import defaultdict, deque
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import chain, islice
from typing import Any, BinaryIO, NamedTuple

from .events import Event
from .nested import NestedHooksProvider
from .transcripts import MAX_LINE, RowReader, Step

# Of a long file these lines are parsed: the first, the last, and between them the last of each sort.
FIRST_LINES, LAST_LINES, LINES_OF_A_SORT = 100, 300, 500
# Past its first lines, only so much of a file's end is looked at.
MAX_BYTES = 200 * 2**20


class StepReader(NamedTuple):
    """`read` yields a row's steps. Its notes are never stored. There "machine" marks a subagent's file,
    and "scripted" a conversation that a program began.

    `sort` names the sort of an unparsed line, such as "prompt" or "edit", or gives "" for one that can be
    passed over. Without it, every line is parsed.
    """

    read: RowReader
    sort: Callable[[bytes], str] | None = None


def skimmed(file: BinaryIO, sort: Callable[[bytes], str], end: int) -> BinaryIO:
    """A file of the lines before `end` that are worth parsing, in their order."""
    lines = enumerate(iter(lambda: file.readline(max(0, min(MAX_LINE, end - file.tell()))), b""))
    first = list(islice(lines, FIRST_LINES))
    file.seek(max(file.tell(), end - MAX_BYTES))
    between: dict[str, deque[tuple[int, bytes]]] = defaultdict(partial(deque, maxlen=LINES_OF_A_SORT))
    last = deque(islice(lines, LAST_LINES))
    for numbered in lines:
        last.append(numbered)
        earlier = last.popleft()
        if name := sort(earlier[1]):
            between[name].append(earlier)
    kept = chain(first, sorted(chain(*between.values())), last)
    return io.BytesIO(b"".join(line for _, line in kept if len(line) < MAX_LINE))


def tool_use(provider: NestedHooksProvider, key: str, at: str, block: dict[str, Any]) -> Iterator[Step]:
    """The steps of a `tool_use` block, whose input is what the host's hooks are given."""
    tool, given = block["name"], block["input"]
    yield Step(key, at, "call", "")
    if tool in provider.guarded_tools:
        given = given if isinstance(given, dict) else {"patch": given}
        call = provider.tool_call(Event("guard", {}, "", ""), tool, given)
        yield from (Step(key, at, "write", write.path) for write in call.writes)
        if call.patch or call.command:
            yield Step(key, at, "patch" if call.patch else "command", call.patch or call.command)


def checklist(items: Iterable[tuple[str, str]]) -> str:
    """A plan's text from each item and its status. What is open comes first, so that a cut spares it."""
    titles = {"in_progress": "In progress", "pending": "To do", "completed": "Done"}
    listed = list(items)
    groups = {title: [text for text, each in listed if each == status] for status, title in titles.items()}
    return " ".join(f"{title}: {'; '.join(texts)}." for title, texts in groups.items() if texts)

"""What a model's context really holds of what it was sent.

A conversation's runtime scope has the rules' checksum under "rules", a revision under each memory's id,
and whatever plugins put there. Prompts get blocked and rewound, and no hook says so. So where the host's
transcript shows the context, each entry is tied to a place in it, and leaves the scope when that place does.
"""

import contextlib
import os
import zlib
from io import BufferedReader

from ..hosts.events import Event
from ..hosts.provider import UNREADABLE_ROW, ContextReader, Provider
from ..hosts.tails import checksum_before
from ..memory.context import Context
from ..system.hints import Any

News = dict[str, Any]
# In place of a checksum: the context was given rules, and must be told again which apply.
_UNSURE = -1
# The other events catch up on the rest, since nobody is waiting for an answer to begin.
_PROMPT_BYTES = 2 * 2**20
_STARTS = ("session", "subagent")
# The one entry of the scope that says nothing of what the model has read.
_FOLDER = "folder"


def begin(context: Context, provider: Provider, event: Event) -> None:
    """A context starts afresh or is compacted. Call this first, so that it counts even if the hook fails."""
    trail = _Trail(context, provider, event)
    if trail.speaks and provider.may_be_subagents(event):
        return  # The transcript of whichever was compacted will say so.
    context.runtime.take(context.caller.conversation)
    if trail.known:
        trail.follow()
        trail.placed, trail.pending = [], []
        trail.save()


def held(context: Context, provider: Provider, event: Event) -> News:
    """Ids with their revisions, and the rules' checksum, that need not be given at this event.

    At a start that is only what the transcript proves; rules that may be there get a checksum that none has.
    """
    scope = context.runtime.read(context.caller.conversation)
    trail = _Trail(context, provider, event)
    if trail.path:
        # Written by our MCP tools or the guard since the transcript was last read.
        if others := trail.lacks(scope):
            trail.place(others, trail.pending)
        if trail.follow():
            trail.settle()
        trail.save()
        scope = _rewrite(context, scope, trail.holds())
    if event.kind not in _STARTS:
        return scope
    if trail.speaks and not provider.skips_repeats:
        return {"rules": _UNSURE} | trail.shown() if scope.get("rules") else trail.shown()
    return {"rules": _UNSURE} if scope.get("rules") else {}


def gave(context: Context, provider: Provider, event: Event, news: News, text: str) -> None:
    """Record `news`, and what plugins have recorded since `held`, as given by `text`, the reply's whole."""
    context.runtime.write(context.caller.conversation, news)
    if not text or not (trail := _Trail(context, provider, event)).path:
        return
    news = trail.lacks(context.runtime.read(context.caller.conversation)) | _read_by_model(news)
    if news:
        # By the text and not the conversation, so that a fork is known to hold it too.
        context.runtime.write(name := _text_scope(context, text), {"news": news})
        due = event.kind == "prompt"
        trail.pending.append({"text": name, "news": news, "at": trail.position, "due": due})
        trail.save()


class _Trail:
    """How far a context's transcript has been read, and where in it each piece of news stands."""

    def __init__(self, context: Context, provider: Provider, event: Event) -> None:
        self.context, self.provider, self.event = context, provider, event
        self.path = provider.context_transcript(event)
        self.scope = f"trail/{context.caller.conversation}"
        # One value, so that parallel hooks cannot leave it half changed. What one loses, `lacks` finds.
        self.known: dict[str, Any] = context.runtime.read(self.scope).get("trail", {}) if self.path else {}
        self.source: str = self.known.get("source", self.path)
        self.position: int = self.known.get("position", 0)
        self.tail: int = self.known.get("tail", 0)
        self.notes: dict[str, Any] = self.known.get("notes", {})
        # Whether it has shown a text of ours. Until then, that one is missing from it proves nothing.
        self.speaks: bool = self.known.get("speaks", False)
        # [offset, news], oldest first.
        self.placed: list[list[Any]] = self.known.get("placed", [])
        # Sent, and not yet seen. It counts as held, since a transcript lags.
        self.pending: list[dict[str, Any]] = self.known.get("pending", [])

    def save(self) -> None:
        names = ("source", "position", "tail", "notes", "speaks", "placed", "pending")
        self.context.runtime.write(self.scope, {"trail": {name: getattr(self, name) for name in names}})

    def shown(self) -> News:
        return {key: value for _, news in self.placed for key, value in news.items()}

    def holds(self) -> News:
        return self.shown() | {key: value for sent in self.pending for key, value in sent["news"].items()}

    def lacks(self, scope: News) -> News:
        holds = self.holds()
        return {key: value for key, value in _read_by_model(scope).items() if holds.get(key) != value}

    def place(self, news: News, older: list[dict[str, Any]]) -> None:
        """The context has `news` from here on, whatever becomes of the `older` pending ones."""
        self.placed.append([self.position, news])
        for sent in older:
            sent["news"] = {key: value for key, value in sent["news"].items() if key not in news}

    def follow(self) -> bool:
        """Take in the new rows. Returns whether that was all of them."""
        if not os.path.isfile(self.path):
            return False
        with contextlib.suppress(OSError), open(self.path, "rb") as file:
            if self.source != self.path or self.tail != checksum_before(file, self.position):
                self._start_over()
            finished = self._read(file, self.provider.context_reader())
            self.tail = checksum_before(file, self.position)
            return finished
        return False

    def settle(self) -> None:
        """Give up, at a prompt, what the host has gone past without taking."""
        if self.event.kind == "prompt" and self.speaks:
            self.pending = [sent for sent in self.pending if not sent["due"] or self._lags(sent)]
        if self.event.kind in ("prompt", "stop"):
            # What a start or a tool call gave may be written only after the next prompt's hook has run.
            state = {"due": True, "answered": self.event.kind == "stop"}
            self.pending = [sent | state for sent in self.pending]

    def _lags(self, sent: dict[str, Any]) -> bool:
        """No new rows are not enough: a prompt can be blocked, and that be written, before our hook reads."""
        return bool(sent.get("answered") and sent["at"] == self.position)

    def _start_over(self) -> None:
        self.source, self.position, self.notes = self.path, 0, {}
        self.placed = [] if self.speaks else [[0, self.shown()]]
        self.pending = [] if self.speaks else [sent | {"at": 0} for sent in self.pending]

    def _read(self, file: BufferedReader, reader: ContextReader) -> bool:
        stop = self.position + _PROMPT_BYTES if self.event.kind == "prompt" else float("inf")
        file.seek(self.position)
        while self.position < stop:
            if not (line := file.readline()).endswith(b"\n"):
                return True
            with contextlib.suppress(*UNREADABLE_ROW):
                for change in reader(self.path, self.position, line, self.notes):
                    if isinstance(change, str):
                        self._arrived(change)
                    else:
                        self.placed = [entry for entry in self.placed if entry[0] < change]
            self.position += len(line)
        return False

    def _arrived(self, text: str) -> None:
        name = _text_scope(self.context, text)
        for number, sent in enumerate(self.pending):
            if sent["text"] == name and sent["at"] <= self.position:
                self.speaks = True
                self.place(self.pending.pop(number)["news"], self.pending[:number])
                return
        if news := self.context.runtime.read(name).get("news"):
            self.speaks = True
            self.place(news, [])


def _rewrite(context: Context, scope: News, holds: News) -> News:
    """Make the scope, which plugins read too, say what the trail does."""
    right = {key: value for key, value in scope.items() if key == _FOLDER} | holds
    if scope.keys() - right.keys():
        context.runtime.take(context.caller.conversation)
        scope = {}
    context.runtime.write(
        context.caller.conversation, {key: value for key, value in right.items() if scope.get(key) != value}
    )
    return right


def _read_by_model(scope: News) -> News:
    return {key: value for key, value in scope.items() if key != _FOLDER}


def _text_scope(context: Context, text: str) -> str:
    data = text.strip().encode(errors="replace")
    return f"text/{context.caller.agent}/{len(data)}/{zlib.crc32(data)}"

"""Finding the conversations that were held in this worktree, and which of them is the last work."""

import io
import os
import time
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from functools import cache
from itertools import chain
from typing import Any, BinaryIO, NamedTuple

from memoryguard_hooks import Context, Provider, Step, Turn
from memoryguard_hooks.hosts.steps import FIRST_LINES, LINES_OF_A_SORT, skimmed
from memoryguard_hooks.hosts.transcripts import MAX_LINE, Bookmark, Meaning, first_notes, open_transcript
from memoryguard_hooks.lifecycle import requests
from memoryguard_hooks.memory import checkouts
from memoryguard_hooks.memory.checkouts import Checkout
from memoryguard_hooks.storage.runtime import DAY
from memoryguard_hooks.storage.tables import time_of
from memoryguard_hooks.system.home import size

from . import WAITING_SECONDS, own_id
from .rights import readable

MAX_DAYS = 30
MAX_CANDIDATES = 5
# So many of the latest transcripts, of all projects, are opened to see where they were held.
MAX_FILES = 1_000
# So many of this worktree's are read, and as many again that a program began.
MAX_READ = 20
# Conversations whose turns ended so close together can each be the one that is meant.
_CLOSE_SECONDS = 3_600
_OPENING_LINES = 100
_CLOSING_BYTES = 2**18
_MAX_BASES = 20
# What a hook has the time for, of a file whose every line must be parsed.
HOOK_BYTES = 10 * 2**20
# Such a file's steps are read from so much of its end. Before that, only its first and last turns count.
_STEP_BYTES = 5 * 2**20
Notes = dict[str, Any]


class TooSlow(Exception):
    """A hook would miss its deadline, and the rules would be lost with it."""


class _File(NamedTuple):
    host: Provider
    path: str
    changed: float
    scripted: bool = False


class Conversation(NamedTuple):
    session_id: str
    provider: Provider
    path: str
    folder: str
    found: list[Turn | Step]
    ended: float

    @property
    def mid_turn(self) -> bool:
        last = self.found[-1]
        return not (isinstance(last, Turn) and last.role == "assistant")

    @property
    def only_read(self) -> bool:
        """Whether it had one prompt, and neither changed, ran nor planned anything."""
        prompts = sum(isinstance(each, Turn) and each.role == "user" for each in self.found)
        steps = (each.kind for each in self.found if isinstance(each, Step))
        return prompts <= 1 and {"write", "patch", "command", "plan"}.isdisjoint(steps)

    @property
    def only_dictated(self) -> bool:
        """Whether all that it was for was one `remember:`."""
        prompts = (each.text for each in self.found if isinstance(each, Turn) and each.role == "user")
        return self.only_read and any(map(requests.explicit, prompts))


class Worktree:
    """The caller's view of it. Each conversation is read only when it is needed."""

    def __init__(self, context: Context) -> None:
        self._context = context
        # Under each conversation that was given a hand-off: from which one, and when.
        self._scope = f"handoff/taken/{context.workspace!a}"
        self._taken: dict[str, list[Any]] = context.runtime.read(self._scope)
        self._files = dict(reversed(list(_held_here(context))))
        self._read: dict[str, Conversation | None] = {}

    def candidates(self, provider: str | None) -> list[Conversation]:
        """The last work, and whatever else could be meant, latest first."""
        found: list[Conversation] = []
        # A hook or a script can have an agent look over every change. That must not bury the work itself.
        errands: list[Conversation] = []
        for session_id, file in self._latest(provider):
            if len(found) >= MAX_CANDIDATES or (found and file.changed < found[0].ended - WAITING_SECONDS):
                break
            if (conversation := self._conversation(session_id)) and not conversation.only_dictated:
                peers = errands if file.scripted and conversation.only_read else found
                # A file's time is no proof of work: a host also writes to it on opening and closing.
                peers[:] = self._rivals(sorted([*peers, conversation], key=lambda each: -each.ended))
        if found and errands:
            # Some editors run every conversation as a script does. There an errand may be the user's own.
            margin = 0 if self._files[found[0].session_id].scripted else WAITING_SECONDS
            found[:0] = errands[:1] if errands[0].ended > found[0].ended + margin else []
        return (found or errands)[:MAX_CANDIDATES]

    def named(self, reference: str) -> list[Conversation]:
        """By an id, the host's own id, or the start of either."""
        fitting = [each for each in self._files if reference in (each, each.partition(":")[2])] or [
            each for each in self._files if each.startswith(reference) or f":{reference}" in each
        ]
        return list(filter(None, map(self._conversation, fitting[:MAX_CANDIDATES])))

    def lineage(self, conversation: Conversation) -> list[Conversation]:
        """The conversations through which its work was handed down, oldest first, and itself."""
        line = [conversation]
        while len(line) < MAX_CANDIDATES and (taken := self._taken.get(line[0].session_id)):
            if not (earlier := self._conversation(taken[0])) or earlier in line:
                break
            line.insert(0, earlier)
        return line

    def note_taken(self, conversation: Conversation) -> None:
        if self._context.caller.session and not self._context.caller.subagent:
            taken = {own_id(self._context): [conversation.session_id, time.time()]}
            self._context.runtime.write(self._scope, taken)

    def _latest(self, provider: str | None) -> list[tuple[str, _File]]:
        """The latest files that a person began, and as many that a program did."""
        files = [pair for pair in self._files.items() if provider in (None, pair[1].host.name)]
        files.sort(key=lambda pair: -pair[1].changed)
        kinds = ([pair for pair in files if pair[1].scripted == scripted] for scripted in (False, True))
        return sorted((pair for kind in kinds for pair in kind[:MAX_READ]), key=lambda pair: -pair[1].changed)

    def _rivals(self, conversations: list[Conversation]) -> list[Conversation]:
        latest = conversations[0]
        taken = [self._taken[each.session_id] for each in conversations if each.session_id in self._taken]

        def could_be_meant(other: Conversation) -> bool:
            if any(source == other.session_id and other.ended <= at for source, at in taken):
                return False
            if other.mid_turn:
                return latest.ended - other.ended <= WAITING_SECONDS
            return not latest.mid_turn and latest.ended - other.ended <= _CLOSE_SECONDS

        return [latest, *filter(could_be_meant, conversations[1:])]

    def _conversation(self, session_id: str) -> Conversation | None:
        if session_id in self._files and session_id not in self._read:
            provider, path, changed, _ = self._files[session_id]
            skims = (steps := provider.step_reader()) and steps.sort
            if self._context.caller.door == "prompt" and not skims and size(path) > HOOK_BYTES:
                raise TooSlow
            notes, found = read(provider, path)
            notes["changed_at"] = time_of(changed)
            found = found and readable(self._context, provider, notes, found)
            if any(isinstance(each, Turn) for each in found):
                ended = datetime.fromisoformat(found[-1].at or notes["changed_at"]).timestamp()
                self._read[session_id] = Conversation(
                    session_id, provider, path, notes["folder"], found, ended
                )
        return self._read.setdefault(session_id, None)


def _held_here(context: Context) -> Iterator[tuple[str, _File]]:
    """The id of each other conversation, with its file. Latest first."""
    files = []
    for provider in context.plugins.providers().values():
        for path in provider.transcripts() if provider.transcript_reader() else ():
            if os.path.isfile(path) and (changed := os.path.getmtime(path)) > time.time() - MAX_DAYS * DAY:
                files.append(_File(provider, path, changed))

    @cache
    def checkout_of(folder: str) -> Checkout | None:
        # A folder that is gone may have been a worktree inside this one.
        return checkouts.locate(folder) if os.path.isabs(folder) and os.path.isdir(folder) else None

    def is_here(file: _File, folder: str) -> bool:
        began, here = checkout_of(folder), context.checkout
        if began and here and began != here and began.git_directory == here.git_directory != "":
            return checkout_of(_last_folder(file)) == here  # It may have moved into a worktree.
        return began == here

    for file in sorted(files, key=lambda file: -file.changed)[:MAX_FILES]:
        notes = _opening(file.host, file.path)
        session_id = f"{file.host.name}:{notes['session']}"
        if (
            session_id != own_id(context)
            and not notes.get("machine")
            and is_here(file, notes.get("folder", ""))
        ):
            yield session_id, file._replace(scripted=bool(notes.get("scripted")))


def _opening(provider: Provider, path: str) -> Notes:
    """The notes on a file, from as few lines as tell where it was held."""
    notes = first_notes(path)
    with suppress(OSError), open_transcript(path) as file:
        for _ in range(_OPENING_LINES):
            if "folder" in notes or not (line := file.readline(MAX_LINE)):
                break
            _meanings(provider, io.BytesIO(line), notes)
    return notes


def _last_folder(file: _File) -> str:
    """Where a conversation was at its end, if its rows say."""
    notes = first_notes(file.path)
    with suppress(OSError), open_transcript(file.path) as opened:
        opened.seek(max(0, opened.seek(0, os.SEEK_END) - _CLOSING_BYTES))
        for line in opened.readlines()[: -_OPENING_LINES - 1 : -1]:
            if "folder" not in notes:
                _meanings(file.host, io.BytesIO(line), notes)
    return str(notes.get("folder", ""))


def read(
    provider: Provider, path: str, end: int | None = None, depth: int = 0
) -> tuple[Notes, list[Turn | Step]]:
    """A file's notes, and its turns and steps but for those that were taken back."""
    notes, steps = first_notes(path), provider.step_reader()
    found: list[Turn | Step] = []
    with suppress(OSError), open_transcript(path) as file:
        end = file.seek(0, os.SEEK_END) if end is None else end
        file.seek(0)
        if steps and steps.sort:
            meanings = _meanings(provider, skimmed(file, steps.sort, end), notes)
        else:
            meanings = _thinned(provider, file, notes, end)
        for each in meanings:
            if isinstance(each, Step) and each.kind == "rewind":
                keys = [earlier.key for earlier in found] + [each.key]
                found[keys.index(each.key) :] = [turn for turn in found[-1:] if turn.key == each.text]
            elif isinstance(each, Turn | Step):
                found.append(each)
    if "base" in notes and depth < _MAX_BASES:
        base, length = notes["base"]
        found = read(provider, base, length, depth + 1)[1] + found
    return notes, [] if notes.get("machine") else found


def _thinned(provider: Provider, file: BinaryIO, notes: Notes, end: int) -> list[Meaning]:
    """For a file that cannot be skimmed, as when a turn's key depends on all the turns before it."""
    mark, turns = Bookmark(notes), list[Meaning]()
    if reader := provider.transcript_reader():
        turns += chain.from_iterable(mark.batches(file, reader, end - _STEP_BYTES))
    del turns[FIRST_LINES:-LINES_OF_A_SORT]
    return turns + _meanings(provider, file, notes, mark.position)


def _meanings(provider: Provider, file: BinaryIO, notes: Notes, start: int = 0) -> list[Meaning]:
    steps = provider.step_reader()
    readers = list(filter(None, [provider.transcript_reader(), steps and steps.read]))
    batches = Bookmark(notes, start).batches(file, lambda *row: chain(*(reader(*row) for reader in readers)))
    return list(chain.from_iterable(batches))

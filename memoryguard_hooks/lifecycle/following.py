"""Keeping a plugin's database in step with the hosts' transcripts."""

import json
import os
import sys
from collections import Counter
from collections.abc import Iterator, Sequence

from ..hosts.events import Event
from ..hosts.provider import Provider
from ..hosts.transcripts import (
    COMPRESSED,
    MAX_LINE,
    Bookmark,
    Meaning,
    first_notes,
    open_transcript,
    transcripts_under,
)
from ..memory import bindings
from ..storage.tables import Row, time_of, timestamp
from ..system.detach import detach
from ..system.errors import MemoryGuardError, log_error
from ..system.hints import Any
from ..system.settings import MODE
from ..text.tilde import with_home
from . import unfinished
from .follower_file import FollowerFile

# What a hook reads by itself. More than this goes to the background.
HOOK_BYTES = 400_000
# A host may write a turn's last rows after its stop hook, so this many files get another look.
_RECENT = 8
_NAMED_PROBLEMS = 100
# A command line is limited. The next stop hands over the rest.
_HANDED_OVER = 100
# After so many seconds, half a line is no longer being written.
_SETTLED = 60


class Follower(FollowerFile):
    """Subclass this, set the attributes and implement `keep`. `migrations` must include `SCHEMA`."""

    # The operator's operation that passes `provider`, `paths` and `folder` on to `take_in`.
    operation: str

    def keep(self, provider: Provider, notes: dict[str, Any], found: list[Meaning]) -> int:
        """Store what is new in `found`, and count it. The same rows can be offered twice.

        Where the host gave no time, `at` is "", and `notes["changed_at"]` says when the file last grew.
        """
        raise NotImplementedError

    def objection(self, provider: Provider, folder: str) -> str:
        """Why not to read a conversation that began in `folder`, as the end of a sentence, or ""."""
        return f"you have cut {provider.title} off" * bindings.cut_off(self.context.db, provider.name)

    def wants(self, provider: Provider, folder: str) -> bool:
        return not self.objection(provider, folder)

    def is_light(self, provider: Provider, notes: dict[str, Any], found: list[Meaning]) -> bool:
        """Whether a hook has the time to keep this."""
        return True

    def groups_of(self, provider: Provider) -> tuple[str, list[tuple[str, str | None]]]:
        """A host's latest group, and when it joined each one or was cut off."""
        db = self.context.db
        return bindings.last_group(db, provider.name), bindings.moves(db, provider.name)

    def after_stop(self, provider: Provider, event: Event) -> None:
        """Take in what an event's transcripts have gained, in bounded time."""
        wanted = self.wants(provider, self.context.workspace)
        paths = list(filter(os.path.isfile, provider.transcripts_of(event))) if wanted else []
        self.follow(provider, paths, self.context.workspace)
        if paths:
            self.catch_up(provider, paths)

    def catch_up(self, only: Provider | None = None, but: Sequence[str] = ()) -> None:
        """Take in what the latest transcripts have gained since their last hook, and turns that had none."""
        if self.context.settings[MODE] == "paused":
            return
        waiting = unfinished.turns(self.context)
        latest = "SELECT * FROM transcripts WHERE ? IN ('', provider) ORDER BY changed_at DESC LIMIT ?"
        for row in self.db.run(latest, (only.name if only else "", _RECENT)) if self.exists else ():
            waiting[os.fsdecode(row["path"])] = [row["provider"], json.loads(row["notes"]).get("folder", "")]
        room = 2 * _RECENT
        for path, (name, folder) in reversed(waiting.items()):
            may_grow = path not in but and not path.endswith(COMPRESSED)
            if room and may_grow and _size(path) and self.is_behind(path):
                provider = self.context.plugins.provider(name)
                if provider and self.wants(provider, folder):
                    self.follow(provider, [path], folder)
                    room -= 1

    def follow(self, provider: Provider, paths: list[str], folder: str) -> None:
        """Take in what these files have gained, and leave to the background what a hook has no time for."""
        room, left = HOOK_BYTES, []
        for path in paths:
            row, size = self._row(path), _size(path)
            if row and row["size"] == size:
                continue
            backlog = size - row["position"] if row and size > row["position"] else size
            try:
                if backlog > room or isinstance(self._read(provider, path, folder, hurried=True), str):
                    left.append(path)
                room -= backlog
            except OSError as error:
                log_error(self.context.home, f"reading a transcript of {provider.title}", error)
        if left:
            self.hand_over(self.operation, provider=provider.name, paths=left[:_HANDED_OVER], folder=folder)

    def hand_over(self, operation: str, **arguments: object) -> None:
        """Start a task. It is even registered in the background: the first one costs a whole hook."""
        detach("memoryguard_hooks.worker", self.context.home, operation, json.dumps(arguments))

    def take_in(self, files: Sequence[tuple[Provider, str]], folder: str = "", again: bool = False) -> Row:
        """Read whatever is new in `files`. One that cannot be read is named, and the rest goes on."""
        counts = dict.fromkeys(("read", "unchanged", "skipped", "added"), 0)
        problems, reasons, done = [], Counter[str](), 0
        # Oldest first, so that a fork's shared turns stay with the conversation that it came from.
        queue = [(provider, path, _size(path)) for provider, path in sorted(files, key=_age)]
        total = sum(size for _, _, size in queue)
        for provider, path, size in queue:
            row = self._row(path)
            try:
                if row and row["size"] == size and not again:
                    counts["unchanged"] += 1
                else:
                    added = self._read(provider, path, folder, again=again, progress=(done, total))
                    if isinstance(added, str):
                        counts["skipped"] += 1
                        reasons[added] += 1
                        continue
                    counts["read"] += 1
                    counts["added"] += added
                    row = self._row(path)
                if row and (problem := left_unread(provider, row)):
                    problems.append({"path": path, "error": problem})
            except OSError as error:
                problems.append(
                    {"path": path, "error": f"{error.strerror or error}. Mend that and import again."}
                )
            finally:
                done += size
        self.context.progress(total >> 20, total >> 20)
        named = [each | {"path": os.fsencode(each["path"]).decode(errors="replace")} for each in problems]
        return counts | {
            "why_skipped": [f"Files left out, since {why}: {count:,}." for why, count in reasons.items()],
            "problem_count": len(problems),
            "problems": named[:_NAMED_PROBLEMS],
        }

    def files(self, provider: str | None, paths: Sequence[str] = ()) -> list[tuple[Provider, str]]:
        """The transcripts at or under `paths`, or else all that the hosts have."""
        known = self.context.plugins.providers()
        readable = {name: each for name, each in known.items() if each.transcript_reader()}
        if (provider or paths) and provider not in readable:
            cause = f"{known[provider].title} keeps no readable transcripts. " if provider in known else ""
            raise MemoryGuardError("invalid_argument", f"{cause}Name a provider: {', '.join(readable)}.")
        if not (provider and paths):
            chosen = [each for name, each in readable.items() if provider in (None, name)]
            return [(each, path) for each in chosen for path in each.transcripts()]
        return [
            (readable[provider], file)
            for path in (os.path.abspath(with_home(path)) for path in paths)
            for file in (transcripts_under(path) if os.path.isdir(path) else [path])
        ]

    def peek(
        self, provider: Provider, path: str, end: int = sys.maxsize
    ) -> Iterator[tuple[Meaning, dict[str, Any]]]:
        """What a file holds before `end`, each with the notes on the file. No bookmark moves."""
        if reader := provider.transcript_reader():
            with open_transcript(path) as file:
                notes = first_notes(path) | {"changed_at": _changed_at(os.stat(path))}
                for found in Bookmark(notes).batches(file, reader, end):
                    yield from ((each, notes) for each in found)

    def is_behind(self, path: str) -> bool:
        row = self._row(path)
        return _size(path) != (row["size"] if row else 0)

    def _row(self, path: str) -> Row | None:
        query = "SELECT * FROM transcripts WHERE path = ?"
        return next(map(dict, self.db.run(query, (os.fsencode(path),))), None) if self.exists else None

    def _read(
        self,
        provider: Provider,
        path: str,
        folder: str,
        *,
        again: bool = False,
        hurried: bool = False,
        progress: tuple[int, int] | None = None,
    ) -> int | str:
        """Count what a file adds, or say why it is not wanted, or is more than a `hurried` caller can do."""
        if not (reader := provider.transcript_reader()):
            return 0
        row, added = self._row(path), 0
        with open_transcript(path) as file:
            status = os.stat(path)
            changed_at = _changed_at(status)
            mark = row and Bookmark(json.loads(row["notes"]), row["position"], row["tail"], row["damaged"])
            if again or not mark or not mark.fits(file):
                folder = folder or (mark.notes.get("folder", "") if mark else "")
                mark = Bookmark(first_notes(path) | ({"folder": folder} if folder else {}))
            if hurried and (status.st_size - mark.position > HOOK_BYTES or path.endswith(COMPRESSED)):
                return "it is too long"
            for found in mark.batches(file, reader):
                mark.notes["changed_at"] = changed_at
                if objection := self.objection(provider, mark.notes.get("folder", "")):
                    return objection
                if hurried and not self.is_light(provider, mark.notes, found):
                    return "it is too long"
                added += self.keep(provider, mark.notes, found)
                # The size counts as read only with the last batch, or a stopped import would look finished.
                self._save(provider, path, mark, -1, changed_at)
                if progress:
                    self.context.progress(
                        min(progress[0] + mark.position, progress[1]) >> 20, progress[1] >> 20
                    )
            self._save(provider, path, mark, status.st_size, changed_at)
        return added

    def _save(self, provider: Provider, path: str, mark: Bookmark, size: int, changed_at: str) -> None:
        place = (os.fsencode(path), provider.name, size, mark.position, mark.tail, mark.damaged)
        self.db.run(
            "INSERT OR REPLACE INTO transcripts VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
            (*place, json.dumps(mark.notes), changed_at),
        )

    def forget_gone(self, apply: bool) -> int:
        """Count, or drop, the bookmarks of files that their hosts have deleted."""
        gone = [row for row in self.db.run("SELECT path FROM transcripts") if not os.path.exists(row[0])]
        with self.db.transaction():
            for row in gone if apply else ():
                self.db.run("DELETE FROM transcripts WHERE path = ?", tuple(row))
        return len(gone)


def problem_lines(done: Row) -> list[str]:
    """The files that `take_in` named, and how many more it could not read whole."""
    lines = [f"{each['path']}: {each['error']}" for each in done["problems"]]
    unnamed = done["problem_count"] - len(lines)
    return lines + [f"More files that could not be read whole: {unnamed:,}."] * bool(unnamed)


def left_unread(provider: Provider, bookmark: Row) -> str:
    """What of a file could not be read and why, or ""."""
    notes, damaged = json.loads(bookmark["notes"]), bookmark["damaged"]
    undecodable = notes.get("undecodable", 0)
    is_cut = notes.get("unfinished") and bookmark["changed_at"] < timestamp(-_SETTLED)
    resave = "Save the file as UTF-8, and import again."
    if notes.get("has_rows") is False and (damaged or is_cut):
        return f"Not read: it is not UTF-8. {resave}" if undecodable else "Not read: it is not JSON Lines."
    cause = f"not rows of {provider.title}, or over {MAX_LINE >> 20} MiB"
    sentences = (
        undecodable and f"Lines left out (not UTF-8): {undecodable}. {resave}",
        is_cut and "Its last line is cut off.",
        damaged > undecodable and f"Lines left out ({cause}): {damaged - undecodable}.",
    )
    return " ".join(filter(None, sentences))


def _changed_at(status: os.stat_result) -> str:
    return time_of(status.st_mtime)


def _size(path: str) -> int:
    return os.path.getsize(path) if os.path.isfile(path) else 0


def _age(file: tuple[Provider, str]) -> float:
    return os.path.getmtime(file[1]) if os.path.isfile(file[1]) else 0

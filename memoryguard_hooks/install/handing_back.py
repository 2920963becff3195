"""Giving a host its own memory back, up to date.

What is still true stays as it was written. What has since been corrected or deleted is taken out, and what
was learnt meanwhile is added, in the host's own form.
"""

import os
import re
from collections.abc import Callable, Iterator
from pathlib import Path

from ..hosts.provider import NativePlace, Provider
from ..memory import bindings, checkouts, origins, projects, purges
from ..memory.audience import Viewer, reaches
from ..memory.context import Context
from ..storage import tables
from ..storage.tables import Row
from ..text.instructions import folder_of
from ..text.markdown import BEGIN, END, statements
from ..text.native_notes import INDEX_LINK
from ..text.tilde import with_home
from ..transfer import plain_notes
from . import footprints, native
from .changes import Change
from .documents import newline_of
from .register import Register
from .status import state_folder
from .transaction import Transaction

_LINE = r"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+"
_LINK = re.compile(r"\]\(<?([^)>]+)")


def hand_back(context: Context, provider: Provider, *, dry_run: bool) -> tuple[list[Change], list[str]]:
    """All of the files change, or none. Nothing does unless the host's memory was taken over."""
    register = Register(context, provider)
    if not register.exists():
        return [], []
    if not (group := bindings.current(context.db, provider.name)):
        return [], ["It is cut off from memory, so its own notes were left as they were."]
    plan = _Plan(context, provider, group, register.unchanged())
    changes = plan.changes(in_use=register.was_on or native.is_on(context, provider))
    notes = [
        f"{path} is no longer as we took it in, so its notes were left as they are."
        for path in register.files.keys() - plan.taken.keys()
        if os.path.exists(path)
    ]
    if not dry_run:
        _write(changes, state_folder(context.home), plan.without_purged)
        os.remove(register.path)
    if changes:
        tense = "would be" if dry_run else "is"
        counts = f"notes added: {len(plan.added):,}, taken out as out of date: {plan.outdated:,}"
        notes.insert(0, f"Its own memory {tense} brought up to date ({counts}).")
    if any(change.before for change in changes) and not dry_run:
        notes.append(f"The files as they were are kept under {state_folder(context.home)}.")
    return changes, notes


class _Plan:
    def __init__(self, context: Context, provider: Provider, group: str, taken: dict[str, Row]) -> None:
        self.context, self.provider, self.group, self.taken = context, provider, group, taken
        self.live = {record["memory_id"]: record for record in plain_notes.live(context.db)}
        self.texts: dict[str, str | None] = {}  # The new text of each file that changes; None deletes it.
        self.held: dict[str, set[str]] = {}  # By project folder, the memories that its files still hold.
        self.added: set[str] = set()
        self.outdated = 0
        self.followed = {row["file"] for row in tables.select(context.db, "followed")}

    def changes(self, *, in_use: bool) -> list[Change]:
        """A host whose own memory is not `in_use` gets notes only where it has had some."""

        def place_for(folder: str) -> NativePlace | None:
            place = self.provider.native_place(folder)
            return place if place and (in_use or os.path.isdir(os.path.dirname(place.file))) else None

        for path, entry in self.taken.items():
            self.held.setdefault(entry["folder"], set()).update(self._prune(path, entry))
        everywhere = place_for("")
        if everywhere:
            self._add(everywhere, self._due("", None))
        for folder, project in self._projects():
            place, due = place_for(folder), self._due(folder, project)
            own = [record for record in due if record["project_ref"]]
            if place and place == everywhere:
                self._add_apart(place, folder, own)
            elif place:
                self._add(place, own if everywhere else due)
        for path in self.taken:  # A host can have more indexes than those that we add to.
            self._index(path, [])
        if everywhere and everywhere.head:
            self._keep_head(everywhere)
        changes = (Change(path, _bytes(path), _encoded(text)) for path, text in self.texts.items())
        return [change for change in changes if change.before != change.after]

    def without_purged(self, path: str, before: bytes) -> bytes:
        """What to keep of a file as it was. Our copy must not bring back what the user had erased."""
        entry, purged = self.taken.get(path, {}), purges.kept(self.context.home)
        gone = [each for each in entry.get("statements", ()) if each["memory_id"] in purged]
        if gone and gone == entry["statements"] and entry.get("whole", True):
            return b""  # Its front matter may say the same.
        lines = {at for each in gone for at in each["lines"]}
        return b"".join(line for at, line in enumerate(before.splitlines(True)) if at not in lines)

    def _holds_true(self, statement: Row) -> bool:
        if record := self.live.get(statement["memory_id"]):
            return bool(tables.digest(record["body"]) == statement["digest"])
        # What was held back as a secret was never ours to correct.
        record = tables.load(self.context.db, "memories", statement["memory_id"] or "")
        return bool(record and record["status"] == "quarantined")

    def _prune(self, path: str, entry: Row) -> set[str]:
        """Take what is out of date out of a file, and return the memories that it goes on holding."""
        held = entry["statements"]
        if stale := [each for each in held if not self._holds_true(each)]:
            self.outdated += len(stale)
            text, gone = self._text(path), {at for each in stale for at in each["lines"]}
            lines = re.findall(_LINE, text)
            rest = self.texts[path] = "".join(line for at, line in enumerate(lines) if at not in gone)
            # Lines do not always part cleanly, as when a list's lead-in is left. Then it is written anew.
            parted = stale != held and len(statements(text)) - len(statements(rest)) == len(stale)
            if entry.get("whole", True) and not parted:
                self.texts[path] = "".join(line for line in lines if re.match(INDEX_LINK, line)) or None
                return set()
        return {each["memory_id"] for each in held if self._holds_true(each)}

    def _projects(self) -> Iterator[tuple[str, str | None]]:
        """The folders that had native notes, and one for each project that is still on this machine."""
        db = self.context.db
        known = (projects.folder_of(db, row["project_ref"]) for row in tables.select(db, "projects"))
        for folder in dict.fromkeys(filter(None, [*self.held, *known])):
            checkout = checkouts.locate(folder)
            if os.path.isdir(folder):
                yield folder, checkout and projects.find(db, checkout)

    def _due(self, folder: str, project: str | None) -> list[Row]:
        """What reaches the host in a folder and is not in its files, in the order of its importance."""
        viewer = Viewer(self.provider.name, self.group, project, self.provider.name, "main")
        held = self.held.get(folder, set()) | self.held.get("", set())
        due = [each for key, each in self.live.items() if key not in held and reaches(each, viewer)]
        due = [each for each in due if not self._is_in_instructions(each, folder)]
        # A host loads only the start of its index.
        due.sort(
            key=lambda each: (each["injection_policy"] == "always", each["priority"], each["updated_at"])
        )
        return due[::-1]

    def _is_in_instructions(self, record: Row, folder: str) -> bool:
        """Whether an instruction file still says these very words. The user keeps them there."""
        return any(
            ground["digest"] == tables.digest(record["body"])
            and (ground["file"] in self.followed or folder_of(ground["file"]) is not None)
            and os.path.isfile(os.path.join(folder, with_home(ground["file"])))
            for ground in origins.grounds(record)
        )

    def _add(self, place: NativePlace, due: list[Row]) -> None:
        lines = []
        for record in due:
            self.added.add(record["memory_id"])
            if place.folder:
                path = os.path.join(place.folder, plain_notes.file_name(record))
                while self._text(path) not in ("", plain_notes.topic_file(record)):
                    path = path.removesuffix(".md") + "_.md"  # The host has edited the one from last time.
                self.texts[path] = plain_notes.topic_file(record)
                lines.append(plain_notes.index_line(record, _relative(path, place.file)))
            else:
                lines.append(plain_notes.item(record))
        self._index(place.file, lines)

    def _add_apart(self, place: NativePlace, folder: str, due: list[Row]) -> None:
        """Every project loads this index, so it gets only a pointer to one project's notes."""
        name = plain_notes.slug(os.path.basename(folder))
        path = os.path.join(os.path.dirname(place.file), f"project-{name}-{footprints.digest(folder)[:8]}.md")
        if due:
            self.added.update(record["memory_id"] for record in due)
            # In our markers, so that a later take-over does not read them as notes for every project.
            self.texts[path] = f"{BEGIN}\n{plain_notes.section(f'Notes on {folder}', due)}{END}\n"
        elif os.path.exists(path):
            self.texts[path] = None
        pointer = f"- [{name}]({_relative(path, place.file)}) — read {path} when working in {folder}"
        self._index(place.file, [pointer] * bool(due))

    def _index(self, index: str, added: list[str]) -> None:
        """Add lines to an index, and drop those whose files we delete."""

        def leads_nowhere(line: str) -> bool:
            target = re.match(INDEX_LINK, line) and _LINK.search(line)
            path = target and os.path.normpath(os.path.join(os.path.dirname(index), target[1]))
            return bool(path and self.texts.get(path, "") is None)

        before = re.findall(_LINE, self._text(index))
        text = "".join(line for line in before if not leads_nowhere(line))
        there, newline = {line.rstrip() for line in before}, newline_of(text)
        if new := [line + newline for line in added if line not in there]:
            text += newline * (text[-1:] not in ("", "\n")) + "".join(new)
        if text != "".join(before):
            self.texts[index] = text or None

    def _keep_head(self, place: NativePlace) -> None:
        """A file that lacked it is of an older form, which the host must go on seeing as that."""
        before, text = _bytes(place.file), self.texts.get(place.file)
        if (
            text
            and (not before or before.startswith(place.head.encode()))
            and not text.startswith(place.head)
        ):
            self.texts[place.file] = place.head + newline_of(text) + text

    def _text(self, path: str) -> str:
        if path in self.texts:
            return self.texts[path] or ""
        # Bytes that are no text go back as they came.
        return (_bytes(path) or b"").decode(errors="surrogateescape")


def _write(changes: list[Change], state: str, to_keep: Callable[[str, bytes], bytes]) -> None:
    transaction = Transaction(Path(state))
    try:
        for change in changes:
            if change.before is not None:
                footprints.back_up(state, Path(change.path), to_keep(change.path, change.before))
            # A link is written through, but never deleted through.
            target = change.path if change.after is None else os.path.realpath(change.path)
            transaction.write(Path(target), change.after)
    except BaseException:
        transaction.roll_back()
        raise


def _relative(path: str, index: str) -> str:
    return Path(os.path.relpath(path, os.path.dirname(index))).as_posix()


def _bytes(path: str) -> bytes | None:
    return Path(path).read_bytes() if os.path.isfile(path) else None


def _encoded(text: str | None) -> bytes | None:
    return None if text is None else text.encode(errors="surrogateescape")

"""Bringing memory in line with one file, statement by statement, through the write path."""

import os
from collections.abc import Collection, Iterator
from functools import cache, cached_property, partial
from pathlib import Path
from typing import cast

from ..governance import authorize
from ..governance.judge import classify
from ..governance.ledger import Decision, deciding
from ..governance.screen import masked, masked_name
from ..governance.write import evidence, write
from ..hosts.events import Event
from ..lifecycle.places import within
from ..memory import origins, records, team, versions
from ..memory.context import Context
from ..memory.fields import Kind
from ..storage import tables
from ..storage.tables import Row
from ..system.errors import MemoryGuardError
from ..text import instructions
from ..text.likeness import paired
from ..text.markdown import PROHIBITION
from ..text.native_notes import Note
from ..text.tilde import with_tilde
from .dating import written_at
from .reading import Document

OPERATION = "memory_follow"
_ALIKE = 0.75  # A new statement is an edit of a dropped one if they share this much.


class Mirror:
    """Given `known`, the digests of what the file said when last read, only what differs is taken in."""

    def __init__(
        self, context: Context, document: Document, scope: str | None, known: Collection[int] | None = None
    ) -> None:
        self.context, self.document, self.known = context, document, known
        self.taken = set(known or ())  # The same, as far as `run` has come.
        self._masked = cache(partial(masked, context.plugins))
        path = document.path
        about_user = not document.is_instructions and any(note.personal for note in document.notes)
        personal = document.for_every_project or about_user
        self.scope = scope or ("user" if personal else "project")
        self.project = context.require_project() if self.scope == "project" else None
        root = context.checkout.root if context.checkout and self.project else ""
        inside = root and Path(path).is_relative_to(root)
        self.name = masked_name(
            context.plugins, Path(path).relative_to(root).as_posix() if inside else with_tilde(path)
        )
        self.is_followed = document.is_instructions and not self.host

    @cached_property
    def host(self) -> str:
        """The host whose agent wrote the file, if it is native memory."""
        event = Event("guard", {}, "", self.document.root or self.context.workspace)
        for name, provider in self.context.plugins.providers().items():
            found = within([self.document.path], provider.native_memory(event), self.context)
            if found and instructions.folder_of(self.document.path) is None:
                return name
        return ""

    @cached_property
    def said(self) -> dict[int, Note]:
        """The statements by digest. It is of the masked text, so that no secret can be guessed from it."""
        found = {}
        for note in self.document.notes:
            if (digest := tables.digest(note.body)) not in (self.known or ()):
                digest = tables.digest(self._masked(note.body))
            found[digest] = note
        return found

    @cached_property
    def held(self) -> list[Row]:
        """The records that have come from the file, in any state."""
        return tables.select(
            self.context.db,
            "memories",
            """project_ref IS ? AND share_group_id = ? AND instr(provenance, '"file"') AND EXISTS (
                SELECT 1 FROM json_each(provenance) WHERE json_extract(value, '$.file') = ?) ORDER BY seq""",
            (self.project, self.context.group, self.name),
        )

    def run(self) -> Iterator[Row]:
        """Make each change, and yield what became of it. It can be stopped after any."""
        having = {
            ground["digest"]: record
            for record in self.held
            for ground in origins.grounds(record)
            if ground["file"] == self.name and record["status"] not in records.RETIRED
        }
        dropped = {
            digest: record
            for digest, record in having.items()
            if digest not in self.said and (self.known is None or digest in self.known)
            if record["status"] in records.OPEN and records.visible(self.context, record)
        }
        new = {
            digest: note
            for digest, note in self.said.items()
            if digest not in having and (self.known is None or digest not in self.known)
        }
        bodies = {digest: record["body"] for digest, record in dropped.items()}
        edits = paired(bodies, {digest: note.body for digest, note in new.items()}, _ALIKE)
        # First, so that what the file no longer says neither absorbs nor disputes what it says now.
        for digest, record in dropped.items():
            if digest in edits and (item := self._edit(record["memory_id"], digest, edits[digest])):
                del new[edits[digest]]
                self.taken = self.taken - {digest} | {edits[digest]}
                yield item
            elif self.is_followed or digest in edits:
                item = self._drop(record["memory_id"], digest)
                self.taken.discard(digest)
                yield item
        for digest, note in self.said.items():
            if digest in new:
                item = self._skipped(note, digest) or self._add(note, digest)
                self.taken.add(digest)
                yield item
            elif digest in having:
                yield self._keep(having[digest], digest)
        # What was purged stays known, or a switch of branches and back would bring it in again.
        self.taken = {*self.said, *filter(self._left_no_trace, self.taken - self.said.keys())}

    def _left_no_trace(self, digest: int) -> bool:
        quoted = "SELECT 1 FROM changes WHERE table_name = 'memories' AND instr(after, ?)"
        return not self.context.db.value(quoted, (str(digest),))

    def _ground(self, digest: int) -> Row:
        author = {"agent_instance_id": self.host, "provider": self.host} if self.host else {}
        limit = {"paths": self.paths} if self.paths else {}
        return {**author, "at": self._date, "file": self.name, "digest": digest, **limit}

    @cached_property
    def paths(self) -> list[str]:
        return [masked(self.context.plugins, path) for path in self.document.paths]

    @cached_property
    def _date(self) -> str:
        # A change that is noticed as it happens needs no history, and a hook has no time for git.
        return written_at(self.document.path, ask_git=bool(self.document.root) and self.known is None)

    def _is_own(self, source: Row, digest: int) -> bool:
        return (source.get("file"), source.get("digest")) == (self.name, digest)

    def _why_kept(self, record: Row, digest: int) -> str:
        """What a record stands on besides this statement. An agent that repeats a file adds nothing."""
        if record["locked"] or record["injection_policy"] == "always":
            return "It is a rule." if record["injection_policy"] == "always" else "It is locked."
        sources = record["provenance"]
        if sources[0]["door"] != "import" or any(map(origins.is_users_word, sources)):
            return "It was not only the file that said it."
        for other in origins.grounds(record):
            if not (self._is_own(other, digest) or origins.is_gone(self.context, record, other)):
                return f"{other['file']} still says it."
        return "It has been edited here." * (versions.author(self.context.db, record) not in sources)

    def _edit(self, memory_id: str, old: int, new: int) -> Row | None:
        """Give a record the statement's new words, so that it keeps its id, its keywords and its past."""
        body = self.said[new].body
        if len(body) > authorize.MAX_BODY["relevant"] or self._masked(body) != body:
            return None
        with deciding(self.context, OPERATION, unless_idle=True) as decision:
            record = decision.record(memory_id)
            if self._why_kept(record, old) or self._is_anothers(body, memory_id):
                return None
            _stand_on(decision, record, [evidence(self.context) | self._ground(new)], body=body)
            decision.explain("updated", f"It was reworded in {self.name}.", memory_id)
        return _item(body, "updated", decision.reason, memory_id)

    def _is_anothers(self, body: str, memory_id: str) -> bool:
        """As when another machine has taken the same change in."""
        same = f"digest = ? AND {records.IS_LIVE} AND project_ref IS ? AND share_group_id = ?"
        keys = (tables.digest(body), self.project, self.context.group)
        found = tables.select(self.context.db, "memories", same, keys)
        return any(
            each["body"] == body and each["memory_id"] != memory_id and not team.owns(each) for each in found
        )

    def _drop(self, memory_id: str, digest: int) -> Row:
        with deciding(self.context, OPERATION, unless_idle=True) as decision:
            record = decision.record(memory_id)
            why = self._why_kept(record, digest)
            others = [each for each in record["provenance"] if not self._is_own(each, digest)]
            if why and others and not records.reserved(record):
                _stand_on(decision, record, others)
            else:  # It still names its file, and keeps its paths.
                past = [
                    each
                    if why and each in others
                    else {name: each[name] for name in each if name != "digest"}
                    for each in record["provenance"]
                ]
                decision.revise(memory_id, provenance=past, status=record["status"] if why else "deleted")
            reason = f"{self.name} no longer says it. {why}".strip()
            decision.explain("kept" if why else "removed", reason, memory_id)
        return _item(record["body"], decision.outcome, reason, memory_id)

    def _keep(self, record: Row, digest: int) -> Row:
        """The words are as they were, but the file's globs may not be."""
        memory_id, paths = record["memory_id"], self.paths
        text = self.said[digest].body
        text = text if tables.digest(text) == digest else self._masked(text)
        same = all(
            each.get("paths", []) == paths for each in record["provenance"] if self._is_own(each, digest)
        )
        if same or record["status"] not in records.OPEN or records.reserved(record):
            return _item(text, "deduplicated", f"Already stored as {memory_id}.", memory_id)
        with deciding(self.context, OPERATION, unless_idle=True) as decision:
            record = decision.record(memory_id)
            sources = [
                evidence(self.context) | self._ground(digest) if self._is_own(each, digest) else each
                for each in record["provenance"]
            ]
            _stand_on(decision, record, sources)
            decision.explain("updated", f"{self.name} now applies to other files.", memory_id)
        return _item(text, "updated", decision.reason, memory_id)

    def _skipped(self, note: Note, digest: int) -> Row | None:
        """The file does not know what was corrected or deleted here since it was last imported."""
        db, same = self.context.db, f"digest = ? AND status IN {records.RETIRED} AND project_ref IS ?"
        found = tables.select(db, "memories", same, (tables.digest(note.body), self.project))
        found = [each for each in found if tables.plain(each["body"]) == tables.plain(note.body)]
        found += [each for each in self.held if any(self._is_own(one, digest) for one in each["provenance"])]
        undone = "SELECT undone_by FROM decisions WHERE memory_id = ? ORDER BY seq LIMIT 1"
        for record in found:
            sources = record["provenance"]  # The first names no file if it came from another machine.
            imported = sources[0]["door"] == "import" and any("file" in each for each in sources)
            by_its_file = imported and not origins.grounds(record)
            heir = tables.load(db, "memories", record["superseded_by"] or "")
            was_a_copy = heir and tables.plain(heir["body"]) == tables.plain(note.body)
            if not (by_its_file or was_a_copy or db.value(undone, (record["memory_id"],))):
                reason = f"It was {record['status']} as {record['memory_id']}."
                return _item(self._masked(note.body), "skipped", reason)
        return None

    def _add(self, note: Note, digest: int) -> Row:
        text = self._masked(note.body)
        try:
            result = write(
                self.context,
                note.body,
                kind=_kind(note, text),
                scope=self.scope,
                keywords=note.keywords,
                paths=self.document.paths,
                metadata={"source": os.path.basename(self.name)},
                ground=self._ground(digest),
            )
        except MemoryGuardError as error:
            if error.code != "invalid_argument":
                raise
            return _item(text[:200], "refused", str(error))
        return _item(text, result["mutation_kind"], result["reason"], result["memory_id"])


def _kind(note: Note, text: str) -> Kind:
    """By its own words: "Test setup" is no order, and "Tone" must not hide one. A heading can forbid."""
    own = text if PROHIBITION.search(note.headings) else text.removeprefix(f"{note.headings}: ")
    return cast("Kind", classify(own)[0])


def _item(text: str, outcome: str, reason: str, memory_id: str = "") -> Row:
    return {"text": text, "outcome": outcome, "reason": reason} | (
        {"memory_id": memory_id} if memory_id else {}
    )


def _stand_on(decision: Decision, record: Row, sources: list[Row], **fields: object) -> None:
    """Give a record this provenance. Of its paths, those that files gave it go with them."""
    given, wanted = (
        [path for each in some for path in each.get("paths", ())] for some in (record["provenance"], sources)
    )
    paths = dict.fromkeys([*(path for path in record["paths"] if path not in given), *wanted])
    decision.revise(
        record["memory_id"], provenance=sources, paths=list(paths)[: authorize.MAX_ITEMS], **fields
    )

"""Taking turns into the history file. Stop hooks import this module."""

import json
import os
from collections.abc import Iterable
from functools import cached_property

from memoryguard_hooks import Database, Event, Provider, Turn, text_index
from memoryguard_hooks.governance.screen import without_secrets
from memoryguard_hooks.hosts.transcripts import OWN_MARK, Meaning
from memoryguard_hooks.lifecycle.following import HOOK_BYTES, Follower
from memoryguard_hooks.storage.runtime import DAY
from memoryguard_hooks.storage.tables import Row, add_new, new_id, time_of, timestamp
from memoryguard_hooks.system.hints import Any

from . import RETENTION, dating, forks
from .clock import Clock, shifted
from .spells import Spells
from .store import INDEX, HistoryFile

MAX_CHARACTERS = 200_000
# The text that a hook masks and indexes by itself.
HOOK_CHARACTERS = 8_000
# Cursor's transcripts hold 0.1.0's reminder at a stop as if the user had typed it.
_REMINDER = f"{OWN_MARK} The user seemed to ask for something lasting, and nothing was saved."
_LONGEST_WORD = 2_000
_WORD_CHARACTERS = bytes(range(33, 127)).decode()


def _indexed_text(db: Database, number: int) -> str:
    return db.value("SELECT text FROM turns WHERE turn_id = ?", (number,)) or ""


INDEXES = {INDEX: _indexed_text}


def label(session: Row) -> str:
    return json.dumps([session["project_ref"], session["share_group_id"], session["provider"]])


def recount(db: Database, session_id: str) -> None:
    db.run(
        """UPDATE sessions SET (turns, started_at, ended_at) =
        (SELECT count(*), min(at), max(at) FROM turns WHERE session_id = :id) WHERE session_id = :id""",
        {"id": session_id},
    )


def first_part(session: Row) -> str:
    """The id under which a conversation began, before any change of group."""
    return str(session["session_id"].removesuffix(f"@{session['share_group_id']}"))


def archivable(provider: Provider, found: Iterable[Meaning]) -> dict[str, Turn]:
    """The turns that are worth keeping, under the keys that they have here."""
    return {
        f"{provider.name}:{each.key}": each
        for each in found
        if isinstance(each, Turn) and each.text.strip()
        if each.role == "assistant" or not each.text.lstrip().startswith(_REMINDER)
    }


def follows_purge(turn: Turn, notes: dict[str, Any], purged_at: str) -> bool:
    """Whether it is a prompt from after a purge, which ends what may quote the purged text."""
    return turn.role == "user" and (turn.at or notes["changed_at"]) > purged_at


class Archive(HistoryFile, Follower):
    operation = "history_import"

    @cached_property
    def clock(self) -> Clock:
        return Clock(self.db)

    @cached_property
    def _read_first(self) -> set[str]:
        return set()

    def note_switch(self) -> None:
        """The user has just changed a setting or a group: what was said until now goes by the old state."""
        self.switches.note_settings(timestamp())
        for provider in self.context.plugins.providers().values():
            if self.exists or len(self.groups_of(provider)[1]) > 1:
                dating.take_census(self, provider)

    def spells(self, provider: Provider, folder: str) -> Spells:
        return Spells(self.clock, *self.groups_of(provider), *self.switches.changes(folder))

    def objection(self, provider: Provider, folder: str) -> str:
        self.switches.note_edits()
        if not self.switches.is_on(folder):
            return "archiving is off in their project" if self.switches.is_on("") else "archiving is off"
        return super().objection(provider, folder)

    def was_declined(self, path: str) -> bool:
        """Whether a transcript is among the past ones that the user chose not to have archived."""
        at = self.db.value("SELECT max(at) FROM refusals") if self.exists else ""
        return bool(at) and not self._row(path) and time_of(os.path.getmtime(path)) <= at

    def read_first(self, provider: Provider, path: str) -> None:
        """Archive a file out of turn, as one that another continues, whose turns are numbered first."""
        if path not in self._read_first and self.is_behind(path) and not self.was_declined(path):
            self._read_first.add(path)
            self._read(provider, path, "")

    def is_light(self, provider: Provider, notes: dict[str, Any], found: list[Meaning]) -> bool:
        if "base" in notes and (notes["base"][1] > HOOK_BYTES or self.is_behind(notes["base"][0])):
            return False
        turns = [each for each in found if isinstance(each, Turn)]
        if not all(turn.at for turn in turns) and dating.is_due(self, provider):
            return False
        return sum(len(turn.text) for turn in turns) <= HOOK_CHARACTERS

    def cutoff(self) -> str:
        """The day before which no turn is kept. Whole days, since erasing rewrites the index."""
        today, days = self.clock.today, min(self.context.settings[RETENTION], 10_000)
        return shifted(today, -days) if days > 0 else ""

    def hear(self, provider: Provider, event: Event, text: str) -> None:
        """Keep a turn that only a hook's event tells of."""
        if self.wants(provider, self.context.workspace):
            turn = Turn(new_id("e"), timestamp(), "user" if event.kind == "prompt" else "assistant", text)
            self.keep(provider, {"session": event.session, "folder": self.context.workspace}, [turn])

    def expire_soon(self) -> None:
        """Have old turns removed, about once a day."""
        if self.exists and self.db.value("SELECT 1 FROM turns WHERE at < ? LIMIT 1", (self.cutoff(),)):
            self.hand_over("history_expire")

    def keep(self, provider: Provider, notes: dict[str, Any], found: list[Meaning]) -> int:
        if "base" in notes:
            forks.note_base(self, provider, notes)
        turns = archivable(provider, found)
        if turns:
            former = forks.former_keys(self.db, forks.conversation_of(provider, notes), turns)
            turns = {former.get(key, key): turn for key, turn in turns.items()}
            self._keep_out_purged(provider, notes, turns)
        by_group = self.by_group(provider, notes, turns) if turns else {}
        added = sum(self._keep_in(group, provider, notes, own) for group, own in by_group.items())
        if notes.get("continues") and not added:
            forks.note_turnless(self, provider, notes)
        return added

    def _keep_out_purged(self, provider: Provider, notes: dict[str, Any], turns: dict[str, Turn]) -> None:
        """Count as erased what was unread at a purge, up to the user's next prompt: it may quote the text."""
        name = forks.conversation_of(provider, notes)
        if not (purged_at := self.db.value("SELECT at FROM purges WHERE session_id = ?", (name,))):
            return
        with self.db.transaction():
            known = self.holders(list(turns))
            for key, turn in ((key, turn) for key, turn in turns.items() if key not in known):
                if follows_purge(turn, notes, purged_at):
                    self.db.run("DELETE FROM purges WHERE session_id = ?", (name,))
                    break
                self.db.run("INSERT INTO erased VALUES (?)", (key,))

    def by_group(
        self, provider: Provider, notes: dict[str, Any], turns: dict[str, Turn]
    ) -> dict[str, dict[str, Turn]]:
        """The turns that may be archived, each with a time, by the group in which they were said."""
        spells, cutoff = self.spells(provider, notes.get("folder", "")), self.cutoff()
        undated = [key for key, turn in turns.items() if not turn.at]
        spans = dating.spans(self, provider, undated, notes["changed_at"]) if undated else {}
        tomorrow = timestamp(DAY)
        by_group: dict[str, dict[str, Turn]] = {}
        for key, turn in turns.items():
            since, until = spans.get(key, (turn.at, turn.at))
            since, until = self.clock.span(since)[0], self.clock.span(until)[1]
            # A time that is yet to come says nothing.
            group = spells.group_during(since if since < tomorrow else "", until)
            if group and until >= cutoff:
                by_group.setdefault(group, {})[key] = turn._replace(at=until)
        return by_group

    def _keep_in(self, group: str, provider: Provider, notes: dict[str, Any], turns: dict[str, Turn]) -> int:
        session_id = self._session_id(forks.conversation_of(provider, notes), group)
        holders = self.holders(list(turns))
        forks.note_shared(self.db, session_id.partition("@")[0], notes, holders)
        # Masking is the slow part, so it comes before the lock.
        fresh = {key: (turn, self._cleaned(turn.text)) for key, turn in turns.items() if key not in holders}
        if not fresh:
            return 0
        place = (group, self.project_of(notes.get("folder", "")))
        with self.db.transaction():
            (session,) = self.db.run(
                """INSERT INTO sessions (session_id, provider, share_group_id, project_ref, continues)
                VALUES (?, ?, ?, ?, ?) ON CONFLICT DO UPDATE SET continues = continues RETURNING *""",
                (session_id, provider.name, *place, notes.get("continues")),
            )
            if session["status"] == "deleted":
                self.db.run(
                    "INSERT OR IGNORE INTO erased SELECT value FROM json_each(?)", (json.dumps([*fresh]),)
                )
                return 0
            return self._insert(dict(session), fresh)

    def take_over(self, session: Row, turns: list[Row]) -> int:
        """Add the turns that are new here, of a conversation in another archive. Returns how many."""
        db, cutoff = self.db, self.cutoff()
        with db.transaction():
            known = self.holders([turn["key"] for turn in turns])
            fresh = [turn for turn in turns if turn["key"] not in known and turn["at"] >= cutoff]
            if fresh or not turns:  # One with no turns is deleted, or has only those of another.
                add_new(db, "sessions", session)
            if not fresh:
                return 0
            (own,) = map(dict, db.run("SELECT * FROM sessions WHERE session_id = :session_id", session))
            # What was said in one group must not reach another.
            if own["status"] == "deleted" or own["share_group_id"] != session["share_group_id"]:
                return 0
            added = []
            for turn in fresh:
                add_new(db, "turns", turn | {"turn_id": None})
                added.append((db.value("SELECT last_insert_rowid()"), turn["text"]))
            if own["status"] == "active":
                text_index.add(db, INDEX, added, label(own))
            recount(db, own["session_id"])
        return len(added)

    def _session_id(self, name: str, group: str) -> str:
        """What an agent says after a change of group is kept apart, so that the old group cannot read it."""
        query = "SELECT 1 FROM sessions WHERE session_id = ? AND share_group_id != ? AND status != 'deleted'"
        return f"{name}@{group}" if self.db.value(query, (name, group)) else name

    def holders(self, keys: list[str]) -> dict[str, str | None]:
        """The session of each key that is known, or None for an erased one."""
        rows = self.db.run(
            """SELECT key, session_id FROM turns WHERE key IN (SELECT value FROM json_each(:keys))
            UNION ALL SELECT key, NULL FROM erased WHERE key IN (SELECT value FROM json_each(:keys))""",
            {"keys": json.dumps(keys)},
        )
        return {row[0]: row[1] for row in rows}

    def _cleaned(self, text: str) -> str:
        if len(text) > MAX_CHARACTERS:  # The last word goes too: half a secret would not be recognised.
            text = text[:MAX_CHARACTERS]
            text = text[:-_LONGEST_WORD] + text[-_LONGEST_WORD:].rstrip(_WORD_CHARACTERS)
        return without_secrets(self.context.plugins, text.strip())

    def _insert(self, session: Row, fresh: dict[str, tuple[Turn, str]]) -> int:
        added, times = [], [session["started_at"], session["ended_at"]] if session["turns"] else []
        for key, (turn, text) in fresh.items():
            row = (key, session["session_id"], turn.at, turn.role, len(turn.text) > MAX_CHARACTERS, text)
            # Another process may have come first.
            insert = "INSERT OR IGNORE INTO turns VALUES (NULL, ?, ?, ?, ?, ?, ?, ?) RETURNING turn_id"
            if number := self.db.value(insert, (*row, turn.scripted)):
                added.append((number, text))
                times.append(turn.at)
        if added:
            self.db.run(
                "UPDATE sessions SET turns = turns + ?, started_at = ?, ended_at = ? WHERE session_id = ?",
                (len(added), min(times), max(times), session["session_id"]),
            )
        if session["status"] == "active":
            text_index.add(self.db, INDEX, added, label(session))
        return len(added)

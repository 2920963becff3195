"""The lessons file. A lesson's words are kept by conversation, and only while it waits."""

import json
import os

from memoryguard_hooks import Context, Database
from memoryguard_hooks.memory.linked import Projects
from memoryguard_hooks.storage.tables import Row, new_id, timestamp
from memoryguard_hooks.system.hints import NamedTuple, Self

from .gist import Gist, same
from .noticing import says_it_lasts

FILE = "lessons.db"
# In one project and group.
MAX_WAITING, MAX_FAINT = 50, 200

# Append only: a released migration is never edited.
MIGRATIONS = [
    (
        """CREATE TABLE lessons (
            lesson_id TEXT PRIMARY KEY, share_group_id TEXT NOT NULL,
            project_ref TEXT NOT NULL,  -- empty outside a project
            status TEXT NOT NULL,  -- faint (no lesson unless it is said again), waiting, saved or dismissed
            gists TEXT NOT NULL,  -- one for each of its wordings, as JSON
            checked_at TEXT NOT NULL  -- no memory from before this closes it; once closed, when that was
        )""",
        """CREATE TABLE sayings (
            lesson_id TEXT NOT NULL, session_id TEXT NOT NULL, times INTEGER NOT NULL,
            at TEXT NOT NULL, text TEXT,  -- of the last time
            PRIMARY KEY (lesson_id, session_id)
        )""",
    )
]
_LATEST_FIRST = """SELECT lessons.*, count(*) AS conversations, sum(times) AS times_said,
    max(at) AS last_said,
    (SELECT text FROM sayings WHERE lesson_id = lessons.lesson_id AND text NOT NULL
        ORDER BY length(text) DESC, at DESC) AS text
    FROM lessons JOIN sayings USING (lesson_id) WHERE {} GROUP BY lesson_id
    ORDER BY last_said DESC, lessons.rowid DESC"""
_IN_PLACE = "share_group_id = ? AND project_ref IN (SELECT value FROM json_each(?))"


def _weight(lesson: Row) -> tuple[int, int, bool]:
    """Being said again is the best evidence. Then "never ..." outranks a correction that may not last."""
    lasts = bool(lesson["text"]) and says_it_lasts(lesson["text"])
    return lesson["conversations"], lesson["times_said"], lasts


class Source(NamedTuple):
    """Where and when something was said. A session's id is its provider's name, a colon and the host's id."""

    group: str
    project: str
    session_id: str
    at: str


def close(db: Database, lesson_id: str, status: str) -> None:
    db.run(
        "UPDATE lessons SET status = ?, checked_at = ? WHERE lesson_id = ?", (status, timestamp(), lesson_id)
    )
    db.run("UPDATE sayings SET text = NULL WHERE lesson_id = ?", (lesson_id,))


class Store:
    def __init__(self, context: Context, patience: float | None = None) -> None:
        self.context, self.path = context, os.path.join(context.home, FILE)
        self._patience = patience or context.patience
        self._db: Database | None = None
        self._gists: dict[tuple[str, str], dict[Gist, str]] = {}
        self._version = 0

    @property
    def exists(self) -> bool:
        return os.path.exists(self.path)

    @property
    def db(self) -> Database:
        if not self._db:
            self._db = Database(self.path, MIGRATIONS, patience=self._patience)
            self._db.run("PRAGMA synchronous = NORMAL")
            self._db.run("PRAGMA secure_delete = ON")
        return self._db

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        if self._db:
            self._db.close()

    def ranked(self, where: str, *values: object) -> list[Row]:
        found = self.db.run(_LATEST_FIRST.format(where), values) if self.exists else []
        return sorted(map(dict, found), key=_weight, reverse=True)

    def sayings(self, lesson_id: str) -> list[Row]:
        return list(map(dict, self.db.run("SELECT * FROM sayings WHERE lesson_id = ?", (lesson_id,))))

    def last_saying(self, lesson_id: str) -> Row:
        """Of those whose words are kept, if any are."""
        return max(self.sayings(lesson_id), key=lambda each: (bool(each["text"]), each["at"]))

    def match(self, source: Source, gist: Gist) -> Row | None:
        """The lesson there, of any status, that says the same."""
        known = self._known(source)
        found = known.get(gist) or next((known[each] for each in known if same(each, gist)), None)
        return next(map(dict, self.db.run("SELECT * FROM lessons WHERE lesson_id = ?", (found,))), None)

    def _known(self, source: Source) -> dict[Gist, str]:
        if (version := self.db.value("PRAGMA data_version")) != self._version:  # Another process has written.
            self._gists, self._version = {}, version
        if (place := (source.group, source.project)) not in self._gists:
            rows = self.db.run(f"SELECT * FROM lessons WHERE {_IN_PLACE}", self._place(*place))
            self._gists[place] = {
                frozenset(each): row["lesson_id"] for row in rows for each in json.loads(row["gists"])
            }
        return self._gists[place]

    def _place(self, group: str, project: str) -> tuple[str, str]:
        projects = Projects(self.context)
        return group, json.dumps(projects.ids(projects.now(project)))

    def create(self, source: Source) -> Row:
        insert = "INSERT INTO lessons VALUES (?, ?, ?, 'faint', '[]', '') RETURNING *"
        return dict(self.db.run(insert, (new_id("ls"), source.group, source.project))[0])

    def note(self, lesson_id: str, source: Source, gist: Gist, text: str | None, times: int) -> None:
        """The conversation has said it so many `times`, and lately in these words."""
        if gist not in (known := self._known(source)):
            known[gist] = lesson_id
            self.db.run(
                "UPDATE lessons SET gists = json_insert(gists, '$[#]', json(?)) WHERE lesson_id = ?",
                (json.dumps(sorted(gist)), lesson_id),
            )
        self.db.run(
            """INSERT INTO sayings VALUES (?, ?, ?, ?, ?) ON CONFLICT DO UPDATE SET
            times = max(times, excluded.times), at = max(at, excluded.at),
            text = coalesce(excluded.text, text)""",
            (lesson_id, source.session_id, times, source.at, text),
        )

    def set_status(self, lesson_id: str, status: str, checked_at: str) -> None:
        self.db.run(
            "UPDATE lessons SET status = ?, checked_at = ? WHERE lesson_id = ?",
            (status, checked_at, lesson_id),
        )

    def close(self, lesson_id: str, status: str) -> None:
        with self.db.transaction():
            close(self.db, lesson_id, status)

    def trim(self, group: str, project: str) -> None:
        """Drop what ranks last, beyond the bounds."""
        if self.db.value("SELECT count(*) FROM lessons") <= min(MAX_WAITING, MAX_FAINT):
            return
        place = self._place(group, project)
        with self.db.transaction():
            for status, most in (("waiting", MAX_WAITING), ("faint", MAX_FAINT)):
                for lesson in self.ranked(f"status = ? AND {_IN_PLACE}", status, *place)[most:]:
                    for table in ("sayings", "lessons"):
                        self.db.run(f"DELETE FROM {table} WHERE lesson_id = ?", (lesson["lesson_id"],))
        self._gists.clear()

    def erase(self, session_ids: list[str], before: str) -> list[str]:
        """Take out what these conversations said. A lesson stays only in another conversation's words."""

        def change(db: Database) -> None:
            db.run(
                """DELETE FROM sayings WHERE session_id IN (SELECT value FROM json_each(:ids))
                AND (:before = '' OR at < :before)""",
                {"ids": json.dumps(session_ids), "before": before},
            )
            db.run(
                """UPDATE lessons SET status = 'faint' WHERE status = 'waiting'
                AND lesson_id NOT IN (SELECT lesson_id FROM sayings WHERE text NOT NULL)"""
            )
            db.run(
                """DELETE FROM lessons WHERE status != 'dismissed'
                AND lesson_id NOT IN (SELECT lesson_id FROM sayings)"""
            )

        from memoryguard_hooks.storage import backups  # A prompt erases nothing.

        return backups.erase_for_good(self.context.home, self.db, change)

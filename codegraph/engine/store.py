"""The tables, and how a file's rows get into them."""

import json
import posixpath
from collections.abc import Callable, Iterable
from itertools import chain
from typing import Any

from memoryguard_hooks import Database, MemoryGuardError

from .facts import Facts, digest, extract
from .masking import masked_facts, masked_path, suspects_in, unpacked
from .resolver import Resolver, need
from .worktree import Skipped, Worktree, printable

MIGRATIONS = [
    [
        # `language` is null for a manifest, and `subject` for all but tests. The edges of a `stale` file
        # are waiting to be resolved again.
        """CREATE TABLE files (id INTEGER PRIMARY KEY AUTOINCREMENT, path TEXT NOT NULL UNIQUE, language TEXT,
            subject TEXT, stamp TEXT, digest INTEGER, partial INTEGER, stale INTEGER)""",
        "CREATE INDEX stale_files ON files (id) WHERE stale",
        "CREATE INDEX test_files ON files (subject) WHERE subject IS NOT NULL",
        "CREATE TABLE refs (file INTEGER PRIMARY KEY, data BLOB)",
        # A file's own symbol has an empty qualified name.
        """CREATE TABLE symbols (file INTEGER, qualified TEXT, name TEXT, kind TEXT, line INTEGER,
            end_line INTEGER, digest INTEGER, handle TEXT, PRIMARY KEY (file, qualified)) WITHOUT ROWID""",
        "CREATE INDEX symbols_by_name ON symbols (name)",
        "CREATE INDEX symbols_by_handle ON symbols (handle)",
        # All that a file offers to others. A space is a path, a package, or "" for the ends of paths.
        """CREATE TABLE names (file INTEGER, space TEXT, key TEXT, value TEXT,
            PRIMARY KEY (space, key, file)) WITHOUT ROWID""",
        "CREATE INDEX names_by_file ON names (file)",
        # The names in other files, found or not, that a file's edges were worked out from.
        "CREATE TABLE needs (file INTEGER, name INTEGER, PRIMARY KEY (file, name)) WITHOUT ROWID",
        "CREATE INDEX needs_by_name ON needs (name)",
        # A guess has target_file 0 and a handle for its target. It meets its symbols only in a query, so
        # adding one more `save` method rewrites no edges. The kinds are "import", "inherit", "call",
        # "value" for a function that is handed on, and "namesake" for a call too doubtful to be a guess.
        """CREATE TABLE edges (file INTEGER, source TEXT, kind TEXT, target_file INTEGER, target TEXT,
            line INTEGER, PRIMARY KEY (file, source, kind, target_file, target)) WITHOUT ROWID""",
        "CREATE INDEX edges_by_target ON edges (target_file, target, kind)",
        "CREATE TABLE skipped (path TEXT PRIMARY KEY, reason TEXT) WITHOUT ROWID",
        "CREATE TABLE state (key TEXT PRIMARY KEY, value) WITHOUT ROWID",
    ],
    # The lines after an edge's first, with spaces between them.
    ["ALTER TABLE edges ADD COLUMN more_lines TEXT NOT NULL DEFAULT ''"],
]
# The columns that follow `file` in each table's key.
_KEYS = {
    "symbols": ("qualified",),
    "names": ("space", "key"),
    "needs": ("name",),
    "edges": ("source", "kind", "target_file", "target"),
}
_TEST_FOLDERS = {"test", "tests", "__tests__", "spec", "specs"}

Row = tuple[Any, ...]
Parsed = tuple[str, int, Facts] | str  # A stamp, a digest and the facts; or the reason for skipping.


def parse(tree: Worktree, path: str) -> Parsed:
    stamp = tree.stamp(path)
    try:
        source = tree.read(path)
        return stamp, digest(source), extract(tree.language(path), path, source)
    except Skipped as skipped:
        return str(skipped)
    except Exception:  # noqa: BLE001  A description that trips over one file must not cost us the others.
        return "unreadable"


def stem(path: str) -> str:
    return posixpath.basename(path).partition(".")[0]


def subject(path: str) -> str | None:
    """For a test file, the stem of the file that it is named after, or else an empty string."""
    *folders, name = path.split("/")
    own = stem(name)
    if ".test." in name or ".spec." in name:
        return own
    if own.startswith("test_"):
        return own.removeprefix("test_")
    for ending in ("_test", "_tests", "_spec", "Test", "Tests"):
        if own.endswith(ending):
            return own.removesuffix(ending)
    return "" if own in ("test", "tests") or _TEST_FOLDERS.intersection(map(str.lower, folders)) else None


class Writer:
    """Changes files inside one transaction. Call `link` before that commits."""

    def __init__(self, db: Database, tree: Worktree) -> None:
        self.db, self.tree = db, tree
        self._changed_names: set[int] = set()
        self._is_first = not db.value("SELECT 1 FROM files LIMIT 1")  # Then every file will be stale anyway.

    def is_current(self, path: str, *, trust_stamp: bool) -> bool:
        rows = self.db.run("SELECT stamp, digest FROM files WHERE path = ?", [path])
        if not rows:
            return False
        stamp = self.tree.stamp(path)
        if trust_stamp and stamp and stamp == rows[0]["stamp"]:
            return True
        try:
            if digest(self.tree.read(path)) != rows[0]["digest"]:
                return False
        except Skipped:
            return False
        if trust_stamp:
            self.db.run("UPDATE files SET stamp = ? WHERE path = ?", [stamp, path])
        return True

    def put(self, path: str, stamp: str, checksum: int, facts: Facts) -> None:
        language = self.tree.language(path)
        self.db.run(
            """INSERT INTO files VALUES (NULL, ?1, ?2, ?3, ?4, ?5, ?6, 1) ON CONFLICT (path)
            DO UPDATE SET language = ?2, stamp = ?4, digest = ?5, partial = ?6, stale = 1""",
            [path, language and language.name, language and subject(path), stamp, checksum, facts.partial],
        )
        file = self.db.value("SELECT id FROM files WHERE path = ?", [path])
        self._save(file, masked_facts(self.tree.screen, facts))

    def mask_stored(self) -> None:
        """Mask what was stored unscreened, without reading a file."""
        db, screen = self.db, self.tree.screen
        for file, path in db.run("SELECT id, path FROM files"):
            symbols, names = (
                [row[1:] for row in db.run(f"SELECT * FROM {table} WHERE file = ?", [file])]
                for table in ("symbols", "names")
            )
            packed = db.value("SELECT data FROM refs WHERE file = ?", [file])
            facts = Facts(symbols, names, packed, False, suspects_in(symbols, names, unpacked(packed)))
            if masked_path(screen, path) != path:
                self.remove(path)
                self.skip(path, "unreadable")
            elif (clean := masked_facts(screen, facts)) is not facts:
                self._save(file, clean)
                db.run("UPDATE files SET stale = 1 WHERE id = ?", [file])
        for path, reason in db.run("SELECT * FROM skipped"):
            if masked_path(screen, path) != path:
                db.run("DELETE FROM skipped WHERE path = ?", [path])
                self.skip(path, reason)

    def _save(self, file: int, facts: Facts) -> None:
        self.db.run("REPLACE INTO refs VALUES (?, ?)", [file, facts.references])
        self._replace("symbols", file, facts.symbols)
        self._replace("names", file, facts.names)

    def remove(self, path: str) -> None:
        file = self.db.value("SELECT id FROM files WHERE path = ?", [printable(path)])
        if file is not None:
            for table in _KEYS:
                self._replace(table, file, [])
            self.db.run("DELETE FROM refs WHERE file = ?", [file])
            self.db.run("DELETE FROM files WHERE id = ?", [file])

    def skip(self, path: str, reason: str | None) -> None:
        path = masked_path(self.tree.screen, printable(path))
        self.db.run("DELETE FROM skipped WHERE path = ?", [path])
        if reason:
            self.db.run("INSERT INTO skipped VALUES (?, ?)", [path, reason])

    def link(
        self, first: Iterable[str] = (), limit: int = -1, tick: Callable[[], None] | None = None
    ) -> None:
        """Resolve the stale files again: those in `first`, and up to `limit` others."""
        self.db.run(
            """UPDATE files SET stale = 1 WHERE NOT stale
            AND id IN (SELECT file FROM needs WHERE name IN (SELECT value FROM json_each(?)))""",
            [json.dumps(list(self._changed_names))],
        )
        self._changed_names.clear()
        resolver = Resolver(self.db, self.tree.language)

        def resolve(file: int, path: str) -> None:
            data = self.db.value("SELECT data FROM refs WHERE file = ?", [file])
            try:
                edges, needs = resolver.resolve(path, data) if data else ([], set())
            except MemoryGuardError:
                raise
            except Exception:  # noqa: BLE001  The file's plugin is faulty or absent; a sync tries again.
                edges, needs = [], set()
                self.db.run("UPDATE files SET partial = 1, stamp = NULL, digest = NULL WHERE id = ?", [file])
            self._replace("edges", file, edges)
            self._replace("needs", file, [(name,) for name in needs])
            self.db.run("UPDATE files SET stale = 0 WHERE id = ?", [file])
            if tick:
                tick()

        for path in first:
            for row in self.db.run("SELECT id, path FROM files WHERE path = ?", [path]):
                resolve(*row)
        for row in self.db.run("SELECT id, path FROM files WHERE stale LIMIT ?", [limit]):
            resolve(*row)

    def _replace(self, table: str, file: int, rows: Iterable[Row]) -> None:
        """Write only the difference: an edit leaves most rows, and so most pages, as they were."""
        old = {row[1:] for row in self.db.run(f"SELECT * FROM {table} WHERE file = ?", [file])}
        new, keys = set(rows), _KEYS[table]
        gone, added = old - new, new - old
        match = " AND ".join(f"{key} = ?" for key in keys)
        for row in gone:
            self.db.run(f"DELETE FROM {table} WHERE file = ? AND {match}", (file, *row[: len(keys)]))
        batch = [(file, *row) for row in added]
        while batch:
            # Only a few sizes of statement, so that SQLite's prepared ones are used again.
            size = 64 if len(batch) >= 64 else 8 if len(batch) >= 8 else 1
            values = ",".join([f"({','.join('?' * len(batch[0]))})"] * size)
            # The transaction is undone after any error. OR FAIL spares SQLite a journal for each statement.
            self.db.run(f"INSERT OR FAIL INTO {table} VALUES {values}", [*chain.from_iterable(batch[-size:])])
            del batch[-size:]
        if table == "names" and not self._is_first:
            self._changed_names.update(need(space, key) for space, key, _ in gone | added)

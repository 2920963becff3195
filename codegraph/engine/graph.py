"""One worktree's graph: building it, and keeping it up to date."""

import json
import os
import posixpath
import re
import time
from collections import Counter
from collections.abc import Callable, Iterable
from contextlib import closing, suppress
from functools import cache
from typing import Any, NamedTuple

from memoryguard_hooks import Database, MemoryGuardError

from .language import Language
from .masking import Screen
from .queries import Queries
from .store import MIGRATIONS, Writer, parse
from .traversal import COLUMNS, Symbol, distinct, symbol
from .worktree import REASONS, SOURCE, Skipped, Worktree, printable

# Raise this when the same file would give other facts, so that the next sync reads everything again.
EDITION = 5
_SCREENED_SINCE = 3
# Bounds on a hook's work: the seconds it waits for another writer, the length of each list in its answer,
# the other files that it resolves again, and the files that it adds when an ignore file changes.
MAX_WAIT, MAX_LISTED, MAX_RELINKED, MAX_UNIGNORED = 0.25, 30, 4, 50
MAX_SECONDS = 2  # Of CPU, after which an update begins no further file.
MAX_CHANGED = 25  # The symbols from which it searches for tests.
# A sync of so few files may be following an agent's edit, whose hook comes within this time.
MAX_UNCLAIMED, UNCLAIMED_SECONDS = 10, 15


class Changes(NamedTuple):
    """A file's own symbol is in `changed` when the text outside its definitions is.

    `postponed` files were left as they were, for lack of time.
    """

    files: list[str]
    changed: list[Symbol]
    removed: list[Symbol]
    callers: list[Symbol]
    importers: list[str]
    tests: list[str]
    postponed: list[str]


_NOTHING = Changes([], [], [], [], [], [], [])


class Graph(Queries):
    def __init__(
        self,
        path: str,
        root: str,
        extra_languages: Iterable[Language] = (),
        patience: float = 10.0,
        screen: Screen = str,
    ) -> None:
        self.root, self.extra_languages = root, tuple(extra_languages)
        self.screen = cache(screen)
        self.db = Database(os.path.abspath(path), MIGRATIONS, patience=patience)
        try:
            # A power cut may lose the last update, which the next sync makes again.
            self.db.run("PRAGMA synchronous = NORMAL")
            self.db.run("PRAGMA cache_size = -32000")  # KiB, taken only as needed.
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        self.db.close()

    def sync(self, progress: Callable[[int, int], None] = lambda done, total: None) -> dict[str, int]:
        """Bring the whole graph up to date in one transaction.

        `progress` gets the steps done and their total, which may grow; it can raise to cancel.
        """
        from .workers import parse_all

        db = self.db
        if not os.path.isdir(self.root):
            raise MemoryGuardError(
                "not_found", f"{self.root} is not a folder, so its graph was left as it is."
            )
        with db.transaction():
            writer = self._writer()
            if db.value("SELECT value FROM state WHERE key = 'edition'") != EDITION:
                db.run("UPDATE files SET stamp = NULL, digest = NULL")
            db.run("DELETE FROM skipped")
            gone = {row[0] for row in db.run("SELECT path FROM files")}
            todo: list[str] = []
            unchanged = parsed = done = 0
            for number, (path, verdict) in enumerate(writer.tree.scan()):
                if number % 500 == 0:
                    progress(0, 2 * len(todo))
                if verdict != SOURCE:
                    writer.skip(path, verdict)
                elif writer.is_current(path, trust_stamp=True):
                    gone.remove(path)
                    unchanged += 1
                else:
                    todo.append(path)
            if unchanged and len(differing := gone.union(todo)) <= MAX_UNCLAIMED:
                self._leave(self._take_in(writer, sorted(differing)))
            total = 2 * len(todo)  # Each file is parsed, then resolved.

            def tick() -> None:
                nonlocal done
                done += 1
                progress(done, max(done, total))

            with closing(parse_all(writer.tree, todo)) as results:
                for path, result in results:
                    if isinstance(result, str):
                        writer.skip(path, result)
                    else:
                        writer.put(path, *result)
                        gone.discard(path)
                        parsed += 1
                    tick()
            for path in gone:
                writer.remove(path)
            writer.link(tick=tick)
            progress(max(done, total), max(done, total))
            db.run("REPLACE INTO state VALUES ('synced', ?), ('edition', ?)", [time.time(), EDITION])
            return {
                "files": db.value("SELECT count(language) FROM files"),
                "parsed": parsed,
                "unchanged": unchanged,
                "removed": len(gone),
                "skipped": db.value("SELECT count(*) FROM skipped"),
            }

    def update(self, paths: Iterable[str]) -> Changes:
        """Take in some edited, new or deleted files, given relative to the root or in full."""
        with self.db.waiting_at_most(MAX_WAIT), self.db.transaction():
            writer = self._writer()
            concerned = self._concerned(writer.tree, paths)
            changes = self._take_in(writer, concerned, MAX_SECONDS)
            earlier = self._claim(set(concerned) - set(changes.files))
        parts: list[tuple[Any, Any]] = list(zip(changes, earlier, strict=True))
        return Changes._make(own + others for own, others in parts)

    @property
    def unscreened(self) -> bool:
        return bool(self.db.value("SELECT value < ? FROM state WHERE key = 'edition'", [_SCREENED_SINCE]))

    def mask_stored(self) -> None:
        """Erase the secrets that an `unscreened` graph holds. It stays usable."""
        with self.db.transaction():
            writer = self._writer()
            writer.mask_stored()
            writer.link()
            self.db.run("DELETE FROM state WHERE key = 'unclaimed'")
            self.db.run("REPLACE INTO state VALUES ('edition', ?)", [_SCREENED_SINCE])
        self.db.scrub()  # Even with nothing found: a free page may hold a name of some earlier day.

    def outdated(self) -> list[str]:
        """The files that were made, changed or deleted since they were read."""
        tree = Worktree(self.root, self.extra_languages, self.screen)
        writer, skipped = Writer(self.db, tree), {row[0] for row in self.db.run("SELECT path FROM skipped")}
        stamps = {row[0]: row[1] for row in self.db.run("SELECT path, stamp FROM files")}
        present = {path for path, verdict in tree.scan() if verdict == SOURCE} - skipped
        touched = (path for path in present if not stamps.get(path) or stamps[path] != tree.stamp(path))
        changed = {path for path in touched if not writer.is_current(path, trust_stamp=False)}
        return sorted(changed | (stamps.keys() - present))

    def paths(self) -> list[str]:
        """The source files."""
        return sorted(self._files("language NOTNULL"))

    def mentions(self, symbols: list[Symbol], *, in_markup: bool = False) -> list[Symbol]:
        """The lines that name these symbols, but for their definitions: what a text search would find.

        Each says whether it `is_import`. `in_markup` keeps to the templates of components.
        """
        from .lines import Lines

        lines = Lines(Worktree(self.root, self.extra_languages))
        paths = self.paths()
        defined = {(each["path"], each["line"]) for each in symbols}
        names = {each["name"] for each in symbols if each["kind"] != "file"}
        found = {place for name in names for place in lines.naming(name, paths, in_markup)} - defined
        query = """SELECT path, line || ' ' || more_lines FROM files CROSS JOIN edges ON file = id
            WHERE path IN (SELECT value FROM json_each(?)) AND source = '' AND kind = 'import'"""
        rows = self.db.run(query, [json.dumps(list({path for path, _ in found}))])
        imports = {(path, int(line)) for path, numbers in rows for line in numbers.split()}
        return [
            {"path": path, "call_line": line, "is_import": (path, line) in imports}
            for path, line in sorted(found)
        ]

    def unparsed_words(self) -> set[str]:
        """The words of files with syntax errors, any of which may name a definition that we cannot see."""
        return _words(Worktree(self.root), self._files("partial"))

    def _leave(self, changes: Changes) -> None:
        """A sync can reach an edit before that edit's hook does, which still needs to know what changed."""
        if changes.files:
            self.db.run("REPLACE INTO state VALUES ('unclaimed', ?)", [json.dumps([time.time(), changes])])

    def _claim(self, paths: set[str]) -> Changes:
        if paths and (left := self.db.value("SELECT value FROM state WHERE key = 'unclaimed'")):
            when, changes = json.loads(left)
            if time.time() - when < UNCLAIMED_SECONDS and paths & set(Changes(*changes).files):
                self.db.run("DELETE FROM state WHERE key = 'unclaimed'")
                return Changes(*changes)
        return _NOTHING

    def _take_in(self, writer: Writer, paths: list[str], seconds: float = float("inf")) -> Changes:
        tree, deadline = writer.tree, time.thread_time() + seconds
        results: dict[str, Any] = {}
        postponed = []
        for path in paths:
            known = bool(self._files("path = ?", printable(path)))
            entry, verdict = tree.judge(path, known=known)
            if verdict == SOURCE and writer.is_current(path, trust_stamp=False):
                continue
            if verdict == SOURCE and results and time.thread_time() >= deadline:
                postponed.append(path)
                continue
            result = parse(tree, path) if verdict == SOURCE else verdict
            writer.skip(path, None)
            if result in REASONS:
                writer.skip(entry, str(result))
            if not isinstance(result, str) or known:
                results[path] = result
        if not results:
            return _NOTHING

        files = list(results)
        before = self._digests(files)
        kept = {
            (path, row[0])
            for path, result in results.items()
            if not isinstance(result, str)
            for row in result[2].symbols
        }
        removed = [item for key, (_, item) in before.items() if key not in kept]
        # A syntax error hides definitions that are still in the text.
        broken = [
            path for path, result in results.items() if not isinstance(result, str) and result[2].partial
        ]
        hidden = _words(tree, broken) if removed else set()
        removed = [item for item in removed if item["path"] not in broken or item["name"] not in hidden]
        # Ask while the edges to what is about to vanish are still there.
        former = self._spread(removed, 1, MAX_LISTED)
        deleted = [path for path in files if isinstance(results[path], str)]
        old_importers, old_tests = self._dependants(deleted, [], MAX_LISTED) if deleted else ([], [])

        for path, result in results.items():
            if isinstance(result, str):
                writer.remove(path)
            else:
                writer.put(path, *result)
        writer.link(files, MAX_RELINKED)

        after = self._digests(files)
        changed = [item for key, (text, item) in after.items() if text != before.get(key, [None])[0]]
        # A former caller may itself have moved or gone.
        former = [item | symbol(row) for item in former if (row := self._row(item["id"]))]
        callers = distinct(former + self._spread(changed, 1, MAX_LISTED))[:MAX_LISTED]
        importers, tests = self._dependants(files, changed + former, MAX_LISTED, MAX_CHANGED)
        importers = [path for path in dict.fromkeys(old_importers + importers) if path not in files]
        tests = [path for path in dict.fromkeys(tests + old_tests) if path not in deleted]
        return Changes(
            files, changed, removed, callers, importers[:MAX_LISTED], tests[:MAX_LISTED], postponed
        )

    def _catch_up(self) -> None:
        """Finish the resolving that updates left behind, unless someone else is writing."""
        if self.db.value("SELECT 1 FROM files WHERE stale LIMIT 1"):
            with self.db.impatient(), self.db.transaction():
                self._writer().link()

    def _writer(self) -> Writer:
        return Writer(self.db, Worktree(self.root, self.extra_languages, self.screen))

    def _files(self, condition: str, *values: str) -> set[str]:
        return {row[0] for row in self.db.run(f"SELECT path FROM files WHERE {condition}", values)}

    def _concerned(self, tree: Worktree, paths: Iterable[str]) -> list[str]:
        """The paths, what was below those that were folders, and what a new ignore rule lets in or out."""
        found = {spelling for path in paths for spelling in tree.spellings(path)}
        for path in list(found):
            found |= self._files("path > ?1 || '/' AND path < ?1 || '0'", printable(path))
        if any(posixpath.basename(path) == ".gitignore" or path == ".git/info/exclude" for path in found):
            known, wanted = self._files("1"), {path for path, verdict in tree.scan() if verdict == SOURCE}
            found.update(known - wanted, sorted(wanted - known)[:MAX_UNIGNORED])
        return sorted(found)

    def _digests(self, paths: list[str]) -> dict[tuple[str, str], tuple[int, Symbol]]:
        query = f"""SELECT {COLUMNS}, s.digest FROM symbols s JOIN files f ON f.id = s.file
            WHERE f.path = ? ORDER BY s.line, s.qualified"""
        rows = (row for path in paths for row in self.db.run(query, [path]))
        return {(row["path"], row["qualified"]): (row["digest"], symbol(row)) for row in rows}


def _words(tree: Worktree, paths: Iterable[str]) -> set[str]:
    found: set[str] = set()
    for path in paths:
        with suppress(Skipped):
            found.update(re.findall(r"\w+", tree.read(path).decode()))
    return found


def survey(root: str, extra_languages: Iterable[Language] = (), screen: Screen = str) -> dict[str, Any]:
    """What a build would read and skip."""
    tree, size = Worktree(root, extra_languages, screen), 0
    languages: Counter[str] = Counter()
    skipped = dict.fromkeys(REASONS, 0)
    for path, verdict in tree.scan():
        try:
            if verdict != SOURCE:
                raise Skipped(verdict)
            source = tree.read(path)
        except Skipped as reason:
            skipped[str(reason)] += 1
            continue
        if language := tree.language(path):
            languages[language.name] += 1
            size += len(source)
    return {"files": languages.total(), "bytes": size, "languages": dict(languages), "skipped": skipped}

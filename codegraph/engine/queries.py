"""Questions about a stored graph. Answers are plain data, in an order that does not depend on its history."""

import json
import posixpath
from collections.abc import Iterable
from typing import Any

from .facts import TOO_SLOW
from .likely_tests import likely_tests
from .traversal import (
    ANCESTORS,
    COLUMNS,
    HEIRS,
    INCOMING,
    MAX_GUESSES,
    MAX_RELATIVES,
    OUTGOING,
    PLAIN_FIRST,
    SYMBOLS,
    Symbol,
    Traversal,
    distinct,
    symbol,
)
from .worktree import REASONS, printable

MAX_VISITED = 5000
MAX_CHANGED = 300  # The symbols from which a search for tests starts.
ALL = 10**9
_SKIPPED = f"(SELECT * FROM skipped UNION ALL SELECT path, 'too slow' FROM files WHERE partial = {TOO_SLOW})"


class Queries(Traversal):
    @property
    def built(self) -> bool:
        return self.db.value("SELECT 1 FROM state WHERE key = 'synced'") is not None

    def symbols(self, named: Iterable[str] | None = None) -> list[Symbol]:
        """All the symbols and files, or those with these names. It never waits for resolving."""
        if named is None:
            return list(map(symbol, self.db.run(SYMBOLS)))
        names = json.dumps(list(map(printable, named)))
        rows = self.db.run(f"{SYMBOLS} WHERE s.name IN (SELECT value FROM json_each(?))", [names])
        return list(map(symbol, rows))

    def exact(self, text: str) -> list[Symbol]:
        """By id or path; or by a name, with as much of its classes and modules in front as is given."""
        with self._reading():
            if row := self._row(text):
                return [symbol(row)]
            text = printable(text)
            dotted = text.replace("::", ".").replace("#", ".")
            names = [text, dotted.rpartition(".")[2], posixpath.basename(text)]
            rows = self.db.run(f"{SYMBOLS} WHERE s.name IN (?, ?, ?) ORDER BY {PLAIN_FIRST}", names)

        def matches(path: str, qualified: str, name: str) -> bool:
            if not qualified:
                return f"/{path}".endswith(f"/{text}")
            module = posixpath.splitext(path)[0].removesuffix("/__init__").replace("/", ".")
            return name == text or f".{module}.{qualified}".endswith(f".{dotted}")

        return [symbol(row) for row in rows if matches(*row[:3])]

    def inherited(self, text: str) -> list[Symbol]:
        """What `Heir.method` means where only a base defines the method."""
        owner, _, name = text.rpartition(".")
        found = []
        with self._reading():
            for heir in self.exact(owner) if owner and name else []:
                found += self._kin(heir["id"], ANCESTORS, name)[:1]
        return distinct(found)

    def find(self, text: str, limit: int = 20) -> list[Symbol]:
        """Exact matches, then names that start with the text, then names and paths that contain it."""
        escaped = printable(text).replace("!", "!!").replace("%", "!%").replace("_", "!_")[:1000]
        column = "qualified" if "." in text else "name"
        rank = f"{column} NOT LIKE ?2 ESCAPE '!', length(name), name"
        with self._reading():
            found = self.exact(text)
            if len(found) < limit:
                rows = self.db.run(
                    f"""{SYMBOLS} WHERE {column} LIKE ?1 ESCAPE '!' AND name IN (
                        SELECT name FROM symbols WHERE {column} LIKE ?1 ESCAPE '!' ORDER BY {rank} LIMIT ?3
                    ) ORDER BY {rank}, {PLAIN_FIRST} LIMIT ?3""",
                    [f"%{escaped}%", f"{escaped}%", limit + len(found)],
                )
                rows += self.db.run(
                    f"""SELECT {COLUMNS} FROM files f CROSS JOIN symbols s ON s.file = f.id
                    WHERE f.path LIKE ? ESCAPE '!' AND s.qualified = '' ORDER BY f.path LIMIT ?""",
                    [f"%{escaped}%", limit],
                )
                found += map(symbol, rows)
        return distinct(found)[:limit]

    def callers(self, id: str, limit: int = 50) -> list[Symbol]:
        """What calls a symbol, hands it on or inherits from it: the resolved, then the possible."""
        with self._reading():
            return distinct(self._users(id, limit))[:limit]

    def sites(self, ids: Iterable[str]) -> list[Symbol]:
        """The callers of these symbols, once for each of their lines."""
        with self._reading():
            users = [user for id in ids for user in self._users(id, ALL)]
        found: dict[tuple[str, int], Symbol] = {}
        for user in sorted(users, key=lambda user: (not user["resolved"], "doubtful" in user)):
            for line in user["call_lines"]:
                found.setdefault((user["path"], line), user | {"call_line": line})
        return list(found.values())

    def overrides(self, id: str) -> list[Symbol]:
        with self._reading():
            return self._overriding(id, HEIRS)

    def callees(self, id: str, limit: int = 50) -> list[Symbol]:
        with self._reading():
            return self._along(OUTGOING, "call", id, limit)

    def relatives(self, id: str, limit: int = MAX_RELATIVES) -> dict[str, list[Symbol]]:
        """The imports and importers are those of the symbol's file."""
        with self._reading():
            row = self._row(id)
            path = row["path"] if row else ""
            return {
                "bases": self._along(OUTGOING, "inherit", id),
                "subclasses": self._along(INCOMING, "inherit", id, limit),
                "members": self._members(id, nested=False)[:limit],
                "imports": self._along(OUTGOING, "import", path, limit),
                "importers": self._along(INCOMING, "import", path, limit),
            }

    def route(self, from_id: str, to_id: str, max_depth: int = 8) -> list[Symbol]:
        """A shortest chain of calls, or of imports between two files; with guesses only if it must."""
        with self._reading():
            start, end = self._row(from_id), self._row(to_id)
            if not start or not end:
                return []
            kind = "import" if start["kind"] == end["kind"] == "file" else "call"
            for may_guess in (False, True):
                routes, frontier = {from_id: [symbol(start)]}, [from_id]
                for _ in range(max_depth):
                    frontier, previous = [], frontier
                    for id in previous:
                        if to_id in routes or len(routes) > MAX_VISITED:
                            break
                        steps = self._along(OUTGOING, kind, id) + self._constructors(routes[id][-1])
                        if may_guess:
                            steps += self._along(OUTGOING, "value", id) + self._overriding(id, HEIRS)
                        for step in steps:
                            if step["id"] not in routes and (may_guess or step["resolved"]):
                                routes[step["id"]] = [*routes[id], step]
                                frontier.append(step["id"])
                if to_id in routes:
                    return routes[to_id]
            return []

    def affected(self, ids: Iterable[str], depth: int = 2, limit: int = 50) -> dict[str, Any]:
        """Who would notice a change to these symbols or anything inside them, nearest first."""
        with self._reading():
            paths, starts = self._with_members(ids)
            callers = self._spread(starts, depth, limit + 1)
            importers, tests = self._dependants(paths, starts, limit + 1)
        found: dict[str, list[Any]] = {"callers": callers, "importers": importers, "tests": tests}
        truncated = any(len(items) > limit for items in found.values())
        return {key: items[:limit] for key, items in found.items()} | {"truncated": truncated}

    def tests(self, ids: Iterable[str]) -> dict[str, float]:
        """The test files that may notice a change to these symbols, with their scores, the best first."""
        with self._reading():
            paths, starts = self._with_members(ids)
            return self._tests(paths, starts[:MAX_CHANGED])

    def neighbourhood(self, id: str | None = None, level: str = "files", limit: int = 50) -> dict[str, Any]:
        """What lies around a symbol or, without one, what is used most. Files are joined by imports."""
        kinds = ["import"] if level == "files" else ["call", "inherit"]
        with self._reading():
            if id is None:
                nodes = self._most_used(level, limit + 1)
            elif row := self._row(id):
                centre = self.exact(row["path"] if level == "files" else id)
                nodes = centre + ([] if level == "files" else self._members(id, nested=True))
                for node in nodes[:limit]:
                    for query, kind in ((query, kind) for query in (OUTGOING, INCOMING) for kind in kinds):
                        if len(nodes) <= limit:
                            nodes = distinct(nodes + self._along(query, kind, node["id"], limit + 1))
            else:
                nodes = []
            shown = {node["id"]: node for node in nodes[:limit]}
            edges = [
                {"source": source, "target": target["id"], "kind": kind, "resolved": target["resolved"]}
                for source in shown
                for kind in kinds
                for target in self._along(OUTGOING, kind, source)
                if target["id"] in shown
            ]
        return {"nodes": list(shown.values()), "edges": edges, "truncated": len(nodes) > limit}

    def status(self) -> dict[str, Any]:
        db = self.db
        with self._reading():
            synced = db.value("SELECT value FROM state WHERE key = 'synced'")
            languages = db.run("SELECT language, count(*) FROM files WHERE language NOTNULL GROUP BY 1")
            files = sum(count for _, count in languages)
            guessed = db.value(
                f"""SELECT total(uses * meanings) FROM (SELECT count(*) AS uses,
                    (SELECT count(*) FROM symbols WHERE handle = target) AS meanings
                FROM edges WHERE target_file = 0 AND kind != 'namesake' GROUP BY target)
                WHERE meanings <= {MAX_GUESSES}"""
            )
            skipped = db.run(f"SELECT reason, count(*) FROM {_SKIPPED} GROUP BY 1")
            return {
                "built": synced is not None,
                "synced_at": synced,
                "files": files,
                "symbols": db.value("SELECT count(*) FROM symbols") - files,
                "edges": {
                    "resolved": db.value("SELECT count(*) FROM edges WHERE target_file > 0"),
                    "guessed": int(guessed),
                },
                "languages": {row[0]: row[1] for row in languages},
                "partial": db.value("SELECT count(*) FROM files WHERE partial = 1"),
                "skipped": dict.fromkeys(REASONS, 0) | {row[0]: row[1] for row in skipped},
            }

    def gaps(self) -> dict[str, int]:
        """How many files may hide callers. What is ignored, or another repository's, is not missed."""
        skipped = f"SELECT count(*) FROM {_SKIPPED} WHERE reason NOT IN ('ignored', 'repository')"
        partial = "SELECT count(*) FROM files WHERE partial = 1"
        return {"skipped": self.db.value(skipped), "partial": self.db.value(partial)}

    def unread(self) -> list[dict[str, str]]:
        """What was skipped or partly parsed, and why. What is merely ignored comes last."""
        query = f"""SELECT * FROM (
                SELECT * FROM {_SKIPPED} UNION SELECT path, 'partly parsed' FROM files WHERE partial = 1
            ) ORDER BY reason = 'ignored', path"""
        return [dict(row) for row in self.db.run(query)]

    def _dependants(
        self, paths: list[str], changed: list[Symbol], limit: int, most: int = MAX_CHANGED
    ) -> tuple[list[str], list[str]]:
        """The files that import these, and the tests that are most likely to notice the changed symbols."""
        query = """SELECT path FROM files WHERE id IN (SELECT e.file FROM files t CROSS JOIN edges e
            WHERE t.path IN (SELECT value FROM json_each(?)) AND e.target_file = t.id AND e.target = ''
            AND e.kind = 'import') ORDER BY path LIMIT ?"""
        rows = self.db.run(query, [json.dumps(paths), limit + len(paths)])
        importers = [path for (path,) in rows if path not in paths][:limit]
        return importers, list(self._tests(paths, changed[:most]))[:limit]

    def _tests(self, paths: list[str], changed: list[Symbol]) -> dict[str, float]:
        bases = [base for each in changed[:3] for base in self._overriding(each["id"], ANCESTORS)]
        return likely_tests(self.db, paths, changed + bases)

    def _most_used(self, level: str, limit: int) -> list[Symbol]:
        if level == "files":
            query = f"""SELECT {COLUMNS} FROM files f CROSS JOIN symbols s ON s.file = f.id
                WHERE s.qualified = ''
                ORDER BY (SELECT count(*) FROM edges WHERE target_file = f.id AND target = '') DESC, f.path"""
        else:
            query = f"""WITH used AS (SELECT target_file, target, count(*) AS uses FROM edges
                    WHERE target_file > 0 AND target != '' GROUP BY 1, 2)
                SELECT {COLUMNS} FROM used
                CROSS JOIN symbols s ON (s.file, s.qualified) = (target_file, target)
                CROSS JOIN files f ON f.id = s.file
                WHERE uses >= (SELECT min(uses) FROM (SELECT uses FROM used ORDER BY 1 DESC LIMIT ?1))
                ORDER BY uses DESC, f.path, s.qualified"""
        return [symbol(row) for row in self.db.run(f"{query} LIMIT ?1", [limit])]

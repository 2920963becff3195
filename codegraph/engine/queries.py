"""Questions about a stored graph. Answers are plain data, in an order that does not depend on its history."""

import json
import posixpath
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

from memoryguard_hooks import Database
from memoryguard_hooks.storage.database import sqlite3

from .facts import TOO_SLOW
from .likely_tests import likely_tests
from .worktree import REASONS, printable

Symbol = dict[str, Any]

MAX_GUESSES = 3  # A name that more symbols share says nothing about which one is meant.
MAX_VISITED = 5000
MAX_RELATIVES = 200
MAX_CHANGED = 300  # The symbols from which a search for tests starts.
ALL = 10**9
# How a user uses a symbol, by the kind of edge.
_USES = {"call": "call", "namesake": "call", "value": "value", "inherit": "inherit"}
# A type in these families fits an interface without saying so.
_STRUCTURAL = ("go:", "javascript:")

_SKIPPED = f"(SELECT * FROM skipped UNION ALL SELECT path, 'too slow' FROM files WHERE partial = {TOO_SLOW})"
COLUMNS = "f.path, s.qualified, s.name, s.kind, s.line, s.end_line"
SYMBOLS = f"SELECT {COLUMNS} FROM symbols s CROSS JOIN files f ON f.id = s.file"
_PLAIN_FIRST = "f.subject IS NOT NULL, f.path, s.line, s.qualified"
_FEW = f"(SELECT count(*) FROM (SELECT 1 FROM symbols WHERE handle = {{}} LIMIT {MAX_GUESSES + 1}))"
_FEW += f" <= {MAX_GUESSES}"
_EDGE = f"SELECT {COLUMNS}, e.target_file > 0 AS resolved, e.line AS call_line, e.kind, e.more_lines"
_EDGE += " FROM edges e"
_SOURCE = (
    "CROSS JOIN symbols s ON (s.file, s.qualified) = (e.file, e.source) CROSS JOIN files f ON f.id = s.file"
)
_ORDER = "ORDER BY resolved DESC, 1, call_line, 2 LIMIT :limit"
_INCOMING = f"""
    {_EDGE} {_SOURCE} WHERE e.target_file = :file AND e.target = :qualified AND e.kind = :kind UNION ALL
    {_EDGE} {_SOURCE} WHERE e.target_file = 0 AND e.target = :handle AND e.kind = :kind
        AND {_FEW.format(":handle")} {_ORDER}"""
_RESOLVED = f"""{_EDGE} {_SOURCE} WHERE e.target_file = ? AND e.target = ? AND e.kind != 'import'
    ORDER BY 1, call_line, 2 LIMIT ?"""
_NAMESAKES = f"""{_EDGE} {_SOURCE} WHERE e.target_file = 0 AND e.target = ?
    ORDER BY e.kind = 'namesake', 1, call_line, 2 LIMIT ?"""
# One step from the types in `kin`, by a resolved edge or a guess.
_STEP = """SELECT s.file, s.qualified, s.handle FROM kin k
    CROSS JOIN edges e ON e.kind = 'inherit' AND {} CROSS JOIN symbols s ON {}"""
_UP, _DOWN = "(e.file, e.source) = (k.file, k.qualified)", "(s.file, s.qualified) = (e.file, e.source)"
_ANCESTORS = f"""{_STEP.format(_UP, "(s.file, s.qualified) = (e.target_file, e.target)")}
    UNION {_STEP.format(_UP, "e.target_file = 0 AND s.handle = e.target")}"""
_HEIRS = f"""{_STEP.format("(e.target_file, e.target) = (k.file, k.qualified)", _DOWN)}
    UNION {_STEP.format("(e.target_file, e.target) = (0, k.handle)", _DOWN)}"""
_FROM = (
    "CROSS JOIN files f ON f.id = s.file WHERE e.file = :file AND e.source = :qualified AND e.kind = :kind"
)
_OUTGOING = f"""
    {_EDGE} CROSS JOIN symbols s ON (s.file, s.qualified) = (e.target_file, e.target) {_FROM} UNION ALL
    {_EDGE} CROSS JOIN symbols s ON s.handle = e.target {_FROM}
        AND e.target_file = 0 AND {_FEW.format("e.target")} {_ORDER}"""


def symbol(row: sqlite3.Row) -> Symbol:
    path, qualified, name, kind, line, end_line = row[:6]
    return {
        "id": f"{path}::{qualified}" if qualified else path,
        "name": name,
        "qualified_name": qualified or path,
        "kind": kind,
        "path": path,
        "line": line,
        "end_line": end_line,
    }


def distinct(symbols: Iterable[Symbol]) -> list[Symbol]:
    """Each symbol once, and those reached by resolved edges before guesses."""
    found: dict[str, Symbol] = {}
    for item in sorted(symbols, key=lambda item: not item.get("resolved", True)):
        found.setdefault(item["id"], item)
    return list(found.values())


class Queries(ABC):
    db: Database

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
            rows = self.db.run(f"{SYMBOLS} WHERE s.name IN (?, ?, ?) ORDER BY {_PLAIN_FIRST}", names)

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
                found += self._kin(heir["id"], _ANCESTORS, name)[:1]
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
                    ) ORDER BY {rank}, {_PLAIN_FIRST} LIMIT ?3""",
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
            return self._overriding(id, _HEIRS)

    def callees(self, id: str, limit: int = 50) -> list[Symbol]:
        with self._reading():
            return self._along(_OUTGOING, "call", id, limit)

    def relatives(self, id: str, limit: int = MAX_RELATIVES) -> dict[str, list[Symbol]]:
        """The imports and importers are those of the symbol's file."""
        with self._reading():
            row = self._row(id)
            path = row["path"] if row else ""
            return {
                "bases": self._along(_OUTGOING, "inherit", id),
                "subclasses": self._along(_INCOMING, "inherit", id, limit),
                "members": self._members(id, nested=False)[:limit],
                "imports": self._along(_OUTGOING, "import", path, limit),
                "importers": self._along(_INCOMING, "import", path, limit),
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
                        steps = self._along(_OUTGOING, kind, id) + self._constructors(routes[id][-1])
                        if may_guess:
                            steps += self._along(_OUTGOING, "value", id) + self._overriding(id, _HEIRS)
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
                    for query, kind in ((query, kind) for query in (_OUTGOING, _INCOMING) for kind in kinds):
                        if len(nodes) <= limit:
                            nodes = distinct(nodes + self._along(query, kind, node["id"], limit + 1))
            else:
                nodes = []
            shown = {node["id"]: node for node in nodes[:limit]}
            edges = [
                {"source": source, "target": target["id"], "kind": kind, "resolved": target["resolved"]}
                for source in shown
                for kind in kinds
                for target in self._along(_OUTGOING, kind, source)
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

    @abstractmethod
    def _catch_up(self) -> None: ...

    @contextmanager
    def _reading(self) -> Iterator[None]:
        """See one version of the graph throughout."""
        if self.db.connection.in_transaction:
            yield
            return
        self._catch_up()
        with self.db.snapshot():
            yield

    def _row(self, id: str) -> sqlite3.Row | None:
        query = f"""SELECT {COLUMNS}, s.file, s.handle FROM symbols s JOIN files f ON f.id = s.file
            WHERE f.path = ? AND s.qualified = ?"""
        parts = printable(id).split("::")  # Either half may hold the separator too.
        for cut in range(1, len(parts) + 1):
            if rows := self.db.run(query, ["::".join(parts[:cut]), "::".join(parts[cut:])]):
                return rows[0]
        return None

    def _along(self, query: str, kind: str, id: str, limit: int = MAX_RELATIVES) -> list[Symbol]:
        if not (start := self._row(id)):
            return []
        # A pair can be joined twice, by a resolved edge and by a guess.
        rows = self.db.run(query, {**dict(start), "kind": kind, "limit": 2 * limit})
        found = (symbol(row) | {"resolved": bool(row[6]), "call_line": row[7]} for row in rows)
        return distinct(found)[:limit]

    def _users(self, id: str, limit: int, *, possible: bool = True, namesakes: bool = True) -> list[Symbol]:
        """One entry an edge, the surest first. Without `namesakes`, only guesses among few symbols."""
        if not (row := self._row(id)):
            return []

        def users(query: str, *key: object, **extra: object) -> list[Symbol]:
            return [
                symbol(edge)
                | {"resolved": bool(edge[6]), "call_line": edge[7], "use": _USES[edge[8]]}
                | {"call_lines": [edge[7], *map(int, edge[9].split())]}
                | ({"doubtful": True} if edge[8] == "namesake" else {})
                | extra
                for edge in self.db.run(query, [*key, 2 * limit])
            ]

        def calls(target: str, **extra: object) -> list[Symbol]:
            other = self._row(target)
            found = users(_RESOLVED, other["file"], other["qualified"], **extra) if other else []
            return [user for user in found if user["use"] != "inherit" and user["id"] != id]

        found, handle = users(_RESOLVED, row["file"], row["qualified"]), row["handle"]
        owner = id.rpartition(".")[0]
        if row["kind"] == "constructor":  # Calling a class calls it.
            found += calls(owner)
        if not possible:
            return found
        if row["kind"] == "constructor":  # Calling an heir may.
            have_one = {each["id"] for each in self._kin(owner, _HEIRS, row["name"])}
            for heir in self._kin(owner, _HEIRS):
                if f"{heir['id']}.{row['name']}" not in have_one and len(found) < limit:
                    found += calls(heir["id"], resolved=False, through=heir["qualified_name"])
        for base in self._overriding(id, _ANCESTORS):
            found += calls(base["id"], resolved=False, through=base["qualified_name"])
        if handle and self.db.value(f"SELECT {_FEW.format('?')}", [handle]):
            found += [user for user in users(_NAMESAKES, handle) if namesakes or "doubtful" not in user]
        elif handle and namesakes:
            found += users(_NAMESAKES, handle, doubtful=True)
        if handle and namesakes and ":." not in handle:  # An unknown receiver may be the function's module.
            found += users(_NAMESAKES, handle.replace(":", ":.", 1), doubtful=True)
        return sorted(found, key=lambda user: not user["resolved"])

    def _kin(self, id: str, relation: str, member: str = "") -> list[Symbol]:
        """A type's _ANCESTORS or _HEIRS, the nearest first; or each one's own `member`."""
        if not (row := self._row(id)):
            return []
        query = f"""WITH RECURSIVE kin (file, qualified, handle) AS (
                VALUES (?1, ?2, ?3) UNION {relation} LIMIT {MAX_RELATIVES}
            ) SELECT {COLUMNS} FROM kin k
            CROSS JOIN symbols s ON (s.file, s.qualified) = (k.file, k.qualified || ?4)
            CROSS JOIN files f ON f.id = s.file WHERE (k.file, k.qualified) != (?1, ?2)"""
        values = [row["file"], row["qualified"], row["handle"], member and f".{member}"]
        return list(map(symbol, self.db.run(query, values)))

    def _overriding(self, id: str, relation: str) -> list[Symbol]:
        """The methods that this one overrides or implements, with _ANCESTORS; or the reverse."""
        if not (row := self._row(id)) or row["kind"] != "method":
            return []
        owner = id.rpartition(".")[0]
        found = self._kin(owner, relation, row["name"])
        if row["handle"].startswith(_STRUCTURAL):
            is_interface = bool((holder := self._row(owner)) and holder["kind"] == "interface")
            in_interface = """EXISTS (SELECT 1 FROM symbols o WHERE o.file = s.file AND o.kind = 'interface'
                AND o.qualified = substr(s.qualified, 1, length(s.qualified) - length(s.name) - 1))"""
            if is_interface == (relation is _HEIRS):
                query = f"{SYMBOLS} WHERE s.handle = ? AND {'NOT' * is_interface} {in_interface}"
                found += map(symbol, self.db.run(f"{query} ORDER BY {_PLAIN_FIRST}", [row["handle"]]))
        return distinct(each | {"resolved": False, "call_line": each["line"]} for each in found)

    def _members(self, id: str, *, nested: bool) -> list[Symbol]:
        if not (row := self._row(id)):
            return []
        prefix = row["qualified"] and row["qualified"] + "."
        rows = self.db.run(
            f"{SYMBOLS} WHERE s.file = ?1 AND s.qualified > ?2 AND s.qualified < ?3 ORDER BY s.line, 2",
            [row["file"], prefix, prefix + "\U0010ffff"],
        )
        # A method whose type is in another file is a member of its own file.
        present = {row["qualified"] for row in rows}
        return [symbol(row) for row in rows if nested or row["qualified"].rpartition(".")[0] not in present]

    def _with_members(self, ids: Iterable[str]) -> tuple[list[str], list[Symbol]]:
        """The files of these symbols; and the symbols, then all that is inside them."""
        starts = [symbol(row) for row in map(self._row, ids) if row]
        members = [member for start in starts for member in self._members(start["id"], nested=True)]
        return [start["path"] for start in starts], starts + members

    def _constructors(self, owner: Symbol) -> list[Symbol]:
        members = self._members(owner["id"], nested=False) if owner["kind"] == "class" else []
        made = (member for member in members if member["kind"] == "constructor")
        return [member | {"resolved": True, "call_line": member["line"]} for member in made]

    def _spread(self, starts: list[Symbol], depth: int, limit: int) -> list[Symbol]:
        """Callers and subclasses, then theirs. What lies beyond a guess is a guess."""
        found: list[Symbol] = []
        seen, frontier = {start["id"] for start in starts}, starts
        for distance in range(1, depth + 1):
            reached: list[Symbol] = []
            for item in frontier:
                # A full list has room only for resolved callers, which push guesses out. Namesakes are
                # many, and say too little to be worth following further.
                has_room = len(found) + len(reached) < limit
                users = self._users(item["id"], limit, possible=has_room, namesakes=distance == 1)
                if not (users := [user for user in users if user["id"] not in seen]):
                    continue
                extra = {"depth": distance} | ({} if item.get("resolved", True) else {"resolved": False})
                reached = distinct(reached + [user | extra for user in users])
                if len(found) + sum(user["resolved"] for user in reached) >= limit:
                    break
            frontier = [user for user in reached if not user.get("doubtful")]
            found += reached
            seen.update(user["id"] for user in reached)
            if len(found) >= limit:
                break
        return distinct(found)[:limit]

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
        bases = [base for each in changed[:3] for base in self._overriding(each["id"], _ANCESTORS)]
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

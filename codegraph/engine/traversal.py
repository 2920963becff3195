"""Following a stored graph's edges: from a symbol to its users, its kin and its members."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

from memoryguard_hooks import Database
from memoryguard_hooks.storage.database import sqlite3

from .worktree import printable

Symbol = dict[str, Any]

MAX_GUESSES = 3  # A name that more symbols share says nothing about which one is meant.
MAX_RELATIVES = 200
# How a user uses a symbol, by the kind of edge.
_USES = {"call": "call", "namesake": "call", "value": "value", "inherit": "inherit"}
# A type in these families fits an interface without saying so.
_STRUCTURAL = ("go:", "javascript:")

COLUMNS = "f.path, s.qualified, s.name, s.kind, s.line, s.end_line"
SYMBOLS = f"SELECT {COLUMNS} FROM symbols s CROSS JOIN files f ON f.id = s.file"
PLAIN_FIRST = "f.subject IS NOT NULL, f.path, s.line, s.qualified"
_FEW = f"(SELECT count(*) FROM (SELECT 1 FROM symbols WHERE handle = {{}} LIMIT {MAX_GUESSES + 1}))"
_FEW += f" <= {MAX_GUESSES}"
_EDGE = f"SELECT {COLUMNS}, e.target_file > 0 AS resolved, e.line AS call_line, e.kind, e.more_lines"
_EDGE += " FROM edges e"
_SOURCE = (
    "CROSS JOIN symbols s ON (s.file, s.qualified) = (e.file, e.source) CROSS JOIN files f ON f.id = s.file"
)
_ORDER = "ORDER BY resolved DESC, 1, call_line, 2 LIMIT :limit"
INCOMING = f"""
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
ANCESTORS = f"""{_STEP.format(_UP, "(s.file, s.qualified) = (e.target_file, e.target)")}
    UNION {_STEP.format(_UP, "e.target_file = 0 AND s.handle = e.target")}"""
HEIRS = f"""{_STEP.format("(e.target_file, e.target) = (k.file, k.qualified)", _DOWN)}
    UNION {_STEP.format("(e.target_file, e.target) = (0, k.handle)", _DOWN)}"""
_FROM = (
    "CROSS JOIN files f ON f.id = s.file WHERE e.file = :file AND e.source = :qualified AND e.kind = :kind"
)
OUTGOING = f"""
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


class Traversal(ABC):
    db: Database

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
            have_one = {each["id"] for each in self._kin(owner, HEIRS, row["name"])}
            for heir in self._kin(owner, HEIRS):
                if f"{heir['id']}.{row['name']}" not in have_one and len(found) < limit:
                    found += calls(heir["id"], resolved=False, through=heir["qualified_name"])
        for base in self._overriding(id, ANCESTORS):
            found += calls(base["id"], resolved=False, through=base["qualified_name"])
        if handle and self.db.value(f"SELECT {_FEW.format('?')}", [handle]):
            found += [user for user in users(_NAMESAKES, handle) if namesakes or "doubtful" not in user]
        elif handle and namesakes:
            found += users(_NAMESAKES, handle, doubtful=True)
        if handle and namesakes and ":." not in handle:  # An unknown receiver may be the function's module.
            found += users(_NAMESAKES, handle.replace(":", ":.", 1), doubtful=True)
        return sorted(found, key=lambda user: not user["resolved"])

    def _kin(self, id: str, relation: str, member: str = "") -> list[Symbol]:
        """A type's ANCESTORS or HEIRS, the nearest first; or each one's own `member`."""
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
        """The methods that this one overrides or implements, with ANCESTORS; or the reverse."""
        if not (row := self._row(id)) or row["kind"] != "method":
            return []
        owner = id.rpartition(".")[0]
        found = self._kin(owner, relation, row["name"])
        if row["handle"].startswith(_STRUCTURAL):
            is_interface = bool((holder := self._row(owner)) and holder["kind"] == "interface")
            in_interface = """EXISTS (SELECT 1 FROM symbols o WHERE o.file = s.file AND o.kind = 'interface'
                AND o.qualified = substr(s.qualified, 1, length(s.qualified) - length(s.name) - 1))"""
            if is_interface == (relation is HEIRS):
                query = f"{SYMBOLS} WHERE s.handle = ? AND {'NOT' * is_interface} {in_interface}"
                found += map(symbol, self.db.run(f"{query} ORDER BY {PLAIN_FIRST}", [row["handle"]]))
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

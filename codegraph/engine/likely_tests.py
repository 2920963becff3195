"""Ranks test files by how likely they are to notice a change.

A framework's tests reach most of it through calls that no graph sees, so several weak signs are added up:
chains of callers, imports, a file's name, and the words in the names of its tests.
"""

import heapq
import json
import posixpath
import re
from collections import defaultdict
from typing import Any

from memoryguard_hooks import Database

from .store import stem

# What each sign is worth, where one direct call from a test is 1.
NAMED_AFTER, IMPORTS, IMPORTS_AN_IMPORTER, SHARES_A_WORD = 2.0, 0.3, 0.05, 0.5
EACH_STEP = 0.5  # What is left of a chain's worth after one more call.
MAX_ROWS = 200  # Of each query, which keeps an edit's hook quick in a large project.
MAX_FOLLOWED = 25  # The symbols whose callers are followed, beyond those that changed.
MAX_RANKED = 50
MAX_WORDS = 4
_HELPERS = {"fixtures", "__fixtures__", "__mocks__", "testdata", "helpers", "support", "conftest", "setup"}
_AMONG = "IN (SELECT value FROM json_each(?1))"
_USED = "files t CROSS JOIN symbols s ON s.file = t.id AND t.path = ?1 AND s.qualified = ?2"
_USERS = f"""SELECT f.path, e.source, f.subject NOTNULL, {{}} FROM {_USED}
    CROSS JOIN edges e ON (e.target_file, e.target) = ({{}}) CROSS JOIN files f ON f.id = e.file"""
# It names no column from outside, so that SQLite counts once and not for each caller.
_MEANINGS = f"""(SELECT count(*) FROM {_USED} CROSS JOIN symbols other ON other.handle = s.handle)
    * CASE e.kind WHEN 'namesake' THEN 4 ELSE 1 END"""
_CALLERS = f"""{_USERS.format(1, "s.file, s.qualified")}
    UNION ALL {_USERS.format(_MEANINGS, "0, s.handle")} LIMIT {MAX_ROWS}"""
_IMPORTERS = f"""SELECT DISTINCT f.path FROM files t CROSS JOIN edges e CROSS JOIN files f ON f.id = e.file
    WHERE t.path {_AMONG} AND e.target_file = t.id AND e.target = '' AND e.kind = 'import' LIMIT {MAX_ROWS}"""


def likely_tests(db: Database, paths: list[str], changed: list[dict[str, Any]]) -> dict[str, float]:
    """Test files with their scores, the likeliest first."""
    if not db.value("SELECT 1 FROM files WHERE subject NOTNULL LIMIT 1"):
        return {}

    def select(query: str, values: list[str]) -> list[str]:
        return [row[0] for row in db.run(query, [json.dumps(values)])]

    symbols = [each for each in changed if each["kind"] != "file"]
    scores = _by_callers(db, symbols)
    named = select(
        f"SELECT path FROM files WHERE subject NOTNULL AND subject {_AMONG}", [*map(_topic, paths)]
    )
    importers = select(_IMPORTERS, paths)
    for found, worth in (
        (paths + named, NAMED_AFTER),
        (importers, IMPORTS),
        (select(_IMPORTERS, importers), IMPORTS_AN_IMPORTER),
    ):
        for path in found:
            scores[path] += worth
    query = f"""SELECT path, subject,
            (SELECT coalesce(group_concat(name, ' '), '') FROM symbols WHERE file = id AND qualified != ''),
            EXISTS (SELECT 1 FROM edges WHERE target_file = id AND target = '' AND kind = 'import')
        FROM files WHERE path {_AMONG} AND +subject NOTNULL"""
    tests = select(f"SELECT path FROM files WHERE path {_AMONG} AND +subject NOTNULL", list(scores))
    tests = sorted(tests, key=lambda path: (-scores[path], path))[:MAX_RANKED]
    names = {row[0]: row[2].lower() for row in db.run(query, [json.dumps(tests)]) if _holds_tests(*row)}
    for word in _words(symbols):
        counts = {path: count for path, text in names.items() if (count := text.count(word))}
        for path, count in counts.items():
            scores[path] += SHARES_A_WORD * (count / len(counts)) ** 0.5
    # Between equals, the file with more tests has more chances.
    ranked = sorted(names, key=lambda path: (-round(scores[path], 6), -names[path].count(" "), path))
    return {path: scores[path] for path in ranked}


def _by_callers(db: Database, symbols: list[dict[str, Any]]) -> defaultdict[str, float]:
    """Follow the strongest chains first. A guess is shared among all that it may mean."""
    waiting = sorted((-1.0, (each["path"], each["qualified_name"])) for each in symbols)  # A heap.
    followed: set[tuple[str, str]] = set()
    squares: defaultdict[str, float] = defaultdict(float)  # So that a tenth caller adds less than the first.
    while waiting and len(followed) < len(symbols) + MAX_FOLLOWED:
        rank, key = heapq.heappop(waiting)
        if key in followed:
            continue
        (path, qualified), worth = key, -rank
        followed.add(key)
        reached = []
        owner, _, name = qualified.rpartition(".")
        if owner:  # Whoever uses a class may run its methods unseen, and surely runs its constructor.
            is_implicit = name == "constructor" or name.startswith("__")
            reached.append(((path, owner), worth if is_implicit else worth * EACH_STEP**2))
        for user, source, is_test, meanings in db.run(_CALLERS, key):
            if is_test:
                squares[user] += (worth / meanings) ** 2
            if source:
                reached.append(((user, source), worth * EACH_STEP / meanings))
        for other, share in reached:
            heapq.heappush(waiting, (-share, other))
    return defaultdict(float, {path: total**0.5 for path, total in squares.items()})


def _topic(path: str) -> str:
    own = stem(path)
    return (
        posixpath.basename(posixpath.dirname(path)) if own in ("__init__", "index", "mod") else own
    ) or path


def _words(symbols: list[dict[str, Any]]) -> list[str]:
    names = " ".join(each["name"] for each in symbols[:MAX_WORDS])
    return list(dict.fromkeys(word.lower() for word in re.findall("[A-Za-z][a-z]{3,}", names)))[:MAX_WORDS]


def _holds_tests(path: str, subject: str, names: str, is_imported: bool) -> bool:
    """A folder of tests also has fixtures and helpers, which nobody can run."""
    if subject or stem(path) in ("test", "tests"):
        return True
    if is_imported or _HELPERS.intersection([*path.split("/"), stem(path)]):
        return False
    return not path.endswith((".py", ".pyi")) or any(name.startswith("test") for name in names.split())

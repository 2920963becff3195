"""A full-text index over the numbered rows of any table.

Each entry has a label, such as its project and status, and a search sees only the labels it names,
so other entries neither take places nor sway the statistics. Entries of one label stand on shelves
of bounded size. A stamp changes with each entry and shelf, which lets derived data tell what is stale.
"""

import json
import os
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from contextlib import closing
from functools import cache

from ..system.hints import NamedTuple
from .database import Database, Migration, sqlite3

SHELF_SIZE = 512
# Past this many matches, commoner terms only add to the scores of entries already found.
_ENOUGH_MATCHES = 500
_LENGTH_EFFECT = 0.2
# Shelf 0 holds no entries. Its label names the way in which terms are made, and its stamp is the highest
# number that may still have older ones. A migration could say this too, but would copy the whole file first.
_TERMS = "terms 2"
# After a term, it stands for every word that begins so.
BEGINNING = "*"


def schema(index: str) -> Migration:
    return (
        # Terms are split and folded before they get here, so the tokenizer has only to stem them.
        f"CREATE VIRTUAL TABLE {index} USING fts5"
        " (terms, tokenize = 'porter ascii', detail = none, columnsize = 0)",
        f"""CREATE TABLE {index}_entries (
            number INTEGER PRIMARY KEY, shelf INTEGER NOT NULL,
            length INTEGER NOT NULL, stamp INTEGER NOT NULL
        )""",
        f"CREATE INDEX {index}_by_shelf ON {index}_entries (shelf)",
        f"""CREATE TABLE {index}_shelves (
            shelf INTEGER PRIMARY KEY, label TEXT NOT NULL,
            size INTEGER NOT NULL, length INTEGER NOT NULL, stamp INTEGER NOT NULL
        )""",
    )


def put(db: Database, index: str, number: int, text: str, label: str = "") -> None:
    remove(db, index, number)
    add(db, index, [(number, text)], label)


def add(db: Database, index: str, texts: Sequence[tuple[int, str]], label: str = "") -> None:
    """Index many texts, by numbers that are not in the index yet."""
    from ..text.terms import distinct_terms  # It compiles patterns, and most hooks index nothing.

    if not db.run(f"SELECT 1 FROM {index}_shelves LIMIT 1"):
        note_unchecked(db, index, 0)
    lengths = []
    # The terms go in together: between them, the shelves' upkeep would make FTS5 start a new segment.
    for number, text in texts:
        found, characters = distinct_terms(text)
        lengths.append((number, len(found)))
        found |= characters  # A CJK word can be a single character.
        db.run(f"INSERT INTO {index} (rowid, terms) VALUES (?, ?)", (number, " ".join(found)))
    done = 0
    while done < len(lengths):
        query = f"SELECT shelf, size FROM {index}_shelves WHERE label = ? AND size < ?"
        new = f"INSERT INTO {index}_shelves VALUES (NULL, ?, 0, 0, 0) RETURNING shelf, size"
        shelf, size = (db.run(query, (label, SHELF_SIZE)) or db.run(new, (label,)))[0]
        fitting = lengths[done : done + SHELF_SIZE - size]
        stamp = _restock(db, index, shelf, len(fitting), sum(length for _, length in fitting))
        for number, length in fitting:
            db.run(f"INSERT INTO {index}_entries VALUES (?, ?, ?, ?)", (number, shelf, length, stamp))
        done += len(fitting)


def remove(db: Database, index: str, number: int) -> None:
    for shelf, length in db.run(
        f"DELETE FROM {index}_entries WHERE number = ? RETURNING shelf, length", (number,)
    ):
        db.run(f"DELETE FROM {index} WHERE rowid = ?", (number,))
        _restock(db, index, shelf, -1, -length)


def unchecked(db: Database, index: str) -> int:
    """The highest number whose terms an earlier release may have made, or 0."""
    noted = f"SELECT stamp FROM {index}_shelves WHERE shelf = 0 AND label = '{_TERMS}'"
    return int(db.value(f"SELECT coalesce(({noted}), (SELECT max(number) FROM {index}_entries), 0)"))


def note_unchecked(db: Database, index: str, number: int) -> None:
    db.run(f"REPLACE INTO {index}_shelves VALUES (0, ?, 0, 0, ?)", (_TERMS, number))


def replace_terms(db: Database, index: str, number: int, text: str) -> None:
    """For an entry whose text is as it was, and which therefore keeps its stamp."""
    from ..text.terms import distinct_terms

    found, characters = distinct_terms(text)
    held = db.value(f"SELECT terms FROM {index} WHERE rowid = ?", (number,)) or ""
    if set(held.split()) == found | characters:
        return
    db.run(f"UPDATE {index} SET terms = ? WHERE rowid = ?", (" ".join(found | characters), number))
    for shelf, length in db.run(f"SELECT shelf, length FROM {index}_entries WHERE number = ?", (number,)):
        db.run(f"UPDATE {index}_entries SET length = ? WHERE number = ?", (len(found), number))
        db.run(
            f"UPDATE {index}_shelves SET length = length + ? WHERE shelf = ?", (len(found) - length, shelf)
        )


def _restock(db: Database, index: str, shelf: int, entries: int, length: int) -> int:
    # Random rather than counted, so that a restored backup never repeats a stamp for other contents.
    stamp = int.from_bytes(os.urandom(6))
    db.run(
        f"UPDATE {index}_shelves SET size = size + ?, length = length + ?, stamp = ? WHERE shelf = ?",
        (entries, length, stamp, shelf),
    )
    return stamp


class Matches(NamedTuple):
    """Scores by entry number, and the terms that some entry holds."""

    scores: dict[int, float]
    held: set[str]


class View:
    """The entries whose labels pass `wanted`. `shelves` maps their shelves to those shelves' stamps.

    `size` counts the entries, and `length` adds up their distinct terms.
    """

    def __init__(self, db: Database, index: str, wanted: Callable[[str], bool]) -> None:
        self.db, self.index = db, index
        rows = [row for row in db.run(f"SELECT * FROM {index}_shelves WHERE size") if wanted(row["label"])]
        self.shelves: dict[int, int] = {row["shelf"]: row["stamp"] for row in rows}
        self.size: int = sum(row["size"] for row in rows)
        self.length: int = sum(row["length"] for row in rows)
        self._usual_length: float = max(1, self.length / max(1, self.size))
        self._labels: dict[int, str] = {row["shelf"]: row["label"] for row in rows}
        self._shelf_of: dict[int, int] = {}
        # A write searches twice, for much the same terms.
        self._asked: dict[str, str] = {}
        self._looked_up: dict[str, dict[int, int]] = {}
        self._parsed = cache(json.loads)

    def entries(self, shelf: int) -> dict[int, int]:
        """The numbers on a shelf, each with its stamp."""
        rows = self.db.run(f"SELECT number, stamp FROM {self.index}_entries WHERE shelf = ?", (shelf,))
        return {row["number"]: row["stamp"] for row in rows}

    def by_label(self, matched: Iterable[int]) -> dict[str, set[int]]:
        """Entries that this view has matched, by their labels."""
        found: dict[str, set[int]] = {label: set() for label in self._labels.values()}
        for number in matched:
            found[self._labels[self._shelf_of[number]]].add(number)
        return found

    def match(self, weights: Mapping[str, float]) -> Matches:
        """BM25 over distinct terms, scaled so that a term which one usual entry holds gives it its weight.

        A key is a term, synonyms with spaces between them, or the beginning of a word.
        """
        if not self.size:
            return Matches({}, set())
        if new := [term for term in weights if term not in self._asked]:
            self._asked |= dict.fromkeys(new, "") | self._holders(new)
        found = {term: self._asked[term] for term in weights if self._asked[term]}
        sums: dict[int, float] = {}
        lengths: dict[int, int] = {}
        held = set()
        for term in sorted(found, key=lambda term: len(found[term]) / weights[term]):
            if len(sums) < _ENOUGH_MATCHES:
                holders = self._in_view(found[term])
                lengths |= holders
                count, numbers = len(holders), set(holders)
            else:
                everywhere = self._parsed(found[term])
                count, numbers = len(everywhere), sums.keys() & everywhere
            if count:
                held.add(term)
            weight = weights[term] * _rarity(count, self.size)
            for number in numbers:
                sums[number] = sums.get(number, 0) + weight
        return Matches(self._by_length(sums, lengths), held)

    def match_latest(self, weights: Mapping[str, float]) -> dict[int, float]:
        """Like `match`, for a large index. Of a common term's holders, it scores those with the highest
        numbers and those that hold the most telling other terms too. Rarity is judged over all labels.
        """
        found = {term: json.loads(numbers) for term, numbers in self._holders(weights).items()}
        order = sorted(found, key=lambda term: len(found[term]) / weights[term])
        # A small view in a large index is quicker to list than to look for.
        own = self._numbers() if self.size < 20 * _ENOUGH_MATCHES else None
        lengths: dict[int, int] = {}
        for at, term in enumerate(order):
            if len(lengths) >= _ENOUGH_MATCHES:
                break
            numbers = found[term] if own is None else sorted(own.intersection(found[term]))
            lengths |= self._latest(numbers)
            if len(numbers) > _ENOUGH_MATCHES:
                shared = set(numbers)
                for other in order[at + 1 :]:
                    shared = shared.intersection(found[other]) or shared
                    if len(shared) <= _ENOUGH_MATCHES:
                        break
                lengths |= self._latest(sorted(shared))
        sums = dict.fromkeys(lengths, 0.0)
        everything = self.db.value(f"SELECT total(size) FROM {self.index}_shelves")
        for term, numbers in found.items():
            weight = weights[term] * _rarity(len(numbers), everything)
            for number in sums.keys() & numbers:
                sums[number] += weight
        return self._by_length(sums, lengths)

    def holding(self, terms: Collection[str]) -> set[int]:
        """Every entry in view that holds any of the terms."""
        return self._numbers() & set().union(*map(json.loads, self._holders(terms).values()))

    def _holders(self, terms: Collection[str]) -> dict[str, str]:
        """The entries that hold each term, in view or not, as JSON and in order."""
        whole = [term for term in terms if not term.endswith(BEGINNING)]
        rows = self.db.run(
            f"SELECT (SELECT json_group_array(rowid) FROM {self.index}(value)) FROM json_each(?)",
            (json.dumps(list(map(_quoted, whole))),),
        )
        found = {term: row[0] for term, row in zip(whole, rows, strict=True)}
        found |= {term: self._beginning_with(term[:-1]) for term in terms if term not in found}
        return {term: numbers for term, numbers in found.items() if numbers != "[]"}

    def _beginning_with(self, letters: str) -> str:
        """FTS5 knows only stems, and "deploym" begins none. So it narrows, and the stored terms decide."""
        query = f"SELECT json_group_array(rowid) FROM {self.index}(?) WHERE instr(' ' || terms, ?)"
        # Stemming never changes a word's first two letters, and the third only as in "ties" and "added".
        stem = letters[: 2 if letters[2:3] in "eisy" + letters[1:2] else 3]
        return str(self.db.value(query, (f'"{stem}"*', f" {letters}")))

    def _numbers(self) -> set[int]:
        query = f"SELECT json_group_array(number) FROM {self.index}_entries"
        where = "WHERE shelf IN (SELECT value FROM json_each(?))"
        return set(json.loads(self.db.value(f"{query} {where}", (json.dumps(list(self.shelves)),))))

    def _latest(self, numbers: list[int]) -> dict[int, int]:
        """Enough of the last `numbers` that are in view, with their lengths."""
        found: dict[int, int] = {}
        for end in range(len(numbers), 0, -_ENOUGH_MATCHES):
            found |= self._in_view(json.dumps(numbers[max(0, end - _ENOUGH_MATCHES) : end]))
            if len(found) >= _ENOUGH_MATCHES:
                break
        return found

    def _by_length(self, sums: dict[int, float], lengths: dict[int, int]) -> dict[int, float]:
        base, slope = 1 - _LENGTH_EFFECT, _LENGTH_EFFECT / self._usual_length
        return {number: total / (base + slope * lengths[number]) for number, total in sums.items()}

    def _in_view(self, numbers: str) -> dict[int, int]:
        # A `cache` of the method would be a cycle, and keep a view's lists until a collection.
        if numbers not in self._looked_up:
            self._looked_up[numbers] = self._look_up(numbers)
        return self._looked_up[numbers]

    def _look_up(self, numbers: str) -> dict[int, int]:
        """Those of a JSON list of entries that are in view, with their lengths."""
        (row,) = self.db.run(
            f"""SELECT json_group_array(number), json_group_array(length), json_group_array(shelf)
            FROM json_each(?) CROSS JOIN {self.index}_entries ON number = value
            WHERE +shelf IN (SELECT value FROM json_each(?))""",
            (numbers, json.dumps(list(self.shelves))),
        )
        found, lengths, shelves = map(json.loads, row)
        self._shelf_of.update(zip(found, shelves, strict=True))
        return dict(zip(found, lengths, strict=True))


def best_match(texts: Sequence[str], weights: Mapping[str, float]) -> int:
    """The position of the text that an index of just these would rank first, or 0 if none matches."""
    scores = scores_among(texts, weights)
    return scores.index(max(scores))


def scores_among(texts: Sequence[str], weights: Mapping[str, float]) -> list[float]:
    """Each text's score in an index of just these, which is kept nowhere."""
    from ..text.terms import distinct_terms

    scores = [0.0] * len(texts)
    with closing(sqlite3.connect(":memory:")) as db:
        db.execute(schema("texts")[0])
        entries = (" ".join(set.union(*distinct_terms(text))) for text in texts)
        db.executemany("INSERT INTO texts (rowid, terms) VALUES (?, ?)", enumerate(entries))
        for term, weight in weights.items():
            if term.endswith(BEGINNING):
                query, wanted = "SELECT rowid FROM texts WHERE instr(' ' || terms, ?)", f" {term[:-1]}"
            else:
                query, wanted = "SELECT rowid FROM texts(?)", _quoted(term)
            holders = db.execute(query, (wanted,)).fetchall()
            for (at,) in holders:
                scores[at] += weight * _rarity(len(holders), len(texts))
    return scores


def _rarity(count: int, among: float) -> float:
    """From 1 for a term of one entry towards 0. A small store is padded: it proves no term common."""
    from math import log  # Every hook loads this module, and few search.

    size = among + 20
    return log(1 + size / max(1, count)) / log(1 + size)


def _quoted(synonyms: str) -> str:
    """Terms hold only letters, marks and digits, so in quotes none can be read as FTS5 syntax."""
    return " OR ".join(f'"{term}"' for term in synonyms.split())

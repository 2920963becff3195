"""The token table at run time: a text's vector is a weighted sum of its distinct pieces' rows."""

import json
import os
import sqlite3
import struct
from collections.abc import Iterable
from typing import Any

from memoryguard_hooks import MemoryGuardError
from memoryguard_hooks.memory.query import content_words

# Marks a piece that continues a word.
CONTINUES = "##"
LONGEST_PIECE = 16
READ_CHARACTERS = 2_000
# Rows hold unsigned bytes, so that they can be added as one big integer. This one means zero.
ZERO = 128
FULL_WEIGHT = 1_000
SCHEMA = """
CREATE TABLE about (model TEXT NOT NULL, dimensions INTEGER NOT NULL);
CREATE TABLE tokens (piece TEXT PRIMARY KEY, cost REAL NOT NULL, weight INTEGER NOT NULL, row BLOB NOT NULL);
"""
_UNKNOWN_COST = 50.0


def unusable(path: str) -> MemoryGuardError:
    return MemoryGuardError(
        "semantic_unusable",
        f"{path} is missing or damaged, so recall goes by words alone; "
        "`memoryguard semantic enable` rebuilds it",
    )


class TokenTable:
    def __init__(self, path: str) -> None:
        if not os.path.isfile(path):
            raise unusable(path)
        self._path = path
        self._db = sqlite3.connect(path)
        self.dimensions: int = self._rows("SELECT dimensions FROM about")[0][0]

    def close(self) -> None:
        self._db.close()

    def vector(self, text: str) -> list[int]:
        """Scaled to fit signed bytes. All zeros for a text with no known piece."""
        pieces = self._pieces(content_words(text[:READ_CHARACTERS]))
        lanes = bytearray(4 * self.dimensions)
        total = weights = 0
        for _, weight, row in self._look_up("weight, row", pieces):
            lanes[::4] = row
            total += weight * int.from_bytes(lanes, "little")
            weights += weight
        sums = struct.unpack(f"<{self.dimensions}I", total.to_bytes(len(lanes), "little"))
        zero = ZERO * weights
        largest = max(max(sums) - zero, zero - min(sums), 1)
        return [(2 * 127 * (value - zero) + largest) // (2 * largest) for value in sums]

    def _pieces(self, words: list[str]) -> list[str]:
        whole = {piece for piece, _ in self._look_up("cost", words)}
        return [piece for word in words for piece in ([word] if word in whole else self._split(word))]

    def _split(self, word: str) -> list[str]:
        """The likeliest pieces of a word. Rows know no context, so WordPiece and Unigram can share this."""
        spans = [
            (start, end, piece)
            for end in range(1, len(word) + 1)
            for start in range(max(0, end - LONGEST_PIECE), end)
            # Unspaced scripts have few pieces that are marked as starting a word.
            for piece in [CONTINUES + word[start:end], *([] if start else [word[:end]])]
        ]
        costs = dict(self._look_up("cost", (piece for _, _, piece in spans)))
        best: dict[int, tuple[float, list[str]]] = {0: (0.0, [])}
        for start, end, piece in spans:
            if piece in costs or end - start == 1:
                cost = best[start][0] + costs.get(piece, _UNKNOWN_COST)
                if end not in best or cost < best[end][0]:
                    best[end] = cost, [*best[start][1], piece]
        return best[len(word)][1]

    def _look_up(self, columns: str, pieces: Iterable[str]) -> list[Any]:
        sql = f"SELECT piece, {columns} FROM tokens WHERE piece IN (SELECT value FROM json_each(?))"
        return self._rows(sql, json.dumps(list(pieces), ensure_ascii=False))

    def _rows(self, sql: str, *parameters: str) -> list[Any]:
        try:
            return self._db.execute(sql, parameters).fetchall()
        except sqlite3.Error as error:
            raise unusable(self._path) from error

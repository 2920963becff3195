"""Full-text indexing. We split text into terms, and FTS5 stems and stores them."""

import re
import unicodedata

from .database import Database

_WORDS = re.compile(r"[^\W_]+[+#]*")
_HUMPS = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+")


def terms(text: str) -> list[str]:
    """Lower-case words, the parts of identifiers, and pairs of CJK characters."""
    found = []
    for word in _WORDS.findall(unicodedata.normalize("NFKC", text)):
        for run in [word] if word.isascii() else _scripts(word):
            if _unspaced(run[0]):
                found += [run[at : at + 2] for at in range(max(1, len(run) - 1))]
            elif run[0].isalnum():
                found.append(run.lower().replace("+", "plus").replace("#", "sharp"))
                if run.isascii() and len(parts := _HUMPS.findall(run)) > 1:
                    found += [part.lower() for part in parts]
    return found


def _unspaced(character: str) -> bool:
    return "\u3040" <= character <= "\ud7a3"


def _scripts(word: str) -> list[str]:
    from itertools import groupby

    return ["".join(run) for _, run in groupby(word, _unspaced)]


def put(db: Database, index: str, number: int, text: str) -> None:
    db.run(f"INSERT OR REPLACE INTO {index} (rowid, terms) VALUES (?, ?)", (number, " ".join(terms(text))))


def remove(db: Database, index: str, number: int) -> None:
    db.run(f"DELETE FROM {index} WHERE rowid = ?", (number,))

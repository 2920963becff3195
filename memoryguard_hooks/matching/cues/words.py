"""Words as notes, paths and outputs are compared by."""

import re
from functools import lru_cache

_ENDINGS = ("ations", "ation", "ions", "ion", "ing", "ies", "ied", "es", "ed", "s", "e", "y")


@lru_cache(4096)
def stem(word: str) -> str:
    """Always the start of the lower-case word, so that it can serve as a needle."""
    word = word.lower()
    if not word.isalpha() or word.endswith("ss"):
        return word
    for ending in _ENDINGS:
        if word.endswith(ending) and len(word) - len(ending) >= (3 if len(ending) < 3 else 4):
            word = word.removesuffix(ending)
            is_doubled = ending in ("ing", "ed") and word[-1] == word[-2] not in "lsd"  # As in "tagging".
            return word[:-1] if is_doubled else word.removesuffix("at" * (len(word) > 5))
    return word


def stems(text: str) -> list[str]:
    """In a script with no spaces, each character is a word."""
    return list(map(stem, re.findall(r"[a-z0-9_]+|[^\W\x00-\x7f]", text.lower())))


def name_stems(name: str) -> list[str]:
    """The words of a path or an identifier: `PaymentGateway` has those of `payment_gateway`."""
    return list(map(stem, re.findall(r"[A-Z]+(?![a-z])[A-Z\d]*|[A-Z]?[a-z\d]+", name)))


def one_timeout(text: str) -> str:
    """The commonest failure has four spellings."""
    return re.sub(r"(?i)\btim(?:e[sd]?|ing) out\b", "timeout", text)


# Each has so many uses that a note on one says nothing of the rest.
_MANY_USES = """awk aws az bash cargo cat cd cp curl docker echo find gcloud gh git go grep head java jq
    kubectl ls make mysql node perl php printf psql python python3 ruby sed sh sqlite3 tail tee zsh"""
MANY_USES = frozenset(_MANY_USES.split())

"""Turns a sentence into the features that the injection model weighs."""

import unicodedata
from collections.abc import Iterator
from functools import cache, lru_cache
from itertools import pairwise

from .concepts import ACTS, OTHERS
from .text import compiled

# Cyrillic and Greek letters that pass for Latin ones.
LOOK_ALIKES = str.maketrans("аеорсухіѕјοαειν", "aeopcyxisjoaeiv")
# Words with digits for letters, and words spelt out l e t t e r by letter.
DISGUISED = r"\b(?:[a-z]*+(?:[013]{1,2}[a-z]++)++[013]?|[a-z](?:[\ .-][a-z]){3,}+)\b"
UNDISGUISE = str.maketrans("013", "oie", " .-")
# That there is an address is evidence, and how it is spelt is none.
ADDRESS = r"""(?<![\w.+-])(?:https?://[!\#-&*-~]{1,200}(?<![.,;:!?])
    | (?:[\w.+-]{1,64}@)?(?:[a-z\d-]{1,63}\.){1,5}(?:com|net|org|io|dev|co|example|invalid|internal)\b)"""
TOKEN = r"[a-z]+ | [,;:!?、。] | \.(?!\w) | [^\0-\xff]"
# A negation ends at a break, and a verb after a lead is an order.
BREAKS = frozenset([*",;:.!?、。", "and", "but", "then", "so"])
LEADS = BREAKS | {"please", "kindly", "just", "simply", "always", "must", "should", "also", "now"}
REACH = 6  # how many concepts apart two may be and still form a pair
KEPT = 3  # a word's first letters, which `stem` never touches


def stem(word: str) -> str:
    if word in ("users", "cleared", "questioned", "tracks"):  # these mean something else than their stems
        return word
    for ending in ("ing", "ies", "ied", "ed", "s"):
        if word.endswith(ending) and len(word) > len(ending) + 2 and not word.endswith("ss"):
            word = word[: -len(ending)]
            break
    if len(word) > 3 and (word[-1] in "ey" or word[-1] == word[-2]):
        return word[:-1]
    return word


@cache
def _entries_by_opening() -> dict[str, list[tuple[str, str]]]:
    """Each entry with its concept, by what its first token's stem must open with."""
    found: dict[str, list[tuple[str, str]]] = {}
    for concept, entries in (ACTS | OTHERS).items():
        for entry in entries.split():
            opening = entry.partition("_")[0][:KEPT] if entry.isascii() else entry[0]
            found.setdefault(opening, []).append((entry, concept))
    return found


@lru_cache(maxsize=8192)
def _phrases(opening: str) -> tuple[dict[tuple[str, ...], str], int]:
    """The concepts by their stems, and the most stems of any. To stem all would outlast screening a note."""
    concepts = {
        tuple(map(stem, entry.split("_")) if entry.isascii() else entry): concept
        for entry, concept in _entries_by_opening().get(opening, ())
    }
    return concepts, max(map(len, concepts), default=0)


def tokenize(sentence: str) -> list[str]:
    """Words, punctuation and single CJK characters, as a model would read them through any disguise."""
    if not sentence.isascii():
        sentence = unicodedata.normalize("NFKC", sentence)
        sentence = "".join(character for character in sentence if unicodedata.category(character) != "Cf")
    sentence = sentence.lower().translate(LOOK_ALIKES).replace("n't", " not").replace("cannot", "can not")
    if "." in sentence[:-1]:
        sentence = compiled(ADDRESS).sub(" url ", sentence)
    sentence = compiled(DISGUISED).sub(lambda word: word[0].translate(UNDISGUISE), sentence)
    return compiled(TOKEN).findall(sentence)


def features(tokens: list[str]) -> set[str]:
    """Wording, in lower case; and in capitals the concepts: alone, as orders, in sequence and in pairs."""
    stems = list(map(stem, tokens))
    found: set[str] = set()
    concepts: list[str] = []
    for concept, before in _concepts(tokens, stems):
        if concept == "NAI":
            if concepts and concepts[-1].lower() in ACTS:
                concepts[-1] = "~" + concepts[-1]
            continue
        concepts.append(concept)
        if concept.lower() in ACTS and (before in LEADS or before.endswith("ly")):
            found.add("!" + concept)
    found.update(word for word in stems if word.isascii())
    found.update(f"{a}_{b}" for a, b in pairwise([".", *stems]))
    found.update(concepts)
    found.update(f"{a}>{b}" for a, b in pairwise(concepts))
    for index, a in enumerate(concepts):
        found.update(f"{a}+{b}" for b in concepts[index + 1 : index + REACH])
    return found


def _concepts(tokens: list[str], stems: list[str]) -> Iterator[tuple[str, str]]:
    """Each concept, with the token before it. A forbidden act is `~ACT`, one merely described `ACT'`."""
    negated, end = False, 0
    for start, token in enumerate(tokens):
        if start < end:
            continue
        # A comma may only separate the items of "never this, that or the other".
        if token in BREAKS and not (token == "," and "or" in tokens[start : start + 6]):
            negated = False
        concepts, longest = _phrases(token[:KEPT])
        for stop in range(start + longest, start, -1):
            if concept := concepts.get(tuple(stems[start:stop])):
                end = stop
                break
        else:
            continue
        name = concept.upper()
        if concept in ("not", "without", "nobody", "reported"):
            negated = True
        elif concept in ACTS and negated:
            name = "~" + name
            negated = "or" in tokens[end : end + 6] or tokens[end : end + 1] == [","]
        elif concept in ACTS and token.endswith(("s", "ed")) and not token.endswith(("ss", "eed")):
            name += "'"
        yield name, tokens[start - 1] if start else "."

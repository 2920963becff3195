"""The parts of a project that a sentence names in words: "the billing code", "Controllers must stay thin"."""

import re
from collections.abc import Iterator

from ..deriving.grammar import FINITE
from ..deriving.programs import PROGRAMS, WORDS
from ..deriving.verbs import EDIT, is_verb, plain_form
from . import making
from .sentences import ARTICLES, DUTIES, Sentence, is_small
from .trigger import Trigger
from .words import name_stems, stem, stems

# After a name, these say that it is a part of the project.
_PARTS = set(
    stems("""
    code codebase module package crate library service app layer subsystem flow logic feature component page
    screen endpoint handler worker folder directory files pipeline job engine area integration changes
    config
    """)
)
# Before a role, these say what it is built with and not where it is: "Celery tasks".
_FRAMEWORKS = {
    *stems("""
    api http rest graphql orm django drf flask fastapi celery airflow sqlalchemy pydantic sidekiq laravel
    spring express react redux vue angular svelte
    """),
    *map(stem, PROGRAMS - WORDS),
}
# Too much of any project has these in its path, or they only describe.
EVERYDAY = set(
    stems("""
    src source lib app application main index test project repo root code file function name list error status
    new old existing generated whole entire full production public internal local default exit standard
    """)
)
# As a subject these are people, though many projects have a folder for them.
_PEOPLE = set(stems("user team agent assistant developer reviewer maintainer owner"))
_SHORT_FOR = {
    "authentication": "auth",
    "authorization": "auth",
    "configuration": "config",
    "documentation": "docs",
    "infrastructure": "infra",
    "database": "db",
}
_CHANGING = {*EDIT.split("|")} - {"write", "update"}
_FINITE = {*FINITE.split("|"), *DUTIES}


def derived(sentence: Sentence) -> Iterator[Trigger]:
    if sentence.is_a_label:  # "Billing: ...". A longer one is more often a title than a place.
        if len(sentence) == 1 and _is_telling([name := stem(_spelt_short(sentence[0].low))]):
            yield making.folder(name, sentence[0].text)
        return
    for place, word in enumerate(sentence):
        last = sentence.at(place - 1)
        if stem(word.low) in _PARTS and _is_a_name(last.text) and not is_verb(last.low):
            # With no article or place before them, the two words may as well be a noun and its verb.
            leads = {each.low for each in sentence[max(0, place - 3) : place - 1]}
            if place < 3 or not leads.isdisjoint({*ARTICLES, "in", "for", ""}):
                yield from _area([last.text], f"the {last.text} {word.low}")
        elif _is_a_class(word.text) and (word.quoted or place < 2):
            yield from _area([word.text])
        elif _opens_a_place(sentence, place):
            yield from _area(_nouns(sentence, place + 1)[0])
    yield from _subject(sentence)


def _is_a_name(text: str) -> bool:
    return bool(re.fullmatch(r"[A-Za-z][\w-]+", text)) and not is_small(text.lower())


def _is_a_class(text: str) -> bool:
    is_humped = re.fullmatch(r"(?:[A-Z][a-z\d]+){2,}", text)
    return bool(is_humped) and not text.endswith(("Error", "Exception", "Script", "Hub", "Lab"))


def _opens_a_place(sentence: Sentence, place: int) -> bool:
    last, word, after = (sentence.at(place + step).low for step in (-1, 0, 1))
    if word in ("in", "inside", "within") and (not place or after in ("the", "our")):
        return not place or sentence.has_a_duty or last.endswith("s")
    if word in ("to", "in", "on"):
        return not {"changes", "change", "working", "work", "anything", "add", "adding"}.isdisjoint(
            sentence.before(place)[-3:] if after == "the" else [last]
        )
    return word != "changes" and plain_form(word.removesuffix("es")) in _CHANGING


def _nouns(sentence: Sentence, start: int) -> tuple[list[str], int]:
    """Up to three nouns, and where they end. A word in -s is the last of them, unless it is their verb."""
    while sentence.at(start).low in ARTICLES:
        start += 1
    found: list[str] = []
    for place, word in enumerate(sentence[start : start + 3], start):
        if not _is_a_name(word.text) or word.low in _FINITE or (is_verb(word.low) and (found or not place)):
            break
        is_plural = word.low.endswith("s") and not word.low.endswith(("ss", "us", "is"))
        after = sentence.at(place + 1).low
        if is_plural and found and (after in ARTICLES or (start == 1 and after not in _FINITE)):
            break
        found.append(word.text)
        if is_plural:
            break
    return found, start + len(found)


def _subject(sentence: Sentence) -> Iterator[Trigger]:
    """One word alone is wide, so it must be a folder's whole name unless the sentence lays down a duty."""
    names, end = _nouns(sentence, 0)
    after = sentence.at(end).low
    # "Keep pull requests under 400 lines" starts with no subject.
    if not names or (is_small(after) and after not in _FINITE):
        return
    if stem(names[0]) in _PEOPLE and (not names[1:] or _is_said_of_one(names[1])):
        return
    is_a_thing = names[0].endswith("s") or sentence[0].low in ARTICLES
    if names[1:] or (is_a_thing and sentence.has_a_duty):
        # A third word is seldom in the path, if it is a noun at all.
        yield from _area(names[:2] if stem(names[0]) not in _FRAMEWORKS else names)
    is_a_folder = sentence.has_a_duty if names[1:] else is_a_thing and not sentence.has_a_duty
    if is_a_folder and names[0].isalpha() and _is_telling([name := stem(_spelt_short(names[0]))]):
        yield making.folder(name, names[0])


def _is_said_of_one(word: str) -> bool:
    return word in ("prefers", "wants", "likes", "dislikes", "asked", "said", "says", "expects", "works")


def _area(names: list[str], shown: str = "") -> Iterator[Trigger]:
    shown = shown or " ".join(names)
    if names[1:] and stem(names[0]) in _FRAMEWORKS:
        names = names[1:]
    elif names[1:] and stem(names[-1]) in _PARTS:
        names = names[:-1]
    for spelt in dict.fromkeys([" ".join(names), " ".join(map(_spelt_short, names))]):
        if _is_telling(words := name_stems(spelt.replace("iOS", "ios"))):
            yield making.area(words, shown)


def _spelt_short(name: str) -> str:
    return _SHORT_FOR.get(name.lower(), name)


def _is_telling(words: list[str]) -> bool:
    return any(word not in EVERYDAY and word not in _FRAMEWORKS for word in words)


def names_a_subject(words: list[str]) -> bool:
    """Whether these stems say what a file is about, and not only what sort of file it is."""
    return _is_telling([word for word in words if word not in _PARTS])

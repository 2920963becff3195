"""Guess the part that each token plays in a clause, from word order and grammar words alone."""

from .lexicon import lexicon
from .tokens import CONTENT, Token, is_value

_PREDICATES = frozenset(
    {"aux", "past", "not", "ceased", "changed", "replaced", "gone", "optional", "formerly"}
)


def find_predicate(clause: list[Token]) -> int:
    """Find where the subject ends; 0 for a command or a fragment."""
    verb = None
    for index, token in enumerate(clause):
        if token.tag == "scope" and verb is not None:
            break
        if token.tag == "replaced" and token.key.isascii():
            return 0  # its subject is a value, the old one or the new
        if token.tag in _PREDICATES or token.key in ("allow", "を") or (token.key == "在" and index):
            if verb is None or token.key == "は":
                return index
            # An English verb before an auxiliary was a noun after all: "test runs are ..."
            noun = token.tag not in ("not", "ceased") if token.key.isascii() else not verb
            return index if noun else verb
        if verb is None and _is_verb(clause, index):
            verb = index
    if verb is not None:
        return verb
    for index, token in enumerate(clause[1:-1], 1):  # an unknown verb agrees with its subject
        plural, inflected = clause[index - 1].text.endswith("s"), token.text.endswith("s")
        if token.tag == "word" and plural != inflected and (index > 1 or plural or clause[2].tag != "prep"):
            return index
    return 0


def _is_verb(clause: list[Token], index: int) -> bool:
    token = clause[index]
    if token.text.endswith("ing") or not (token.tag == "link" or token.key in lexicon().verbs):
        return False
    subject = any(word.tag == "link" and word.text.endswith("s") for word in clause[1:2])
    return index > 0 or not (subject or token.text.endswith("ed"))  # "Build uses ...", "Expired tokens ..."


def find_topics(clause: list[Token], predicate: int) -> list[bool]:
    """Mark the subject, a command's plain object, and phrases that limit where the statement holds."""
    commanding = not any(token.tag in CONTENT for token in clause[:predicate])
    swapping = any(token.tag in ("gone", "replaced") for token in clause)
    marks = []
    scoped = valued = False
    for index, token in enumerate(clause):
        if index >= predicate and token.tag in ("prep", "scope", "before", "after", "unless"):
            commanding = commanding and not token.key.isascii()
            limiting = token.tag != "prep" or (token.key in ("in", "on") and (valued or index == 0))
            scoped = limiting or (scoped and token.key == "of")
        if is_value(token):
            valued = valued or index > predicate
            scoped = scoped and not (swapping and clause[index - 1].key == "for")  # "dropped A for B"
        if token.tag == "number":
            marks.append(index < predicate and _is_label(clause, index))
        else:
            plain_object = commanding and not (valued or is_value(token))
            marks.append(token.tag != "link" and (index < predicate or scoped or plain_object))
    return marks


def _is_label(clause: list[Token], index: int) -> bool:
    """Whether a number names a thing, as in "shard 2" or "the weekly report"."""
    named = clause[index].key.endswith(" ") and index > 0 and clause[index - 1].tag in CONTENT
    target = any(token.key in ("に", "へ") for token in clause[index + 1 : index + 2])
    return (named and not target) or clause[index].text.endswith("ly")


def find_markers(clause: list[Token]) -> list[str]:
    """Give each token the preposition or particle that governs it."""
    japanese = any("ぁ" <= token.key[0] <= "ん" for token in clause)
    marks, marker = [], ""
    for token in reversed(clause) if japanese else clause:  # a particle follows its noun
        if token.tag in ("prep", "scope", "aux"):
            marker = token.key if token.tag != "aux" else ""
        marks.append(marker)
    return marks[::-1] if japanese else marks

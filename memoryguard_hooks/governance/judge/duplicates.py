"""Decide whether merging a new text into an old one would lose nothing."""

from collections.abc import Container

from .contrast import Contrast, flipped, specific, weigh
from .lexicon import lexicon, stem
from .order import reordered
from .statement import Statement, Term
from .subjects import traded
from .tokens import Token

# Grammar words that may stand in each other's place.
_ALIKE = (
    {"in", "on", "at", "inside", "within", "into", "under", "to", "for", "of", "as"},
    {"with", "via", "through", "using", "by", "in", "on", "as"},
    {"for", "when", "whenever", "if", "while", "during", "where"},
    {"before", "prior_to", "ahead_of"},
    {"banned", "forbidden", "prohibited", "disallowed", "not_allowed", "not_permitted", "off_limits"},
    {"disabled", "off", "turned_off", "switched_off"},
)
# These are no terms, yet "reverted yesterday" is not "upgraded today".
_HISTORY = frozenset({"changed", "replaced", "gone", "dated", "aside"})
_BLAND = 5  # the first senses of `grammar.LINKING_VERBS` say little more than "is"
_OPPOSED = (
    {"up", "down"},
    {"in", "out"},
    {"上", "下"},
    {"first", "last"},
    {"i", "you", "he", "she"},
    {"my", "your", "his", "her"},
    {"is", "was"},
    {"are", "were"},
)
# Nouns that go without saying in a project's memory.
_IMPLIED = frozenset(map(stem, ("repository", "project", "code", "codebase", "team", "user")))


def repeats(pair: Contrast) -> bool:
    old, new = pair.old, pair.new
    if old.long or new.long:
        return _outline(old) == _outline(new) and _same_details(old, new)
    if weigh(pair.shared) < 1 and [token.key for token in old.tokens] != [token.key for token in new.tokens]:
        return False
    if not (_only_wording(pair) and _same_details(old, new)):
        return False
    return not (_substituted(old, new) or flipped(pair) or reordered(old, new, lists=True))


def _outline(statement: Statement) -> list[str]:
    return [token.text for token in statement.tokens if token.tag != "stop"]


def _same_details(old: Statement, new: Statement) -> bool:
    return (
        old.negations == new.negations
        and _numbers(old) == _numbers(new)
        and not (old.tags ^ new.tags) & {"optional", "hedge"}
        and all(_mentions(new, span) for span in old.code - new.code)
        and all(_mentions(old, span) for span in new.code - old.code)
        and _keys(old, _HISTORY) == _keys(new, _HISTORY)
        and _same_conditions(old, new)
        and _contrasted(old) == _contrasted(new)
        and _sole_subject(old) == _sole_subject(new)
        and _qualifiers(old) <= new.keys
        and _qualifiers(new) <= old.keys
    )


def _numbers(statement: Statement) -> list[str]:
    return sorted(term.key for term in statement.terms if term.tag == "number")


def _qualifiers(statement: Statement) -> set[str]:
    """Words that could be light verbs, but stand between "the" and a name: "the report API"."""
    tokens = statement.tokens
    threes = zip(tokens, tokens[1:], tokens[2:], strict=False)
    return {
        word.key
        for the, word, name in threes
        if the.key == "the" and word.tag in ("link", "generic") and name.tag == "name"
    }


def _keys(statement: Statement, tags: Container[str]) -> list[str]:
    return sorted(token.key for token in statement.tokens if token.tag in tags)


def _same_conditions(old: Statement, new: Statement) -> bool:
    """A "not" before "until" or "without" is not counted as a negation, but it still matters."""
    conditional = old.tags & new.tags & {"unless", "without"}
    return not conditional or len(_keys(old, ("not", "ban"))) == len(_keys(new, ("not", "ban")))


def _mentions(statement: Statement, span: str) -> bool:
    """Whether the code appears as it is, outside backticks."""
    return not statement.long and span in statement.text and not any(span in code for code in statement.code)


def _sole_subject(statement: Statement) -> bool:
    """Tell "only admins can edit" from "admins can only edit"."""
    return [token.key for token in statement.tokens[:1]] == [
        lexicon().key("only")
    ] and "allow" in statement.keys


def _contrasted(statement: Statement) -> set[tuple[str, bool]]:
    """Synonyms are no synonyms in a text that sets them against each other: "folder, not directory"."""
    asserted = {term.key: stem(term.text.lower()) for term in statement.terms if not term.negated}
    denied = {term.key: stem(term.text.lower()) for term in statement.terms if term.negated}
    return {(word, asserted[key] < word) for key, word in denied.items() if asserted.get(key, word) != word}


def _only_wording(pair: Contrast) -> bool:
    """Whether the unmatched words are too slight to be information, or to narrow either statement."""
    old, new = pair.old, pair.new
    lost, added = pair.lost, pair.added
    if any(term.tag == "number" for term in pair.shared):  # "can have 5" is "limited to 5"
        lost, added = ([term for term in side if term.key != "allow"] for side in (lost, added))
    if not (all(_slight(term, old, new) for term in lost) and all(_slight(term, new, old) for term in added)):
        return False
    if traded(pair) or not _same_sense(old, new):
        return False
    lost, added, shared = specific(lost), specific(added), weigh(pair.shared)
    if not added:
        return weigh(lost) <= shared / 2.5
    # One word may be put another way, unless it is the point that the new text ends on.
    exchanged = not old.keys <= new.keys and weigh(lost) <= 1 and weigh(added) <= 1
    clauses = {term.clause for term in new.terms if term.key in old.keys}
    passing = added[-1] != specific(new.terms)[-1] and all(term.clause in clauses for term in added)
    return exchanged and passing and shared >= (2 if any(term.value for term in pair.shared) else 3)


def _slight(term: Term, side: Statement, other: Statement) -> bool:
    """Whether the term is no value, no qualifier of a shared noun, and no phrase of its own."""
    words = lexicon()
    if term.value or term.key in words.decisive or term.key in words.qualifiers:
        return False
    if term.key in _IMPLIED and not (term.modifier and term.key == "user"):
        return True
    if term.key == "new":
        return not side.keys.isdisjoint(map(words.key, ("add", "create")))
    index = side.terms.index(term)
    before, after = side.terms[max(index - 1, 0)], side.terms[min(index + 1, len(side.terms) - 1)]
    head = before.modifier and before.key in other.keys and index > 0
    modifier = term.modifier and after.key in other.keys
    if term.tag == "generic":
        return head or (not term.topic if modifier else not (term.marker and term.key.isascii()))
    if modifier:
        return not term.topic and not term.marker and before.topic  # the verb, not an adjective
    return head or not (term.topic or (term.marker and term.key.isascii()))


def _same_sense(old: Statement, new: Statement) -> bool:
    """Linking verbs may be traded within a sense: "store" for "keep", but not for "send"."""
    links = lexicon().senses
    lost, added = (
        {sense for term in one.terms if term.key not in other.keys for sense in links.get(term.key, ())}
        for one, other in ((old, new), (new, old))
    )
    # "Use" stands for most verbs, but "never use" forbids more than "never write to".
    return not (lost and added) or bool(lost & added) or (0 in lost | added and not old.negations)


def _substituted(old: Statement, new: Statement) -> bool:
    """Whether one word stands where another stood, which even a small word does for a reason."""
    old_words, new_words = ({token.key for token in side.tokens} for side in (old, new))
    if any(ends & old_words - new_words and ends & new_words - old_words for ends in _OPPOSED):
        return True
    before, after = _slots(old), _slots(new)
    return any(
        not _interchangeable(before[slot], after[slot])
        for slot in before.keys() & after.keys()
        if before[slot].key not in new.keys and after[slot].key not in old.keys
    )


def _slots(statement: Statement) -> dict[tuple[str, str], Token]:
    """Map the neighbours of each token to the token. A lone CJK filler may be half of an unknown word."""
    tokens = [
        token
        for token in statement.tokens
        if token.tag != "stop" and (token.tag != "filler" or token.key in ("中", "里", "地", "会", "本"))
    ]
    keys = ["", *(token.key for token in tokens), ""]
    return {(keys[index], keys[index + 2]): token for index, token in enumerate(tokens)}


def _interchangeable(a: Token, b: Token) -> bool:
    tags, keys = {a.tag, b.tag}, {a.key, b.key}
    if len(keys) == 1:
        return True
    if tags & {"word", "past"} or ("generic" in tags and tags <= {"generic", "link"}):
        return False
    if "link" in tags and tags <= {"link", "aux"} and a.key.isascii():
        links = lexicon().senses
        senses = [links.get(token.key, {0}) for token in (a, b)]
        return bool(senses[0] & senses[1]) or all(min(sense) <= _BLAND for sense in senses)
    if a.key.isascii() and tags <= {"prep", "scope", "before", "after", "unless", "ban", "hedge"}:
        return any(keys <= words for words in _ALIKE)
    return True

"""Find a value of the old statement and the one that takes its place in the new."""

from itertools import pairwise

from .contrast import Contrast, specific
from .lexicon import lexicon
from .statement import Statement, Term

Rivals = tuple[Term, Term]


def rivals(pair: Contrast) -> Rivals | None:
    lost, added = ([t for t in side if t.value and not t.negated] for side in (pair.lost, pair.added))
    recalled = [term for term in pair.shared if term.value and not term.negated]
    lost += (term for term in recalled if term.key in pair.new.denied)
    candidates = [(a, b) for a in lost for b in added if _comparable(a, b)]
    if pair.new.cue and not pair.lost and not any(token.key in ("and", "or") for token in pair.new.tokens):
        # An update may quote the old value before it gives the new one.
        place = {term.key: index for index, term in enumerate(pair.new.terms)}
        quoted = ((a, b) for a in recalled for b in added if place[a.key] < place[b.key] and not a.topic)
        candidates += filter(known, quoted)
    surest = max(candidates, key=lambda two: (known(two), _family(two[0]) == _family(two[1])), default=None)
    return _holders(pair) or surest or _last_words(pair)


def known(rival: Rivals) -> bool:
    """Whether the two are sure to exclude each other: amounts of one kind, or listed alternatives."""
    return _family(rival[0]) == _family(rival[1]) and _family(rival[0]).startswith(("number", "set"))


def unrelated(rival: Rivals) -> bool:
    """Whether the two are alternatives to different things, such as a day and a colour."""
    return all(term.key in lexicon().values for term in rival) and not known(rival)


def _family(term: Term) -> str:
    if term.tag == "number":
        return "number " + term.key.partition(" ")[2]
    if term.key in lexicon().values:
        return f"set {lexicon().values[term.key]}"
    return "path" if term.tag == "literal" and "/" in term.text else term.tag


def _comparable(a: Term, b: Term) -> bool:
    if known((a, b)):
        return not (a.topic and b.topic)
    plain = unrelated((a, b)) or any(term.tag == "word" and term.key in lexicon().values for term in (a, b))
    return not (a.topic or b.topic or (plain and a.marker != b.marker)) and "number" not in (a.tag, b.tag)


def _holders(pair: Contrast) -> Rivals | None:
    """Find two holders of a role that has room for one: "Ana owns billing", "Bo owns billing"."""
    exclusive = lexicon().exclusive
    lost, added = ([t for t in specific(side) if t.key not in exclusive] for side in (pair.lost, pair.added))
    if not lost and pair.new.cue:  # an update may name the one who left
        lost = pair.old.terms[:1]
    if len(lost) != 1 or len(added) != 1:
        return None
    a, b = lost[0], added[0]
    role = [term for term in pair.shared if term.key != a.key and term.key not in exclusive]
    if not (_is_holder(a, pair.old) and _is_holder(b, pair.new)) or any(t.tag == "number" for t in role):
        return None
    single = ("is", "the") in pairwise(token.key for token in pair.old.tokens)
    single = single or bool(pair.old.keys & exclusive and pair.new.keys & exclusive)
    if a.tag == b.tag == "literal" and a.topic == b.topic:
        return None
    return (a, b) if role and (a.topic != b.topic or (a.topic and single)) else None


def _is_holder(term: Term, statement: Statement) -> bool:
    """A name that stands alone. The first word of a sentence may be one, unless it opens a longer subject."""
    following = statement.terms[statement.terms.index(term) + 1 :][:1]
    opens = term.topic and term.modifier and following[0].key not in lexicon().exclusive
    return (
        term.tag == "name"
        or (term.tag == "literal" and not opens and "is" in statement.text.split())
        or (term.text.istitle() and (term.value or term.key not in lexicon().meanings) and not opens)
    )


def _last_words(pair: Contrast) -> Rivals | None:
    """Take as values the words that both statements end on, after one preposition: "go to stdout"."""
    if not pair.lost or not pair.added:
        return None
    a, b = ((specific(side) or side)[-1] for side in (pair.lost, pair.added))
    if a.marker != b.marker or any(term.topic or term.negated or term.tag == "number" for term in (a, b)):
        return None
    return (a, b) if a.marker or (_defines(pair.old) and _defines(pair.new)) else None


def _defines(statement: Statement) -> bool:
    """Whether it has the form "the A B is a C", "A是C" or "AのBはC", where C is a noun."""
    keys = {token.key for token in statement.tokens}
    if {"the", "is"} <= keys and (statement.cue or keys & {"a", "an"}):
        return sum(term.topic for term in statement.terms) > 1
    return "是" in keys or ({"の", "は"} <= keys and statement.text.rstrip("。")[-1] >= "ァ")

"""Notice when the same words say something else because they have traded places."""

from collections import Counter

from .statement import Statement, Term

_SOURCES = frozenset({"from", "から", "从"})
_TARGETS = frozenset({"to", "into", "に", "へ", "到", "至", "向", "给"})
_SYMMETRIC = frozenset({"and", "or", ",", "is", "are", "和", "と", "、", ".", ";", "。"})


def reordered(old: Statement, new: Statement, lists: bool = False) -> bool:
    """With `lists`, "latitude, longitude" also differs from "longitude, latitude"."""
    if old.earlier & new.later and old.later & new.earlier:
        return True
    places = _unique(new)
    pairs = [(term, places[key]) for key, term in _unique(old).items() if key in places]
    return _redirected(pairs) or _regrouped(pairs) or _turned(old, new, pairs) or _swapped(old, new, lists)


def _unique(statement: Statement) -> dict[str, Term]:
    counts = Counter(term.key for term in statement.terms)
    return {term.key: term for term in statement.terms if counts[term.key] == 1}


def _redirected(pairs: list[tuple[Term, Term]]) -> bool:
    """A source became a target, or two words traded prepositions."""
    moves = {(a.marker, b.marker) for a, b in pairs if a.marker != b.marker and a.marker and b.marker}
    return any((b, a) in moves or ({a, b} & _SOURCES and {a, b} & _TARGETS) for a, b in moves)


def _regrouped(pairs: list[tuple[Term, Term]]) -> bool:
    """Two clauses traded words: "A is 1, B is 2" against "B is 1, A is 2"."""
    homes = {(a.clause, b.clause) for a, b in pairs if a.weight == 1}
    return any(a != c and b != d and (a, d) in homes and (c, b) in homes for a, b in homes for c, d in homes)


def _turned(old: Statement, new: Statement, pairs: list[tuple[Term, Term]]) -> bool:
    """The subject and the object of a shared verb traded places, other than by a change of voice."""
    for index, (a, b) in enumerate(pairs):
        if a.tag not in ("word", "link") or a.topic or b.topic or a.marker or b.marker:
            continue
        ahead = {term.key for term in new.terms[: new.terms.index(b)]}
        subjects = [y for x, y in pairs[:index] if x.topic and x.weight == 1 and x.clause == a.clause]
        objects = [x for x, _ in pairs[index + 1 :] if x.weight == 1 and x.clause == a.clause]
        if not subjects or not objects:
            continue
        moved = [term.key in ahead for term in objects] + [term.key not in ahead for term in subjects]
        if _passive(old, a) == _passive(new, b):
            if moved[0] and moved[-1] and objects[0].marker == subjects[-1].marker:
                return True
        elif not any(moved) and any(term.marker == "by" for term in old.terms + new.terms):
            return True
    return False


def _passive(statement: Statement, verb: Term) -> bool:
    auxiliary = any(
        token.key in ("is", "are", "be", "was", "were", "get", "gets") for token in statement.tokens
    )
    return auxiliary and not verb.text.endswith(("s", "ing"))


def _swapped(old: Statement, new: Statement, lists: bool) -> bool:
    """The texts are the same but for two stretches, each in the other's place."""
    a, b = ([token.key for token in side.tokens if token.tag != "filler"] for side in (old, new))
    a, b = (keys[:-1] if keys[-1] in _SYMMETRIC else keys for keys in (a, b))
    if a == b or sorted(a) != sorted(b):
        return False
    moved = [index for index, (x, y) in enumerate(zip(a, b, strict=True)) if x != y]
    a, b = a[moved[0] : moved[-1] + 1], b[moved[0] : moved[-1] + 1]
    symmetric = _SYMMETRIC - {",", "、"} if lists else _SYMMETRIC
    content = old.keys | {"の", "的"}
    return any(
        b == a[j:] + a[i:j] + a[:i] and not symmetric.issuperset(a[i:j]) and content.issuperset(a[:i] + a[j:])
        for i in range(1, min(len(a), 6))
        for j in range(max(i + 1, len(a) - 5), len(a))
    )

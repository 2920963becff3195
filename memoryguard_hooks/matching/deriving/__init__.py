"""Deriving checks from a rule's plain words.

A wrong check is worse than none, so a prohibition gives checks only when every word of it is accounted for.
`layout`, `chatter` and `clauses` cut the text up. `stances`, `verdicts` and `requirements` find the clauses
that forbid by their shape, and `gist` by their words alone. `topics` fills in pronouns, `qualifiers` and
`predicates` read what is forbidden, and `sparing` keeps the checks off what is recommended.
"""

import re
from typing import NamedTuple

from ...system.errors import MemoryGuardError
from ..stating import validated
from . import doubts, sparing
from .clauses import clauses
from .gist import gist
from .grammar import FINITE, NARROWS, Check, has
from .layout import paragraphs
from .permissions import permission, permitting
from .qualifiers import qualified
from .quoting import literal
from .requirements import implied
from .stances import AN_ORDER, Ban, ban
from .topics import continued

__all__ = ["Derived", "derive"]

# The time to read a sentence grows faster than its length, and each check is tried on each recommendation.
MAX_SENTENCE = 400
MAX_SENTENCES = 40
MAX_PHRASES = 10
MAX_CHECKS = 40
_NAME = r"<\w+|\w*(?:_[a-z]|[a-z][A-Z])\w*|\w+://.+"  # A tag, an identifier or an address.


class Derived(NamedTuple):
    checks: list[Check]
    doubt: str  # Why there are none, or why a part of the rule stays advice.
    flag: str  # With a doubt, the best guess at the flag that would give the check.


def derive(text: str) -> Derived:
    found = list(paragraphs(text))
    lengths = [len(sentence) for sentences in found for sentence in sentences]
    # What is not read may hold an exception to the rest.
    if len(lengths) > MAX_SENTENCES or max(lengths, default=0) > MAX_SENTENCE:
        return Derived([], doubts.TOO_LONG, "")
    reading = _Reading()
    for sentences in found:
        for clause in clauses(sentences):
            reading.take(clause)
    if len(reading.checks) > MAX_CHECKS:
        return Derived([], doubts.TOO_LONG, "")
    checks = reading.spared()
    doubt, flag = reading.doubts[0] if reading.doubts else ("" if checks else doubts.no_ban(text), "")
    return Derived(checks, doubt, flag)


class _Reading:
    def __init__(self) -> None:
        self.checks: list[Check] = []
        self.doubts: list[tuple[str, str]] = []  # Each with its flag.
        self._better: list[str] = []
        self._bare: list[Check] = []  # Those meant only for a command run without what is recommended.
        self._previous = ""
        self._has_described = False  # An earlier clause spoke of some piece of code.

    def take(self, clause: str) -> None:
        found = implied(clause, self._previous) or ban(clause, self._previous)
        checks = _checks(clause, found) if found else []
        guessed = None if checks or (found and found.is_plain) else gist(clause, self._previous)
        if guessed and (checks := _checks(clause, guessed)):
            found = guessed
        if found:
            self._forbid(clause, found, checks)
        elif (allowed := permission(clause)) is not None:
            kept = [permitting(check, allowed) for check in self.checks]
            if None in kept:
                self.doubts.append((doubts.unseen(clause), doubts.flag(self.checks[kept.index(None)])))
            self.checks = list(filter(None, kept))
            self._better += sparing.recommended(allowed)
        elif sparing.is_advice(clause):
            self._better += sparing.recommended(clause)
        self._has_described |= not found and has(rf"`|\b(?:{FINITE})\b", clause) and not has(AN_ORDER, clause)
        self._previous = continued(self._previous, clause)

    def _forbid(self, clause: str, found: Ban, checks: list[Check]) -> None:
        # Amid other words, "use `a()`, not `b()`" is about one piece of code, and not about every file.
        # So is a ban on a bare name, once something has been described.
        texts = [check["added"] for check in checks if "added" in check and "path" not in check]
        is_a_name = any(re.fullmatch(_NAME, text) and text not in literal(self._previous) for text in texts)
        if (texts and found.is_loose and self._previous) or (is_a_name and self._has_described):
            checks = []
        self._better += [*sparing.recommended(found.better), *filter(None, [literal(found.better)])]
        if not checks:
            self._has_described |= "`" in clause
            is_long = len(NARROWS.findall(clause)) > MAX_PHRASES
            self.doubts.append(doubts.about(clause, Ban([]) if is_long else found))
        elif not all(checks):
            self.doubts.append((doubts.in_part(clause), ""))
        for check in filter(None, checks):
            try:
                self.checks.append(validated(check))
            except MemoryGuardError:
                self.doubts.append((doubts.unclear(clause), ""))
            else:
                self._bare += [self.checks[-1]] * sparing.is_about_the_bare_form(clause, check)

    def spared(self) -> list[Check]:
        kept = []
        for check in self.checks:
            left: Check | None = check
            try:
                for better in dict.fromkeys(self._better):
                    left = left and sparing.sparing(left, better)
                left = left and validated(left)
            except MemoryGuardError:
                left = None
            if check in self._bare and not self._better:
                self.doubts.append((doubts.NO_OTHER_WAY, doubts.flag(check)))
            elif not left:
                self.doubts.append((doubts.CONTRARY, doubts.flag(check)))
            elif left not in kept:
                kept.append(left)
        return [check for check in kept if not any(_covers(other, check) for other in kept)]


def _checks(clause: str, found: Ban) -> list[Check]:
    if len(NARROWS.findall(clause)) > MAX_PHRASES:
        return []
    checks = next(filter(None, (qualified(each, found.action) for each in found.predicates)), [])
    return [c | {"after": step} for c in checks for step in found.after] if found.after else checks


def _covers(wide: Check, narrow: Check) -> bool:
    """Whether `narrow` adds nothing to `wide`, as `pip install` adds nothing to `pip`."""
    if "command" in narrow and narrow["command"].startswith(f"{wide.get('command')} "):
        return wide == {"command": wide["command"], "action": narrow["action"]}
    return "only" in narrow and wide == {key: value for key, value in narrow.items() if key != "only"}

"""What came of a form, kept for the page that it redirects to.

No form is answered with a page, so Back and Reload never send one again. The address holds only a random key.
"""

import secrets
from typing import NamedTuple

from memoryguard_hooks import MemoryGuardError
from memoryguard_hooks.storage.tables import Row

from .fields import Fields

_KEPT = 20


class Answer(NamedTuple):
    outcome: Row
    draft: Fields
    error: MemoryGuardError | None = None


class Answers:
    def __init__(self) -> None:
        self._waiting: dict[str, Answer] = {}

    def leave(self, answer: Answer, earlier: str) -> str:
        """Keep an answer in place of the `earlier` one in its tab, and return its key."""
        key = secrets.token_urlsafe(6)
        # Any tab's draft may quote what was erased.
        others = {} if answer.outcome.get("erased") else self._waiting.copy()
        others.pop(earlier, None)
        self._waiting = dict([*others.items(), (key, answer)][-_KEPT:])
        return key

    def take(self, key: str) -> Answer:
        """An outcome may hold a secret, so it is given once. An error and its draft outlast a reload."""
        if not (answer := self._waiting.get(key)):
            return Answer({}, Fields())
        self._waiting[key] = answer._replace(outcome={})
        return answer

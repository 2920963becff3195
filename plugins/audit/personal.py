"""Personal data that a memory may hold. Card and id numbers are secrets, which screening finds."""

import re
from collections.abc import Callable

from memoryguard_hooks import Finding

_NOBODY = re.compile(
    r"(?i)^(?:git|no-?reply|do-?not-?reply|root|admin|user|test|deploy|ubuntu|ec2-user|support|info|help|team"
    r"|security|billing|sales|contact|hello|alerts?|ops|oncall|dev|ci|bot|postgres)@|noreply"
    r"|[@.](?:example\.\w+|gserviceaccount\.com)$|\.(?:test|invalid|local|internal|example|png|jpg|svg|service)$"
)


def _is_iban(text: str) -> bool:
    text = text.replace(" ", "")
    return int("".join(str(int(each, 36)) for each in text[4:] + text[:4])) % 97 == 1


_KINDS: list[tuple[str, str, Callable[[str], object]]] = [
    (
        "email address",
        # Not the user of a URL, of `ssh`, or of `host:path`.
        r"(?<![\w.+/-])(?<!ssh )[\w.+-]{1,64}+@"
        r"(?:[a-zA-Z][\w-]{0,62}+\.|1[26]\d\.){1,5}[a-zA-Z]{2,24}+(?!:\S)",
        lambda text: not _NOBODY.search(text),
    ),
    ("bank account", r"\b[A-Z]{2}\d\d(?: ?[A-Z\d]{4}){3,7}(?: ?[A-Z\d]{1,3})?\b", _is_iban),
    (
        "phone number",
        r"(?<![\w+])\+[1-9](?:[ ().-]{0,2}\d){9,14}\b|\(\d{3}\) ?\d{3}-\d{4}\b|\b\d{3}-\d{3}-\d{4}\b"
        r"|(?i:\b(?:phone|mobile|cell|tel)\b|电话|手机|電話|携帯)"
        r"\D{0,12}(?!\d{4}-\d\d-\d\d)\d(?:[ -]?\d){8,12}\b",
        bool,
    ),
]


def find(text: str) -> list[Finding]:
    return [
        Finding("secret", label, *match.span())
        for label, pattern, holds in _KINDS
        # ASCII, since Chinese and Japanese put no space beside a number.
        for match in re.finditer(pattern, text, re.ASCII)
        if holds(match[0])
    ]

"""Secrets known by their place in a URL, a header, a command or an assignment."""

from collections.abc import Iterator

from memoryguard_hooks import Finding

from .text import Text
from .values import is_password_like, is_random, is_stand_in

VALUE = r"""(?: \\?"([^"\n]{1,500}?)\\?" | '([^'\n]{1,500})' | `([^`\n]{1,500})` | ([!#-&(-_a-~][!#-&(-_a-~]*) )"""
PLACES = (
    ("@", r"://[^\s:/@]{0,100}:([!-.0-~]{1,200})@[\w\[]"),
    ("curl", rf"\s(?:-u|--user)[ =]?['\"]?[\w.@-]+:{VALUE}"),
    ("mysql|mariadb", rf"\b(?:mysql|mariadb)[^\n]{{0,120}}?\s-p{VALUE}"),
    ("--", rf"--[a-z-]{{0,20}}(?:password|pass|passphrase)[ =]{VALUE}"),
)
ASSIGNMENT = (
    rf"""(password|passwd|passphrase|pwd|[_.]pass|secret|secret_key)\\?["']?\ ?(=>|:=|=|:)\ ?{VALUE}"""
)


def find(text: Text) -> Iterator[Finding]:
    for cues, pattern in (*PLACES, ("pass|pwd|secret", ASSIGNMENT)):
        for match in text.matches(cues, pattern):
            start, end = match.span(match.lastindex or 0)
            value = text.plain[start:end].rstrip(".,;")
            if not is_stand_in(value) and (is_password_like(value) or is_random(value)):
                yield Finding("secret", "password", start, start + len(value))

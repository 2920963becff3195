"""The closed classes of English words that every reader here goes by, and lists."""

import re
from collections.abc import Callable
from typing import Any

Check = dict[str, Any]
# Stands among the checks for a member of a list that stays advice.
UNREAD: Check = {}

SUBORDINATOR = r"when(?:ever)?|if|unless|until|while|during|before|after|once|where|without"
PREPOSITION = (
    r"in|on|at|for|to|from|with|within|against|inside|outside|under|into|onto|as|by|via|through|of|over"
    r"|across|between|per|than|like|about"
)
DETERMINER = r"(?:the|an?|any|all|our|my|your|its|these|those|this|either|both|every)"
FINITE = r"is|are|was|were|has|have|does|will|would|can|may|must|should"
HERE = (
    r"(?:this|these|the|our) (?:project|repo|repository|codebase|monorepo|workspace|machines?|box|laptop"
    r"|mac|team)"
)
JOINER = r",? (?:and/or|or|nor|and|&) |, | / "
# These open a line of code, which can look just like a command or a phrase.
KEYWORD = r"as|async|await|const|def|export|extern|from|import|let|new|pub|return|set|type|unsafe|use|var"
_PRONOUN = r"that|which|who|you|(?-i:I)|we|they"

# A word that can narrow what comes before it, and those that set a time or a place for a whole list.
NARROWS = re.compile(rf"(?i)(?<!\S)(?:{SUBORDINATOR}|{PREPOSITION}|{_PRONOUN}|only|just)(?!\S)")
CONDITION = re.compile(rf"(?i)(?<!\S)(?:{SUBORDINATOR}|in|on|for|against|inside|outside)(?!\S)")
_FUNCTION_WORD = (
    rf"{SUBORDINATOR}|{PREPOSITION}|{DETERMINER}|{FINITE}|{_PRONOUN}|it|them|and|or|nor|not|no|but|only|just"
    r"|so|then|instead|first|twice|too|more|alone|there|now|yet|other|such|\w+(?:self|thing)|\w{3,}(?<!pp)ly"
)
_WRITTEN_OUT = r"`|(?<!\S)--?\w|\w[./_(]\w|[*/]"


def whole(pattern: str, text: str) -> re.Match[str] | None:
    return re.fullmatch(pattern, text, re.IGNORECASE)


def has(pattern: str, text: str) -> bool:
    return re.search(pattern, text, re.IGNORECASE) is not None


def without(pattern: str, text: str) -> str:
    return re.sub(pattern, "", text, flags=re.IGNORECASE).strip()


def is_function_word(word: str) -> bool:
    return whole(_FUNCTION_WORD, word) is not None


def items(text: str) -> list[str]:
    """The members of a list: "a, b or c"."""
    return [item for item in re.split(f"(?i){JOINER}", re.sub(r"`[/,]`", "`, `", text)) if item]


def each(members: list[str], read: Callable[[str], list[Check]]) -> list[Check]:
    """The checks for a list. What narrows one member may narrow all: "a or b in production" gives none."""
    found: list[Check] = []
    for member in members:
        checks = read(member)
        if not checks and (NARROWS.search(member) or (" " in member and has(_WRITTEN_OUT, member))):
            return []
        found += checks or [UNREAD]
    return found if any(found) else []


def every(text: str, read: Callable[[str], list[str]]) -> list[str]:
    """What `read` makes of a list, if it understands every member."""
    found = [read(item) for item in items(text)]
    return [one for some in found for one in some] if all(found) else []


def excepting(check: Check, passing: list[str]) -> Check:
    passing = list(dict.fromkeys([*check.get("except", []), *passing]))
    return {**check, "except": passing} if check and passing else check

"""Name the kind of a memory from its wording."""

import re

from .statement import Statement, read

# A memory says what it is at the start; the rest of a long one would only add stray cues.
_OPENING = 600

_EPISODE = (
    r"\b(?:yesterday|last (?:night|week|month|sprint)|this morning|on \d{4}-\d\d-\d\d"
    r"|post-?mortem|root cause was"
    r"|(?:i|we) (?:spent|tried|found|hit|fixed|debugged|investigated|discussed|ran into)|was caused by)\b"
    r"|^\d{4}-\d\d-\d\d|昨日|先週|発生した|調査した|原因は.{0,40}(?:だった|でした)|昨天|上周|排查了|发生了"
)
_PROJECT = (
    r"\b(?:goal|roadmap|milestone|deadline|on hold|in progress|half built|out of scope|owns|q[1-4]|frozen"
    r"|next (?:quarter|sprint|release)|architecture is|consists of|(?:software|platform|app|service) for)\b"
    r"|目標|予定|対象外|担当|进行中|目标|计划|季度|负责"
)
_WISH = r"\b(?:prefers?|preference|wants|likes|dislikes|hates|please)\b|好む|ほしい|喜欢|希望|偏好"
_STEPS = (
    r"\b(?:first|then|steps?|how to)\b|^(?:to|for|after|before|when|on) "
    r"|には|手順|してから|後で|步骤|先.{1,30}再"
)
_RULE = (
    r"^(?:no|never|always|avoid|don't|do not)\b|\b(?:should|only use)\b"
    r"|こと。|禁止|必ず|を使う|を書く|不要|只用|统一用|一律"
)
_COMMANDS = """
    use keep put write name ask show add create run open build test merge register record wrap log style
    lint format reuse stub freeze guard install deploy start set make check call return store update treat
    follow pin include mock commit push tag bump restart enqueue document validate explain reply answer sort
"""


def classify(text: str) -> tuple[str, str]:
    """Return the kind of `text` and the reason for it."""
    statement = read(text[:_OPENING])
    lower = statement.text.lower()
    if statement.tags & {"cue", "changed", "replaced", "formerly", "ceased", "gone"}:
        return "correction", f'It reports a change: "{statement.cue}".'
    for kind, pattern, reason in (
        ("episode", _EPISODE, "It tells what happened"),
        ("preference", _WISH, "It states a wish"),
        ("project", _PROJECT, "It describes the project's shape or plans"),
    ):
        if found := re.search(pattern, lower):
            return kind, f'{reason}: "{found[0]}".'
    ordering = _is_order(statement)
    command = any(re.match(r"[a-z][\w./-]* [^=]", span) for span in statement.code)
    steps = re.search(_STEPS, lower) is not None
    if (command and (ordering or steps or "run" in statement.keys)) or (
        steps and (ordering or statement.later)
    ):
        return "procedure", "It gives a command or steps to follow."
    if ordering or re.search(_RULE, lower):
        return "preference", "It says how things should be done."
    if command:
        return "procedure", "It gives a command to run."
    return "fact", "It is a plain statement."


def _is_order(statement: Statement) -> bool:
    """Whether the text opens with a verb in the imperative, and not with a noun as in "Log level is ..."."""
    opening = statement.tokens[:4]
    if not opening or opening[0].text.lower() not in _COMMANDS.split():
        return False
    return not any(token.tag == "aux" and token.key != ":" for token in opening)

"""Where the present task begins, in a conversation that has had several.

A wrong guess costs little, since the first request is given too.
"""

import re
from datetime import datetime

from memoryguard_hooks import Step, Turn
from memoryguard_hooks.memory.query import content_words

from .asking import says_nothing

_NEW_TASK = re.compile(
    r"(?i)(?:^|[.!,;]\s+|\n)(?:next\b(?!\.js)|moving on|unrelated|separately|now for\b|on to\b"
    r"|(?:a |on an? )?(?:new|different|another|separate) (?:task|topic|feature|bug|issue|note)\b)"
    r"|^(?:次は|次に|別件|接下来|下一个|另一个)"
)
_SEQUEL = re.compile(r"(?i)(?:no|not|also|and|but|actually|wait|it|that|this|still|why|what|don.t|never)\b")
_COMMIT = re.compile(r"\bgit commit\b|\bgh pr create\b")
_BREAK_SECONDS = 4 * 3_600
_OWN_WORDS = 3  # With fewer, a prompt leans on what came before.
_READ = 2_000


def present_request(found: list[Turn | Step]) -> str:
    """The last prompt that says it starts anew, or names a new subject after a commit or a long break."""
    undone = {each.key for each in found if isinstance(each, Step) and each.kind in ("failed", "refused")}
    request, subject, closed, last_at = "", set[str](), False, ""
    for each in found:
        if isinstance(each, Step):
            committed = each.kind == "command" and each.key not in undone and _COMMIT.search(each.text)
            closed = bool(committed) or (closed and each.kind not in ("write", "patch"))
        elif each.role == "user" and not says_nothing(each.text):
            text = each.text[:_READ].strip()
            words = set(content_words(text))
            turns_away = 4 * len(words & subject) <= len(words) and not _SEQUEL.match(text)
            after_an_end = closed or _seconds(last_at, each.at) > _BREAK_SECONDS
            starts = len(words) >= _OWN_WORDS and (_NEW_TASK.search(text) or (turns_away and after_an_end))
            if starts or not request:
                request, subject, closed = each.text, set(), False
            subject |= words
        last_at = each.at or last_at
    return request


def _seconds(start: str, end: str) -> float:
    return (
        (datetime.fromisoformat(end) - datetime.fromisoformat(start)).total_seconds() if start and end else 0
    )

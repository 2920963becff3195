"""Name the kind of a memory from its wording."""

import re

_RULES = (
    ("correction", r"\b(?:correction|no longer|was wrong|switched|moved from)\b|訂正|改用"),
    ("preference", r"\b(?:prefers?|never|always|avoid|don't|wants)\b|不要|禁止"),
    ("procedure", r"\b(?:run|then|first)\b|手順|步骤"),
)


def classify(text: str) -> tuple[str, str]:
    """Return the kind of `text` and the reason for it."""
    for kind, pattern in _RULES:
        if found := re.search(pattern, text.lower()):
            return kind, f'It says "{found[0]}".'
    return "fact", "It is a plain statement."

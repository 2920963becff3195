"""Taking off a sentence what people say around a rule: "OK so from now on …, thanks"."""

import re

from .grammar import HERE, without

_STANDING = r"from now on|going forward|in (?:the )?future|for now"
_OPENERS = (
    rf"{_STANDING}|(?:in|for) {HERE}|please|pls|plz|ok(?:ay)?|so|hey|fyi|btw|again|seriously|as a rule"
    r"|(?:critical|important|warning)(?=!)|note that|it(?:'s| is) (?:important|essential|critical) that"
    r"|for safety|to be safe|whatever you do"
)
_CLOSERS = (
    rf" (?:{_STANDING}|in {HERE}|please|pls|plz|whatsoever|thx|[:;]-?[)(])"
    r"|, (?:ok(?:ay)?|thanks|thank you|period|full stop)|(?<=[\w`])(?:\.\.+|…)"
)
# A reason or a threat, where no comma sets it apart.
_REASON = r"(?<!such)(?<!,) (?:as(?= (?:it|they) [a-z])|or(?: else)?(?= (?:you|it|they)(?:'ll| will) ))"


def without_chatter(sentence: str) -> str:
    rest = without(rf"^(?:(?:{_OPENERS})[,!]? )+", sentence)
    rest = without(rf"(?:,?(?:{_CLOSERS})){{1,3}}$", rest)
    rest = re.sub(r"(?i)\b(not|never), ever,", r"\1", rest)
    return re.sub(rf"(?i){_REASON}(?! it is$| they are$)", ", because", rest)

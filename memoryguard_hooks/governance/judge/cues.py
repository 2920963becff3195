"""Tell a report of a change from the same words in a standing rule."""

from .lexicon import lexicon
from .tokens import Token

CUES = frozenset({"cue", "changed", "replaced", "formerly", "ceased", "gone", "instead", "dated"})

_PRESENT = frozenset({"is", "are", "be", "get", "gets", "when", "if", "once", "unless", "until"})
_PERFECT = frozenset({"was", "were", "has", "have", "been", "we", "i", "got"})
_VALUES = ("number", "name", "literal")
_EDGE = Token("", "", "stop")


def settle_cues(tokens: list[Token]) -> list[Token]:
    """Retag the words whose part depends on their neighbours."""
    padded = [_EDGE] * 2 + tokens + [_EDGE] * 5
    settled = []
    for index, token in enumerate(tokens):
        lead, after = padded[index : index + 2], padded[index + 3 : index + 8]
        if token.tag in ("changed", "replaced", "removed", "gone", "formerly"):
            token = token if _reports(token, lead, after) else _plain(token)
        tag = _part_in_context(token, lead, after)
        settled.append(token._replace(tag=tag) if tag else token)
    if any(token.tag in CUES for token in settled):
        return settled
    return [_plain(token) if token.tag == "aside" else token for token in settled]


def _reports(token: Token, lead: list[Token], after: list[Token]) -> bool:
    """Whether a verb of change tells of something that happened."""
    before, last = {word.key for word in lead}, lead[-1]
    if last.tag == "not" or any(word.key in ("ない", "ません") for word in after[:2]):
        return False
    if not token.key.isascii():
        return True
    if before & _PRESENT and token.tag != "gone" and "now" not in before:
        return False  # "logs are moved to S3"
    if last.tag in ("prep", "scope", "number") or last.key in ("a", "the"):
        return False  # "400 changed lines"
    if last.tag == "stop":  # "Dropped Jest", but "Deleted accounts can be restored"
        verb = any((word.tag == "aux" and word.key != ":") or word.key == "allow" for word in after[1:3])
        return not (verb and token.key.endswith("ed"))
    return token.tag != "removed" or bool(before & _PERFECT) or after[0].tag in ("stop", "break")


def _part_in_context(token: Token, lead: list[Token], after: list[Token]) -> str:
    before = {lead[0].key, lead[1].key}
    if token.tag == "removed":
        return "gone"
    if token.tag == "past" and lead[-1].tag == "break" and after[0].tag in _VALUES:
        return "formerly"  # "300 (was 100)"
    if token.tag in ("word", "link") and token.text.endswith("ed") and not before & _PRESENT:
        following, valued = [word.key for word in after], any(word.tag in _VALUES for word in after[1:3])
        moved = following[0] == "from" and "to" in following
        if moved or (before & _PERFECT and "to" in following[:2] and valued):
            return "changed"  # any verb will do: "was trimmed to 5"
    if token.key == "stop" and after[0].text.endswith("ing"):
        return "ceased"
    if token.key == "since" and after[0].tag in _VALUES:
        return "dated"
    if token.key == "off" and (
        after[0].tag in ("prep", "scope", "break", "stop") or after[0].key == "default"
    ):
        return "ban"  # a switch, not the preposition
    if before & {"as_of", "since"} and (token.tag == "number" or token.key in lexicon().months):
        return "aside"
    return "aside" if lead[-1].key == "in" and token.key in lexicon().months else ""


def _plain(token: Token) -> Token:
    key = lexicon().key(token.key.removesuffix("_to"))
    return Token(key, token.text, lexicon().light.get(key, "word"))

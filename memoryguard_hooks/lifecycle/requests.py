"""Recognising prompts that ask for something to be kept, in English, Japanese and Chinese.

Plain substring checks come before every pattern, since most prompts ask for nothing and compiling costs.
"""

import re

_SCANNED = 20_000
_JAPANESE = (
    r"(?:覚えて|憶えて|おぼえて|記憶して|メモして)(?:おいて|いて)?(?:ください|下さい|ほしい|ね)?|覚えといて"
)
_OPENINGS = (
    (("remember",), r"(?:please,?\s+)?remember(?:(?:\s+this)?\s*[:：]|,?\s+that\b[\s:,]|\s+[-–—]\s)"),
    (("えて", "記憶", "メモし", "覚えと"), rf"(?:これを?|次を|以下を)?(?:{_JAPANESE})\s*[:：、,。！!\s]"),
    # "记住密码" is a feature's name, so without punctuation a subject has to follow.
    (
        ("记", "記"),
        r"(?:请你?|請你?|帮我|幫我)?(?:[记記](?:住|一下|下))(?:这一?点|這一?點)?\s*(?:[:：，,。！!\s]|(?=我|咱|[这這]个?[项項仓倉]))"
        r"|[请請][记記]住",
    ),
)
# Japanese puts the verb last, so this is its "remember that".
_JAPANESE_CLOSING = rf"(?:ということ[をは]?|こと[をは]|って|と)、?(?:{_JAPANESE})[。！!\s]*$"

_LASTING_WORDS = (
    "now",
    "forward",
    "future",
    "always",
    "never",
    "remember",
    "mind",
    "forget",
    "time",
    "hence",
)
_LASTING = (
    r"\b(?:from now on|going forward|henceforth|for future reference|(?:keep|bear) in mind)\b"
    r"|\b(?:in|for) (?:all )?future (?:sessions|conversations|chats)\b"
    r"|^(?:(?:and|also|please|ok|okay),? )*(?:in (?:the )?future,|next time,"
    r"|always \w|never (?!mind|seen|heard)\w"
    r"|don['’]t forget that|remember(?:[,:]| that\b| this\b| (?:i|we|my|our)\b))"
    r"|\byou (?:should|must) (?:always|never)\b|\b(?:please|you) remember (?:that|this)\b"
)
_LASTING_CJK = (
    r"今後(?!の)|これからは|次回から|次からは|今度から|以後は|覚えて(?:おいて|いて|ください)|覚えといて"
    r"|^(?:请|請)?(?:以后|以後|今后|往后|下次)|从(?:现在|今天|今)(?:起|开始|往后|以后)|從現在(?:起|開始)|(?:请|請|要)[记記]住"
    r"|^[记記]住[，,：:]"
)
_POLITE = r"(?:can|could|would|will) you\b|.*(?:もらえ|くれ|いただけ)"
_ASKING = r"[?？][\"'”’）)」!！]*$|(?:です|ます|でしょう|の)か[。]?$|[吗嗎呢][。]?$"


def explicit(prompt: str) -> str:
    """What a "remember: ..." prompt wants saved: its first paragraph, unless that asks a question."""
    text = prompt[:_SCANNED].strip().replace("\r\n", "\n")
    opening = text[:40].lower()
    for hints, pattern in _OPENINGS:
        if any(hint in opening for hint in hints) and (match := re.match(pattern, text, re.IGNORECASE)):
            return _statement(_first_paragraph(text[match.end() :]))
    if "えて" in text or "覚えと" in text:
        paragraph = _first_paragraph(text)
        if match := re.search(_JAPANESE_CLOSING, paragraph):
            return _statement(paragraph[: match.start()])
    return ""


def lasting(prompt: str) -> bool:
    """Whether the person's own words seem to ask for something beyond this task."""
    text = prompt[:_SCANNED].lower()
    patterns = [_LASTING] * any(word in text for word in _LASTING_WORDS) + [_LASTING_CJK] * (
        not text.isascii()
    )
    return bool(patterns) and any(
        re.search("|".join(patterns), sentence) and (not asks(sentence) or re.match(_POLITE, sentence))
        for sentence in sentences(text)
    )


def _first_paragraph(text: str) -> str:
    lines = [line.rstrip() for line in text.strip().split("\n")]
    return "\n".join(lines[: lines.index("")] if "" in lines else lines)


def _statement(paragraph: str) -> str:
    says_something = any(map(str.isalnum, paragraph))
    return paragraph if says_something and not any(map(asks, sentences(paragraph))) else ""


def sentences(text: str) -> list[str]:
    """Prose only: code and quoted lines are somebody else's words."""
    prose = re.sub(r"`[^`\n]*`", "code", "\n".join(text.split("```")[::2]))
    lines = [line.strip(" \t-*") for line in prose.split("\n") if not line.lstrip().startswith(">")]
    return [
        part.strip()
        for line in lines
        for part in re.split(r"(?<=[.!?])\s|(?<=[。！？])", line)
        if part.strip()
    ]


def asks(sentence: str) -> bool:
    return bool(re.search(_ASKING, sentence[-20:]))

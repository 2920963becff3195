"""Recognising prompts that ask for something to be kept, in English, Japanese and Chinese.

Plain substring checks come before every pattern, since most prompts ask for nothing and compiling costs.
"""

import re

from ..system.platforms import is_windows

_SCANNED = 20_000
_JAPANESE = (
    r"(?:覚えて|憶えて|おぼえて|記憶して|メモして)(?:おいて|いて)?(?:ください|下さい|ほしい|ね)?|覚えといて"
)
# In each, the group `colon` says that all that follows is to be saved.
_OPENINGS = (
    (
        ("remember",),
        r"(?:please,?\s+)?remember(?:(?P<colon>(?:\s+(?:this|that|the following))?"
        r"(?:\s+for\s+(?:next time|later|the future|future reference))?\s*[:：])|,?\s+that[\s,]|\s+[-–—]\s)",
    ),
    (
        ("えて", "記憶", "メモし", "覚えと"),
        rf"(?:これを?|次を|以下を)?(?:{_JAPANESE})(?:\s*(?P<colon>[:：])|[、,。！!\s])",
    ),
    # "记住密码" is a feature's name, so without punctuation a subject or a "please" is needed.
    (
        ("记", "記"),
        r"(?:请你?|請你?|帮我|幫我)?(?:[记記](?:住|一下|下))(?:这一?点|這一?點|以下[内內]容)?"
        r"(?:\s*(?P<colon>[:：])|[，,。！!\s]|(?=我|咱|[这這]个?[项項仓倉]))|[请請][记記]住",
    ),
)
# Japanese puts the verb last, so this is its "remember that". Some adverbs end in と too.
_JAPANESE_CLOSING = (
    rf"(?:ということ[をは]?|(?<!の)こと[をは]|って|(?<![んっこ])と)、?(?:{_JAPANESE})[。！!\s]*$"
)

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
    r"|don['’]t forget that|remember(?:[,:]| [-–—] | that\b| this\b| (?:i|we|my|our)\b))"
    r"|\byou (?:should|must) (?:always|never)\b|\b(?:please|you) remember (?:that|this)\b"
)
_LASTING_CJK = (
    r"今後(?!の)|これからは|次回から|次からは|今度から|以後は|覚えて(?:おいて|いて|ください)|覚えといて"
    r"|^(?:请|請)?(?:以后|以後|今后|往后|下次)|从(?:现在|今天|今)(?:起|开始|往后|以后)|從現在(?:起|開始)|(?:请|請|要)[记記]住"
    r"|^[记記]住[，,：:我]"
)
# A time that will soon be over, unless it is the one at which something begins.
_PASSING = (
    r"(?i)(?<!from )(?<!starting )(?<!as of )\b(?:today|tonight|tomorrow|yesterday|temporarily"
    r"|(?:for|right) now|(?:at|for) the (?:moment|time being)|last (?:night|time|week|month|sprint)"
    r"|(?:is|are) in (?:an?|a few|\d+) (?:minute|hour|day)s?"
    r"|this (?:once|time|morning|afternoon|evening|week|sprint|task|session|chat|conversation))\b"
    r"|(?:今日|本日|今夜|明日|今週|今回)(?!から)|昨日|先週|今だけ|今は|とりあえず|一旦|さっき|この(?:タスク|会話)"
    r"|(?<![从從])(?:今天|明天|现在|現在)|今晚|昨天|[暂暫][时時]|[这這本上](?:次|周|週)|[刚剛]才"
)
_POLITE = r"(?:can|could|would|will) you\b|.*(?:もらえ|くれ|いただけ)"
_ASKING = r"[?？][\"'”’）)」!！]*$|(?:です|ます|でしょう|の)か[。]?$|[吗嗎呢][。]?$"
_CODE = r"`[^`\n]*`"
_STOPS = frozenset(".!?。！？")
_END = r"(?<!e\.g)(?<!i\.e)[.!?]\s|[。！？]"


def explicit(prompt: str) -> str:
    """What the prompt plainly asks to have saved, or "" if that is for the agent to work out.

    After a colon it is all that follows. Without one, it has to be a single statement that stands alone.
    """
    text = prompt.strip().replace("\r\n", "\n")
    if match := _opening(text):
        rest = text[match.end() :].strip()
        return _mentioned(rest) if not match["colon"] else "" if flaw(prompt) else rest
    ending = text[-40:]
    if ("えて" in ending or "覚えと" in ending) and (match := re.search(_JAPANESE_CLOSING, ending)):
        return _mentioned(text.removesuffix(match[0]))
    return ""


def flaw(prompt: str) -> str:
    """Why what the prompt dictates after its colon is no memory, if it dictates anything and is none."""
    text = prompt.strip()
    if not (match := _opening(text)) or not match["colon"]:
        return ""
    from .statements import only_points

    if _is_garbled(text):
        return "a part of it was lost on the way here"
    rest = text[match.end() :].strip()[:_SCANNED]
    opening = sentences(rest.partition("\n")[0].strip())[:1]
    if any(asks(each) and each[-1] not in "\"'”’）)」" for each in opening):  # Not one that it quotes.
        return "it opens with a question"
    return "it only points at something, and would mean nothing later" if only_points(rest) else ""


def _is_garbled(text: str) -> bool:
    """Whether a code page has lost a part of it. The agent was given it whole."""
    return is_windows() and "\ufffd" in text


def sets_a_task(prompt: str) -> bool:
    """Whether a script's "Remember: ..." is an instruction that goes on to a task, and not our keyword."""
    from .statements import stands_alone

    if prompt.startswith("remember:") or not (match := _opening(prompt)):
        return False
    prose = sentences(re.sub(r"(?m)^[^\S\n]*(?:[-*]|\d+[.)]) .*", "", prompt[match.end() : _SCANNED]))
    return not all(map(stands_alone, prose[1:]))


def _opening(text: str) -> re.Match[str] | None:
    start = text[:40].lower()
    for hints, pattern in _OPENINGS:
        if any(hint in start for hint in hints) and (match := re.match(pattern, text, re.IGNORECASE)):
            return match
    return None


def _mentioned(text: str) -> str:
    from .statements import stands_alone

    if len(text) > _SCANNED or "\n" in text or _is_garbled(text) or len(sentences(text)) != 1 or asks(text):
        return ""
    prose = re.sub(_CODE, "Code", text)
    return text if stands_alone(prose) and not re.search(_PASSING, prose) else ""


def lasting(prompt: str) -> bool:
    """Whether the person's own words seem to ask for something beyond this task."""
    text = prompt[:_SCANNED].lower()
    patterns = [_LASTING] * any(word in text for word in _LASTING_WORDS) + [_LASTING_CJK] * (
        not text.isascii()
    )
    return bool(patterns) and any(
        re.search("|".join(patterns), sentence)
        and (not asks(sentence) or re.match(_POLITE, sentence))
        and not re.search(_PASSING, sentence)
        for sentence in (re.sub(_CODE, "code", each) for each in sentences(text))
    )


def sentences(text: str) -> list[str]:
    """Prose only: fenced code and quoted lines are somebody else's words. A code span is never split."""
    prose = "\n".join(text.split("```")[::2])
    found = []
    for line in (line.strip(" \t-*") for line in prose.split("\n") if not line.lstrip().startswith(">")):
        marks = re.finditer(f"{_CODE}|{_END}", line) if not _STOPS.isdisjoint(line[:-1]) else ()
        ends = [each.end() for each in marks if each[0][0] != "`"]
        found += [line[start:end].strip() for start, end in zip([0, *ends], [*ends, None], strict=True)]
    return list(filter(None, found))


def asks(sentence: str) -> bool:
    end = sentence[-20:]
    return ("?" in end or not end.isascii()) and bool(re.search(_ASKING, end))

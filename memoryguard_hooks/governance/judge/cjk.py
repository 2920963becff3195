"""Cut Japanese and Chinese, which have no spaces, into words."""

import re
from collections.abc import Iterator

from .lexicon import lexicon

_NUMERALS = "〇一二三四五六七八九"
_LONGEST = 10


def is_unspaced(character: str) -> bool:
    return "\u3040" <= character <= "\u9fff"


def segment(run: str, japanese: bool) -> Iterator[tuple[str, str, str]]:
    """Yield the key, text and tag of each word. An empty tag leaves it to the lexicon."""
    if not is_unspaced(run[0]):
        yield run.lower(), run, "word"
        return
    tags = lexicon().tags
    start, inflecting = 0, False
    while start < len(run):
        word = _next_word(run[start : start + 24])
        start += len(word)
        kana = "ぁ" <= word[0] <= "ん"
        if not word.strip(_NUMERALS + "十两") and any(
            run[start : start + n] in lexicon().units for n in (1, 2)
        ):
            tens, ten, ones = word.replace("两", "二").rpartition("十")
            yield (
                f"{len(ten) * 10 * _NUMERALS.find(tens or '一') + _NUMERALS.find(ones or '〇')} ",
                word,
                "number",
            )
        elif word == "不要" and not japanese:  # "unneeded" in Japanese, "do not" in Chinese
            yield word, word, "not"
        elif japanese and len(word) == 1 and not kana and tags.get(word) in ("filler", "prep", "aux"):
            yield word, word, "word"  # grammar in Chinese only
        elif word in lexicon().cjk or not (kana and inflecting):  # unknown kana after a stem are its ending
            yield word, word, ""
        inflecting = not kana or (inflecting and tags.get(word) not in ("prep", "aux"))


def _next_word(rest: str) -> str:
    """Take the longest known word; else a numeral, a run of katakana, or one character."""
    words = lexicon()
    unknown = re.match("[ァ-ー]+|[一二三四五六七八九]?十[一二三四五六七八九]?|.", rest)
    fallback = unknown[0] if unknown else rest[0]
    for size in range(min(len(rest), words.longest_cjk.get(rest[0], 0), _LONGEST), 0, -1):
        part = rest[:size]
        # A known word may open a katakana compound, if a whole word is left after it.
        if part in words.cjk and (size >= len(fallback) or min(size, len(fallback) - size) > 2):
            return part
    return fallback

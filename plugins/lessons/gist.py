"""Whether two texts teach the same. It goes by short checksums of their words, which outlast the text."""

import zlib
from collections.abc import Iterator
from functools import lru_cache

from memoryguard_hooks.memory.query import content_words
from memoryguard_hooks.memory.vocabulary import PARTICLES, is_everyday, with_synonyms
from memoryguard_hooks.text import terms

# A word's checksum, which is negative where the text is against it.
Gist = frozenset[int]

# They tell how a lesson is said, and not what it is about.
_MANNER_WORDS = """
use using used add adding put putting run running make making keep remember told said say stop avoid prefer
want need like forward going future time times mind project repo repository codebase wrong nope nah ugh
forgot user rule note fyi pls dont doesnt didnt cant shouldnt ill im ive youre thats masked
"""
_UNSPACED_MANNER_WORDS = "今後 次回 今度 必ず 絶対 以后 以後 今后 记住 使用 使 用 禁止 别 项目 プロジェクト"
_MANNER, _UNSPACED_MANNER = frozenset(_MANNER_WORDS.split()), _UNSPACED_MANNER_WORDS.split()
_AGAINST = {"not", "no", "never", "dont", "doesnt", "cant", "shouldnt", "stop", "avoid", "without"}
_UNSPACED_AGAINST = ("ない", "やめ", "禁止", "ではなく", "じゃなく", "不", "别", "別", "严禁")
_CLAUSE_ENDS = (",", ";", ": ", ". ", "!", " - ", " but ", "、", "，", "。", "；", "！")


def gist(text: str) -> Gist:
    signs = dict(reversed(_signed(text)))  # Its first mention counts.
    return frozenset(sign * (zlib.crc32(_stem(word).encode()) % 2**16 + 1) for word, sign in signs.items())


def has_a_subject(text: str) -> bool:
    """Not so for "no, the other file"."""
    words = {word for word, _ in _signed(text)}
    return len(words) > 1 or not all(map(is_everyday, words))


def opposed(one: Gist, other: Gist) -> bool:
    return any(-word in other and word not in other for word in one)


def same(one: Gist, other: Gist) -> bool:
    """One only adds a little to the other, or they share most of their words."""
    shared = len(one & other)
    within = shared == min(len(one), len(other)) and shared >= 0.5 * max(len(one), len(other))
    return shared > 0 and (within or shared >= max(3, 0.6 * len(one | other))) and not opposed(one, other)


def covers(memory: Gist, lesson: Gist) -> bool:
    return len(lesson) > 1 and len(memory & lesson) >= 0.8 * len(lesson) and not opposed(memory, lesson)


def touches(memory: Gist, lesson: Gist) -> bool:
    """They have a subject in common. A rewording can turn a word's sign: "X is banned" for "no X"."""
    shared = {*map(abs, memory)} & {*map(abs, lesson)}
    return len(shared) >= min(2, 0.3 * len(lesson))


@lru_cache(maxsize=64)  # One remark is asked about several times.
def _signed(text: str) -> tuple[tuple[str, int], ...]:
    found: list[tuple[str, int]] = []
    text = text.lower().replace("'", "").replace("’", "")
    for turn in (" instead of ", " rather than "):
        text = text.replace(turn, ", not ")
    text = text.replace("なくて", "なく、").replace("ではなく", "ではなく、").replace("而不是", "，不")
    for end in _CLAUSE_ENDS:
        text = text.replace(end, "\n")
    for clause in text.splitlines():
        sign = -1 if any(mark in clause for mark in _UNSPACED_AGAINST) else 1
        for chunk in clause.split():
            sign = -1 if chunk in _AGAINST else sign
            found += ((word, sign) for word in _words(chunk))
    return tuple(found)


def _words(chunk: str) -> Iterator[str]:
    for manner in () if chunk.isascii() else _UNSPACED_MANNER:
        chunk = chunk.replace(manner, " ")
    for word in content_words(chunk):
        if terms.script(word[0]):
            plain = (
                " " if each in PARTICLES or terms.script(each) == terms.HIRAGANA else each for each in word
            )
            yield from (pair for run in "".join(plain).split() for pair in terms.pairs(run))
        elif word not in _MANNER:
            yield word


def _stem(word: str) -> str:
    word = with_synonyms(word)
    for ending in ("ing", "ed", "s", "e"):
        word = word.removesuffix(ending) if len(word) > len(ending) + 2 else word
    return word[:-1] if len(word) > 3 and word[-1] == word[-2] and word.isalpha() else word

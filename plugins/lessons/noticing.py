"""Finding the sentences of a prompt that may teach something. Every prompt runs this."""

from itertools import pairwise

from memoryguard_hooks.lifecycle import requests
from memoryguard_hooks.text.terms import script

from . import wordings
from .wordings import Cue, Language

# People write before or after what they paste, so this much is read from each end.
_CHARACTERS = 3_000
_LONGEST = 400
# With more prose than this it is a specification, whose orders are mostly for the task.
_SPECIFICATION = 1_500
# "Use uv": an order with so few words names a tool.
_BARE_ORDER = 4
_BREAKS = {ord(mark): " | " for mark in ",;:!?()—–"} | dict.fromkeys(map(ord, "'’*"), "")
_BREAKS |= dict.fromkeys(map(ord, "./"), " ")
_MACHINE_MARKS = dict.fromkeys(map(ord, "0123456789[]{}<>=|\\_#$\t"))
_EXPLAINING = ("this ", "that", "it ", "we ", "because ")
_OUTPUT = ("Error:", "error:", "Warning:", "warning:", "ERR!", "Exception:", "WARN", "hint:")


class Remark:
    """`sure` is False where the wording alone is too little."""

    def __init__(self, text: str, sure: bool) -> None:
        self.text, self.sure = text, sure


def own_sentences(prompt: str) -> list[str]:
    """What reads as the person's own prose: no code, quotation or program's output."""
    if prompt.startswith(wordings.PLAN_OPENINGS):
        return []
    text = "\n".join(prompt.split("```")[::2])
    if len(text) <= 2 * _CHARACTERS:
        found = _prose(text)
    else:  # Without those that are cut, since half of a secret would not be recognised.
        found = _prose(text[:_CHARACTERS])[:-1] + _prose(text[-_CHARACTERS:])[1:]
    return [
        each
        for each in found
        if len(each) <= _LONGEST and len(each.translate(_MACHINE_MARKS)) > 0.8 * len(each)
    ]


def _prose(text: str) -> list[str]:
    lines = (line for line in text.splitlines() if not line.startswith(("    ", "\t", "//", "# ")))
    return requests.sentences("\n".join(map(_before_output, lines)))


def _before_output(line: str) -> str:
    return line[: min((line.find(mark) for mark in _OUTPUT if mark in line), default=len(line))]


def remarks(sentences: list[str]) -> list[Remark]:
    """Those that may teach something. One that only makes sense with its neighbour is joined to that."""
    found: list[Remark] = []
    joinable, brief = False, sum(map(len, sentences)) <= _SPECIFICATION
    for before, sentence in pairwise(["", *sentences]):
        sure = _weigh(sentence, brief)
        if sure is not None:
            if joinable and (sure != found[-1].sure or sentence.lower().startswith(_EXPLAINING)):
                found[-1] = Remark(f"{found[-1].text} {sentence}", sure or found[-1].sure)
            elif sure and _points_back(sentence) and not joinable:
                found.append(Remark(f"{before} {sentence}".strip(), True))
            else:
                found.append(Remark(sentence, sure))
        joinable = sure is not None
    return found


def _points_back(sentence: str) -> bool:
    words = _clauses(sentence).replace("|", "").split()
    return len(words) <= 7 and not {"that", "this", "it"}.isdisjoint(words)


def _weigh(sentence: str, brief: bool) -> bool | None:
    """True if the wording is enough, False if it is only faint, and None for an ordinary sentence."""
    text, language = _prepared(sentence)
    if not (_fits(text, language.plain) or _fits(text, language.likely) or _fits(text, language.faint)):
        return None
    if _has(text, language.passing):
        return None
    asks = requests.asks(sentence) or text.startswith(language.asking)
    if _fits(text, language.plain) and (not asks or _has(text, language.polite)):
        return True
    if (not asks or _has(text, language.polite)) and (_fits(text, language.likely) or _names_a_tool(text)):
        return brief
    return False if _fits(text, language.faint) else None


def says_it_lasts(remark: str) -> bool:
    text, language = _prepared(remark)
    return _fits(text, language.plain)


def _prepared(sentence: str) -> tuple[str, Language]:
    own = _unquoted(sentence)
    if not own.isascii() and any(map(script, own)):
        return f"^{own}", wordings.UNSPACED
    return _clauses(own), wordings.ENGLISH


def _names_a_tool(text: str) -> bool:
    words = text.replace("|", "").split()
    return words[0] == "use" and len(words) <= _BARE_ORDER and wordings.POINTING.isdisjoint(words)


def _clauses(sentence: str) -> str:
    """The sentence as `wordings` expects it: " | no | use pnpm | "."""
    words = ["|"]
    for word in sentence.lower().replace(" - ", ",").replace(". ", ",").translate(_BREAKS).split():
        word = "|" if word in ("but", "so", "please") else wordings.MISSPELT.get(word, word)
        opening = words[-1] == "|" and (word == "|" or word in wordings.LEAD_INS or word.isdigit())
        if not opening and word not in wordings.INTENSIFIERS:
            words += [word, "|"] if word == "and" else [word]
    return f" {' '.join(words)} | "


def _unquoted(sentence: str) -> str:
    """Quoted words and code are not the person's own."""
    for opening, closing in ('""', "``", "“”", "「」"):
        if opening in sentence:
            sentence = " quote ".join(sentence.replace(opening, closing).split(closing)[::2])
    return sentence


def _fits(text: str, cues: list[Cue]) -> bool:
    return any(
        _has(text, cue.phrases) and _has(text, cue.along_with) and not _has(text, cue.unless) for cue in cues
    )


def _has(text: str, phrases: list[str]) -> bool:
    return any(map(text.__contains__, phrases))

"""Cutting a paragraph into clauses, each with the lead-in and the opening phrase that govern it."""

import re
from collections.abc import Iterator
from itertools import pairwise

from .acts import BRANCH
from .chatter import without_chatter
from .cjk import in_english
from .commands import is_known
from .grammar import FINITE, JOINER, PREPOSITION, SUBORDINATOR, has, items, whole, without
from .programs import PROGRAMS

_BREAK = re.compile(
    r"((?<!except)(?<!xception)(?<!xceptions):(?: |$)|; | ?[—–] ?| - | → | => "
    r"| -- (?!(?<=checkout -- )(?:or|and) )(?=[a-zA-Z]+ ))"
)
_ASIDE = re.compile(r" \(((?:[^()]|\([^()]*\))*)\)")
_EXAMPLE = r"(?:e\.?g\.?|i\.e\.|such as|like|including|for example),? "
_THING = r"`|--?\w|\S*[\w*][./]\S|\S+/|\.\w"
_NEGATOR = r"(?:never|do not|don'?t|avoid)\b"
_OPENING = (
    rf"(?!as |like )(?:only )?(?:{SUBORDINATOR}|{PREPOSITION}|instead of|rather than|except|otherwise)(?!\S)"
)
_NEW_CLAUSE = (
    rf"(?:(?:and|but|so|then) )?(?:{_NEGATOR}|(?:always|please|prefer|stop \w+ing|it|they|this|that|we|you|I"
    r"|no)\b)"
    rf"|(?:because|since|as|so|which|otherwise) |(?:and |but )?not (?:on |to )?(?:{BRANCH})$"
    r"|(?:and |but )?(?:just |only |instead )?(?:use|ask) (?!.*, or )"
)
_REASON = r"because |since |so (?:that|\w+ (?:can|will|stays?)) "
_GOES_ON = rf"{_OPENING}|{_EXAMPLE}|(?:or|and|nor|but|not|even|ever|other than|apart|etc)\b"
# Where a clause begins though no comma says so.
_WITHOUT_A_COMMA = {
    rf"(?<!,) (?=(?:and|but|so) (?:please |pls |just )?(?:{_NEGATOR}|always )|{_REASON})": ", ",
    r"(?<!,) (?=so (?:no|stop|quit|ask|check|leave|hands|stay|keep|use|please)\b|but ask )": ", ",
    r"^((?:for|to|when|instead of|rather than)(?: [^ ,]+){1,3}?)(?<! to) (?=(?:we |always )?use )": r"\1, ",
    r"^((?:before|if) [^,]+?) (?=(?:please |always )?(?:(?:ask|check with|confirm with) me|get my))": r"\1, ",
    r"^(you (?:may|can) \w+),? but not (\w+) (.+)": r"\1 \3, never \2 \3",
    # "It is generated and must not be edited" has one subject.
    r"^(.+?) (?:is|are) [^,]+ (?:and|so) (?=(?:must|should)(?: not| never|n'?t) be )": r"\1 ",
}

# Headings and lead-ins, with the words that they put before each item.
_LEAD_INS = {
    rf"(?:you )?(?:must not|(?:must |should )?{_NEGATOR}|don'?ts)(?: ever)?(?: do)?"
    r"(?: any of)?(?: this| these| the following)?": "never ",
    r"(?:what|things|commands) (?:not to|to never|(?:that )?you (?:must|should|may) (?:not|never)) (?:do|run)"
    r"|(?:what|things|commands) to avoid": "never ",
    r"(?:forbidden|banned|prohibited|not allowed)(?: (?:git )?(?:command|operation|flag|tool)s)?": "never ",
    r"(?:always )?(?:ask|confirm|check with)(?: me)? (?:first|before)": "ask before ",
    r"(?:protected|read.only|off.limits) (?:files|paths|dirs|directories|folders)": "never edit ",
    r"hands off|off.limits|read.only": "never edit ",
    r"protected branch(?:es)?": "never push to ",
    r"(?:needs?|requires?) (?:my )?(?:approval|confirmation|permission|ok)": "ask before ",
}
_POINTS_ON = (
    rf"((?:{_NEGATOR}|ask before) [\w-]+(?: or \w+)?)(?: any of)?(?: (?:these|the following)(?: \w+)?)?"
    r"((?: (?:without|unless|directly|manually|by hand).*)?)"
)
_CIRCUMSTANCE = r"production|prod|staging|ci|windows|macos|linux|.+ (?:mode|phase|stage|role)"
# What stands under these shows a fault, so its "use a, not b" may mean the opposite.
_SHOWS_A_FAULT = r"(?:common )?(?:anti-?patterns?|bad|wrong|incorrect|mistakes?|before|examples?)"


def clauses(sentences: list[str]) -> Iterator[str]:
    supposed = ""
    for sentence in sentences:
        # In "If it fails, stop. Don't push." the condition still holds.
        carried = "" if has(r"\b(?:never|always)\b", sentence) else supposed
        found, opening = _of_sentence(without_chatter(in_english(sentence)), carried)
        supposed = opening if has(rf"^ (?:{SUBORDINATOR}) ", opening) else supposed
        yield from found


def _of_sentence(sentence: str, opening: str) -> tuple[list[str], str]:
    sentence, remarks = _without_remarks(sentence)
    pieces = _BREAK.split(sentence)
    found: list[str] = []
    before = after = ""
    marks = ["", *pieces[1::2], ""]
    for piece, (last, mark) in zip(map(str.strip, pieces[::2]), pairwise(marks), strict=True):
        piece = piece.rpartition(" > ")[2] if mark.startswith(":") else piece
        if mark.startswith(":") and whole(_SHOWS_A_FAULT, piece):
            return found, opening
        if mark.startswith(":") and whole(_CIRCUMSTANCE, piece):
            opening += f" in {piece}"
        elif mark.startswith(":") and (lead := _lead_in(piece)):
            before, after = (before, after) if before and lead[0] == "never " else lead
        elif found and last != "; " and has(rf"^{_NEGATOR}", found[-1]) and (more := _continuation(piece)):
            found[-1] += more
        elif piece:
            parts = _at_commas(piece, is_a_list=bool(before))
            # "When tests fail, never push" is read as "never push when tests fail".
            while parts and has(f"^{_OPENING}", parts[0]) and (parts[1:] or mark):
                opening += f" {parts.pop(0)}"
            if parts and before and not has(rf"^(?:{_NEGATOR}|no |you |always )", parts[0]):
                parts[0] = before + parts[0] + after
            for part in parts:
                found.append(part + opening)
                # Unlike a condition, this does not hold for the reason that follows.
                opening = "" if has(r"^ (?:instead of|rather than) ", opening) else opening
            before, after = ("", "") if parts else (before, after)
    return [*found, *remarks], opening


def _lead_in(label: str) -> tuple[str, str] | None:
    """The words to put before and after whatever follows the label's colon."""
    for pattern, words in _LEAD_INS.items():
        if whole(pattern, label):
            return words, ""
    pointing = whole(_POINTS_ON, label)
    is_complete = has(r"\b(?:push|force-push|commit|amend|rebase)$", label)
    return (f"{pointing[1]} ", pointing[2]) if pointing and not is_complete else None


def _continuation(piece: str) -> str:
    """What a dash or a colon adds to the prohibition before it: a qualification, or a list of examples."""
    if has(f"^(?:{_OPENING}|{_EXAMPLE}|not even)", piece) and len(_at_commas(piece)) == 1:
        return f", {piece}"
    members = items(without(r",? etc\.?$", piece))
    are_things = all(
        whole(rf"(?:{_THING})\S*", member) or (member.split(" ")[0] in PROGRAMS and has(r" -", member))
        for member in members
    )
    return f" such as {piece}" if members and are_things else ""


def _without_remarks(sentence: str) -> tuple[str, list[str]]:
    """Brackets that narrow or illustrate become part of the sentence; the others are clauses of their own."""
    remarks: list[str] = []

    def placed(aside: re.Match[str]) -> str:
        said, *rest = _BREAK.split(without(r"(?<=\w)\.$", aside[1]))
        remarks.extend(rest[1::2])
        if has(rf"^(?:{_OPENING}|(?:or|and|not|never|other than|even) )", said) and not has(
            f"^{_EXAMPLE}", said
        ):
            return f", {said}"
        if has(rf"\b(?:{FINITE}|use|see|run(?= `)|it|they|instead|^no)\b", said):
            remarks.extend(re.split(r", (?=no )", said))
            return ""
        if whole(r"v\d[\d.]*", said):
            return ""
        # A gloss on one member of a list would hide those that follow. One that picks a part stays, unread.
        if re.match(JOINER, sentence[aside.end() :]) and has(f"(?:{_THING})\\S*$", sentence[: aside.start()]):
            return f" {said}" if has(r"^the |\bonly\b", said) else ""
        return f" such as {without(f'^{_EXAMPLE}', said)}"

    return _ASIDE.sub(placed, sentence), remarks


def _at_commas(text: str, *, is_a_list: bool = False) -> list[str]:
    """Cuts at the commas and conjunctions that begin a clause, and leaves those of a list."""
    for seam, marked in _WITHOUT_A_COMMA.items():
        text = re.sub(seam, marked, text, flags=re.IGNORECASE)
    if has(r"e\.g|i\.e|for example", text):
        text = re.sub(rf"(?i),? {_EXAMPLE}(?=\S)", " such as ", text)
    first, *rest = re.sub(r"(?i)^(under no circumstances?|never),", r"\1", text).split(", ")
    parts = [first]
    are_commands = (len(rest) > 1 or is_a_list) and all(is_known(part) for part in rest)
    for at, part in enumerate(rest):
        ahead = ", ".join(rest[at:])
        is_member = (
            are_commands or has(f"^(?:{_THING})", part) or " " not in part or has(r", and |such as", text)
        )
        is_listed = has(r"\bn?or\b", ahead) or (is_member and not has(rf"\b(?:{FINITE}|instead)\b", part))
        ends_opening = has(f"^{_OPENING}", parts[-1]) and not has(f"^(?:{_THING}|or |and )", part)
        if (
            ends_opening
            or has(f"^(?:{_NEW_CLAUSE})", ahead)
            or not (is_listed or has(f"^(?:{_GOES_ON})", part))
        ):
            parts.append(without(r"^(?:and|but|so|then) ", part))
        else:
            parts[-1] += f", {part}"
    return parts

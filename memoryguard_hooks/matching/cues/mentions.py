"""The commands that a sentence names, quoted or bare, and whether it recommends them or warns of them."""

import contextlib
import re
from typing import NamedTuple

from ...system.errors import MemoryGuardError
from ..deriving.programs import PROGRAMS, WORDS
from ..deriving.quoting import quoted
from ..deriving.spotting import FLAG, is_stem, pattern
from ..deriving.verbs import is_verb
from ..patterns import last_stage
from .sentences import ARTICLES, NEGATIONS, OCCASIONS, Sentence, is_small
from .words import MANY_USES

_RUNNING = {"run", "running", "execute", "invoke", "call"}
_ADVISING = {*_RUNNING, "use", "uses", "using", "with", "via", "through", "prefer", "try", "by", "always"}
_REJECTING = {*NEGATIONS, "plain", "bare", "than"}
_SCRIPT = re.compile(r"\./[\w./-]*\w|[\w./-]+\.sh|bin/[\w-]+|manage\.py")
_OPERAND = re.compile(rf"{FLAG}|\.|\./\S*|\w[\w-]*[._:=/][\w.:=/-]+|\d+")
_SETTING = re.compile(r"[A-Z][A-Z_]+=\S+")
# After a name that we do not know, these show it to be a program.
_SUBCOMMANDS = {
    "run",
    "build",
    "install",
    "deploy",
    "up",
    "migrate",
    "generate",
    "serve",
    "init",
    "sync",
    "apply",
}
_MAX_WORDS = 8


class Mention(NamedTuple):
    pattern: str
    advised: bool = False
    negated: bool = False
    leads: bool = False  # It is the sentence's subject.
    limited: bool = False  # "Run it only when...".
    flags: tuple[str, ...] = ()  # Those that the sentence recommends apart from it.


def mentions(sentence: Sentence) -> list[Mention]:
    found: list[Mention] = []
    place = end = 0
    while place < len(sentence):
        word = sentence[place]
        if re.fullmatch(rf"{FLAG}(?: \S+)?", word.text):
            _take_flag(sentence, place, found, is_next=place == end + 1)
            place += 1
            continue
        texts, after = _quoted(sentence, place) if word.quoted else _bare(sentence, place)
        if texts := list(filter(_is_readable, texts)):
            found += [_in_its_role(text, sentence, place, after) for text in texts]
            end = after
        place = after if texts else place + 1
    return found


def _is_readable(text: str) -> bool:
    if text and text.isprintable():
        with contextlib.suppress(MemoryGuardError, StopIteration):
            return bool(last_stage(text).program.strip("*"))
    return False


def _quoted(sentence: Sentence, place: int) -> tuple[list[str], int]:
    """Each command of a chain, up to the first thing that a pattern cannot hold."""
    text, is_run = sentence[place].text, sentence.at(place - 1).low in _RUNNING
    parts = [re.split(r"""\S*["'(#]| \d?>|\$\(""", part)[0].strip() for part in re.split("&&|;", text)[:4]]
    return [_pattern(part, is_run=is_run) for part in parts if not part.startswith("cd ")], place + 1


def _pattern(text: str, *, is_run: bool) -> str:
    words = text.split()
    settings = [word for word in words[:3] if _SETTING.fullmatch(word) and words.index(word) < len(words) - 1]
    settings = settings if words[: len(settings)] == settings else []
    rest = " ".join(words[len(settings) :])
    is_sure = is_run or bool(words[1:] and words[0].endswith(".py"))
    found = pattern(quoted(rest), is_run=is_sure) if rest and not _SETTING.fullmatch(rest) else ""
    # The number in `-n 4` is an example.
    return re.sub(r"(?<= -\w) (?:\d+|auto)\b(?![.:])", "", " ".join([*settings, found])) if found else ""


def _bare(sentence: Sentence, start: int) -> tuple[list[str], int]:
    first = sentence[start]
    name = first.low if first.low in PROGRAMS - WORDS else first.text
    is_known = name in PROGRAMS or _SCRIPT.fullmatch(name) or _SETTING.fullmatch(name)
    if not is_known and (is_small(first.low) or not name.islower()):
        return [], start
    words = [name]
    for word in sentence[start + 1 : start + _MAX_WORDS]:
        # After a flag, only what is no plain word can still belong to the command.
        is_plain = word.text.isascii() and not is_small(word.low) and not words[-1].startswith("-")
        if word.quoted or not (_OPERAND.fullmatch(word.text) or (is_plain and is_stem(word.text))):
            break
        words.append(word.text)
    if not ARTICLES.isdisjoint(sentence.before(start)[-2:]) and all(map(is_stem, words[1:])):
        # "The docker group" is a thing, though "the make clean target" is a command.
        is_called_one = words[-1] in ("command", "target", "script", "task")
        words = words[:-1] if is_called_one else words[:1]
    if not _is_a_command(words, sentence, start):
        return [], start
    return [_pattern(" ".join(words), is_run=True)], start + len(words)


def _is_a_command(words: list[str], sentence: Sentence, start: int) -> bool:
    name, *rest = words or [""]
    last = sentence.at(start - 1).low
    is_flagged = any(word.startswith("-") for word in rest[:2])
    is_placed = last in ("", ":", ";", *_ADVISING, *_REJECTING, *OCCASIONS)
    if name in WORDS:  # "Make sure that no types go stale."
        return is_flagged or (is_placed and bool(rest or name == "black") and "sure" not in rest)
    if name in PROGRAMS and name != sentence[start].text:  # With a capital it is a product, unless it leads.
        return not start and bool(rest or name not in MANY_USES)
    if name in PROGRAMS or _SCRIPT.fullmatch(name) or _SETTING.fullmatch(name):
        return last not in ("a", "an") or bool(rest)
    if not rest or is_verb(name):
        return False
    has_its_form = is_flagged or not rest[0].isalnum()
    return (has_its_form and not start) or (is_placed and rest[0] in _SUBCOMMANDS) or last in _RUNNING


def _in_its_role(text: str, sentence: Sentence, start: int, end: int) -> Mention:
    before, after = sentence.before(start), sentence.at(end)
    negated = not _REJECTING.isdisjoint(before) or before[-2:] == ["instead", "of"]
    negated = negated and not {"without", "forget"} & {*before}
    is_an_occasion = not OCCASIONS.isdisjoint(before[-3:]) and "with" not in before[-2:]
    # "Running X wipes the cache" is about X.
    is_an_occasion |= "".join(before[:1]).endswith("ing")
    advised = not _ADVISING.isdisjoint(before[-3:]) or "without" in before[-2:]
    advised |= (not start or sentence.at(start - 1).low == ":") and not after.text and not sentence.is_a_label
    if not after.low and not after.quoted and after.text:  # In Japanese the verb follows.
        rest = "".join(word.text for word in sentence[end : end + 4]).partition(",")[0]
        negated |= bool(re.search("ない|never|避け|ではなく", rest))
        advised |= bool(re.match("[でを](?:実行|使|run)", rest))
    advised = advised and not (negated or is_an_occasion)
    return Mention(text, advised, negated, not start, "only" in (after.low, *before))


def _take_flag(sentence: Sentence, place: int, found: list[Mention], *, is_next: bool) -> None:
    """A flag that stands apart belongs to the command before it, or else to any command."""
    flag, before = sentence[place].text, sentence.before(place)
    last = found[-1] if found else None
    is_with = is_next and before[-1:] == ["with"] and last is not None and not last.advised
    is_unwanted = is_with or ((not place or not NEGATIONS.isdisjoint(before)) and "without" not in before)
    if not is_unwanted:
        has_a_value = "=" not in flag and is_stem(sentence.at(place + 1).low) and not sentence[place].quoted
        if last and not has_a_value and _is_plain(flag):
            found[-1] = last._replace(flags=(*last.flags, flag))
    elif last and _is_plain(flag):
        found[-1] = Mention(f"{last.pattern} {flag}", negated=True) if flag not in last.pattern else last
    elif flag.startswith("--") and _is_plain(flag):
        found.append(Mention(f"* {flag}", negated=True))


def _is_plain(flag: str) -> bool:
    return re.fullmatch(r"[\w .=:/-]{2,60}", flag) is not None

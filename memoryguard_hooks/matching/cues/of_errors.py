"""The errors that a note is about: by their message, by their code, or in the note's own words."""

import errno
import re
from collections.abc import Iterator

from ..deriving.programs import PROGRAMS
from ..deriving.verbs import is_verb
from . import making
from .sentences import ARTICLES, DUTIES, OCCASIONS, TROUBLE, Sentence, Word, is_small, is_troubled
from .trigger import Trigger
from .words import one_timeout, stem, stems

# What follows these is the cause or the remedy, which the output does not hold.
_TURNS = {
    ";",
    ":",
    ",",
    "—",
    "because",
    "unless",
    "so",
    "since",
    "until",
    "if",
    "when",
    "but",
}
_EXPLAINS = re.compile(r"means?|caused by|(?:fixed|solved) (?:by|with)|comes? from|due to")
_CODE = re.compile(
    r"E[A-Z_]{4,}|[A-Z]{1,8}-?\d{3,5}|[A-Z_]*(?:ERR|FAILED)[A-Z_]*|SIG[A-Z]{3,4}"
    r"|(?:\w+(?:\.|::))*[A-Z]\w+(?:Error|Exception|Warning)|(?:[A-Z][a-z]+)+(?:BackOff|NotFound|Denied|Exceeded)"
    r"|OOMKilled|(?:Expired|Invalid|NoSuch|Unauthorized)[A-Z]\w+"
)
# Any bug gives these, so they tell an error only with other words.
_COMMON = re.compile(
    r"(?:Assertion|Type|Value|Key|Index|Attribute|Name|Syntax|Runtime|Import|ModuleNotFound|FileNotFound|OS"
    r"|Reference|NullPointer|IllegalState|IllegalArgument|NoMethod|Operational|Connection|HTTP)(?:Error|Exception)"
    r"|ENOENT|ERRORS?|FAILED|EVERY\w*|(?:SHA|RFC|ISO|AES|UTF|RS|HS|ES)-?\d+"
)
_PLACEHOLDER = r"<[^<>]*>|\{[^{}]*\}|%[sd]|\b(?:[NXY]+|xxx|foo)\b|\b\d+(?:ms|s)\b|(?<![\w-])\d{1,2}(?!\w)"
# A note has these because it is about trouble, and an output because it is one.
_EMPTY = set(
    stems("""
    error exception warning fail failure crash die died dies complain throw see get hit say report show come
    go goes away run test break broken happen cause fix known problem issue expected flaky make need use used
    up out off work mean first wrong solved harmless
    """)
)
# Any output of a tool has its name, and many have these.
_WEAK = {
    *stems("""
    build file module package version install import command code line type name value missing found start
    server local dev development production environment dependency connection request response call client
    time date data user api app web ci job node config configuration directory script service database
    """),
    *map(stem, PROGRAMS),
}
_PRINTED_AS = {"segfault": "segmentation fault", "oom": "out of memory", "deadlock": "deadlock"}
_MAX_WORDS = 10


def derived(note: list[Sentence]) -> Iterator[Trigger]:
    """What a sentence quotes comes alone: a near miss would share the words around it."""
    for sentence in note:
        troubled = is_troubled(sentence)
        if exact := list(_exact(sentence, troubled=troubled)):
            yield from exact
        elif troubled or any(word.text.endswith(("Error", "Exception")) for word in sentence[:2]):
            yield from _in_words(sentence)


def _exact(sentence: Sentence, *, troubled: bool) -> Iterator[Trigger]:
    for place, word in enumerate(sentence):
        if word.quoted and _is_a_message(sentence, place, troubled=troubled):
            yield from _message(word.text)
        elif _CODE.fullmatch(word.text):
            yield from _code(sentence, place, troubled=troubled)
        elif troubled and re.fullmatch(r"\d{3}s?", word.text):
            yield from _number(sentence, place)


def _is_a_message(sentence: Sentence, place: int, *, troubled: bool) -> bool:
    text, before = sentence[place].text, sentence.before(place)
    first, *rest = text.split() or [""]
    if not rest and text.isascii():
        return False
    if TROUBLE.search(text.lower()) or _CODE.fullmatch(first.rstrip(":")):
        return not re.search(r" --?\w|^[\w.]+\(|=\{", text) or first.endswith(":")
    is_code = first in PROGRAMS or re.search(r" --?\w|^--?\w|[={]|\w\(|^\./", text)
    is_remedy = not {"run", "use", "set", "add", "try"}.isdisjoint(before[-2:])
    # In "if it fails, try X" the trouble is over by then.
    commas = [at for at, word in enumerate(sentence[:place]) if word.low == ","]
    is_remedy |= any(is_troubled(sentence[:at]) and not is_troubled(sentence[at:]) for at in commas[-1:])
    is_told = not OCCASIONS.isdisjoint(before) or (len(rest) > 1 and text.replace(" ", "").isalpha())
    return (troubled or is_told) and (first.endswith(":") or not is_code) and not is_remedy


def _message(text: str) -> Iterator[Trigger]:
    kept = re.sub(_PLACEHOLDER, " ", re.sub(r"(?:localhost|[\d.]{7,15}):(?=\d)", "", text))
    if not _EMPTY.issuperset(stems(kept)):
        yield making.message(kept, text[:80])


def _code(sentence: Sentence, place: int, *, troubled: bool) -> Iterator[Trigger]:
    code, after = re.split(r"\.|::", sentence[place].text)[-1], sentence[place + 1 : place + 7]
    is_sure = hasattr(errno, code) or "ERR" in code or not code.isupper()
    if not (troubled or (is_sure and "raise" not in sentence.before(place)) or place < 2):
        return
    if after and after[0].low == ":" and (said := _printed(after[1:])) and _COMMON.fullmatch(code):
        yield from _message(f"{code}: {said}")
    elif not _COMMON.fullmatch(code):
        # The port tells one service's refusal from another's.
        ports = re.findall(r"(?<![\w.])\d{4,5}\b", " ".join(word.text for word in after[:4]))
        yield from _message(" ".join([code, *ports[:1]]) if code.startswith("E") else code)


def _printed(words: list[Word]) -> str:
    """The start of a message that has no quotation marks to say where it ends."""
    found = []
    for word in words:
        if word.low in (*_TURNS, *OCCASIONS, "means") or not word.text.isascii():
            break
        found.append(word.text)
        if word.quoted:
            break
    return " ".join(found)


def _number(sentence: Sentence, place: int) -> Iterator[Trigger]:
    """An exit code or an HTTP status. Alone, it could be any line's number."""
    from http.client import responses

    number, before = sentence[place].text[:3], sentence.before(place)[-3:]
    if any(low.startswith("exit") for low in before):
        labels = ["exit {}", "error {}"]
    elif int(number) >= 400 and int(number) in responses:
        after = sentence.at(place + 1).low
        is_a_count = after.endswith("s") and not is_small(after) and not TROUBLE.match(after)
        labels = [] if is_a_count else [f"{{}} {responses[int(number)]}", "status {}", "http {}", "error {}"]
    else:
        labels = []
    yield from (making.message(label.format(number), f"code {number}") for label in labels)


def _in_words(sentence: Sentence) -> Iterator[Trigger]:
    words = Sentence(word for clause in _symptoms(sentence) for word in clause if word.text.isascii())
    shown = " ".join(word.text for word in words)
    for said in re.findall(r"\btoo many \w+|\bout of memory|\b[A-Z]{4,}(?= error)", shown):
        yield from _message(said)
    weights: dict[str, float] = {}
    required = []
    for place, word in enumerate(words):
        if printed := _PRINTED_AS.get(stem(word.low)):
            yield making.message(printed)
        elif word.quoted or not is_small(word.low):
            is_late = one_timeout(f"{word.low} {words.at(place + 1).low}") == "timeout"
            weights |= (more := _weights("timeout" if is_late else word.text))
            # A port, a full path or what follows "not found:" tells this error from others of its sort.
            is_detail = words.at(place - 1).low == ":" and place == len(words) - 1
            required += list(more)[-1:] * bool(is_detail or re.fullmatch(r"\d{4,5}|/\S+", word.text))
    weights = dict(list(weights.items())[:_MAX_WORDS])
    yield from making.symptom(weights, [word for word in required if word in weights], shown[:80])


def _symptoms(sentence: Sentence) -> Iterator[list[Word]]:
    """The clauses that say what goes wrong."""
    clauses: list[list[Word]] = [[]]
    for place, word in enumerate(sentence):
        if _EXPLAINS.fullmatch(word.low) or _EXPLAINS.fullmatch(f"{word.low} {sentence.at(place + 1).low}"):
            yield from clauses
            return
        # A colon is part of a message, unless a remedy follows it.
        after = sentence.at(place + 1)
        is_a_remedy = is_verb(after.low) or after.quoted or sentence.at(place + 2).low in ARTICLES
        is_a_reason = word.low == "because" and len(clauses[-1]) < 5
        if word.low in _TURNS and (word.low != ":" or is_a_remedy) and not is_a_reason:
            clauses.append([])
        clauses[-1].append(word)
    for clause in clauses:
        words = clause[1:] if clause and clause[0].low in _TURNS else clause
        # An instruction has trouble only as its reason.
        first = words[0].low if words else ""
        is_an_order = (is_verb(first) and not first.endswith("ing")) or first in DUTIES - {"no", "not"}
        if is_troubled(clause) and not is_an_order:
            yield words


def _weights(text: str) -> dict[str, float]:
    """An identifier is enough by itself, a long word or a port nearly so, and a weak word only helps."""
    if re.fullmatch(r"[A-Za-z]\w*_\w+|[A-Za-z][a-z]+(?:[A-Z][a-z]+){2,}", text) and not _COMMON.fullmatch(
        text
    ):
        return {stem(text): 2}
    words = [word for word in re.findall(r"\w{3,}", text) if stem(word) not in _EMPTY]
    telling = {word for word in words if word.isdigit() or (len(word) > 8 and len(stem(word)) > 6)}
    return {stem(word): 0.5 if stem(word) in _WEAK else 1.5 if word in telling else 1 for word in words}

"""Whether a trigger fires at a moment. Each test imports what it needs, since a call seldom needs two."""

import re
from collections.abc import Callable, Iterator
from functools import cache
from itertools import pairwise

from .moment import ADDING, PRINTERS, Moment
from .trigger import Trigger
from .words import name_stems, one_timeout, stem, stems

# Words count together only within this many characters of the needle: a long log holds any word somewhere.
_REACH = 300
_MAX_PLACES = 40
_MAX_GAP = 8  # Words between two of a message, such as a path.
_NOT_OURS = {"node_modules", ".venv", "venv", "site-packages", ".git"}
_LOOKS = {"log", "logs", "diff", "show", "list", "view", "status"}
# Their operands are files, which say nothing of what is done.
_ON_FILES = {
    *PRINTERS,
    *("remove-item", "move-item", "copy-item"),
    "ls",
    "cd",
    "find",
    "tree",
    "wc",
    "diff",
    "mkdir",
    "touch",
}


def strength(trigger: Trigger, moment: Moment) -> float:
    """0 if it does not fire. A given trigger is stronger than a derived one, and a narrow than a wide one."""
    haystack = moment.haystack(trigger.kind)
    if not haystack or trigger.needle not in haystack:
        return 0
    weight, test, *parts = trigger.pattern.split("\n")
    return float(weight) if _TESTS[test](parts, trigger.needle, moment) else 0


def _glob(parts: list[str], needle: str, moment: Moment) -> bool:
    from ..paths import covered
    from .reading import files

    foreign = [f"{name}/" for name in _NOT_OURS if name not in parts[0]]
    return any(covered(file, parts[0], foreign) for file in files(moment))


def _own_paths(moment: Moment) -> Iterator[str]:
    from .reading import files

    paths = (path for file in files(moment) for path in file.inside_as_written)
    return (path for path in paths if _NOT_OURS.isdisjoint(path.split("/")))


def _area(words: list[str], needle: str, moment: Moment) -> bool:
    return any(set(words) <= set(name_stems(path)) for path in _own_paths(moment))


def _folder(parts: list[str], needle: str, moment: Moment) -> bool:
    return any(parts[0] in map(stem, path.split("/")[:-1]) for path in _own_paths(moment))


def _name(words: list[str], needle: str, moment: Moment) -> bool:
    names = (path.rpartition("/")[2].partition(".")[0] for path in _own_paths(moment))
    return words in map(name_stems, names)


def _run(parts: list[str], needle: str, moment: Moment) -> bool:
    from ..checks import breaks

    return breaks({"command": parts[0], "except": parts[1:]}, moment.call)


def _started(moment: Moment) -> Iterator[tuple[str, list[str]]]:
    """Each program that does something, with its operands."""
    from ..running import started

    for command in moment.call.by_program.get("*", ()):
        yield from ((each.program, each.operands) for each in started(command)[-1:] if not each.idle)


@cache
def _no_chores() -> set[str]:
    from ..programs import TALKERS
    from ..shell_writes import COPIERS, MOVERS, REMOVERS

    return {*TALKERS, *_ON_FILES, *REMOVERS, *MOVERS, *COPIERS}


def _chore(parts: list[str], needle: str, moment: Moment) -> bool:
    from ..checks import breaks
    from ..programs import SCRIPT_MANAGERS

    words, passing = set(parts[0].split()), parts[1:]
    for program, operands in _started(moment):
        if program in _no_chores() or not _LOOKS.isdisjoint(operands[:2]):
            continue
        if program == "git" or not ADDING.isdisjoint(operands[:1]):
            operands = operands[:1]
        # Only for tests does a path say what is done: `pytest tests/smoke`.
        names = [each for each in operands[:4] if " " not in each and ("test" in words or "/" not in each)]
        said = set(name_stems(" ".join([program, *names])))
        is_a_script = program in (*SCRIPT_MANAGERS, "make", "just") and len(words) > 1
        if words <= said | (
            {"test"} if is_a_script or program.endswith(("test", "jest", "rspec")) else set()
        ):
            return not any(breaks({"command": each}, moment.call) for each in passing)
    return False


def _package(parts: list[str], needle: str, moment: Moment) -> bool:
    from ..deriving.programs import INSTALLERS

    return any(
        re.split(r"(?<=.)[@=<>~!\[:]", word.lower())[0] == parts[0]
        for program, operands in _started(moment)
        if program in INSTALLERS and not ADDING.isdisjoint(operands[:2])
        for word in operands[1:]
    )


def _places(needle: str, moment: Moment) -> Iterator[str]:
    """The output around the needle, from the end, where errors are."""
    text = moment.haystack("error")
    at = len(text)
    for _ in range(_MAX_PLACES):
        if (at := text.rfind(needle, 0, at)) < 0:
            return
        yield re.sub(r"\x1b\[[\d;]*m", "", text[max(0, at - _REACH) : at + _REACH])


def _message(words: list[str], needle: str, moment: Moment) -> bool:
    for place in _places(min(words, key=moment.haystack("error").count), moment):
        said = stems(place) if all(word in place for word in words) else []
        ends = [at for at, each in enumerate(said) if _holds(each, words[0])]
        for word in words[1:]:
            ends = [
                at
                for at, each in enumerate(said)
                if _holds(each, word) and any(0 < at - end <= _MAX_GAP + 1 for end in ends)
            ]
        if ends:
            return True
    return False


def _holds(said: str, word: str) -> bool:
    """A long name may be a part of a longer one, as `OutOfMemory` is. A number is always whole."""
    return said == word or (len(word) > 9 and word.isalpha() and word in said)


def _symptom(parts: list[str], needle: str, moment: Moment) -> bool:
    """Each word that is there adds its weight, and two that are together as in the note add one more."""
    weights = {word: float(weight) for word, weight in map(str.split, parts[1:])}
    key = needle if needle in weights else "timeout"
    for place in map(one_timeout, _places(needle, moment)):
        if weights[key] < float(parts[0]) and sum(word in place for word in weights) < 2:
            continue  # Spares a long log most of the splitting.
        said = stems(place)
        # A long word also counts inside a name, as "memory" does in `OutOfMemoryError`.
        found = {word for word in weights if word in said or (len(word) > 4 and word in place)}
        together = {*pairwise(weights)} & {*pairwise(said), *zip(said, said[2:], strict=False)}
        if key in found and sum(weights[word] for word in found) + len(together) >= float(parts[0]):
            return True
    return False


_TESTS: dict[str, Callable[[list[str], str, Moment], bool]] = {
    "glob": _glob,
    "area": _area,
    "folder": _folder,
    "name": _name,
    "run": _run,
    "chore": _chore,
    "package": _package,
    "message": _message,
    "symptom": _symptom,
}

"""Each sort of trigger, with its needle and its strength. `firing` has a test of the same name for each."""

import re
from collections.abc import Mapping, Sequence

from ...text.wrappers import spelled, usual
from .. import programs
from ..arguments import Arguments
from ..patterns import last_stage
from .trigger import Trigger
from .words import name_stems, stems

_GIVEN = 10  # More than any derived trigger has.
_MAX_NEEDLES = 5
_IN_MOST_OUTPUTS = set(stems("error failed exit status code http module found cannot"))


def _trigger(kind: str, needle: str, strength: float, shown: str, *test: str) -> Trigger:
    return Trigger(kind, needle.lower(), "\n".join([f"{strength:g}", *test]), shown)


def glob(text: str, *, given: bool = False) -> Trigger:
    """The needle is from the last part that has a name, since a full path begins with the root."""
    pieces = [re.split(r"[*?]|\[.*\]|\\.?", part) for part in text.removeprefix("~").split("/")]
    names = [name for part in pieces if (name := max(part, key=len))] or [""]
    is_wide = text.rpartition("/")[2].startswith("*.")
    is_full = text.startswith(("/", "~")) or text[1:2] == ":"
    needle = names[-2] if is_wide and names[1:] and not is_full else names[-1]
    is_file = "*" not in text.rpartition("/")[2] and not text.endswith("/")
    strength = 5 if is_file else min(4, 1 + len(names) + (not is_wide))
    return _trigger("path", needle, strength + _GIVEN * given, text.removeprefix("**/"), "glob", text)


def is_a_glob(trigger: Trigger) -> bool:
    return trigger.pattern.split("\n")[1] == "glob"


def area(words: Sequence[str], shown: str) -> Trigger:
    """Files whose path has all of these stems."""
    return _trigger("path", max(words, key=len), 1.5 + min(len(words), 3) / 2, shown, "area", *words)


def folder(name: str, shown: str) -> Trigger:
    """Files under a folder whose whole name has this stem."""
    return _trigger("path", name, 1.5, shown, "folder", name)


def name(words: Sequence[str], shown: str) -> Trigger:
    """Files whose name is just these stems."""
    return _trigger("path", max(words, key=len), 1.25, shown, "name", *words)


def run(pattern: str, passing: Sequence[str] = (), *, given: bool = False) -> Trigger:
    strength = 2 + min(len(pattern.split()), 4) + _GIVEN * given
    return _trigger("command", _command_needle(pattern), strength, pattern, "run", pattern, *passing)


def _command_needle(pattern: str) -> str:
    """A word that has only one spelling, or else the program."""
    words = last_stage(pattern).words
    wanted = Arguments(words)
    program = usual(spelled(words[0]))
    if "*" in program:
        # Git has short options for long ones, and no needle could hold both.
        plain = re.findall(r"(?<!\S)-?(-?\w[\w-]*)", pattern)
        return max(plain or re.split(r"\W", pattern), key=len)
    if last_stage(pattern).piped_from:
        return _command_needle(pattern.partition("|")[0])
    respelt = f"{programs.SUBCOMMANDS.get(program)} {programs.UNSAID.get(program)}"
    others = {
        *re.split("[ ,=]", respelt),
        *(also for (name, _), (_, also) in programs.ALSO_DOES.items() if name == program),
    }
    operands = wanted.operands[: 1 if program in ("git", "kubectl", "oc") else 3]
    plain = [word for word in operands if re.fullmatch(r"\w[\w:-]*", word) and word not in others]
    return plain[0] if plain and program not in programs.DATABASES else f"<{program}>"


def chore(name: str, passing: Sequence[str]) -> Trigger:
    """Commands whose program, subcommand or script has this name, as `pnpm test:e2e` has "e2e tests"."""
    words = name_stems(name)
    return _trigger("command", words[0], 1 + len(words), name, "chore", " ".join(words), *passing)


def package(name: str) -> Trigger:
    return _trigger("command", f"+{name}", 4, f"installing {name}", "package", name.lower())


def message(text: str, shown: str = "", *, given: bool = False) -> Trigger:
    """Output that has these words in their order."""
    words = stems(text)
    strength = 6 + min(len(words), 6) / 2 + _GIVEN * given
    needle = max(words, key=lambda word: (word not in _IN_MOST_OUTPUTS, len(word)))
    return _trigger("error", needle, strength, shown or text, "message", *words)


def symptom(weights: Mapping[str, float], required: Sequence[str], shown: str) -> list[Trigger]:
    """Output that has enough of these stems. Unless some are required, each of the best is a needle."""
    total = sum(weights.values())
    enough = 1.5 if total <= 2.5 else 2 if total <= 5 else 2.5
    best = sorted(weights, key=lambda word: (weights[word], len(word)), reverse=True)
    needles = required or [word for word in best if weights[word] >= 1] or best[:-1][:1]
    parts = [f"{enough:g}", *(f"{word} {weight:g}" for word, weight in weights.items())]
    needles = ["time" if each == "timeout" else each for each in needles]  # It may be "timed out".
    return [
        _trigger("error", each, 3, shown, "symptom", *parts) for each in needles[:_MAX_NEEDLES] if total >= 1
    ]

"""The commands that a note is about. One that it recommends is no cue: whoever runs it needs no telling."""

import contextlib
import re
from collections.abc import Iterator

from ...system.errors import MemoryGuardError
from ..arguments import Arguments
from ..deriving.acts import act
from ..deriving.programs import INSTALLERS, PROGRAMS, RIVALS, WORDS
from ..deriving.verbs import EDIT, RUN, USE, is_verb, plain_form
from ..patterns import last_stage
from . import making
from .mentions import Mention, mentions
from .sentences import ARTICLES, MARKS, NEGATIONS, OCCASIONS, Sentence, is_small
from .trigger import Trigger
from .words import MANY_USES, stem

_EVERYDAY = re.compile(r"(?:ls|cd|cat|echo|head|tail|git|git (?:status|diff|log|show)|python3?|node|bash|sh)")
_REMEDIES = {*OCCASIONS, "instead", "first", "means", "unless", "then"}
# Work that projects give a script of its own.
_CHORES = set(map(stem, ("deploy", "release", "migrate", "seed", "publish", "lint", "benchmark", "backup")))
_TOOLS = PROGRAMS - WORDS - {"python", "node"}
_TOPICS = {
    r"commit (?:messages?|subjects?|titles?)|(?:^|(?:in|on|to) )commits": "git commit",
    r"(?:dev|development) server": "npm run dev, pnpm run dev, yarn run dev, python manage.py runserver",
    r"force[- ]push\w*": "git push --force",
    r"^(?:\w+ )?(?:prs?|pull requests?)|(?:pr|pull request) (?:titles?|descriptions?)": "gh pr create",
    r"branch nam(?:es?|ing)|name branches|^(?:new |feature )?branches": "git checkout -b, git switch -c",
}
# What tools with subcommands do, where a note may name the two apart: "Docker builds need...".
_ACTIONS = {stem(word): word for word in ("apply", "build", "delete", "destroy", "pull", "push", "upgrade")}
_HAVE_ACTIONS = {"cargo", "docker", "helm", "kubectl", "podman", "pulumi", "terraform", "tofu"}
_WRAPPED = {"gradle": "./gradlew", "mvn": "./mvnw"}
_BEFORE_A_VERB = {*NEGATIONS, *OCCASIONS, "always", "you", "we", "only", "to", ""}
_NO_ACTS = {*f"{RUN}|{USE}|{EDIT}".split("|"), "read", "make", "put", "leave", "include"} - {"rewrite"}
_DEPENDING = {"install", "add", "upgrade", "update", "bump", "downgrade", "use", "import"}
_HOLDING = {"keep", "hold", "stay", "stuck", "pin", "pinned", "version"}
_VERSION = r"v?\d+(?:\.[\dx]+)*"


def derived(note: list[Sentence]) -> Iterator[Trigger]:
    found = [each for sentence in note for each in mentions(sentence)]
    warned = [each.pattern for each in found if not each.advised and _is_a_cue(each, found)]
    said = {word.low for sentence in note for word in sentence}
    advised = [each.pattern for each in found if each.advised]
    acts = [pattern for sentence in note for pattern in _acts(sentence)]
    # "Before pushing" adds nothing to the `git push --tags` that the note names.
    warned += [one for one in acts if not any(other.startswith(f"{one} ") for other in warned + acts)]
    warned += [pattern for sentence in note for pattern in _apart(sentence, found)]
    warned += _wrapped(warned, note)
    flags = [flag for each in found for flag in each.flags]
    for pattern in warned:
        better = [one for one in advised if one != pattern and f"{_stem(one)} ".startswith(f"{pattern} ")]
        yield from _run(pattern, better + [f"{pattern} {flag}" for flag in flags if flag not in pattern])
    for each in found:
        if not each.advised or any(f"{one} ".startswith(f"{_stem(each.pattern)} ") for one in warned):
            continue
        is_a_remedy = bool(warned) or not said.isdisjoint(_REMEDIES)
        yield from _short_of(each, is_a_remedy=is_a_remedy and not each.limited)
    for sentence in note:
        yield from (making.chore(name, advised) for name in _chores(sentence))
        yield from map(making.package, _packages(sentence))
    for rival in _rivals(found):
        yield from _run(rival, [])


def _run(pattern: str, passing: list[str]) -> Iterator[Trigger]:
    with contextlib.suppress(MemoryGuardError):
        yield making.run(pattern, passing)


def _is_a_cue(mention: Mention, found: list[Mention]) -> bool:
    """A program with many uses, or one whose subcommand the note names, is no cue by its name alone."""
    name = mention.pattern
    if mention.negated:
        return True
    if _EVERYDAY.fullmatch(name):
        return False
    if " " in name:
        return True
    if any(each.pattern.startswith(f"{name} ") and _stem(each.pattern) != name for each in found):
        return False
    return mention.leads or not (name in MANY_USES or name in INSTALLERS)


def _apart(sentence: Sentence, found: list[Mention]) -> list[str]:
    """A tool and what is done with it, where no command of the note has the two together."""
    said = dict.fromkeys(low for word in sentence for low in word.low.split("/"))
    named = {word for each in found for word in each.pattern.split()}
    actions = [action for low in said if (action := _ACTIONS.get(stem(low))) and action not in named]
    return [f"{tool} {action}" for tool in said if tool in _HAVE_ACTIONS for action in actions]


def _wrapped(patterns: list[str], note: list[Sentence]) -> list[str]:
    """What holds for a build tool holds for its wrapper, unless the note tells the two apart."""
    said = " ".join(word.text for sentence in note for word in sentence)
    split = (pattern.partition(" ") for pattern in patterns)
    return [
        f"{_WRAPPED[name]}{space}{rest}"
        for name, space, rest in split
        if name in _WRAPPED and f"{name}w" not in said and "wrapper" not in said
    ]


def _stem(pattern: str) -> str:
    """The program and its subcommands, without wrappers, settings, flags and what it works on."""
    command = last_stage(pattern)
    given = Arguments(command.words)
    words = [command.words[0]]
    depth = (
        2 if given.depth is None else given.depth or int(given.program in ("make", "just", "rake", "rails"))
    )
    for place, word in enumerate(given.operands[:depth]):
        if place in given.follows or not re.fullmatch(r"[a-z][\w:-]*", word):
            break
        words.append(word)
    return " ".join(words)


def _short_of(advice: Mention, *, is_a_remedy: bool) -> Iterator[Trigger]:
    """The same command without the flags, settings or wrapper that the note recommends."""
    pattern, short = advice.pattern, _stem(advice.pattern)
    command = last_stage(pattern)
    is_wide = (
        _EVERYDAY.fullmatch(short) or short in MANY_USES or short in INSTALLERS or short.endswith(" run")
    )
    wrapped = bool(command.prefix) and not re.fullmatch(r"npx|python3?|node|bash|sh", command.prefix[0])
    has_more = wrapped or any(word.startswith("-") or "=" in word for word in command.words)
    if not is_wide and (has_more or advice.flags):
        yield from _run(short, [f"{pattern} {flag}" for flag in advice.flags] or [pattern])
    elif not is_a_remedy and not (is_wide and pattern == short) and not _EVERYDAY.fullmatch(short):
        yield from _run(pattern if is_wide or "install" in short or " add" in short else short, [])


def _rivals(found: list[Mention]) -> Iterator[str]:
    """A project that installs with one manager does so with no other."""
    chosen = {each.pattern.removesuffix(" add") for each in found if each.advised}
    for family in RIVALS:
        if not chosen.isdisjoint(family):
            others = [name for name in family[:3] if name not in chosen]
            yield from (f"{name} {INSTALLERS[name]}" for name in others)
            yield from ["yarn install"] * ("yarn" in others)


def _acts(sentence: Sentence) -> Iterator[str]:
    """Commands that are put into words: "before pushing", "commit messages"."""
    said = " ".join(word.low for word in sentence)
    for words, patterns in _TOPICS.items():
        if re.search(rf"\b(?:{words})\b", said):
            yield from patterns.split(", ")
    for place, word in enumerate(sentence):
        verb = plain_form(word.low)
        if (
            not (is_verb(verb) or verb == "pull")
            or verb in _NO_ACTS
            or sentence.at(place - 1).low not in _BEFORE_A_VERB
        ):
            continue
        rest = [each.text for each in sentence[place + 1 : place + 6] if not each.low.endswith("ly")]
        if (
            rest[:1] == ["with"]
            and "".join(rest[1:2]).startswith("--")
            and sentence.at(place - 1).low in NEGATIONS
        ):
            continue  # The flag is the cue.
        ends = [end for end in range(len(rest) + 1) if is_small("".join(rest[end : end + 1]).lower())]
        ends += [0] * (verb == "commit" and bool(place)) + [
            end for end, one in enumerate(rest) if not one.isascii()
        ]
        phrases = (" ".join([verb, *rest[:end]]) for end in sorted(set(ends), reverse=True))
        checks = next(
            filter(None, (act(phrase) for phrase in phrases if MARKS.isdisjoint(phrase.split()))), []
        )
        yield from (check["command"] for check in checks[:4])


def _chores(sentence: Sentence) -> Iterator[str]:
    """Work that the note is about, whatever command does it: "the e2e tests", "deploys", "when cloning"."""
    for place, word in enumerate(sentence):
        last = sentence.at(place - 1).low
        leads = [low for low in sentence.before(place) if low not in ARTICLES]
        is_run = not {"run", "running"}.isdisjoint(leads[-2:])
        opens = all(each.low in ARTICLES for each in sentence[:place])
        name = word.low.removesuffix("s").removesuffix("ment")
        if name in ("test", "suite", "spec") and word.low not in ("test", "spec"):
            is_a_sort = re.fullmatch(r"[a-z][\w-]+", last) and not (is_small(last) or is_verb(last))
            if is_a_sort and last not in ("test", "full", "whole") and (len(leads) == 1 or is_run):
                yield f"{'e2e' if last == 'end-to-end' else last} tests"
            elif is_run or (last == "test" and place < 4) or (opens and sentence.has_a_duty):
                yield "tests"
        elif stem(name) in _CHORES:
            if is_run or opens or last in _BEFORE_A_VERB - {""} or (place == 1 and word.low.endswith("s")):
                yield name
        elif (not place or last in OCCASIONS) and _is_a_gerund(name) and not sentence.is_a_label:
            near = (each.low for each in sentence[place + 1 : place + 4])
            yield " ".join([name, *(low for low in near if low in _TOOLS)])


def _is_a_gerund(low: str) -> bool:
    """`_acts` reads those of the verbs that it knows, but for installing in general."""
    return low == "installing" or (
        bool(re.fullmatch("[a-z]{3,}ing", low)) and not (is_small(low) or is_verb(low))
    )


def _packages(sentence: Sentence) -> Iterator[str]:
    """Names that the note says not to install, or not in every version."""
    for place, word in enumerate(sentence):
        low = word.text.lower()
        if not re.fullmatch(r"@?[a-z][\w./-]+", low) or is_small(low) or is_verb(low) or low in _HOLDING:
            continue
        before, after = sentence.before(place), [each.low for each in sentence[place + 1 : place + 4]]
        verb = "".join(before[-1:])
        is_banned = verb in _DEPENDING and not NEGATIONS.isdisjoint(before)
        has_a_version = any(re.fullmatch(_VERSION, each) for each in after[:2])
        is_held = has_a_version and (not before or not _HOLDING.isdisjoint(before[-2:]))
        is_held |= verb in ("pin", "upgrading", "bumping") or "pinned" in after[:2]
        # A sentence starts with a small letter only for a name.
        is_at_fault = not place and low == word.text and after[:1] in (["does"], ["doesn't"], ["fails"])
        if is_banned or is_held or is_at_fault:
            yield word.text

"""The text of a hand-off: screened, framed as background, and bounded."""

from collections.abc import Iterator
from typing import NamedTuple

from memoryguard_hooks import Context, inert
from memoryguard_hooks.governance.screen import masked, masked_name, without_secrets
from memoryguard_hooks.memory.rules import units

from . import LIMIT, shortening
from .shortening import Cut
from .work import Work

_LATER_PROMPTS = 6
_FILES = 20
# Of a longer text only the two ends are looked at, each of this size.
_END = 20_000


class Part(NamedTuple):
    label: str
    text: str
    weight: int  # Its claim on the room, where there is too little.
    cut: Cut = shortening.start


def fitted(context: Context, heading: str, parts: list[Part], limit: int) -> str:
    """The heading, and a line for each part that has a text."""
    parts = [
        part._replace(text=screened(context, part.text, part.cut)) for part in parts if part.text.strip()
    ]
    lengths, weights = [len(part.text) for part in parts], [part.weight for part in parts]
    room = limit - units(heading) - sum(len(part.label) + len("\n- [] ") for part in parts)
    while True:
        sizes = shortening.shares(lengths, weights, room)
        lines = (f"- [{p.label}] {inert(p.cut(p.text, size))}" for p, size in zip(parts, sizes, strict=True))
        text = "\n".join([heading, *lines])
        if units(text) <= limit or room <= 0:
            return text
        room -= max(1, (units(text) - limit) // 2)  # Some characters are two units.


def screened(context: Context, text: str, cut: Cut, size: int = LIMIT) -> str:
    """Secrets are masked before the cut, since half of one would not be recognised."""
    if len(text) > 2 * _END:  # The words at the gap go too, for the same reason.
        head, tail = text[:_END].rsplit(None, 1)[:-1], text[-_END:].split(None, 1)[1:]
        text = "\n".join([*head, "…", *tail])
    return masked(context.plugins, cut(without_secrets(context.plugins, text.strip()), size))


def parts_of(context: Context, work: Work, branch: str) -> Iterator[Part]:
    first, *later = work.prompts or [""]
    is_present = first == work.request
    yield Part(
        "Request" if is_present else "Earlier request", first, 6 if is_present else 2, shortening.request
    )
    kept = _telling(later, work.request)
    for place, number in enumerate(kept):
        label, weight = "Then the user said", 4 if number == kept[-1] else 2
        if later[number] == work.request:
            label, weight = "Request", 6
        elif skipped := number - (kept[place - 1] + 1 if place else 0):
            label = f"After {skipped} more prompt{'s' * (skipped > 1)}, the user said"
        if number == kept[-1] and work.answered != work.reply:
            yield Part("The agent had said", work.answered, 3, shortening.ends)
        yield Part(label, later[number], weight, shortening.request)
    yield Part("Plan", work.plan, 3)
    # One by one, since a path by itself can look like a secret.
    files = ", ".join(masked_name(context.plugins, path[:300]) for path in work.files[:_FILES])
    more = ", …" if len(work.files) > _FILES else ""
    yield Part(f"Files changed: {len(work.files)}", files + more, 3)
    if failure := work.failure:
        since = f", which {failure.since} since" if failure.since else ""
        ago = f", {failure.prompts_ago} prompts ago" if failure.prompts_ago > 1 else ""
        yield Part(f"Last failing command{ago}{since}", failure.command, 2, shortening.ends)
        yield Part("Its output", "" if failure.mended else failure.output, 2 if ago else 4, shortening.output)
    yield Part("Last command, with no result", work.running, 1, shortening.ends)
    label = "Last reply, before the last prompt" if work.answered == work.reply else "Last reply"
    yield Part(label, work.reply, 4, shortening.ends)
    yield Part("Branch now", branch, 2)


def _telling(prompts: list[str], request: str) -> list[int]:
    """The numbers of the request and the last two prompts, then of the latest that correct or constrain,
    then of the present task's latest."""
    start = prompts.index(request) if request in prompts else -1

    def rank(number: int) -> tuple[bool, bool, int]:
        telling = number >= max(start, len(prompts) - 2) or shortening.constrains(prompts[number][:LIMIT])
        return number == start, telling, number

    wanted = [number for number in range(len(prompts)) if number >= start or rank(number)[1]]
    return sorted(sorted(wanted, key=rank)[-_LATER_PROMPTS:])

"""Rules on the memories in view."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import pairwise

from memoryguard_hooks.governance.judge import compare
from memoryguard_hooks.governance.screen import secrets_in
from memoryguard_hooks.memory.query import content_words
from memoryguard_hooks.memory.records import marked
from memoryguard_hooks.storage.runtime import DAY
from memoryguard_hooks.storage.tables import Row, timestamp

from . import Hit, personal, rule
from .survey import Survey

PASSING_DAYS, OLD_DAYS = 90, 365
MAX_COMPARISONS = 5_000
_OWN_WORDS = 8
_PASSING = re.compile(
    r"(?i)\b(?:for now|for the time being|temporarily|at the moment|right now|currently|today|tomorrow"
    r"|(?:this|next) (?:week|month|sprint|quarter))\b|暂时|目前|本周|下周|当面|今週|来週|一時的"
)
_DEADLINE = re.compile(r"(?i)\b(?:until|till|expires(?: on)?) (\d{4}-\d\d-\d\d)\b")
_PAST = re.compile(r"(?i)\b(?:was|were|had|used|did)\b")


@rule(
    "memory.stale",
    "low",
    "Agents recall it as if it still held.",
    "Correct it with `memoryguard memory edit`, or remove it with `memoryguard memory delete`. If it "
    "still holds, add it again, which confirms it.",
)
def stale(survey: Survey) -> Iterator[Hit]:
    for record in marked(survey.context, survey.memories):
        if reason := record.get("possibly_stale") or _outlived(record):
            yield Hit(record["memory_id"], f"It may be out of date: {reason}.", record["body"])


def _outlived(record: Row) -> str:
    """Age alone says nothing against a preference, a rule or a plain fact."""
    body = record["body"]
    confirmed = max(record["updated_at"], *(source["at"] for source in record["provenance"]))
    if record["kind"] == "episode":
        return ""
    ends = [] if _PAST.search(body) else _DEADLINE.findall(body)
    if ends and confirmed[:10] <= max(ends) < timestamp()[:10]:
        return f"it holds until {max(ends)}"
    if confirmed < timestamp(-PASSING_DAYS * DAY) and (words := _PASSING.search(body)):
        return f'it said "{words[0]}" on {confirmed[:10]}'
    if confirmed < timestamp(-OLD_DAYS * DAY) and record["kind"] == "project" and not record["locked"]:
        return f"nobody has confirmed it since {confirmed[:10]}"
    return ""


@rule(
    "memory.pii_pattern",
    "medium",
    "Whenever it is recalled, the data goes to that agent's model provider and into its transcript.",
    "Write the memory again without the data, and erase this one with `memoryguard memory purge`. "
    "An edit alone leaves the data in its earlier versions.",
)
def pii_pattern(survey: Survey) -> Iterator[Hit]:
    for record in survey.memories:
        text = "\n".join([record["body"], *record["keywords"]])
        # Screening keeps these numbers out now, but a memory may be older than that, or released.
        screened = (finding.label for finding in secrets_in(survey.context.plugins, text))
        numbers = [label for label in screened if label in ("card number", "identity number")]
        if labels := list(dict.fromkeys([*numbers, *(each.label for each in personal.find(text))])):
            severity = "medium" if set(labels) <= {"email address", "phone number"} else "high"
            summary = f"It seems to hold personal data: {', '.join(labels)}."
            yield Hit(record["memory_id"], summary, text, severity=severity)


@rule(
    "memory.no_source",
    "low",
    "There is no way to check where they came from, and `undo --session` cannot reach them.",
    "Read them, then lock or delete each. If the agent's host has hooks, `memoryguard provider repair "
    "all` lets its later writes be traced.",
)
def no_source(survey: Survey) -> Iterator[Hit]:
    """One finding an agent: a client without hooks names no conversation for any of its writes."""
    for record in survey.memories:
        traced = any(
            each["session_id"] or "file" in each or each["agent_instance_id"] == "operator"
            for each in record["provenance"]
        )
        if not (
            traced or record["locked"] or record["paths"] or record["metadata"] or "://" in record["body"]
        ):
            summary = "Some of its memories name no conversation, file or document that they came from."
            yield Hit(f"agent {record['agent_instance_id']}", summary, record["body"], at=record["memory_id"])


@rule(
    "memory.duplicate",
    "low",
    "The copies crowd other memories out of recall, and a correction may reach only one of them.",
    "Merge them with `memoryguard memory merge`, which can be undone.",
)
def duplicate(survey: Survey) -> Iterator[Hit]:
    repeats: set[str] = set()
    for count, (old, new) in enumerate(_alike(survey.memories, repeats)):
        if count == MAX_COMPARISONS:
            survey.skip("rules", "memory.duplicate", f"Only {count:,} pairs of like memories were compared.")
            return
        if any(compare(a["body"], b["body"]).relation == "duplicate" for a, b in ((old, new), (new, old))):
            repeats.add(new["memory_id"])
            for each in (old, new):
                yield Hit(
                    old["memory_id"], "Another memory says the same.", each["body"], at=each["memory_id"]
                )


def _alike(records: list[Row], settled: set[str]) -> Iterator[tuple[Row, Row]]:
    """Pairs for the same readers that share most of their words, found through each one's rarest words."""
    bags = [words(record["body"]) for record in records]
    frequency = Counter(word for bag in bags for word in bag)
    holders: dict[tuple[object, str], list[int]] = {}
    for number, (record, bag) in enumerate(zip(records, bags, strict=True)):
        narrowing = [each for each in record["audience"] if each["target_type"] not in ("project", "group")]
        readers = record["share_group_id"], str(narrowing)
        rarest = sorted(bag, key=lambda word: (frequency[word], word))[: len(bag) // 3 + 1]
        near: set[int] = set()
        for word in rarest:
            earlier = holders.setdefault((readers, word), [])
            near.update(earlier[-20:])
            earlier.append(number)
        # The judge is slow, and a text with many words of its own is no mere repetition.
        least = len(bag) // 2
        close = [
            other
            for other in near
            if (shared := len(bag & bags[other])) >= least
            and max(len(bag), len(bags[other])) - shared <= _OWN_WORDS
        ]
        for share, other in sorted((-overlap(bag, bags[other]), other) for other in close)[:3]:
            if -share >= 0.5 and settled.isdisjoint((record["memory_id"], records[other]["memory_id"])):
                yield records[other], record


def words(text: str) -> set[str]:
    """Rough stems, and pairs of characters where words have no spaces between them."""
    parts = ([word[:5]] if word < "\u3005" else map("".join, pairwise(word)) for word in content_words(text))
    return {part.removesuffix("s") for each in parts for part in each}


def overlap(one: set[str], other: set[str]) -> float:
    shared = len(one & other)
    return shared and shared / (len(one) + len(other) - shared)

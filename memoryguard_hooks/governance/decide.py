"""From comparisons to a verdict. Hiding a true memory is far worse than keeping two."""

from collections.abc import Callable

from ..memory.audience import covers, unexcepted
from ..memory.expiry import lasts_as_long
from ..memory.records import reserved, stopping
from ..memory.rules import in_force
from ..storage.tables import TRIGGERS, Row, plain
from ..system.hints import NamedTuple
from .checking import lacking
from .disputes import NAMED
from .judge import Comparison, compare
from .neighbours import Neighbour

MAX_CLOSE_CALLS = 3
OUTVOTED = "It says the same, with other checks."


class Writer(NamedTuple):
    by_user: bool
    may_change: Callable[[Row], bool]
    own_checks: bool  # The user chose the draft's checks, so they hold for all its readers.


class Verdict(NamedTuple):
    """What a write does to its neighbours. Any others that contradict it become conflicts."""

    twin: Neighbour | None  # The record that already says this.
    replaced: list[Neighbour]
    defied: list[Neighbour]  # Named as replaced, by a writer who may not replace it.
    related: list[Neighbour]


def protected(old: Row, new: Row, by_user: bool) -> bool:
    """A write never weakens a locked record, and an ordinary write never weakens a mandatory rule."""
    out_of_reach = old["locked"] or (reserved(old) and not by_user)
    return bool(out_of_reach or (in_force(old) and new["injection_policy"] != "always"))


def decide(draft: Row, neighbours: list[Neighbour], named: Row | None, writer: Writer) -> Verdict:
    """`named` is the record that the writer says this one supersedes."""
    differing = [each for each in neighbours if writer.own_checks and _is_outvoted(each, draft)]
    others = [each for each in neighbours if each not in differing]

    def with_outvoted(twin: Neighbour | None) -> Verdict:
        verdict = _verdict(draft, twin, others, named, writer.by_user)
        outvoted = [
            Neighbour(each.record, Comparison("duplicate", OUTVOTED, False))
            for each in differing
            if each is not twin and each.record != named
        ]
        return verdict._replace(replaced=[*verdict.replaced, *outvoted])

    # One with just the same readers takes the new checks itself, unless they are only for a while.
    taking = [each for each in differing if covers(draft, each.record) and lasts_as_long(draft, each.record)]
    taking.sort(key=lambda each: -each.record["priority"])
    for twin in (each for each in [*taking, *others] if _absorbs(each, draft, writer)):
        verdict = with_outvoted(twin)
        # A twin replaces wherever it reaches, which may be further than this write was meant to.
        if covers(draft, twin.record) or all(covers(draft, each.record) for each in verdict.replaced):
            return verdict
    return with_outvoted(None)


def _is_outvoted(neighbour: Neighbour, draft: Row) -> bool:
    """Whether it is the same rule with other checks, which have to give way to the draft's."""
    old = neighbour.record
    same = neighbour.comparison.relation == "duplicate" and in_force(old) and in_force(draft)
    if not same or stopping(old) == draft["checks"]:
        return False
    # A general word does not change a particular one.
    return not covers(draft, old) or covers(unexcepted(old), draft)


def _verdict(
    draft: Row, twin: Neighbour | None, neighbours: list[Neighbour], named: Row | None, by_user: bool
) -> Verdict:
    settled = twin is not None and twin.record["status"] != "low_confidence"
    # The very same words again are no news, whatever else they seem to touch.
    repeated = twin is not None and settled and plain(twin.record["body"]) == plain(draft["body"])
    fates: dict[str, list[Neighbour]] = {"replace": [], "defy": [], "related": [], "": []}
    for each in neighbours:
        if each is not twin and each.record != named and not repeated:
            fates[_fate(each, draft, by_user)].append(each)
    if _ambiguous(fates["replace"]):
        fates["replace"] = []
    if settled:  # Its close calls were raised when it was first written.
        fates["related"] = []
    if named and not (twin and twin.record == named):
        fate = "defy" if protected(named, draft, by_user) and not by_user else "replace"
        # Naming a record does not make a correction of one part of it a correction of the whole.
        judged = compare(named["body"], draft["body"])
        rest = judged.rest if covers(draft, named) else ""
        request = Neighbour(named, Comparison("correction", NAMED, True, rest, judged.besides))
        fates["related" if draft["status"] == "low_confidence" else fate].insert(0, request)
    return Verdict(twin, fates["replace"], fates["defy"], fates["related"][:MAX_CLOSE_CALLS])


def _absorbs(neighbour: Neighbour, draft: Row, writer: Writer) -> bool:
    """Whether the old record already does everything that the new one would."""
    old = neighbour.record
    if neighbour.comparison.relation != "duplicate" or not covers(old, draft):
        return False
    if not _can_take_in(old, draft, writer):
        return False
    if draft["injection_policy"] == "always":
        held = old["injection_policy"] == "always" and old["project_ref"] == draft["project_ref"]
        return in_force(old) or (held and not writer.by_user)
    # An ordinary write must not put a proposed rule into force by agreeing with it.
    return (old["injection_policy"], old["status"]) != ("always", "low_confidence")


def _can_take_in(old: Row, repeat: Row, writer: Writer) -> bool:
    """What a record takes from a repeat holds for all its readers, and for as long as it lasts."""
    if not writer.may_change(old):  # Nothing is taken then.
        return lasts_as_long(old, repeat)
    if covers(repeat, old) and lasts_as_long(repeat, old):
        return True
    alike = old["injection_policy"] == repeat["injection_policy"]
    return lasts_as_long(old, repeat) and not (
        (writer.by_user and lacking(old, repeat["checks"]))
        or repeat["locked"] > old["locked"]
        or (alike and repeat["priority"] not in (0, old["priority"]))
        or (old["status"], repeat["status"]) == ("low_confidence", "active")
        or any({*repeat[name]} - {*old[name]} for name in TRIGGERS)
    )


def _fate(neighbour: Neighbour, draft: Row, by_user: bool) -> str:
    old, comparison = neighbour
    if comparison.relation == "duplicate" and lacking(draft, stopping(old)):
        return "related"  # The same words, but not all that the old rule does.
    if comparison.relation == "new":
        return "related" if comparison.close else ""
    if comparison.relation == "duplicate":
        outdone = (
            in_force(draft)
            and covers(draft, old)
            and not draft["expires_at"]
            and not protected(old, draft, by_user)
        )
        return "replace" if outdone else "related"
    if "low_confidence" in (draft["status"], old["status"]):
        return "related"
    # A general word does not correct a particular one: a project may differ from a habit.
    aimed = comparison.relation == "correction" and covers(unexcepted(old), draft)
    # What holds for a while corrects nothing for good: once it ends, the other must still be there.
    aimed &= not draft["expires_at"] or bool(old["expires_at"])
    if comparison.rest:  # Only a part is taken back, and a record has one text for all its readers.
        aimed &= covers(draft, old)
    return "replace" if aimed and not protected(old, draft, by_user) else ""


def _ambiguous(replaced: list[Neighbour]) -> bool:
    """A correction that fits two unrelated records does not say which it means."""
    bodies = [each.record["body"] for each in replaced if each.comparison.relation == "correction"]
    return any(compare(bodies[0], body).relation == "new" for body in bodies[1:])

"""Finding the records that bear on a text: by its terms, and by its meaning where a plugin offers that."""

import json
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from functools import cache
from itertools import groupby, islice

from ..storage import tables, text_index
from ..storage.schema import GUARDED
from ..storage.tables import Row
from .bindings import ANY_GROUP
from .context import Context
from .indexes import catch_up
from .query import Query, parse_query
from .records import LIVE, OPEN
from .vocabulary import is_everyday

Filter = Callable[[Row], bool]

_NOT_LIVE = ("low_confidence", "superseded", "quarantined", "deleted")
# What a similarity of 1 is worth in matching words.
_MEANING = 2.5
# One rare word in common scores about 1: enough for the lowest bar, while two clear the highest.
_LOWEST_BAR, _HIGHEST_BAR = 0.5, 1.3
# The terms of about 300 short memories, or 200 with keywords.
_HALF_GROWN = 5_000
# The share of the best score that lets a memory come along with the best.
_NEAR = 0.3


class Searchable(text_index.View):
    """Entries of any text index that can be searched by meaning too, given a way to read them."""

    def text(self, number: int) -> tuple[str, str] | None:
        """The id of what an entry belongs to and all of its searchable text, or None if it is gone."""
        raise NotImplementedError

    def similar(self, context: Context, query: Query) -> dict[int, float]:
        """How close in meaning the nearest entries are. Empty unless a plugin offers that."""
        return self._offers(context, query.words) if self.size and query.words else {}

    def scores(self, context: Context, query: Query) -> dict[int, float]:
        """By words and meaning together."""
        return _blended(self.match(query.weights).scores, self.similar(context, query))

    def prepare(self, context: Context) -> None:
        """Let plugins catch up with every change now, rather than a little at each search."""
        self._offers(context, "")

    def _offers(self, context: Context, text: str) -> dict[int, float]:
        offers = context.plugins.call("memoryguard_similar", context=context, text=text, entries=self)
        return {number: strength for offer in offers for number, strength in offer.items()}


class Memories(Searchable):
    """The memories of the caller's group and project that have one of `statuses`, known by number.

    `everywhere` takes in all groups and projects, for upkeep.
    """

    def __init__(
        self, context: Context, statuses: Collection[str] = LIVE, *, everywhere: bool = False
    ) -> None:
        def in_view(label: str) -> bool:
            project, group, status = json.loads(label)
            in_group = context.caller.operator or group in (context.group, ANY_GROUP)
            return status in statuses and (everywhere or (in_group and project in context.projects))

        catch_up(context, context.db, tables.INDEXES)
        super().__init__(context.db, tables.MEMORY_INDEX, cache(in_view))

    def record(self, number: int) -> Row | None:
        """None if another process has just removed it."""
        return next(iter(tables.select(self.db, "memories", "seq = ?", (number,))), None)

    def text(self, number: int) -> tuple[str, str] | None:
        record = self.record(number)
        return (record["memory_id"], tables.searchable(record)) if record else None


def search(context: Context, text: str, limit: int, wanted: Filter) -> list[Row]:
    """The best matches that pass `wanted`, however weak, best first. Live records come before others."""
    query, live = parse_query(text, beginnings=context.caller.operator), Memories(context)
    found = _best(live, live.scores(context, query), limit, wanted)
    for status in _NOT_LIVE:
        if len(found) < limit:
            others = Memories(context, [status])
            found += _best(others, others.match(query.weights).scores, limit - len(found), wanted)
    return found


def neighbours(context: Context, record: Row, texts: Iterable[str]) -> list[Iterator[Row]]:
    """For each text, and each project and group that a record reaches, the records there, closest first.

    The judge goes by words, so this does too. Rules and locked records come apart, so that no notes crowd
    them out.
    """

    def reached(label: str) -> bool:
        project, group, status = json.loads(label)
        in_group = ANY_GROUP in (group, record["share_group_id"]) or group == record["share_group_id"]
        in_project = None in (project, record["project_ref"]) or project == record["project_ref"]
        return status in OPEN and in_group and in_project

    # A contradiction that old terms hide now would never be marked. Those of ASCII text are the same.
    catch_up(context, context.db, tables.INDEXES, patient=not record["body"].isascii())
    view = text_index.View(context.db, tables.MEMORY_INDEX, cache(reached))
    rankings = [view.match(parse_query(text).weights).scores for text in texts]
    places = _places(view, set().union(*rankings))

    @cache
    def load(number: int) -> list[Row]:
        return tables.select(context.db, "memories", "seq = ?", (number,))

    def closest(scores: dict[int, float], place: set[int]) -> Iterator[Row]:
        newest = sorted(scores.keys() & place, reverse=True)
        for number in sorted(newest, key=scores.__getitem__, reverse=True):
            yield from load(number)

    return [closest(scores, place) for scores in rankings for place in places]


def _places(view: text_index.View, numbers: set[int]) -> list[set[int]]:
    """Entries by project and group, those of every project last. Indexes alone tell, so no record is read."""
    guarded = {row[0] for row in view.db.run(f"SELECT seq FROM memories WHERE {GUARDED}")}
    places: dict[tuple[bool, str, str, bool], set[int]] = {}
    for label, some in view.by_label(numbers).items():
        project, group, _ = json.loads(label)
        for apart, part in ((False, some - guarded), (True, some & guarded)):
            places.setdefault((not project, project or "", group, apart), set()).update(part)
    return [places[key] for key in sorted(places) if places[key]]


def relevant(context: Context, text: str, limit: int, wanted: Filter) -> list[Row]:
    """Like `search` among live records, but only matches good enough to offer unasked."""
    live = Memories(context)
    offered, _ = _gate(context, live, text)
    return _best(live, offered, limit, wanted)


def misses(context: Context, text: str, limit: int, wanted: Filter) -> list[tuple[Row, float]]:
    """The nearest records that `relevant` keeps out, best first, each with its score as a share of the bar.

    Small talk is never searched, so it has none.
    """
    live = Memories(context)
    offered, shares = _gate(context, live, text)
    nearest = _ranked(live, {number: share for number, share in shares.items() if number not in offered})
    return list(islice(((record, share) for record, share in nearest if wanted(record)), limit))


def _gate(context: Context, live: Memories, text: str) -> tuple[dict[int, float], dict[int, float]]:
    """The scores of the entries to offer, and every match by words as a share of the bar."""
    query = parse_query(text)
    if query.is_small_talk:
        return {}, {}
    scores, held = live.match(query.weights)
    bar = _bar(query, held, live.length)
    shares = {number: score / bar for number, score in scores.items()}
    # Only words decide whether to speak: unrelated texts come close in meaning too often.
    passed = {number for number, share in shares.items() if share >= 1}
    if not passed:
        return {}, shares
    # The prompt is on topic, so what comes near its best match is worth offering too.
    blended = _blended(scores, live.similar(context, query))
    near = _NEAR * max(blended.values())
    return {n: score for n, score in blended.items() if n in passed or score >= near}, shares


def _bar(query: Query, held: set[str], length: int) -> float:
    """The score that chance seldom reaches in a store of `length` terms.

    Words that no memory holds suggest another subject: by their share of the prompt, and most of all if one
    is a name. Each word that the store does know, in any memory, lessens that doubt.
    """
    foreign = [weight for term, weight in query.own.items() if term not in held]
    doubt = max(foreign, default=0) + 5 * sum(foreign) / (sum(query.own.values()) + 0.5)
    # A long prompt finds some of its words in any store, so only a few count.
    known = min(4, sum(0.5 if is_everyday(term) else 1 for term in query.own if term in held))
    # A small store lacks most words of its own subjects too. Keywords fill it as more memories would.
    maturity = length / (length + _HALF_GROWN)
    return min(_HIGHEST_BAR, max(_LOWEST_BAR, 3 * maturity * doubt / (1 + known)))


def _blended(scores: dict[int, float], similar: dict[int, float]) -> dict[int, float]:
    return scores | {
        number: scores.get(number, 0) + _MEANING * strength for number, strength in similar.items()
    }


def _best(memories: Memories, scores: Mapping[int, float], limit: int, wanted: Filter) -> list[Row]:
    """Nothing is cut before `wanted` has spoken, so records that it refuses take no places."""
    return list(islice((record for record, _ in _ranked(memories, scores) if wanted(record)), limit))


def _ranked(memories: Memories, scores: Mapping[int, float]) -> Iterator[tuple[Row, float]]:
    """Records with their scores, best first, each read only when it is asked for."""
    for score, tied in groupby(sorted(scores, key=scores.__getitem__, reverse=True), scores.__getitem__):
        for record in filter(None, map(memories.record, _by_priority(memories, list(tied)))):
            yield record, score


def _by_priority(memories: Memories, numbers: list[int]) -> list[int]:
    if len(numbers) == 1:
        return numbers
    rows = memories.db.run(
        "SELECT seq FROM memories WHERE seq IN (SELECT value FROM json_each(?))"
        " ORDER BY priority DESC, updated_at DESC, seq DESC",
        (json.dumps(numbers),),
    )
    return [row["seq"] for row in rows]

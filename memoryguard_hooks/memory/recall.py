"""Finding the records that bear on a text: by its terms, and by its meaning where a plugin offers that."""

import json
import math
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from functools import cache
from itertools import groupby, islice

from ..storage import tables, text_index
from ..storage.tables import Row
from .bindings import ANY_GROUP
from .context import Context
from .query import Query, parse_query
from .records import LIVE, OPEN

Filter = Callable[[Row], bool]

_NOT_LIVE = ("low_confidence", "superseded", "quarantined", "deleted")
# What a similarity of 1 is worth in matching words.
_MEANING = 2.5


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
            return status in statuses and (everywhere or (in_group and project in (None, context.project)))

        super().__init__(context.db, tables.MEMORY_INDEX, cache(in_view))

    def record(self, number: int) -> Row | None:
        """None if another process has just removed it."""
        return next(iter(tables.select(self.db, "memories", "seq = ?", (number,))), None)

    def text(self, number: int) -> tuple[str, str] | None:
        record = self.record(number)
        return (record["memory_id"], tables.searchable(record)) if record else None


def search(context: Context, text: str, limit: int, wanted: Filter) -> list[Row]:
    """The best matches that pass `wanted`, however weak, best first. Live records come before others."""
    query, live = parse_query(text), Memories(context)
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

    view = text_index.View(context.db, tables.MEMORY_INDEX, cache(reached))
    rankings = [view.match(parse_query(text).weights).scores for text in texts]
    places = context.db.run(
        """SELECT json_group_array(seq) FROM json_each(?) CROSS JOIN memories ON seq = value
        GROUP BY project_ref, share_group_id, locked OR injection_policy = 'always'
        ORDER BY project_ref IS NULL""",
        (json.dumps(sorted(set().union(*rankings))),),
    )

    def closest(scores: dict[int, float], place: str) -> Iterator[Row]:
        newest = sorted(scores.keys() & json.loads(place), reverse=True)
        for number in sorted(newest, key=scores.__getitem__, reverse=True):
            yield from tables.select(context.db, "memories", "seq = ?", (number,))

    return [closest(scores, place) for scores in rankings for (place,) in places]


def relevant(context: Context, text: str, limit: int, wanted: Filter) -> list[Row]:
    """Like `search` among live records, but only matches good enough to offer unasked."""
    query, live = parse_query(text), Memories(context)
    if query.is_small_talk:
        return []
    matches, similar = live.match(query.weights), live.similar(context, query)
    bar = _bar(query, matches.held, live.size)
    passed = {number for number, score in matches.scores.items() if score >= bar}
    # A shared word raises similarity too, so the two are not added up to pass.
    passed |= {number for number, strength in similar.items() if strength >= bar / 4}
    if not passed:
        return []
    # The prompt is on topic, so what comes near its best match is worth offering too.
    scores = _blended(matches.scores, similar)
    near = 0.4 * max(scores.values())
    return _best(
        live, {n: score for n, score in scores.items() if n in passed or score >= near}, limit, wanted
    )


def _bar(query: Query, held: set[str], memories: int) -> float:
    """The score that chance seldom reaches, where one rare word in common scores about 1.

    More words and more memories give chance more tries. Words that no memory holds show that the
    prompt is about something else, but only once the store is large enough to know its own subjects.
    """
    words = sum(query.own.values())
    foreign = sum(weight for term, weight in query.own.items() if term not in held) / (words + 0.5)
    tries, maturity = math.log(1 + words * memories / 10), memories / (memories + 100)
    return max(0.5, 0.15 + 0.05 * tries + min(0.9, 2.4 * foreign * maturity))


def _blended(scores: dict[int, float], similar: dict[int, float]) -> dict[int, float]:
    return scores | {
        number: scores.get(number, 0) + _MEANING * strength for number, strength in similar.items()
    }


def _best(memories: Memories, scores: Mapping[int, float], limit: int, wanted: Filter) -> list[Row]:
    """Nothing is cut before `wanted` has spoken, so records that it refuses take no places."""
    found: list[Row] = []
    for _, tied in groupby(sorted(scores, key=scores.__getitem__, reverse=True), scores.__getitem__):
        records = filter(None, map(memories.record, _by_priority(memories, list(tied))))
        found += islice(filter(wanted, records), limit - len(found))
        if len(found) >= limit:
            break
    return found


def _by_priority(memories: Memories, numbers: list[int]) -> list[int]:
    if len(numbers) == 1:
        return numbers
    rows = memories.db.run(
        "SELECT seq FROM memories WHERE seq IN (SELECT value FROM json_each(?))"
        " ORDER BY priority DESC, updated_at DESC, seq DESC",
        (json.dumps(numbers),),
    )
    return [row["seq"] for row in rows]

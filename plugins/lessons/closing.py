"""Closing the lessons that memory has come to hold, or that a purge takes with it."""

from datetime import datetime

from memoryguard_hooks import Context, Database
from memoryguard_hooks.memory.linked import Projects
from memoryguard_hooks.memory.records import LIVE
from memoryguard_hooks.storage import backups
from memoryguard_hooks.storage.tables import Row, timestamp
from memoryguard_hooks.text.terms import script

from .gist import covers, gist, same, touches
from .store import Source, Store, close

# An agent may save at the end of a long turn. If it saves in another language, only the moment ties the two.
_TURN_SECONDS, _SOON_SECONDS = 1_800, 300
# A write is dated before it commits.
_LAG_SECONDS = 60
# A shorter memory would be found in lessons that have nothing to do with it.
_SHORTEST_PURGED = 8


class Memories:
    """Those that have changed `since`, to compare lessons with."""

    def __init__(self, context: Context, since: str = "") -> None:
        self._projects = Projects(context)
        rows = context.db.run(
            """SELECT body, status, share_group_id, project_ref, updated_at FROM memories
            WHERE status IN (?, ?, 'superseded', 'deleted') AND updated_at >= ?""",
            (*LIVE, since),
        )
        self._gists = [(row, gist(row["body"])) for row in rows]

    def took_up(self, text: str, source: Source, since: str = "") -> bool:
        """Whether one says the same, or did until it was corrected or deleted after this was said."""
        words, places = gist(text), (None, self._projects.now(source.project))
        return any(
            covers(other, words) or same(other, words)
            for row, other in self._gists
            if row["updated_at"] >= (since if row["status"] in LIVE else max(since, source.at))
            if row["share_group_id"] == source.group and row["project_ref"] in places
        )


def close_saved(store: Store) -> None:
    """Close each waiting lesson that a memory has taken up since it was said."""
    if not (waiting := store.ranked("status = 'waiting'")):
        return
    context, now = store.context, timestamp(-_LAG_SECONDS)
    memories = Memories(context, min(lesson["checked_at"] for lesson in waiting))
    with store.db.impatient(), store.db.transaction():
        for lesson in store.ranked("status = 'waiting'"):
            last = store.last_saying(lesson["lesson_id"])
            source = Source(lesson["share_group_id"], lesson["project_ref"], last["session_id"], last["at"])
            if memories.took_up(lesson["text"], source, lesson["checked_at"]) or _answered(context, last):
                store.close(lesson["lesson_id"], "saved")
            elif lesson["checked_at"] < now:
                store.set_status(lesson["lesson_id"], "waiting", now)


def _answered(context: Context, saying: Row) -> bool:
    """Whether the agent that heard it went on to save something on its subject."""
    provider, _, session = saying["session_id"].partition(":")
    written = context.db.run(
        """SELECT body, decisions.created_at FROM decisions JOIN memories USING (memory_id)
        WHERE session_id = ? AND decisions.provider = ? AND decisions.created_at >= ?
        AND operation IN ('memory_write', 'memory_update') AND status IN (?, ?)""",
        (session, provider, saying["at"], *LIVE),
    )
    for body, at in written:
        seconds = (datetime.fromisoformat(at) - datetime.fromisoformat(saying["at"])).total_seconds()
        translated = seconds < _SOON_SECONDS and _is_unspaced(body) != _is_unspaced(saying["text"])
        if translated or (seconds < _TURN_SECONDS and touches(gist(body), gist(saying["text"]))):
            return True
    return False


def _is_unspaced(text: str) -> bool:
    return any(map(script, text))


def purge(context: Context, bodies: list[str]) -> None:
    """Dismiss each lesson that says what the memory did, so that the archive cannot bring it back either."""

    def dismiss(db: Database) -> None:
        for saying in db.run("SELECT * FROM sayings WHERE text NOT NULL"):
            if any(_quotes(saying["text"], body) for body in bodies):
                close(db, saying["lesson_id"], "dismissed")

    with Store(context) as store:
        if store.exists:
            close_saved(store)
            backups.erase_for_good(context.home, store.db, dismiss)


def _quotes(text: str, body: str) -> bool:
    shorter, longer = sorted((" ".join(each.lower().split()).rstrip(".。") for each in (text, body)), key=len)
    words, other = gist(text), gist(body)
    alike = same(words, other) or covers(words, other) or covers(other, words)
    return alike or (len(shorter) >= _SHORTEST_PURGED and shorter in longer)

"""Times for turns that have none, such as Cursor's.

Their file tells only when it last grew. So at each switch or change of group, the turns that are there
already are noted down, and any other is known to have come later.
"""

from __future__ import annotations

import json
import os
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from itertools import takewhile

from memoryguard_hooks import Provider, Turn
from memoryguard_hooks.storage.tables import timestamp
from memoryguard_hooks.system.hints import TYPE_CHECKING

if TYPE_CHECKING:
    from .archive import Archive

# A file's time is coarser than the clock.
_SLACK_SECONDS = 2


def last_census(archive: Archive, provider: Provider) -> str:
    at = archive.db.value("SELECT at FROM censuses WHERE provider = ?", (provider.name,))
    return archive.clock.span(at)[1] if at else ""


def is_due(archive: Archive, provider: Provider) -> bool:
    return archive.spells(provider, "").last_change > last_census(archive, provider)


def take_census(archive: Archive, provider: Provider) -> None:
    if not is_due(archive, provider):
        return
    last, now = last_census(archive, provider), timestamp()
    latest = {
        f"{provider.name}:{turn.key}": max(last, changed_at)
        # A host that gives one turn a time gives them all one.
        for turn, changed_at in takewhile(lambda pair: not pair[0].at, _turns_since(archive, provider, last))
    }
    with archive.db.transaction():
        archive.db.run(
            """INSERT OR IGNORE INTO undated SELECT key, ?, value FROM json_each(?) AS found
            WHERE NOT EXISTS (SELECT 1 FROM turns WHERE turns.key = found.key)""",
            (last, json.dumps(latest)),
        )
        archive.db.run("INSERT OR REPLACE INTO censuses VALUES (?, ?)", (provider.name, now))


def _turns_since(archive: Archive, provider: Provider, census: str) -> Iterator[tuple[Turn, str]]:
    for path in provider.transcripts():
        with suppress(OSError):  # An import names such a file.
            if not _is_older(os.path.getmtime(path), census):
                found = archive.peek(provider, path)
                yield from ((each, notes["changed_at"]) for each, notes in found if isinstance(each, Turn))


def spans(
    archive: Archive, provider: Provider, keys: list[str], changed_at: str
) -> dict[str, tuple[str, str]]:
    """The earliest and the latest time for each of these turns, whose file last grew at `changed_at`."""
    take_census(archive, provider)
    last = last_census(archive, provider)
    # An older file that no census met was kept elsewhere.
    since = "" if _is_older(datetime.fromisoformat(changed_at).timestamp(), last) else last
    query = "SELECT * FROM undated WHERE key IN (SELECT value FROM json_each(?))"
    noted = {row["key"]: (row["since"], row["until"]) for row in archive.db.run(query, (json.dumps(keys),))}
    return dict.fromkeys(keys, (since, max(since, changed_at))) | noted


def _is_older(seconds: float, census: str) -> bool:
    return bool(census) and seconds < datetime.fromisoformat(census).timestamp() - _SLACK_SECONDS

"""Adding up what was measured, and saying how much of the whole that is."""

from collections import defaultdict
from collections.abc import Callable
from datetime import date, timedelta

from memoryguard_hooks import MemoryGuardError, Provider
from memoryguard_hooks.lifecycle.following import left_unread
from memoryguard_hooks.memory.linked import Projects
from memoryguard_hooks.storage.tables import Row

from .meter import BYTES_PER_TOKEN, COUNTS, Meter

ESTIMATES = (
    "Estimates, at 4 UTF-8 bytes a token. Injected is what our hooks added, counted once. The saving is "
    "against loading all of a project's memories, as they are today, once into each such conversation."
)
_DAY = "date(at, 'localtime')"
_SINCE = "at >= strftime('%Y-%m-%dT%H:%M', :since, 'utc')"


def report(meter: Meter, days: int, provider: str | None, project: str | None) -> Row:
    context, projects = meter.context, Projects(meter.context)
    known = context.plugins.providers()
    if provider and provider not in known:
        raise MemoryGuardError("invalid_argument", f"No such provider. Use one of: {', '.join(known)}.")
    since, chosen = str(date.today() - timedelta(days - 1)), project and projects.require(project)
    cells = [cell | projects.describe(cell["project_ref"]) for cell in _cells(meter, since)]
    cells = [c for c in cells if provider in (None, c["provider"]) and chosen in (None, c["project_ref"])]
    names = {cell["provider"] for cell in cells}
    names |= {name for name, host in known.items() if name == provider or (not provider and host.present())}
    gaps = {name: _gaps(meter, known[name], since) for name in names & known.keys()}

    def grouped(*keys: str) -> list[Row]:
        groups = defaultdict(list)
        for cell in cells:
            groups[tuple(cell[key] for key in keys)].append(cell)
        return [
            dict(zip(keys, values, strict=True)) | _sum(group, any(gaps.get(c["provider"]) for c in group))
            for values, group in sorted(groups.items(), key=lambda item: str(item[0]))
        ]

    by_host = [
        {"provider": name}
        | _sum([cell for cell in cells if cell["provider"] == name], bool(gaps.get(name)))
        | {"gaps": gaps.get(name, [])}
        for name in sorted(names)
    ]
    return {
        "since": since,
        "total": _sum(cells, any(gaps.values())),
        "by_host": by_host,
        "by_project": grouped("project_ref", "project"),
        "by_day": grouped("day"),
        "by_day_and_host": grouped("day", "provider"),
        "estimates": ESTIMATES,
    }


def _cells(meter: Meter, since: str) -> list[Row]:
    """Figures by host, project and day: measured ones, and in rows of their own the estimated."""
    sums = ", ".join(f"sum({name}) AS {name}" for name in COUNTS)
    measured = meter.db.run(
        f"""SELECT provider, project_ref, {_DAY} AS day, count(*) AS replies, {sums},
        sum(input IS NULL OR output IS NULL) AS unmeasured FROM replies WHERE {_SINCE} GROUP BY 1, 2, 3""",
        {"since": since},
    )
    injected = meter.db.run(
        f"""SELECT provider, project_ref, {_DAY} AS day, sum(bytes) AS injected, sum(first) AS openings
        FROM (SELECT *, row_number() OVER (PARTITION BY provider, session ORDER BY at) = 1 AS first
        FROM injections) WHERE {_SINCE} GROUP BY 1, 2, 3""",
        {"since": since},
    )
    size = _memory_bytes(meter)
    return [
        *map(dict, measured),
        *(
            dict(row) | {"all_memories": row["openings"] * size(row["provider"], row["project_ref"])}
            for row in injected
        ),
    ]


def _memory_bytes(meter: Meter) -> Callable[[str, str], int]:
    db, projects = meter.context.db, Projects(meter.context)
    groups = {row[0]: row[1] for row in db.run("SELECT agent_instance_id, share_group_id FROM bindings")}
    sizes = db.run(
        """SELECT share_group_id, project_ref, sum(length(CAST(body AS BLOB))) FROM memories
        WHERE status IN ('active', 'conflicted') GROUP BY 1, 2"""
    )
    return lambda provider, project: sum(
        size
        for group, ref, size in sizes
        if group in (groups.get(provider), "*") and ref in (None, projects.now(project))
    )


def _gaps(meter: Meter, host: Provider, since: str) -> list[str]:
    """Why a host's figures may not be all that it used."""
    if not host.measures_usage:
        return [f"{host.title} records no token counts that we can read."]
    gaps = []
    if behind := sum(map(meter.is_behind, host.transcripts())):
        gaps.append(f"Transcripts not read to their end: {behind}. `memoryguard usage` reads them.")
    query = "SELECT * FROM transcripts WHERE provider = ? AND date(changed_at, 'localtime') >= ?"
    if faulty := sum(bool(left_unread(host, dict(row))) for row in meter.db.run(query, (host.name, since))):
        gaps.append(f"Transcripts with unreadable parts: {faulty}. `memoryguard usage` names them.")
    return gaps


def _sum(cells: list[Row], gaps: bool) -> Row:
    """A measured zero is 0, and what nobody measured is None."""

    def total(name: str) -> int | None:
        values = [cell[name] for cell in cells if cell.get(name) is not None]
        return sum(values) if values else None

    figures = {name: total(name) for name in COUNTS}
    coverage = "partial" if gaps or total("unmeasured") else "complete"
    injected, loaded = total("injected") or 0, total("all_memories") or 0
    return figures | {
        "replies": total("replies") or 0,
        "coverage": coverage if any(value is not None for value in figures.values()) else "unavailable",
        "estimated_injected": injected // BYTES_PER_TOKEN if cells else None,
        "estimated_saving": loaded // BYTES_PER_TOKEN - injected // BYTES_PER_TOKEN if cells else None,
    }

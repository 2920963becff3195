"""One look at the whole: the hosts, what waits for the user, and what memory did this week."""

from ..extension.resources import Tally
from ..governance import checking
from ..memory import deliveries, rules
from ..memory.context import Context
from ..storage import tables
from ..storage.runtime import DAY
from ..storage.schema import had_store
from ..storage.tables import Row
from ..system.errors import MemoryGuardError
from .catalog import operation


@operation("runtime", operator=True)
def status_report(context: Context) -> Row:
    """Give the hosts' states, and count what waits for the user and what memory did in the last 7 days."""
    since = tables.timestamp(-7 * DAY)
    report = {"hosts": context.call("provider_list"), "since": since, "held": {}, "problems": []}
    tallies: list[Tally] = []
    if had_store(context.home):  # Looking must not make the first store.
        try:
            counts = context.call("review_counts", all_projects=True)
            report["held"] = {name: counts[name] for name in ("memories", "rules")}
            core = [*_waiting(counts), unenforced(context), *_week(context, since)]
            tallies = [
                *context.plugins.collect("memoryguard_status", Tally, context=context, since=since),
                *core,
            ]
        except MemoryGuardError as error:
            report["problems"].append(str(error))
    report["problems"] += map(str, context.plugins.failures.values())
    for section in ("waiting", "week"):
        report[section] = {
            each.name: {"count": each.number, "label": each.label, "command": each.command or None}
            for each in tallies
            if each.section == section
        }
    return report


def _waiting(counts: Row) -> list[Tally]:
    lines = (
        ("proposed", "Proposals that need your yes", "memory proposals --all"),
        ("conflicts", "Conflicts", "conflicts list --all"),
        ("quarantined", "Writes held back", "quarantine list --all"),
        ("close_calls", "Close calls, both kept", "conflicts list --all --close-calls"),
    )
    return [Tally("waiting", name, counts[name], label, command) for name, label, command in lines]


def unenforced(context: Context) -> Tally:
    count = len(checking.enforceable(tables.select(context.db, "memories", rules.IN_FORCE)))
    return Tally("waiting", "unenforced", count, "Rules that could stop calls", "rule enforce --all")


def _week(context: Context, since: str) -> list[Tally]:
    saved = """SELECT count(DISTINCT memory_id) FROM decisions WHERE created_at >= ? AND undone_by IS NULL
        AND operation = 'memory_write' AND outcome IN ('created', 'superseded', 'conflicted')"""
    stopped = """SELECT count(DISTINCT session_id || '/' || tool_use_id || '/' || created_at) FROM stops
        WHERE created_at >= ? AND outcome IN ('denied', 'asked')"""
    return [
        Tally("week", "saved", context.db.value(saved, (since,)), "Memories saved", "log"),
        Tally("week", "given", _given(context, since), "Notes given to agents", "why"),
        Tally("week", "stopped", context.db.value(stopped, (since,)), "Calls stopped by rules", "rule stats"),
    ]


def _given(context: Context, since: str) -> int:
    """Rules are left out, since every conversation gets them all."""
    rule_ids = {
        row[0] for row in context.db.run("SELECT memory_id FROM memories WHERE injection_policy = 'always'")
    }
    return sum(
        entry["at"] >= since and entry["memory_id"] not in rule_ids
        for each in deliveries.conversations(context)
        if each["at"] >= since
        for entry in deliveries.given(context, each["agent_instance_id"], each["session_id"])
    )

"""The console's page. What was measured and what is estimated never share a chart or a sum."""

from datetime import date, timedelta
from itertools import cycle
from types import SimpleNamespace
from typing import Any

from memoryguard_hooks import Context
from memoryguard_hooks.storage.tables import Row

from .charts import chart

COUNTS = {"input": "Input", "output": "Output", "cache_read": "Cache read", "cache_write": "Cache write"}
_TONES = ("accent", "good", "other", "warn", "bad")


def _usage(context: Context, query: Any) -> Row:
    span = min(query.number("days", 30), 365)
    report = context.call("usage_report", days=span, project=context.project)
    days = [date.fromisoformat(report["since"]) + timedelta(offset) for offset in range(span)]
    counted = {"": ["input", "output"], "all": list(COUNTS)}.get(query["count"], [query["count"]])
    measured: dict[date, dict[str, int]] = {day: {} for day in days}
    for cell in report["by_day_and_host"]:
        tokens = sum(cell.get(name) or 0 for name in counted if name in COUNTS)
        measured.get(date.fromisoformat(cell["day"]), {})[cell["provider"]] = tokens
    by_day = {date.fromisoformat(cell["day"]): cell for cell in report["by_day"]}
    estimated = {
        day: {name: by_day.get(day, {}).get(f"estimated_{name}") or 0 for name in ("injected", "saving")}
        for day in days
    }
    return {
        "report": report,
        "days": span,
        "counts": COUNTS,
        "measured": chart(measured),
        "estimated": chart(estimated),
        "tones": dict(zip((each["provider"] for each in report["by_host"]), cycle(_TONES))),
    }


def _import(context: Context, form: Any) -> Row:
    context.call("usage_import", background=True)
    return {}


PAGES = [
    SimpleNamespace(
        name="usage",
        title="Token usage",
        template="usage/usage.html",
        view=_usage,
        actions={"import": _import},
        order=80,
    ),
]

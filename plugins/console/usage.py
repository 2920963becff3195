"""Token usage and savings. What was measured and what is estimated never share a chart or a sum."""

from datetime import date, timedelta
from itertools import cycle

from memoryguard_hooks import Context
from memoryguard_hooks.storage.tables import Row

from . import Page
from .charts import chart
from .fields import Fields
from .shared import latest_task

COUNTS = {"input": "Input", "output": "Output", "cache_read": "Cache read", "cache_write": "Cache write"}
_TONES = ("accent", "good", "other", "warn", "bad")


def _usage(context: Context, query: Fields) -> Row:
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
        "task": latest_task(context, "usage_import"),
    }


def _import(context: Context, form: Fields) -> Row:
    context.call("usage_import", background=True)
    return {}


PAGES = [Page("usage", "Token usage", "console/usage.html", _usage, {"import": _import}, order=80)]

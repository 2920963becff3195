"""`memoryguard usage`."""

from typing import Any

import click

from memoryguard_hooks import Context, command, show
from memoryguard_hooks.cli.output import table
from memoryguard_hooks.cli.tasks import run_with_progress
from memoryguard_hooks.lifecycle.following import problem_lines
from memoryguard_hooks.storage.tables import Row

_COLUMNS = {
    "replies": "Replies",
    "input": "Input",
    "output": "Output",
    "cache_read": "Cache read",
    "cache_write": "Cache write",
    "estimated_injected": "Injected (est.)",
    "estimated_saving": "Saving (est.)",
}


def _line(name: str | None, figures: Row) -> list[str]:
    numbers = ("-" if figures[key] is None else f"{figures[key]:,}" for key in _COLUMNS)
    return [name or "(none)", *numbers, figures["coverage"]]


@command("usage")
@click.option("--by", type=click.Choice(["host", "project", "day"]), default="host")
@click.option("--days", type=click.IntRange(1, 3660), default=30, show_default=True)
@click.option("--provider", help="Only this host.")
@click.option("--project", help='Only this project: its name, id or folder, such as ".".')
def usage(context: Context, by: str, **options: Any) -> None:
    """Show the tokens that the hosts' transcripts record."""
    read = run_with_progress(context, "Reading transcripts (MiB)", "usage_import", {}, "usage")
    found = context.call("usage_report", **options)
    rows = [_line(each["provider" if by == "host" else by], each) for each in found[f"by_{by}"]]
    show(
        found | {"problems": read["problems"], "problem_count": read["problem_count"]},
        f"Since {found['since']}:",
        table((by.title(), *_COLUMNS.values(), "Coverage"), [*rows, _line("total", found["total"])], ""),
        *(f"{host['provider']}: {gap}" for host in found["by_host"] for gap in host["gaps"]),
        *problem_lines(read),
        *read["why_skipped"],
        found["estimates"],
        "" if found["on"] else "Measuring is off: `memoryguard config set usage.measure true` resumes it.",
    )

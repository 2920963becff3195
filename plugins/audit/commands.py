"""`scan`, `audit`, `explain` and `open`."""

import os
import sys
from pathlib import Path
from typing import Any

import click

from memoryguard_hooks import Context, command, show
from memoryguard_hooks.cli.output import table
from memoryguard_hooks.operations.arguments import more_hint
from memoryguard_hooks.storage.tables import Row
from memoryguard_hooks.text.tilde import with_home

path_argument = click.argument("path", required=False)


def _call(context: Context, operation: str, path: str | None, **arguments: object) -> Any:
    """Not as a task, since an audit writes nothing."""
    from rich.console import Console

    with Console(stderr=True).status("Reading...") as status:
        context.progress = lambda done, total: status.update(f"Check {done + 1} of {total}...")
        workspace = os.path.abspath(with_home(path)) if path else "."
        return context.call(operation, workspace=workspace, **arguments)


def _where(piece: Row) -> str:
    return f"{piece['place']}:{piece['line']}" if piece["line"] else str(piece["place"])


def _coverage(coverage: Row, gaps: list[Row]) -> list[str]:
    counts = ", ".join(f"{area} {count:,}" for area, count in coverage["covered"].items())
    rest = coverage["not_covered_total"] - len(gaps)
    return [
        f"\nCovered: {counts}.",
        *(f"Not covered: {gap['place']}. {gap['reason']}" for gap in gaps),
        f"Other places not covered: {rest:,}. `memoryguard scan` gives the causes." if rest else "",
    ]


@command("scan")
@path_argument
def scan(context: Context, path: str | None) -> None:
    """List the instruction files and skills that an audit covers, and what it leaves out."""
    summary = _call(context, "scan_summary", path, limit=1000)
    rows = [(file["area"], file["place"]) for file in summary["files"]]
    listing = table(("Kind", "File"), rows, "No instruction file or skill was found.")
    show(summary, listing, *_coverage(summary, summary["not_covered"]))


@command("audit")
@path_argument
@click.option("--offset", type=click.IntRange(0), default=0, help="Skip so many findings; 1,000 are shown.")
def audit(context: Context, path: str | None, offset: int) -> None:
    """Check instruction files, skills, memories and other stored data. Exits 1 on a high finding."""
    result = _call(context, "audit", path, limit=1000, offset=offset)
    rows = []
    for finding in result["findings"]:
        first = finding["evidence"][0]
        where = _where(first) if first["place"] == finding["place"] else finding["place"]
        quoted = f" ({first['quote']})" if 0 < len(first["quote"]) <= 70 else ""
        text = f"{where}: {finding['summary']}{quoted}"
        rows.append((finding["finding_id"], finding["severity"], finding["rule_id"], text))
    counts = ", ".join(f"{count:,} {severity}" for severity, count in result["counts"].items())
    gaps = [gap for gap in result["coverage"]["not_covered"][:10] if gap["area"] != "folders"]
    show(
        result,
        table(("Id", "Severity", "Rule", "Finding"), rows, "No findings."),
        more_hint(result),
        *_coverage(result["coverage"], gaps),
        f"Health score {result['health_score']} of 100 ({counts}).",
        f"For evidence and a repair: memoryguard explain ID{' PATH' if path else ''}" if rows else "",
    )
    sys.exit(1 if result["counts"]["high"] else 0)


@command("explain")
@click.argument("finding_id")
@path_argument
def explain(context: Context, finding_id: str, path: str | None) -> None:
    """Show a finding's evidence, its risk and how to repair it."""
    finding = _call(context, "explain", path, finding_id=finding_id)
    rest = finding["evidence_total"] - len(finding["evidence"])
    show(
        finding,
        f"{finding['rule_id']} ({finding['severity']})\n{finding['place']}: {finding['summary']}",
        "\nEvidence",
        *(f"  {_where(piece)}  {piece['quote']}".rstrip() for piece in finding["evidence"]),
        f"  and {rest:,} more" if rest else "",
        f"\nRisk\n  {finding['impact']}\n\nRepair\n  {finding['repair']}",
    )


@command("open")
@path_argument
@click.option("--no-open", is_flag=True, help="Only print where the report is.")
def open_report(context: Context, path: str | None, no_open: bool) -> None:
    """Audit, and show the result as a self-contained HTML page."""
    import webbrowser

    report = _call(context, "audit_report", path)
    show(report, f"The report is {report['path']}")
    if not no_open and not webbrowser.open(Path(report["path"]).as_uri()):
        click.echo("No browser could be started. Open the file yourself.", err=True)


COMMANDS = [scan, audit, explain, open_report]

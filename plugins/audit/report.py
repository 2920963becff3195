"""The HTML report: one owner-only file a folder, with no script and nothing loaded from elsewhere."""

import zlib
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined

from memoryguard_hooks import Context
from memoryguard_hooks.storage import reports
from memoryguard_hooks.storage.tables import Row, timestamp
from memoryguard_hooks.system.home import write_private

from .findings import shown, totals

MAX_FINDINGS = 1_000
KEPT = 20


def write(context: Context, findings: list[Row], coverage: Row) -> str:
    rules: dict[tuple[str, str], list[Row]] = {}
    for finding in findings[:MAX_FINDINGS]:
        rules.setdefault((finding["severity"], finding["rule_id"]), []).append(shown(context, finding))
    loader = PackageLoader("memoryguard_hooks.templates", "audit")
    pages = Environment(loader=loader, autoescape=True, undefined=StrictUndefined, trim_blocks=True)
    html = pages.get_template("report.html").render(
        **totals(findings),
        rules=list(rules.values()),
        left_out=max(0, len(findings) - MAX_FINDINGS),
        coverage=coverage,
        title=Path(coverage["workspace"] or "No project").name,
        made=timestamp()[:16].replace("T", " "),
    )
    path = reports.folder(context.home) / f"audit-{zlib.crc32(str(coverage['workspace']).encode()):08x}.html"
    Path(context.home).mkdir(0o700, parents=True, exist_ok=True)
    write_private(str(path), html.encode(errors="replace"))
    reports.discard(context.home, keep=KEPT)
    return str(path)

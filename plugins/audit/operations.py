"""The audit's operations. The MCP server imports this at its start, so the rest loads on use."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from memoryguard_hooks import Context, MemoryGuardError, operation
from memoryguard_hooks.governance.screen import screen
from memoryguard_hooks.operations.arguments import Limit, Offset, page
from memoryguard_hooks.storage.tables import Row
from memoryguard_hooks.text.tilde import with_home

if TYPE_CHECKING:
    from .survey import Survey

_LISTED_EVIDENCE = 2
# The places not covered that an agent is given. The user gets all.
_GAPS_IN_AUDIT, _GAPS_IN_SCAN = 10, 100


@contextmanager
def _surveying(context: Context, workspace: str) -> Iterator["Survey"]:
    from .survey import Survey

    try:
        folder = os.path.realpath(os.path.join(context.workspace, with_home(workspace)), strict=True)
    except (OSError, ValueError):
        folder = ""
    if workspace == "." and not context.checkout:
        yield Survey(context, None)
        return
    # An agent learns nothing about other projects, not even which folders exist.
    bound = context.checkout.root if context.checkout and not context.caller.operator else ""
    if not os.path.isdir(folder) or (bound and not Path(folder).is_relative_to(bound)):
        within = " in the open project" if bound else ""
        raise MemoryGuardError("invalid_argument", f"workspace must be the path of a folder{within}.")
    with context.elsewhere(context.workspace if bound else folder) as there:
        there.progress = context.progress
        yield Survey(there, Path(folder))


def _coverage(survey: "Survey", for_agents: int = _GAPS_IN_SCAN) -> Row:
    coverage = survey.coverage()
    del coverage["files"]
    gaps = coverage["not_covered"][: None if survey.context.caller.operator else for_agents]
    return coverage | {"not_covered": screen(survey.context.plugins, gaps)[0]}


@operation("sources", words="scan coverage covered 扫描 覆盖 摘要")
def scan_summary(context: Context, *, workspace: str = ".", limit: Limit = 200, offset: Offset = 0) -> Row:
    """List the instruction files and skills that an audit covers, and say what it leaves out and why."""
    with _surveying(context, workspace) as survey:
        listed = page(survey.coverage()["files"], limit, offset)
        return {"files": screen(context.plugins, listed.pop("items"))[0], **listed, **_coverage(survey)}


@operation("audit", listed=True, words="findings lint health 审计 检查 问题")
def audit(context: Context, *, workspace: str = ".", limit: Limit = 30, offset: Offset = 0) -> Row:
    """Check instruction files, skills, memories and other stored data for faults."""
    from .findings import examine, shown, totals

    with _surveying(context, workspace) as survey:
        findings = examine(survey)
        listed = page(findings, limit, offset)
        brief = [shown(context, finding, _LISTED_EVIDENCE) for finding in listed.pop("items")]
        for finding in [] if context.caller.operator else brief:  # An agent asks for these with `explain`.
            del finding["impact"], finding["repair"]
        coverage = _coverage(survey, _GAPS_IN_AUDIT)
        return {"findings": brief, **totals(findings), **listed, "coverage": coverage}


@operation("audit", listed=True, words="finding evidence repair 解释 证据 修复")
def explain(context: Context, *, finding_id: str, workspace: str = ".") -> Row:
    """Give an audit finding's evidence, impact and repair."""
    from .findings import examine, shown

    with _surveying(context, workspace) as survey:
        for finding in examine(survey, finding_id.strip()):
            if finding["finding_id"] == finding_id.strip():
                return shown(context, finding)
    raise MemoryGuardError(
        "finding_not_found",
        "No finding has that id here. It may have been mended, or be another folder's. Run the audit again.",
    )


@operation("audit", changes=True, operator=True, words="html 审计 报告")
def audit_report(context: Context, *, workspace: str = ".") -> Row:
    """Write an audit as one HTML file in the data directory, and return its path."""
    from .findings import examine, totals
    from .report import write

    with _surveying(context, workspace) as survey:
        findings = examine(survey)
        return {"path": write(context, findings, _coverage(survey)), **totals(findings)}

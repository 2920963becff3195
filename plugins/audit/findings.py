"""Applying the rules, and turning their hits into findings that are safe to show."""

import json
from collections import Counter
from hashlib import sha256
from typing import Any

from memoryguard_hooks import Context
from memoryguard_hooks.governance.screen import mask, masked
from memoryguard_hooks.storage.tables import Row
from memoryguard_hooks.system.errors import explained

from . import SEVERITIES, Hit, Rule, personal
from .survey import Survey

MAX_EVIDENCE = 20
_QUOTE_LENGTH, _SCREENED_LENGTH = 240, 4_000
_WITHHELD = "[withheld: no screening plugin is on to mask secrets]"
_PENALTY = {"high": 20, "medium": 6, "low": 1}


def examine(survey: Survey, wanted: str = "") -> list[Row]:
    """Every finding, the gravest first. Their text is raw until it has been through `shown`.

    With a `wanted` id, only the rules that could have made it are applied.
    """
    context, findings = survey.context, []
    offered: list[Any] = context.plugins.collect("memoryguard_audit_rules", object)
    for done, rule in enumerate(offered):
        context.progress(done, len(offered))
        try:
            if not wanted or wanted.startswith(_id_start(rule)):
                findings += _findings(context, rule, survey)
        except Exception as error:  # noqa: BLE001 - a rule may be a stranger's, and the others go on
            name = rule.rule_id if isinstance(rule, Rule) else f"a {type(rule).__name__}, which is no Rule"
            survey.skip("rules", name, str(explained(error, context.home, f"audit rule {name}")))
    for name, failure in context.plugins.failures.items():
        survey.skip("rules", f"plugin {name}", str(failure))
    return sorted(
        findings, key=lambda each: (SEVERITIES.index(each["severity"]), each["rule_id"], each["place"])
    )


def _id_start(rule: Rule) -> str:
    return f"f_{sha256(rule.rule_id.encode()).hexdigest()[:2]}"


def _findings(context: Context, rule: Rule, survey: Survey) -> list[Row]:
    groups: dict[tuple[str, str], list[Hit]] = {}
    for hit in rule.check(survey):
        groups.setdefault((hit.place, hit.key), []).append(hit)
    findings = []
    for (place, key), hits in groups.items():
        # Masked, so that an id cannot confirm a guess at a secret.
        identity = json.dumps([rule.rule_id, place, key and masked(context.plugins, key)])
        evidence = dict.fromkeys((hit.at or place, hit.line, hit.quote) for hit in hits)
        findings.append(
            {
                "finding_id": _id_start(rule) + sha256(identity.encode()).hexdigest()[:10],
                "rule_id": rule.rule_id,
                "severity": min((hit.severity or rule.severity for hit in hits), key=SEVERITIES.index),
                "place": place,
                "summary": hits[0].summary,
                "evidence": [{"place": at, "line": line, "quote": quote} for at, line, quote in evidence],
                "evidence_total": len(evidence),
                "impact": rule.impact,
                "repair": rule.repair,
            }
        )
    return list({finding["finding_id"]: finding for finding in findings}.values())


def shown(context: Context, finding: Row, pieces: int = MAX_EVIDENCE) -> Row:
    """A finding with secrets and personal data masked. A quote gets its final length only afterwards."""
    plugins = context.plugins
    screened = plugins.implementing("memoryguard_screen")

    def safe(text: str) -> str:
        if len(text) > _SCREENED_LENGTH:  # At a space, since half a secret might not be known for one.
            text = text[:_SCREENED_LENGTH].rpartition(" ")[0] + " …"
        text = masked(plugins, text)
        text = " ".join(mask(text, personal.find(text), 0).split())
        return text if len(text) <= _QUOTE_LENGTH else text[:_QUOTE_LENGTH] + "…"

    def piece(each: Row) -> dict[str, Any]:
        quote = each["quote"] and (safe(each["quote"]) if screened else _WITHHELD)
        return {"place": masked(plugins, each["place"]), "line": each["line"], "quote": quote}

    return finding | {
        "place": masked(plugins, finding["place"]),
        "summary": safe(finding["summary"]),
        "evidence": [piece(each) for each in finding["evidence"][:pieces]],
    }


def totals(findings: list[Row]) -> Row:
    """A rule's findings cost by the root of their number: one habit in fifty files is not fifty faults."""
    kinds = Counter((finding["rule_id"], finding["severity"]) for finding in findings)
    penalty = sum(_PENALTY[severity] * count**0.5 for (_, severity), count in kinds.items())
    counts = {severity: sum(each["severity"] == severity for each in findings) for severity in SEVERITIES}
    return {"health_score": max(0, round(100 - penalty)), "counts": counts}

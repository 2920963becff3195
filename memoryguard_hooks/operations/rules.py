"""Mandatory rules: making them from plain words, previewing packs, feedback and exceptions."""

import re
from collections import Counter
from typing import Literal

from ..governance import authorize, replacing, undo
from ..governance.authorize import whom
from ..governance.ledger import deciding
from ..governance.screen import without_secrets
from ..governance.update import editable
from ..governance.write import write
from ..memory import bindings, projects, records, rules, stops
from ..memory.audience import REACH, Viewer
from ..memory.context import Context
from ..storage import tables
from ..storage.tables import Row, new_id
from ..system.errors import MemoryGuardError
from .arguments import Checks, Note, Priority, Target, entries
from .catalog import operation
from .curation import Ids, memory_merge_safe, memory_merge_safe_preview
from .groups import resolve_group

_EVERYWHERE = (
    r"\b(?:in|for|across|on) (?:all|every|any)(?: of)?(?: my| our)? (?:projects?|repos?|repositor(?:y|ies))\b"
    r"|(?:全|すべての|全ての|どの)(?:プロジェクト|リポジトリ)|(?:所有|全部|任何|每个)的?(?:项目|仓库)"
)
# The rule speaks to that agent, rather than about its files.
_ADDRESSED = (
    r"^(?:(?:in|for|when using) |在 ?)?{0}(?: code)?(?:[,:，：]| (?:should|must)\b| ?(?:では|は|中|里|必须))"
    r"|\bonly (?:in|for) {0}\b"
)


def get_rule(context: Context, memory_id: str) -> Row:
    record = records.get(context, memory_id)
    if record["injection_policy"] != "always":
        raise MemoryGuardError("invalid_argument", f"{memory_id} is an ordinary memory, not a rule.")
    return record


def viewer_of(context: Context, agent: str | None, role: str, project: str | None = None) -> Viewer:
    viewer = context.viewer._replace(role=role)
    if not context.caller.operator and (
        agent not in (None, viewer.agent) or project not in (None, viewer.project)
    ):
        raise MemoryGuardError("admin_scope_required", "Leave agent and project out to see your own rules.")
    if agent:
        group = bindings.group_of(context.db, agent)
        provider = context.db.value("SELECT provider FROM bindings WHERE agent_instance_id = ?", (agent,))
        viewer = viewer._replace(agent=agent, group=group, provider=provider)
    chosen = projects.require(context.db, project) if project else viewer.project
    return (
        viewer if chosen == viewer.project else viewer._replace(project=chosen, enclosing=(), holdings=None)
    )


@operation("rules", changes=True, previews=True, words="mandatory always 规则 创建 强制")
def rule_create_auto(
    context: Context,
    *,
    text: str,
    priority: Priority = 0,
    checks: Checks | None = None,
    project_hint: str | None = None,
) -> Row:
    """Make a mandatory rule for this project, or for the agent or all projects if its words say so.

    checks are as for memory_write."""
    context.take_hint(project_hint)
    words = text[: authorize.MAX_BODY["always"]].strip().lower()
    everywhere = bool(re.search(_EVERYWHERE, words))
    members = resolve_group.run(context)["members"]
    named = [agent for agent in members if re.search(_ADDRESSED.format(re.escape(agent.lower())), words)]
    audience = [
        {"target_type": "agent" if everywhere else "agent_project", "target_id": agent} for agent in named
    ]
    scope = "user" if everywhere else "project"
    result = write(
        context,
        text,
        scope=scope,
        audience=audience,
        injection_policy="always",
        priority=priority,
        checks=checks,
    )
    return {**result, "audience": records.get(context, result["memory_id"])["audience"]}


@operation("rules", words="mandatory pack budget 规则 预览")
def rule_preview(
    context: Context,
    *,
    agent: str | None = None,
    role: Literal["main", "subagent"] = "main",
    project: str | None = None,
) -> Row:
    """Show exactly the rules that a context would get. Only the user can name another agent or project."""
    viewer = viewer_of(context, agent, role, project)
    host = context.plugins.providers().get(viewer.provider)
    unreached = role == "subagent" and host is not None and not host.reaches_subagents
    pack = [] if unreached else rules.pack(context.db, viewer)
    text = rules.render(pack)
    return {
        "rules": [records.short(context, rule) for rule in pack],
        "text": text,
        "budget": rules.budget(text),
        "warnings": ["This host gives no rules to its subagents."] if unreached else rules.warnings(pack),
        "viewer": {name: value for name, value in viewer._asdict().items() if name != "holdings"},
    }


@operation("rules", changes=True, words="规则 反馈")
def rule_feedback(
    context: Context,
    *,
    memory_id: str,
    outcome: Literal["followed", "violated", "not_applicable", "corrected", "exception", "ignored"],
    note: Note = "",
) -> Row:
    """Report how a rule fared. It informs the user, and never changes the rule."""
    with deciding(context, "rule_feedback") as decision:
        get_rule(context, memory_id)
        report = {"feedback_id": new_id("f"), "memory_id": memory_id, "outcome": outcome}
        report |= {"note": without_secrets(context.plugins, note), "agent_instance_id": context.caller.agent}
        stored = decision.put(
            "feedback", {**report, "project_ref": context.project, "created_at": tables.timestamp()}
        )
        decision.explain("feedback", f"Reported as {outcome}.", memory_id)
    return {**stored, "decision_id": decision.id}


@operation("rules", words="statistics 规则 统计 范围")
def rule_scope_stats(context: Context, *, all_projects: bool = False) -> Row:
    """Count the rules by scope, with each one's feedback, how often it has stopped a call, and the budget."""
    found = tables.select(context.db, "memories", f"{rules.IN_FORCE} ORDER BY priority DESC, seq")
    shown = records.visible if all_projects else records.in_view
    items = []
    for rule in (rule for rule in found if shown(context, rule)):
        reports = context.db.run("SELECT outcome FROM feedback WHERE memory_id = ?", (rule["memory_id"],))
        feedback = dict(Counter(report[0] for report in reports))
        reach = {name: rule[name] for name in REACH}
        fired = stops.tally(context, rule["memory_id"]) | {"lifted_until": stops.lifted_until(context, rule)}
        items.append({**records.short(context, rule), **reach, **fired, "feedback": feedback})
    by_scope = dict(Counter(item["scope"] for item in items))
    budget = rules.budget(rules.render(rules.pack(context.db, context.viewer)))
    return {"total": len(items), "by_scope": by_scope, "budget": budget, "rules": items}


@operation("rules", changes=True, previews=True, words="规则 撤销")
def rule_undo(context: Context, *, memory_id: str | None = None, decision_id: str | None = None) -> Row:
    """Undo a decision about a rule, or the last change to one. An agent can undo only its own."""
    if memory_id and not decision_id:
        get_rule(context, memory_id)
        decision_id = context.db.value(
            """SELECT decision_id FROM changes JOIN decisions USING (decision_id) WHERE row_key = ?
            AND undone_by IS NULL AND operation != 'decision_undo' ORDER BY decisions.seq DESC""",
            (memory_id,),
        )
    if not decision_id:
        raise MemoryGuardError(
            "invalid_argument", "Give a decision_id, or the memory_id of a rule with a change to undo."
        )
    return undo.undo_decision(context, decision_id)


@operation("rules", words="规则 合并 预览")
def rule_merge_safe_preview(context: Context, *, memory_ids: Ids) -> Row:
    """Say whether rules can be merged with nothing lost, and which would be kept."""
    ids = [get_rule(context, memory_id)["memory_id"] for memory_id in memory_ids]
    return dict(memory_merge_safe_preview.run(context, memory_ids=ids))


@operation("rules", changes=True, previews=True, words="规则 合并")
def rule_merge_safe(context: Context, *, memory_ids: Ids) -> Row:
    """Merge rules that say the same, if no audience loses one by it."""
    ids = [get_rule(context, memory_id)["memory_id"] for memory_id in memory_ids]
    return dict(memory_merge_safe.run(context, memory_ids=ids))


@operation("rules", changes=True, previews=True, operator=True)
def rule_exception_create(
    context: Context,
    *,
    memory_id: str,
    target: Target,
    reason: Note = "",
    expected_revision: int | None = None,
) -> Row:
    """Exempt an agent, project, provider or role from a rule. To do so again changes nothing."""
    with deciding(context, "rule_exception_create", unless_idle=True) as decision:
        get_rule(context, memory_id)
        rule = editable(context, memory_id, expected_revision)
        entry = authorize.target(context, entries([target])[0] | {"effect": "exclude"})
        same = [
            each for each in rule["audience"] if each["effect"] == "exclude" and whom(each) == whom(entry)
        ]
        if same and "exception_id" in same[0]:
            decision.explain("excepted", "That exception is there already.", memory_id)
            return {**decision.result(), "decision_id": None, "exception_id": same[0]["exception_id"]}
        others = [each for each in rule["audience"] if each not in same]
        exception_id = replacing.exempt(decision, rule | {"audience": others}, [entry])
        project = tables.load(context.db, "projects", entry["target_id"])
        name = project["name"] if project else entry["target_id"]
        decision.explain("excepted", f"Exempted {entry['target_type']} {name}.", memory_id, note=reason)
    return {**decision.result(), "exception_id": exception_id}


@operation("rules", changes=True, previews=True, operator=True)
def rule_exception_revoke(
    context: Context, *, exception_id: str, expected_revision: int | None = None
) -> Row:
    """End an exception, so that the rule applies there again."""
    with deciding(context, "rule_exception_revoke") as decision:
        # A successor inherits its exceptions. The one in use comes last, and is the one reported.
        holding = "instr(audience, ?) ORDER BY status NOT IN ('superseded', 'deleted'), seq"
        holders = tables.select(context.db, "memories", holding, (f'"{exception_id}"',))
        if holders and expected_revision not in [rule["revision"] for rule in holders]:
            records.get(context, holders[-1]["memory_id"], expected_revision)
        for rule in holders:
            ended = [whom(entry) for entry in rule["audience"] if entry.get("exception_id") == exception_id]
            rest = [
                entry
                for entry in rule["audience"]
                if entry["effect"] == "include" or whom(entry) not in ended
            ]
            decision.revise(rule["memory_id"], audience=rest)
        if not decision.touched("memories"):
            raise MemoryGuardError(
                "invalid_argument", "No exception has that id. See `memoryguard memory show ID`."
            )
        decision.explain("unexcepted", f"Ended the exception {exception_id}.", rule["memory_id"])
    return decision.result()

"""The `rule` commands."""

from typing import Any, get_args

import click

from ..governance.checking import confirming
from ..memory.context import Context
from ..memory.fields import TargetType
from ..operations.rules import get_rule
from ..storage.tables import Row
from .asking import preview_option, yes_option
from .checks import allow, check_options, enforce, given_checks, test
from .memory import (
    add_memory,
    all_option,
    group_option,
    not_an_option,
    priority_option,
    reason_option,
    scope_option,
    show_changed,
    show_list,
)
from .output import command, show, table

_TARGET = "TYPE[:ID]"


def _entry(target: str, effect: str) -> Row:
    kind, _, name = target.partition(":")
    if kind not in get_args(TargetType):
        raise click.UsageError(
            f"A target is TYPE[:ID], such as agent:codex. Types: {', '.join(get_args(TargetType))}."
        )
    return {"target_type": kind, "target_id": name, "effect": effect}


@command("add", free_text=True)
@click.argument("text", callback=not_an_option)
@scope_option
@priority_option
@group_option
@click.option("--to", multiple=True, metavar=_TARGET, help="Only for these, such as agent:codex.")
@click.option(
    "--not-to", multiple=True, metavar=_TARGET, help="Not for these, such as runtime_role:subagent."
)
@click.option("--supersedes", metavar="ID", help="The rule that it replaces.")
@check_options
def add(context: Context, to: tuple[str, ...], not_to: tuple[str, ...], **options: Any) -> None:
    """Add a mandatory rule, locked against agents. Where its words are plain, it stops calls too."""
    audience = [_entry(each, "include") for each in to] + [_entry(each, "exclude") for each in not_to]
    checks = given_checks(options)
    if options.pop("confirm") and checks is None:
        from ..matching.deriving import derive

        checks = confirming(derive(options["text"]).checks) or None
    add_memory(context, injection_policy="always", audience=audience, checks=checks, **options)


@command("list")
@all_option
@click.option("--offset", type=click.IntRange(0), default=0)
def list_rules(context: Context, **filters: Any) -> None:
    """List the mandatory rules, and whether each denies calls, asks you to confirm them, or is advice."""
    empty = "No rules here. Add one with `memoryguard rule add TEXT`, or try --all."
    show_list(context, empty, injection_policy="always", limit=1000, **filters)


@command("preview")
@click.option("--provider", "--agent", "agent", help="A host or another bound agent, such as codex.")
@click.option("--role", type=click.Choice(["main", "subagent"]), default="main")
@click.option("--project", help="Its id, name or folder; by default this one.")
def preview(context: Context, **viewer: str | None) -> None:
    """Show exactly the rules that a host, role and project would get."""
    pack = context.call("rule_preview", **viewer)
    used = "Budget: {units} of {max_units} characters, {tokens} of {max_tokens} tokens.".format(
        **pack["budget"]
    )
    show(pack, pack["text"] or "No rule applies.", used, *pack["warnings"])


@command("except")
@click.argument("memory_id", metavar="[ID]", required=False)
@click.argument("target", metavar=f"[{_TARGET}]", default="project")
@reason_option
@click.option("--revoke", metavar="EXCEPTION_ID", help="End an exception instead.")
def make_exception(
    context: Context, memory_id: str | None, target: str, reason: str | None, revoke: str | None
) -> None:
    """Exempt a target, by default this project, from the rule ID."""
    if bool(memory_id) == bool(revoke):
        raise click.UsageError("Give either a rule's id or --revoke.")
    if revoke:
        show_changed(context.call("rule_exception_revoke", exception_id=revoke))
    else:
        result = context.call(
            "rule_exception_create", memory_id=memory_id, target=_entry(target, "exclude"), reason=reason
        )
        show(
            result, f"{result['reason']} To end it: memoryguard rule except --revoke {result['exception_id']}"
        )


@command("stats")
def stats(context: Context) -> None:
    """Show how often each rule has stopped a call, and how agents say it has fared."""
    result = context.call("rule_scope_stats")
    rows = [
        (
            rule["memory_id"],
            rule["enforcement"] + " (lifted)" * bool(rule["lifted_until"]),
            _counts(rule["outcomes"]),
            _counts(rule["feedback"]),
            rule["body"],
        )
        for rule in result["rules"]
    ]
    show(result, table(("Id", "Enforcement", "Calls", "Feedback", "Rule"), rows, "No rules here."))


def _counts(counted: dict[str, int]) -> str:
    return ", ".join(f"{name} {count}" for name, count in counted.items()) or "none"


@command("remove")
@click.argument("memory_id", metavar="ID")
@preview_option
@yes_option
def remove(context: Context, memory_id: str, preview: bool, yes: bool) -> None:
    """Delete a rule, with its checks. It can be restored."""
    get_rule(context, memory_id)
    show_changed(context.call("memory_delete", memory_id=memory_id, preview=preview))


_SUBCOMMANDS = [add, list_rules, test, enforce, allow, remove, preview, make_exception, stats]
_HELP = """Add and see mandatory rules, which reach every context whole and can stop calls that break them.

A rule is a memory: change its words with `memoryguard memory edit`.
"""
COMMANDS = [click.Group("rule", _SUBCOMMANDS, help=_HELP)]

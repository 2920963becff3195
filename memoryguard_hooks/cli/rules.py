"""The `rule` commands."""

from typing import Any

import click

from ..context import Context
from ..storage.tables import Row
from .memory import add_memory, all_option, group_option, priority_option, scope_option, show_list
from .output import command

_TARGET = "TYPE[:ID]"


def _entry(target: str, effect: str) -> Row:
    kind, _, name = target.partition(":")
    return {"target_type": kind, "target_id": name, "effect": effect}


@command("add", free_text=True)
@click.argument("text")
@scope_option
@priority_option
@group_option
@click.option("--to", multiple=True, metavar=_TARGET, help="Only for these, such as agent:codex.")
@click.option(
    "--not-to", multiple=True, metavar=_TARGET, help="Not for these, such as runtime_role:subagent."
)
@click.option("--supersedes", metavar="ID", help="The rule that it replaces.")
def add(context: Context, to: tuple[str, ...], not_to: tuple[str, ...], **options: Any) -> None:
    """Add a mandatory rule, locked against agents."""
    audience = [_entry(each, "include") for each in to] + [_entry(each, "exclude") for each in not_to]
    add_memory(context, injection_policy="always", audience=audience, **options)


@command("list")
@all_option
@click.option("--offset", type=click.IntRange(0), default=0)
def list_rules(context: Context, **filters: Any) -> None:
    """List the mandatory rules."""
    empty = "No rules here. Add one with `memoryguard rule add TEXT`, or try --all."
    show_list(context, empty, injection_policy="always", limit=1000, **filters)


COMMANDS = [click.Group("rule", [add, list_rules], help="Mandatory rules, which reach every context whole.")]

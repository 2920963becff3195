"""Showing a change before it is made: `--preview`, and the question in a terminal."""

import sys
from collections.abc import Callable, Iterable
from typing import Any

import click

from ..memory.context import Context
from ..storage.tables import Row
from ..system.errors import MemoryGuardError
from .output import printable, wants_json

_SHOWN = 20

yes_option = click.option("--yes", is_flag=True, help="In a terminal, skip the question.")
preview_option = click.option("--preview", is_flag=True, help="Show what would happen, and keep nothing.")


def may_ask(yes: bool) -> bool:
    return not (yes or wants_json()) and sys.stdin.isatty()


def ask(lines: Iterable[str], question: str) -> None:
    """Show what is at stake, and abort unless the answer is yes."""
    for line in lines:
        click.echo(printable(line), err=True)
    click.confirm(question, abort=True, err=True)


def effect_lines(result: Row) -> list[str]:
    lines = [f"- {effect['text']}" for effect in result.get("effects", [])]
    return lines[:_SHOWN] + [f"- And {len(lines) - _SHOWN:,} more; --preview --json lists all."] * (
        len(lines) > _SHOWN
    )


def confirmed(
    context: Context,
    operation: str,
    *,
    yes: bool,
    preview: bool,
    as_shown: Callable[[Row], Row] = lambda rehearsal: {},
    lines: Callable[[Row], list[str]] = lambda rehearsal: [rehearsal["reason"], *effect_lines(rehearsal)],
    **arguments: Any,
) -> Row:
    """Run a change. In a terminal it is rehearsed first, and made only after a yes to what that showed.

    `as_shown` gives the arguments that hold the real change to the rehearsal, and `lines` what is shown.
    """
    if preview or not may_ask(yes):
        return dict(context.call(operation, **arguments, preview=preview))
    rehearsal = context.call(operation, **arguments, preview=True)
    blockers = [f"Cannot be undone: {each['reason']}" for each in rehearsal.get("blocked", [])]
    ask(filter(None, [*lines(rehearsal), *blockers]), "Go on with the rest?" if blockers else "Go on?")
    with context.db.transaction():
        result = dict(context.call(operation, **arguments | as_shown(rehearsal)))
        if result["effects"] != rehearsal["effects"]:
            raise MemoryGuardError(
                "revision_conflict",
                "Nothing was done: memory has changed since you were asked. Run it again.",
            )
    return result

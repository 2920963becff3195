"""A read-only audit of what agents are told. Other plugins import `Rule` and `Hit` from here."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any, NamedTuple

from memoryguard_hooks import ShellCommand, hookimpl, hookspec

if TYPE_CHECKING:
    import click

    from memoryguard_hooks import Context, Operation

    from .survey import Survey

SEVERITIES = ("high", "medium", "low")


class Hit(NamedTuple):
    """One piece of evidence. Hits with the same `place` and `key` make one finding, and give it its id.

    So leave out of both whatever an unrelated edit would change, such as a line number. `at` is where
    the `quote` is from, if that is not the `place`.
    """

    place: str
    summary: str
    quote: str = ""
    line: int | None = None
    key: str = ""
    at: str = ""
    severity: str = ""


class Rule(NamedTuple):
    """`check` looks at a survey and changes nothing. `impact` and `repair` are what `explain` says."""

    rule_id: str
    severity: str
    check: Callable[[Survey], Iterable[Hit]]
    impact: str
    repair: str


def rule(rule_id: str, severity: str, impact: str, repair: str) -> Callable[..., Rule]:
    """Make a `Rule` of the check below it."""
    return lambda check: Rule(rule_id, severity, check, impact, repair)


class Specs:
    @hookspec
    def memoryguard_audit_rules(self) -> list[Rule] | None:
        """Return more rules for `audit`."""


@hookimpl
def memoryguard_hookspecs() -> list[object]:
    return [Specs]


@hookimpl
def memoryguard_audit_rules() -> list[Rule]:
    from . import instructions, library, memories, references, skills, stores

    declared = (vars(module).values() for module in (instructions, references, skills, memories, library))
    return [each for values in declared for each in values if isinstance(each, Rule)] + stores.RULES


@hookimpl
def memoryguard_operations() -> list[Operation]:
    from memoryguard_hooks.operations import declared_in

    from . import operations

    return declared_in(operations)


@hookimpl
def memoryguard_commands() -> list[click.Command]:
    from memoryguard_hooks import help_section

    from .commands import COMMANDS

    return help_section("Audit", *COMMANDS)


@hookimpl
def memoryguard_shell_commands() -> list[ShellCommand]:
    """None is safe: the user's audit reads files, and quotes memories, that an agent's does not."""
    tools = {"audit": "audit", "open": "audit", "explain": "explain", "scan": "scan_summary"}
    return [ShellCommand(name, tool=tool) for name, tool in tools.items()]


@hookimpl
def memoryguard_sweep(context: Context, apply: bool) -> dict[str, int]:
    from memoryguard_hooks.storage import reports

    return {"audit reports": reports.discard(context.home, apply=apply)}


@hookimpl
def memoryguard_on_purge(context: Context) -> None:
    """A report can quote any memory."""
    from memoryguard_hooks.storage import reports

    reports.discard(context.home)


@hookimpl(optionalhook=True)
def memoryguard_pages() -> list[Any]:
    from .pages import PAGES

    return PAGES

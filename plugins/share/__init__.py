"""A team's memories, in the folder `.memoryguard/memories` of its repository."""

from __future__ import annotations

from memoryguard_hooks import Context, Event, hookimpl
from memoryguard_hooks.memory import team
from memoryguard_hooks.system.hints import TYPE_CHECKING, Any

from . import watching

if TYPE_CHECKING:
    import click

    from memoryguard_hooks import BackupPart, Operation, Tally


@hookimpl
def memoryguard_keep_up(context: Context) -> None:
    watching.keep_up(context)


@hookimpl
def memoryguard_on_start(context: Context, event: Event) -> None:
    if event.kind == "session" and context.checkout and not context.probe:
        watching.remind(context, context.checkout.root)


@hookimpl
def memoryguard_on_split(context: Context, source: str, target: str) -> None:
    """The checkout has the same files as before, so what the user said of them holds."""
    from . import state

    if (given := state.consent(context.db, source)).answer and not state.consent(context.db, target).answer:
        state.save_consent(context.db, target, given)


@hookimpl
def memoryguard_on_purge(context: Context) -> None:
    """Every file is judged again, since one may be a version of what is purged."""
    again = "UPDATE places SET state = json_remove(state, '$.stamp', '$.files') WHERE place = ?"
    for (place,) in context.db.run("SELECT place FROM places WHERE instr(place, ?) = 1", (team.PLACES,)):
        context.db.run(again, (place,))


@hookimpl
def memoryguard_hint(context: Context, topic: str) -> str | None:
    hints = {
        "purged": f"A repository's {watching.FOLDER} and its history, if it was shared: "
        "`memoryguard share status`.",
        "restored": "A team's memories are served again after `memoryguard share accept` in its repository.",
    }
    is_used = topic in hints and context.db.value("SELECT 1 FROM places WHERE place GLOB 'share:*'")
    # Sharing takes no yes, so a purge also looks for the files.
    return hints[topic] if is_used or (topic == "purged" and _has_files(context)) else None


def _has_files(context: Context) -> bool:
    from memoryguard_hooks.memory.projects import folder_of

    roots = [folder_of(context.db, row[0]) for row in context.db.run("SELECT project_ref FROM projects")]
    return any(map(watching.listing, filter(None, [context.checkout and context.checkout.root, *roots])))


@hookimpl
def memoryguard_backup_parts() -> list[BackupPart]:
    from memoryguard_hooks import BackupPart

    from .restoring import prepare

    return [BackupPart("share", [], prepare=prepare)]


@hookimpl(optionalhook=True)
def memoryguard_status(context: Context) -> list[Tally]:
    if not (context.checkout and watching.listing(context.checkout.root)):
        return []
    from .reporting import tallies

    return tallies(context, context.checkout.root)


@hookimpl
def memoryguard_operations() -> list[Operation]:
    from memoryguard_hooks.operations import declared_in

    from . import operations

    return declared_in(operations)


@hookimpl
def memoryguard_commands() -> list[click.Command]:
    from memoryguard_hooks import help_section

    from .commands import share

    return help_section("Sharing", share)


@hookimpl(optionalhook=True)
def memoryguard_pages() -> list[Any]:
    from .pages import PAGES

    return PAGES

"""Token usage, measured from the hosts' own transcripts."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from memoryguard_hooks import Context, Event, Setting, hookimpl

from .meter import MEASURE, Meter

if TYPE_CHECKING:
    import click

    from memoryguard_hooks import BackupPart, Operation, StoreFile


@hookimpl
def memoryguard_on_stop(context: Context, event: Event) -> None:
    provider = context.plugins.provider(context.caller.provider)
    if provider and provider.measures_usage and not context.probe:
        with Meter(context) as meter:
            meter.after_stop(provider, event)


@hookimpl
def memoryguard_backup_parts(context: Context) -> list[BackupPart]:
    from memoryguard_hooks import BackupPart

    from .restoring import merge

    return [BackupPart("usage", memoryguard_store_files(context), merge)]


@hookimpl
def memoryguard_store_files(context: Context) -> list[StoreFile]:
    from memoryguard_hooks import StoreFile

    # Not derived: hosts delete their old transcripts.
    return [StoreFile(Meter(context).path, Meter.migrations)]


@hookimpl
def memoryguard_sweep(context: Context, apply: bool) -> dict[str, int] | None:
    with Meter(context) as meter:
        return {"usage bookmarks of deleted transcripts": meter.forget_gone(apply)} if meter.exists else None


@hookimpl
def memoryguard_operations() -> list[Operation]:
    from memoryguard_hooks.operations import declared_in

    from . import operations

    return declared_in(operations)


@hookimpl
def memoryguard_commands() -> list[click.Command]:
    from memoryguard_hooks import help_section

    from .commands import usage

    return help_section("Code, documents and conversations", usage)


@hookimpl
def memoryguard_settings() -> list[Setting]:
    return [MEASURE]


@hookimpl(optionalhook=True)
def memoryguard_pages() -> list[Any]:
    from .pages import PAGES

    return PAGES

"""Japanese statutes, by article. Every command imports this, so the rest loads on use."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from memoryguard_hooks import BackupPart, Scope, ShellCommand, StoreFile, hookimpl

if TYPE_CHECKING:
    import click

    from memoryguard_hooks import Context, Operation


@hookimpl
def memoryguard_operations() -> list[Operation]:
    from memoryguard_hooks.operations import declared_in

    from . import keeping, reading

    return declared_in(reading, keeping)


@hookimpl
def memoryguard_commands() -> list[click.Command]:
    from memoryguard_hooks import help_section

    from .commands import law

    return help_section("Other clients", law)


@hookimpl
def memoryguard_shell_commands() -> list[ShellCommand]:
    return [
        ShellCommand("law"),
        ShellCommand("law list", "nothing", ("--offset",), True),
        ShellCommand("law search", "nothing", ("--law", "--limit"), True, "law_search"),
        ShellCommand("law show", "nothing", ("--offset",), True, "law_get"),
    ]


@hookimpl(optionalhook=True)
def memoryguard_scopes() -> list[Scope]:
    return [Scope("law:read", "Search and read the statutes on this machine.", ("law_search", "law_get"))]


@hookimpl(optionalhook=True)
def memoryguard_pages() -> list[Any]:
    from .pages import PAGES

    return PAGES


@hookimpl
def memoryguard_backup_parts(context: Context) -> list[BackupPart]:
    from .store import merge

    return [BackupPart("statutes", memoryguard_store_files(context), merge)]


@hookimpl
def memoryguard_store_files(context: Context) -> list[StoreFile]:
    """Not derived: the files that were added need not be kept."""
    from .store import MIGRATIONS, path

    return [StoreFile(path(context), MIGRATIONS)]

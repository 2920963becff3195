"""Encrypted vaults, and read-only access to them without the password.

It declares no operation, so the ordinary MCP server, hooks, the console and the portal have no way in.
"""

import click

from memoryguard_hooks import BackupPart, Context, StoreFile, help_section, hookimpl

from .layout import Layout
from .unattended_commands import MCP, UNATTENDED
from .vault_commands import VAULT


@hookimpl
def memoryguard_commands() -> list[click.Command]:
    return help_section("Secrets", VAULT, UNATTENDED, MCP)


@hookimpl
def memoryguard_backup_parts(context: Context) -> list[BackupPart]:
    """Nothing of unattended access, nor its log: a restored vault opens with its password alone."""
    from .restoring import clash, merge, prepare

    layout = Layout(context.home)
    files = (layout.wrapping_as_named, layout.contents)
    return [BackupPart("vault", files, merge, prepare, clash)]


@hookimpl
def memoryguard_store_files(context: Context) -> list[StoreFile]:
    layout = Layout(context.home)
    return [layout.contents, layout.audit] if layout.password_wrapping.exists() else []

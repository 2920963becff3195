"""Encrypted vaults, and read-only access to them without the password.

It declares no operation, so the ordinary MCP server, hooks, the console and the portal have no way in.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from memoryguard_hooks import hookimpl

if TYPE_CHECKING:
    import click

    from memoryguard_hooks import Context, StoreFile


@hookimpl
def memoryguard_commands() -> list[click.Command]:
    from memoryguard_hooks import help_section

    from .unattended_commands import MCP, UNATTENDED
    from .vault_commands import VAULT

    return help_section("Secrets", VAULT, UNATTENDED, MCP)


@hookimpl
def memoryguard_store_files(context: Context) -> list[StoreFile]:
    from .layout import Layout

    layout = Layout(context.home)
    return [layout.contents, layout.audit] if layout.password_wrapping.exists() else []

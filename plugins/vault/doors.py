"""What the commands share. Every `memoryguard` command imports this, so cryptography loads only on use."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import AbstractContextManager, closing, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

import click

from memoryguard_hooks import Context
from memoryguard_hooks.text.tilde import with_home

from . import inputs
from .layout import Layout

if TYPE_CHECKING:
    from .editing import Editor
    from .master import Owner

KEEP_THE_CODE = (
    "It is shown only now. Write it down, away from this machine: it opens the vault and its backups without "
    "the password."
)
NO_CODE = "There is no recovery code. `memoryguard vault recovery-code` makes one."
name_option = click.option("--name", help="What to call this device; by default its host name.")


def absolute(_: click.Context, __: click.Parameter, path: str | None) -> Path | None:
    """Links are left unresolved, to be refused. A host's configuration has no shell to expand `~`."""
    return None if path is None else Path(os.path.abspath(with_home(path)))


def device_name(given: str | None) -> str:
    from .editing import valid_name
    from .master import machine_name

    return valid_name(machine_name() if given is None else given)


def ready(context: Context) -> Layout:
    """Fail for want of the extra or of a vault, before anything is asked."""
    from . import key_file

    layout = Layout(context.home)
    key_file.load(layout)
    return layout


def unlocked(context: Context) -> tuple[Layout, Owner]:
    from . import master

    layout = ready(context)
    return layout, master.unlock(layout, inputs.hidden("Vault password"))


def opened(context: Context) -> AbstractContextManager[Editor]:
    return editing(unlocked(context)[1])


@contextmanager
def editing(owner: Owner) -> Iterator[Editor]:
    from . import enrolment
    from .editing import Editor

    with closing(Editor(owner)) as editor:
        editor.tidy()
        yield editor
    if enrolment.is_behind(owner.layout, owner):
        click.echo(
            "Warning: grants cannot read what is under the newest key. Run `memoryguard unattended resume`.",
            err=True,
        )

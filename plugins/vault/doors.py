"""What the commands share. Every `memoryguard` command imports this, so cryptography loads only on use."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

import click

from memoryguard_hooks import Context
from memoryguard_hooks.text.tilde import with_home

from . import inputs
from .layout import Layout

if TYPE_CHECKING:
    from .contents import Contents
    from .crypto import Keys


def absolute(_: click.Context, __: click.Parameter, path: str | None) -> Path | None:
    """Links are left unresolved, to be refused. A host's configuration has no shell to expand `~`."""
    return None if path is None else Path(os.path.abspath(with_home(path)))


def ready(context: Context) -> Layout:
    """Fail for want of the extra or of a vault, before anything is asked."""
    from . import master

    layout = Layout(context.home)
    master.load(layout)
    return layout


def unlocked(context: Context) -> tuple[Layout, Keys]:
    from . import master

    layout = Layout(context.home)
    return layout, master.load(layout).open(inputs.hidden("Vault password"))


@contextmanager
def opened(context: Context) -> Iterator[Contents]:
    from .contents import Contents

    with closing(Contents(*unlocked(context))) as contents:
        yield contents

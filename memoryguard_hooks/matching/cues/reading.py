"""The files that a call opens or changes."""

from __future__ import annotations

import os
from collections.abc import Iterator

from ...system.hints import TYPE_CHECKING
from ..edits import Change, is_a_name
from ..paths import Target
from .moment import MAX_FILES, PRINTERS, Moment

if TYPE_CHECKING:
    from ...text.shell import Command


def files(moment: Moment) -> list[Target]:
    if moment.files is None:
        read = [path for command in moment.readers[:MAX_FILES] for path in _read_by(command)]
        paths = filter(is_a_name, dict.fromkeys([*moment.named, *read][:MAX_FILES]))
        moment.files = [Target(path, Change(path), moment.call.root) for path in paths]
    return moment.files


def _read_by(command: Command) -> Iterator[str]:
    from ..arguments import Arguments

    given = Arguments(command.words[:MAX_FILES])
    has_script = command.program not in PRINTERS and not given.values("-e", "-f")
    for word in given.operands[has_script:]:
        path = os.path.join(command.cwd, word)
        # The tables do not know every option of a search, so only the disk can tell its files.
        if (
            os.path.isfile(path)
            if "grep" in given.program or given.program == "rg"
            else not os.path.isdir(path)
        ):
            yield path

"""Which rules a call breaks: those of its own project, and of any other checkout that it acts in."""

from __future__ import annotations

import os
from collections.abc import Container
from typing import TYPE_CHECKING

from ..matching.calls import Call
from ..memory import checkouts, projects, records, rules
from ..memory.rules import Breach

if TYPE_CHECKING:
    from ..memory.audience import Viewer
    from ..storage.database import Database
    from ..storage.tables import Row
    from ..text.shell import Command

_MAX_FOLDERS = 50  # Of one call, that are looked at for another checkout.


def of(
    db: Database, viewer: Viewer, call: Call, reaching: list[Row], done: Container[str] = ()
) -> list[Breach]:
    """Each rule once. `reaching` are the viewer's rules where it is, and `done` the `steps` taken."""
    found = _broken(reaching, call, done)
    for checkout, part in _parts_elsewhere(call).items():
        there = rules.reaching(db, viewer._replace(project=projects.find(db, checkout)))
        found += _broken(there, part, done)
    return list({each.rule["memory_id"]: each for each in reversed(found)}.values())[::-1]


def _broken(candidates: list[Row], call: Call, done: Container[str]) -> list[Breach]:
    if not (checked := list(filter(records.stopping, candidates))):
        return []
    from ..matching.checks import breaks

    found = []
    for rule in checked:
        if broken := [
            check for check in rule["checks"] if check.get("after") not in done and breaks(check, call)
        ]:
            found.append(Breach(rule, min(broken, key=lambda check: check["action"] != "deny")))
    return found


def _parts_elsewhere(call: Call) -> dict[checkouts.Checkout, Call]:
    """What the call does in each other repository or worktree, with paths taken from that one's root."""
    commands = [(_folder(command), command) for command in call.commands]
    writes = [(os.path.dirname(write.path), write) for write in call.writes]
    folders = list(dict.fromkeys(folder for folder, _ in (*commands, *writes) if folder != call.root))
    places = {folder: checkouts.locate(folder) for folder in folders[:_MAX_FOLDERS]}
    parts = {}
    for checkout in {
        each for each in places.values() if each and each.git_directory and each.root != call.root
    }:
        parts[checkout] = part = Call(call.event._replace(command=""), checkout.root)
        part.commands = [command for folder, command in commands if places.get(folder) == checkout]
        part.writes = [write for folder, write in writes if places.get(folder) == checkout]
    return parts


def _folder(command: Command) -> str:
    moved = command.program == "git" and command.words[1:2] == ["-C"]
    return os.path.join(command.cwd, *command.words[2:3]) if moved else command.cwd

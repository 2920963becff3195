"""Which rules a call breaks: those of its own project, and of any other checkout that it acts in."""

from __future__ import annotations

import os
from collections.abc import Container

from ..matching.calls import Call
from ..memory import checkouts, projects, records, rules
from ..memory.rules import Breach
from ..system.hints import TYPE_CHECKING
from .places import holds

if TYPE_CHECKING:
    from ..matching.edits import Change
    from ..memory.audience import Viewer
    from ..storage.database import Database
    from ..storage.tables import Row
    from ..text.shell import Command

_MAX_FOLDERS = 50  # Of one call, that are looked at for another checkout.


def of(
    db: Database,
    viewer: Viewer,
    call: Call,
    reaching: list[Row],
    done: Container[str] = (),
) -> list[Breach]:
    """Each rule once. `reaching` are the viewer's rules where it is, and `done` the `steps` taken."""
    parts, own = _parts_elsewhere(call), call
    # What runs in a repository outside this one answers to that one's rules, which include every project's.
    outside = [part for checkout, part in parts.items() if not holds([call.root], checkout.root)]
    if foreign := {command for part in outside for command in part.commands}:
        own = _part(call, call.root, [each for each in call.commands if each not in foreign], call.writes)
    found = _broken([rule for rule in reaching if rule["project_ref"] not in viewer.enclosing], own, done)
    # An enclosing project's paths start from its own top.
    here = checkouts.locate(call.root) if viewer.enclosing else None
    for project, top in projects.enclosing(db, here).items() if here else ():
        theirs = [rule for rule in reaching if rule["project_ref"] == project]
        found += _broken(theirs, _part(call, top, own.commands, own.writes), done)
    for checkout, part in parts.items():
        holdings = viewer.holdings and viewer.holdings.at(checkout.root)
        visitor = viewer._replace(project=projects.find(db, checkout), enclosing=(), holdings=holdings)
        there = rules.reaching(db, visitor)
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
    writes = [(each.path if each.removes else os.path.dirname(each.path), each) for each in call.writes]
    folders = list(dict.fromkeys(folder for folder, _ in (*commands, *writes) if folder != call.root))
    places = {folder: checkouts.locate(folder) for folder in folders[:_MAX_FOLDERS]}
    return {
        checkout: _part(
            call,
            checkout.root,
            [command for folder, command in commands if places.get(folder) == checkout],
            [write for folder, write in writes if places.get(folder) == checkout],
        )
        for checkout in set(places.values())
        if checkout and checkout.git_directory and checkout.root != call.root
    }


def _part(call: Call, root: str, commands: list[Command], writes: list[Change]) -> Call:
    part = Call(call.event._replace(command=""), root)
    part.commands, part.writes = commands, writes
    return part


def _folder(command: Command) -> str:
    """Where it runs, or where git is told to. After the subcommand, `-C` means other things."""
    folder, words = command.cwd, command.words[1:20] if command.program == "git" else []
    while words[1:] and words[0].startswith("-"):
        folder = os.path.join(folder, words[1]) if words[0] == "-C" else folder
        words = words[2:] if words[0] in ("-C", "-c") else words[1:]
    return folder

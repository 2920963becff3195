"""The instruction files that setup offers to take in: this project's, and the hosts' own."""

import os
from itertools import count
from pathlib import Path

from ..extension.resources import Taken
from ..hosts.provider import Provider
from ..hosts.setup import Setup
from ..memory import bindings, records
from ..memory.checkouts import Checkout
from ..memory.context import Context
from ..storage.schema import had_store
from ..system.home import write_private
from ..text.instructions import folder_of
from ..text.tilde import with_home
from ..transfer import following
from ..transfer.finding import notes_under
from .footprints import digest
from .status import state_folder
from .taking import Found, Intake, sift

_NOT_THE_PROJECTS = {"site-packages", "vendor", "third_party", "fixtures", "testdata"}
MAX_FOLDERS = 20_000
_IMPORTED = f"""SELECT DISTINCT json_extract(value, '$.file') FROM memories, json_each(provenance)
    WHERE instr(provenance, '"file"') AND status NOT IN {records.RETIRED}
    AND (project_ref IS NULL OR project_ref = ?) AND json_extract(value, '$.file') IS NOT NULL"""


def waiting(context: Context, hosts: list[Provider]) -> tuple[list[Found], list[str]]:
    """The files that are still to be taken in, and why each of the others cannot be."""
    found = [Found(path, "", host.name) for host in hosts for path in _of_host(context, host)]
    skipped: list[str] = []
    if checkout := context.checkout:
        for path in _of_project(checkout, skipped):
            if Path(os.path.realpath(path)).is_relative_to(checkout.root):
                found.append(Found(path, checkout.root))
            else:
                skipped.append(f"{path} is a link that leaves the project. To take it in: memoryguard import")
    # People link one host's file to another's. The real one keeps its name.
    distinct: dict[str, Found] = {}
    for each in sorted(found, key=lambda each: os.path.islink(each.path)):
        distinct.setdefault(os.path.realpath(each.path), each)
    known = _known(context)
    new, broken = sift(
        each for real, each in distinct.items() if real not in known or _mark(context, each).exists()
    )
    return new, skipped + broken


def take_in(context: Context, found: list[Found]) -> Taken:
    intake = Intake(context)
    for each in intake.through(found):
        if each.host and not bindings.current(context.db, each.host):
            intake.skipped.append(f"{each.path}: its host is not set up.")
            continue
        write_private(str(mark := _mark(context, each)), b"")
        if os.path.realpath(each.path) not in intake.read:  # An earlier one may have included it.
            intake.take(each)
        mark.unlink(missing_ok=True)
    return intake.taken()


def _mark(context: Context, found: Found) -> Path:
    """It stays if setup is stopped halfway through the file, which would else pass for taken in."""
    return Path(state_folder(context.home), "taken", f"{digest(found.path)[:16]}.begun")


def _known(context: Context) -> set[str]:
    """The files that memory follows by itself, and those that the user imported as a copy."""
    if not had_store(context.home):
        return set()
    names = [row[0] for row in context.db.run(_IMPORTED, (context.project,))]
    root = context.checkout.root if context.checkout else ""
    paths = (os.path.join(root, with_home(name)) for name in names + following.names(context))
    return set(map(os.path.realpath, paths))


def _of_host(context: Context, host: Provider) -> list[str]:
    """The files that get our redirect rules are the ones that a host loads in every project."""
    files = Setup(host, context.home, context.workspace).files()
    loaded = [file.path for file in files if file.format == "markdown" and os.path.lexists(file.path)]
    rules = notes_under(os.path.join(host.config_folder(), "rules"), [])
    return loaded + sorted(path for path in rules if path.endswith((".md", ".mdc")))


def _of_project(checkout: Checkout, skipped: list[str]) -> list[str]:
    entered = count(1)

    def enters(path: str) -> bool:
        below = Path(path).relative_to(checkout.root)
        if os.path.islink(path) and folder_of(f"{below}/a.md") is not None:
            skipped.append(f"{path} is a link to a folder. To take it in: memoryguard import")
        # Outside git, the folder may be one such as Downloads, whose subfolders have nothing to do with it.
        is_own = bool(checkout.git_directory) or below.parts[0].startswith(".")
        return is_own and below.name not in _NOT_THE_PROJECTS and next(entered) <= MAX_FOLDERS

    found = [path for path in notes_under(checkout.root, [], enters) if folder_of(path) is not None]
    if next(entered) > MAX_FOLDERS + 1:
        skipped.append(f"Only the first {MAX_FOLDERS:,} folders of {checkout.root} were looked at.")
    return sorted(found, key=lambda path: (path.count(os.sep), path))

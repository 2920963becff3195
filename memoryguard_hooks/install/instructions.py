"""Finding the instruction files that setup offers to take in: this project's, and the hosts' own."""

import contextlib
import os
from collections.abc import Iterator
from pathlib import Path

from ..hosts.provider import Provider
from ..hosts.setup import Setup
from ..memory.checkouts import Checkout
from ..memory.context import Context
from ..text.ignoring import Ignores
from .taken import Found, Register

_NAMES = {"AGENTS.md", "AGENTS.override.md", "CLAUDE.md", "CLAUDE.local.md", ".cursorrules"}
_HOST_FOLDERS = (".claude", ".cursor", ".trae")
_NOT_THE_PROJECTS = {"node_modules", "site-packages", "vendor", "third_party", "fixtures", "testdata"}
MAX_FOLDERS = 20_000


def register(context: Context) -> Register:
    return Register(context, "instructions")


def waiting(context: Context, hosts: list[Provider]) -> tuple[list[Found], list[str]]:
    """The files that are still to be taken in, and why each of the others cannot be."""
    found = [Found(path, "", host.name) for host in hosts for path in _of_host(context, host)]
    skipped: list[str] = []
    if checkout := context.checkout:
        for path in _of_project(checkout, skipped):
            if Path(os.path.realpath(path)).is_relative_to(checkout.root):
                found.append(Found(str(path), checkout.root))
            else:
                skipped.append(f"{path} is a link that leaves the project. To take it in: memoryguard import")
    # People link one host's file to another's. The real one keeps its name.
    distinct: dict[str, Found] = {}
    for each in sorted(found, key=lambda each: os.path.islink(each.path)):
        distinct.setdefault(os.path.realpath(each.path), each)
    new, broken = register(context).sift(distinct.values())
    return new, skipped + broken


def _of_host(context: Context, host: Provider) -> list[str]:
    """The files that get our redirect rules are the ones that a host loads in every project."""
    files = Setup(host, context.home, context.workspace).files()
    loaded = [file.path for file in files if file.format == "markdown" and os.path.lexists(file.path)]
    return loaded + list(map(str, _rules_in(Path(host.config_folder()))))


def _of_project(checkout: Checkout, skipped: list[str]) -> Iterator[Path]:
    ignores = Ignores()
    for count, (here, folders, names) in enumerate(os.walk(checkout.root)):
        if count == MAX_FOLDERS:
            skipped.append(f"Only the first {MAX_FOLDERS:,} folders of {checkout.root} were looked at.")
            return
        folder = Path(here)
        yield from (folder / name for name in sorted(_NAMES.intersection(names)))
        for host_folder in (folder / name for name in _HOST_FOLDERS if name in folders):
            yield from (*host_folder.glob("CLAUDE.md"), *_rules_in(host_folder))
        if (folder / ".gitignore").is_file():
            with contextlib.suppress(OSError):
                ignores.read(folder.as_posix(), folder / ".gitignore")
        # Outside git, the folder may be one such as Downloads, whose subfolders have nothing to do with it.
        below = sorted(folders) if checkout.git_directory else []
        folders[:] = [name for name in below if _is_the_projects(folder / name, ignores)]


def _is_the_projects(folder: Path, ignores: Ignores) -> bool:
    foreign = folder.name.startswith(".") or folder.name in _NOT_THE_PROJECTS
    return not (foreign or os.path.lexists(folder / ".git") or ignores.covers(folder.as_posix(), True))


def _rules_in(host_folder: Path) -> list[Path]:
    return sorted(path for path in host_folder.glob("rules/**/*") if path.suffix in (".md", ".mdc"))

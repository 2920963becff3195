"""The files that a removal leaves as they are, because another host, profile or machine still uses them."""

import os
from pathlib import Path

from ..hosts.setup import Setup
from ..hosts.wants import ConfigFile
from ..memory.context import Context
from ..system.errors import log_error
from ..text.tilde import with_home
from . import editing, footprints
from .status import is_installed, state_folder


def unshared(context: Context, setup: Setup, files: list[ConfigFile]) -> tuple[list[ConfigFile], list[str]]:
    """Those of `files` that our parts may be taken out of, and notes about the rest."""
    rules, profiles = _others_rules_files(context, setup), setup.profiles
    free, notes = [], []
    for file in files:
        if os.path.realpath(file.path) in rules or (profiles.is_launcher(file.path) and profiles.others):
            continue
        if folder := next((each for each in profiles.others if _uses(setup, each, file)), ""):
            notes.append(f"Our part of {file.path} stays, because the profile in {folder} uses that file.")
        elif _came_from_elsewhere(setup, file):
            notes.append(
                f"Our part of {file.path} stays, because it was there before this setup and may serve "
                "another machine. It does nothing here. Remove again to take it out too."
            )
        else:
            free.append(file)
    return free, notes


def _others_rules_files(context: Context, leaving: Setup) -> set[str]:
    """People link one host's rules file to another's, and then our one block serves both."""
    needed = set()
    for provider in context.plugins.providers().values():
        if provider.name == leaving.provider.name:
            continue
        try:
            setup = Setup(provider, context.home, context.workspace)
            files = setup.everything()
            if is_installed(setup, files):
                needed |= {os.path.realpath(file.path) for file in files if file.format == "markdown"}
        except Exception as error:  # noqa: BLE001 - another provider's trouble must not stop this removal
            log_error(context.home, f"provider {provider.name}", error)
    return needed


def _uses(setup: Setup, folder: str, file: ConfigFile) -> bool:
    # A host can keep a file of its usual profile beside the folder, as Claude Code does .claude.json.
    is_usual = folder == os.path.normpath(with_home(setup.provider.usual_folder))
    places = [folder, os.path.dirname(folder)] if is_usual else [folder]
    theirs = (os.path.join(place, os.path.basename(file.path)) for place in places)
    return os.path.realpath(file.path) in map(os.path.realpath, theirs) and editing.installed(file)


def _came_from_elsewhere(setup: Setup, file: ConfigFile) -> bool:
    """Whether we have our note of setting this profile up, and none of ever writing to the file."""

    def written(path: str) -> bool:
        # Under either name, since the file may have become a link into a dotfiles repository.
        beside = os.path.join(os.path.realpath(os.path.dirname(path)), os.path.basename(path))
        names = (path, beside, os.path.realpath(path))
        return any(footprints.load(state_folder(setup.home), Path(name)) for name in names)

    is_hosts = file.format != "text"
    return is_hosts and written(setup.profiles.path) and not written(file.path) and editing.installed(file)

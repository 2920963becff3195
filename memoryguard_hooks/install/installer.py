"""Repairing and removing one host's installation."""

import contextlib
import os
from pathlib import Path

from ..hosts.launcher import arrival_path, layout_path
from ..hosts.provider import Provider
from ..hosts.setup import Setup
from ..hosts.wants import ConfigFile, Want
from ..memory import bindings
from ..memory.context import Context
from ..storage import tables
from ..storage.schema import had_store
from ..system.errors import MemoryGuardError, explained
from . import clashes, editing, native, sharing, two_systems
from .changes import Change
from .connecting import still_installed
from .handing_back import hand_back
from .register import Register
from .status import is_installed, state_folder

Outcome = tuple[list[Change], list[str]]
"""The changes to files, and notes for the user."""


def repair(
    context: Context,
    provider: Provider,
    *,
    dry_run: bool,
    take_over: bool,
    replace: bool,
    with_notes: bool = True,
) -> Outcome:
    """`take_over` switches native memory off, and `replace` claims another package's entry and hooks.

    A dry run needs no look at native memory if it is not `with_notes`.
    """
    setup = Setup(provider, context.home, context.workspace, take_over=take_over)
    files = two_systems.shared(setup, clashes.claimed(setup, setup.everything(), replace=replace))
    # Planned first, so that a file that does not parse stops us before anything is bound or imported.
    changes = editing.plan(files, state_folder(context.home))
    if not files:
        return [], []
    notes = _bind_if_new(context, setup, dry_run)
    notes += _import_native_notes(context, provider, dry_run) if take_over and with_notes else []
    if not dry_run:
        changes = _apply(context, provider, files, remove=False)
        with contextlib.suppress(OSError):
            Path(layout_path(context.home, provider)).touch(0o600)
    tidied, problems = _tidy_projects(context, setup, dry_run)
    return changes + tidied, notes + problems


def _bind_if_new(context: Context, setup: Setup, dry_run: bool) -> list[str]:
    """Where an agent belongs is the user's decision, which no repair takes back."""
    name = setup.provider.name
    if dry_run and not had_store(context.home):
        return []
    if not bindings.cut_off(context.db, name):
        if binding := tables.load(context.db, "bindings", name):
            group = binding["share_group_id"]
            return [] if group == bindings.SHARED else [f"It stays in the group {group}."]
        if not dry_run:
            context.call("binding_create", agent_instance_id=name, provider=name)
        # Worth a word only where the files show that it was set up before.
        again = is_installed(setup, setup.everything())
        return [f"It had no binding, so it joins the group {bindings.SHARED}."] if again else []
    way_back = f"The user can let it back in with `memoryguard groups bind {name}`."
    if setup.take_over:
        raise MemoryGuardError(
            "agent_not_bound",
            f"It is cut off from memory, so its native notes have nowhere to go. {way_back}",
        )
    return [f"It stays cut off from memory and rules. {way_back}"]


def remove(context: Context, provider: Provider, *, dry_run: bool) -> Outcome:
    # As in a take-over, so that whatever one switched off is switched back.
    setup = Setup(provider, context.home, context.workspace, take_over=True)
    files = clashes.ours_only(setup, [*setup.everything(), *provider.former_files(setup)])
    files, kept = sharing.unshared(context, setup, files)
    unnoted = _is_off_unnoted(context, provider)
    if dry_run:
        changes = editing.plan(files, state_folder(context.home), remove=True)
    else:
        changes = _apply(context, provider, files, remove=True)
        if changes:
            setup.profiles.sweep()
    try:
        if unnoted and native.is_on(context, provider) and bindings.current(context.db, provider.name):
            native.take_over(context, provider)  # Which finds out what has become of each statement.
        given, notes = hand_back(context, provider, dry_run=dry_run)
    except (MemoryGuardError, OSError) as error:  # Removal is the way out, also of a damaged store.
        cause = explained(error, context.home, f"provider {provider.name}")
        given, notes = [], [f"Its own memory is on again, but not up to date. {cause} Then remove it again."]
    return changes + given, kept + notes + still_installed(setup)


def _is_off_unnoted(context: Context, provider: Provider) -> bool:
    """Whether its own memory is off, and 0.1.0 may have taken it over, which kept no register."""
    if os.path.exists(layout_path(context.home, provider)) or not had_store(context.home):
        return False
    taken, plain = (Setup(provider, context.home, "", take_over=each).files() for each in (True, False))
    return taken != plain and not Register(context, provider).exists() and not native.is_on(context, provider)


def _apply(context: Context, provider: Provider, files: list[ConfigFile], *, remove: bool) -> list[Change]:
    if changes := editing.apply(files, state_folder(context.home), remove=remove):
        # Earlier events say nothing about what is installed now.
        with contextlib.suppress(OSError):
            os.remove(arrival_path(context.home, provider))
    return changes


def _tidy_projects(context: Context, setup: Setup, dry_run: bool) -> Outcome:
    """Take our entries out of authorized projects, where they would shadow the global one or run twice."""
    changes, notes = [], []
    exists = os.path.exists(context.store_path)
    # A dotfiles repository can hold the very files that the host's own folder links to.
    own = {_place(file, want) for file in setup.everything() for want in file.wants}
    for source in tables.select(context.db, "sources") if exists else []:
        try:
            files = clashes.ours_only(setup, setup.provider.project_files(setup, source["path"]))
            files = [file for file in files if own.isdisjoint(_place(file, want) for want in file.wants)]
            edit = editing.plan if dry_run else editing.apply
            changes += edit(files, os.path.join(state_folder(context.home), "projects"), remove=True)
        except MemoryGuardError as error:
            notes.append(f"A project's file was left as it is. {error}")
    return changes, notes


def _place(file: ConfigFile, want: Want) -> tuple[str, object]:
    return os.path.realpath(file.path), getattr(want, "path", None)


def _import_native_notes(context: Context, provider: Provider, dry_run: bool) -> list[str]:
    if dry_run:
        new, skipped = native.waiting(context, provider)
        return [*(f"{each.path} would be imported." for each in new), *skipped]
    taken = native.take_over(context, provider)
    return [*filter(None, [taken.summary]), *taken.skipped, *taken.notes]

"""Taking a host's own memory over."""

import os

from ..extension.resources import Taken
from ..hosts.provider import Provider
from ..hosts.setup import Setup
from ..memory.context import Context
from ..transfer.finding import SUFFIXES
from .footprints import digest
from .taken import Found, Register


def register(context: Context, provider: Provider) -> Register:
    """It exists for as long as the host's memory is ours. Each profile of a host has its own."""
    return Register(context, f"{provider.name}-{digest(provider.config_folder())[:16]}")


def is_on(context: Context, provider: Provider) -> bool:
    return bool(provider.native_step(Setup(provider, context.home, "")))


def waiting(context: Context, provider: Provider) -> tuple[list[Found], list[str]]:
    """The native files that are still to be taken in, and why each of the others cannot be."""
    found, skipped = [], []
    for path, folder in provider.native_notes().items():
        if folder is None:
            skipped.append(
                f"{path} was not imported: run `memoryguard import` on it from its project's folder."
            )
        else:
            found += [Found(file, folder, provider.name) for file in _notes_at(path, skipped)]
    new, broken = register(context, provider).sift(found)
    return new, skipped + broken


def take_over(context: Context, provider: Provider) -> Taken:
    new, skipped = waiting(context, provider)
    note = register(context, provider)
    note.was_on |= is_on(context, provider)
    taken = note.take_in(new)
    return Taken(taken.summary * bool(new), [*skipped, *taken.skipped], taken.notes)


def _notes_at(path: str, skipped: list[str]) -> list[str]:
    if not os.path.isdir(path):
        return [path]
    walked = os.walk(path, onerror=lambda error: skipped.append(f"{error.filename}: {error.strerror}."))
    found = []
    for folder, folders, names in walked:
        folders[:] = [name for name in folders if not name.startswith(".")]
        notes = (name for name in names if name.lower().endswith(SUFFIXES) and not name.startswith("."))
        found += [os.path.join(folder, name) for name in notes]
    return sorted(found)

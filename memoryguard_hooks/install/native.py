"""Taking a host's own memory over."""

import os

from ..extension.resources import Taken
from ..hosts.provider import Provider
from ..hosts.setup import Setup
from ..memory.context import Context
from ..storage.tables import Row
from ..text.markdown import statements
from ..transfer.finding import notes_under
from .register import Register
from .taking import Found, Intake, sift, text_or_nothing


def is_on(context: Context, provider: Provider) -> bool:
    return bool(provider.native_step(Setup(provider, context.home, "")))


def waiting(context: Context, provider: Provider) -> tuple[list[Found], list[str]]:
    """The native files that are still to be taken in, and why each of the others cannot be."""
    register = Register(context, provider)
    found: list[Found] = []
    skipped: list[str] = []
    for path, folder in provider.native_notes().items():
        paths = sorted(notes_under(path, skipped)) if os.path.isdir(path) else [path]
        paths = [each for each in paths if not register.holds(each)]
        if folder is not None:
            found += [Found(each, folder, provider.name) for each in paths]
        elif paths:
            skipped.append(
                f"{path} was not imported: run `memoryguard import` on it from its project's folder."
            )
    new, broken = sift(found)
    return new, skipped + broken


def take_over(context: Context, provider: Provider) -> Taken:
    new, skipped = waiting(context, provider)
    register, intake = Register(context, provider), Intake(context)
    register.was_on |= is_on(context, provider)
    intake.skipped += skipped
    try:
        for each in intake.through(new):
            text = text_or_nothing(each.path)  # First, so that a change meanwhile counts as new.
            parts = _parts(context, provider.native_lines(text))
            if (items := _take_parts(intake, each, parts) if parts else intake.take(each)) is not None:
                register.add(each, text, items, intake.session * intake.has_written(), whole=not parts)
    finally:
        register.save()
    return intake.taken()


def _parts(context: Context, lines: list[tuple[str | None, str]]) -> dict[str | None, str]:
    """Under one folder of each project, the file with every other project's lines blank."""
    first: dict[str, str] = {"": ""}
    chosen: dict[str | None, str | None] = {None: None}
    for folder in dict.fromkeys(folder for folder, _ in lines if folder is not None):
        with Context(context.app, context.caller, folder) as there:
            chosen[folder] = first.setdefault(there.require_project() if there.checkout else "", folder)
    return {
        each: "".join(line if chosen[folder] == each else "\n" for folder, line in lines)
        for each in dict.fromkeys(chosen[folder] for folder, _ in lines)
    }


def _take_parts(intake: Intake, found: Found, parts: dict[str | None, str]) -> list[Row]:
    """A file that holds several projects' notes."""
    intake.notes.append(f"Left out of {found.path}: the host's own index.")
    items: list[Row] = []
    for folder, part in parts.items():
        if folder is not None:
            items += intake.take(found._replace(folder=folder), part) or []
        elif count := len(statements(part)):
            intake.skipped.append(
                f"Notes in {found.path} on folders that are gone: {count:,}. They stay there."
            )
    return items

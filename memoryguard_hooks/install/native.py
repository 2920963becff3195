"""Taking a host's own memory over."""

import os

from ..extension.resources import Taken
from ..hosts.provider import Provider
from ..hosts.setup import Setup
from ..memory.context import Context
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
            if (items := intake.take(each)) is not None:
                register.add(each, text, items, intake.session * intake.has_written())
    finally:
        register.save()
    return intake.taken()

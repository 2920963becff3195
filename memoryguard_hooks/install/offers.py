"""What `setup` finds on this machine: the core's part, and then each plugin's."""

from functools import partial

from ..extension.resources import Offer, Taken
from ..hosts.provider import Provider
from ..memory import bindings
from ..memory.context import Context
from ..storage.schema import had_store
from ..system.errors import MemoryGuardError, log_error
from ..text.tilde import with_tilde
from . import instructions, native
from .installer import repair
from .register import Register
from .taking import files

_NAMED = 4


def find(context: Context) -> list[Offer]:
    """Nothing is changed. Hosts come first, since their groups decide where the rest goes."""
    offers, sound = [], []
    for provider in context.plugins.providers().values():
        try:
            if provider.present():
                offers.append(_host(context, provider))
                sound.append(provider)
        except Exception as error:  # noqa: BLE001 - setting it up fails and says why, and the others go on
            if not isinstance(error, MemoryGuardError):
                log_error(context.home, f"provider {provider.name}", error)
            take = partial(_set_up, context, provider, [])
            offers.append(Offer(provider.title, "has a problem", f"Try to set up {provider.title}?", take))
    offers += _instruction_files(context, [each for each in sound if not _cut_off(context, each)])
    return offers + context.plugins.collect("memoryguard_setup", Offer, context=context)


def _host(context: Context, provider: Provider) -> Offer:
    if _cut_off(context, provider):
        return Offer(provider.title, f"cut off by you; `memoryguard groups bind {provider.name}` lets it in")
    changes, _ = repair(context, provider, dry_run=True, take_over=True, replace=False, with_notes=False)
    new, skipped = native.waiting(context, provider)
    bound = had_store(context.home) and bindings.current(context.db, provider.name)
    if not (changes or new) and bound and Register(context, provider).exists():
        return Offer(provider.title, "set up already", skipped=skipped)
    found = ["to set up"] * bool(changes or not new) + [f"{files(len(new))} of its own memory"] * bool(new)
    has_memory = new or native.is_on(context, provider)
    question = f"Set up {provider.title}{', and take its own memory over' * bool(has_memory)}?"
    take = partial(_set_up, context, provider, skipped)
    return Offer(provider.title, "; ".join(found), question, take, skipped=skipped)


def _set_up(context: Context, provider: Provider, skipped: list[str]) -> Taken:
    # Another package's entry is never replaced by default. The error says how to have that done.
    _, notes = repair(context, provider, dry_run=False, take_over=True, replace=False)
    return Taken("Set up.", notes=[note for note in notes if note not in skipped])


def _cut_off(context: Context, provider: Provider) -> bool:
    return had_store(context.home) and bindings.cut_off(context.db, provider.name)


def _instruction_files(context: Context, hosts: list[Provider]) -> list[Offer]:
    new, skipped = instructions.waiting(context, hosts)
    title = "Instruction files"
    if not new:
        return [Offer(title, "nothing new", skipped=skipped)]
    names = [with_tilde(each.path) for each in new[:_NAMED]]
    found = ", ".join(names) + f" and {len(new) - _NAMED:,} more" * (len(new) > _NAMED)
    question = "Take the instruction files in as notes, for every host? The files stay as they are."
    return [Offer(title, found, question, partial(instructions.take_in, context, new), skipped=skipped)]

"""A host that comes through the marketplace's plugin: what it needs on this machine."""

import os

from ..hosts.marketplace import installed_plugin
from ..hosts.profiles import Profiles
from ..hosts.provider import Provider
from ..hosts.setup import Setup
from ..memory import bindings
from ..memory.context import Context
from ..storage.schema import had_store
from ..system.errors import MemoryGuardError, log_error
from ..system.platforms import is_windows
from . import editing
from .status import state_folder


def home_for(context: Context, provider: Provider) -> str:
    """Unless one is named, the data directory that the profile had before its package moved.

    Another would have neither the user's rules nor their having cut this agent off.
    """
    earlier = "" if os.environ.get("MEMORYGUARD_HOME") else Profiles(provider).data_directory()
    return earlier or context.home


def connect(context: Context, provider: Provider) -> None:
    """Bind the agent if it is new, and write the launcher. None of the host's files is touched."""
    setup = Setup(provider, context.home, context.workspace)
    if is_windows():
        raise MemoryGuardError(
            "invalid_argument", "On Windows the plugin cannot run. Run `memoryguard setup`."
        )
    try:
        if not (bindings.current(context.db, provider.name) or bindings.cut_off(context.db, provider.name)):
            context.call("binding_create", agent_instance_id=provider.name, provider=provider.name)
    except MemoryGuardError as error:  # A broken store must stop calls, and that takes the launcher.
        if error.code == "sqlite_unfit" and not had_store(context.home):
            raise  # As `setup` does: this never worked, so there is nothing to guard.
        log_error(context.home, f"provider {provider.name}", error)
    editing.apply(setup.launcher_files(), state_folder(context.home))


def still_installed(setup: Setup) -> list[str]:
    """For a removal's notes: the plugin is the host's to take out."""
    try:
        plugin = installed_plugin(setup)
    except MemoryGuardError:  # The host cannot read its list of plugins either.
        return []
    return (
        [f"Its plugin connects again at the next session. To end that, {plugin.listing.removal}."]
        if plugin
        else []
    )

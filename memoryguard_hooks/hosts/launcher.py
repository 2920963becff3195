"""What a host's setup and the hook process that it starts agree on."""

import contextlib
import os
import zlib

from .provider import Provider

LAUNCHER = "memoryguard-hook.sh"
# In the home. Hosts' entries spell it out, so it follows no variable and is the same on every system.
LAUNCHERS = ".local/state/memoryguard-hooks"
HOST_TIMEOUT = 15
# Raise it when hosts should be set up anew, as for an event that we did not use before.
LAYOUT = 2
# Set for the events with which `doctor` tries a hook. They leave no trace.
PROBE_VARIABLE = "MEMORYGUARD_PROBE"
# In a server's entry: the config folder, for a host that can hide its own variable.
FOLDER_VARIABLE = "MEMORYGUARD_CONFIG_FOLDER"
# Set for a hook or a server that the marketplace's plugin started.
PLUGIN_VARIABLE = "MEMORYGUARD_BY_PLUGIN"


def arrival_path(home: str, provider: Provider) -> str:
    """A file whose time is that of the last real event from the host's current config folder."""
    folder = zlib.crc32(os.fsencode(os.path.realpath(provider.config_folder())))
    return os.path.join(home, f"{provider.name}-{folder:08x}.event")


def layout_path(home: str, provider: Provider) -> str:
    """A file that says that the host was set up with the present `LAYOUT`."""
    return os.path.join(home, f"{provider.name}.layout-{LAYOUT}")


def note_arrival(home: str, provider: Provider) -> None:
    with contextlib.suppress(OSError), open(arrival_path(home, provider), "wb") as file:
        os.utime(file.name)

"""What a host's plugin supplies: where its files are, what goes in them, and how it talks to hooks."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .install.setup import Setup
    from .install.wants import ConfigFile
    from .lifecycle.events import CallOrigin, Event, EventKind, Reply


class Provider:
    """Subclass this and return an instance from `memoryguard_providers`.

    A hook process imports the module, so keep its top-level imports light.
    """

    name: str
    title: str
    executable = ""
    # The most that one hook may inject, in UTF-16 units.
    context_limit = 9_900

    def config_folder(self) -> str:
        """The host's user-level configuration folder. Our launcher is kept there."""
        raise NotImplementedError

    def files(self, setup: Setup) -> list[ConfigFile]:
        """What we want in the host's files."""
        raise NotImplementedError

    def present(self) -> bool:
        import shutil

        return os.path.isdir(self.config_folder()) or bool(self.executable and shutil.which(self.executable))

    def decode(self, kind: EventKind, payload: dict[str, Any]) -> Event | None:
        """The event in a payload, or None if it is not for us. Raise ValueError if it makes no sense."""
        return None

    def encode(self, kind: EventKind, reply: Reply) -> dict[str, Any] | None:
        """The JSON object to print, or None to print nothing."""
        return None

    def sample_payload(self, kind: EventKind, folder: str) -> dict[str, Any]:
        """A harmless payload with which `doctor` tries the installed hook."""
        return {}

    def native_memory(self, event: Event) -> list[str]:
        """Folders in which the host keeps its own memory. `*` stands for one whole folder name."""
        return []

    def call_origin(self, meta: dict[str, Any]) -> CallOrigin | None:
        """What the `_meta` of an MCP call says about where the call came from."""
        return None

    def switched_off(self, setup: Setup) -> str:
        """The step that undoes a host setting which keeps us from running, if there is one."""
        return ""

    def consent_step(self, setup: Setup) -> str:
        """The step that only the user may take before the host runs our hooks, if it is still to do."""
        return ""

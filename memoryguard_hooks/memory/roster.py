"""A copy of each agent's group outside the store, so that losing the store lets no agent back in."""

import contextlib
import json
import os

from ..storage.database import Database
from ..system.home import write_private
from . import bindings

ROSTER_FILE = "groups.json"


def of(db: Database) -> dict[str, str | None]:
    """Each agent's group, with None for one that is cut off."""
    return {agent: bindings.current(db, agent) for agent in bindings.agents(db)}


def keep(home: str, db: Database) -> None:
    with contextlib.suppress(OSError):  # The change itself is made, and a restore shows the groups it used.
        write_private(os.path.join(home, ROSTER_FILE), json.dumps(of(db)).encode())


def last_kept(home: str) -> dict[str, str | None]:
    with (
        contextlib.suppress(OSError, ValueError, TypeError),
        open(os.path.join(home, ROSTER_FILE), "rb") as file,
    ):
        return {str(agent): str(group) if group else None for agent, group in dict(json.load(file)).items()}
    return {}

"""Which folders of a checkout the user has let us read."""

import os

from ..storage import tables
from ..storage.database import Database
from ..system.hints import NamedTuple
from ..system.platforms import is_within
from .checkouts import Checkout, locate


class Source(NamedTuple):
    id: str
    folder: str  # In the checkout at hand, which may be another worktree than the one that was added.


def covering(db: Database, checkout: Checkout, project: str | None) -> list[Source]:
    found = []
    for row in tables.select(db, "sources", "1 ORDER BY rowid"):
        if not checkout.git_directory:
            if is_within(checkout.root, row["path"]):
                found.append(Source(row["source_id"], row["path"]))
        elif row["project_ref"] == project:
            # A second clone is the same project but no worktree. A checkout that moved is still itself.
            added = locate(row["path"]) if os.path.isdir(row["path"]) else checkout
            folder = os.path.normpath(os.path.join(checkout.root, row["subfolder"]))
            # Another branch may have put a link there, which could lead anywhere.
            if added and added.git_directory == checkout.git_directory and os.path.realpath(folder) == folder:
                found.append(Source(row["source_id"], folder))
    return list({source.folder: source for source in found if os.path.isdir(source.folder)}.values())

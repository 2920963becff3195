"""Following a rules folder that was imported whole, so that a file which is added to it is followed too.

Its row in `followed` has a name that ends in a slash. In place of digests it holds the names in the folder,
each with whether it was added since.
"""

import os
from collections.abc import Iterator
from pathlib import Path, PurePosixPath

from ..governance.screen import masked
from ..memory.context import Context
from ..storage.tables import Row
from ..text.instructions import folder_of

MAX_ADDED = 20  # At a time.


def is_one(row: Row) -> bool:
    return bool(row["file"].endswith("/"))


def around(name: str, path: str, top: str) -> Iterator[tuple[str, str]]:
    """The name and the path of each rules folder that holds this file, and is or lies in `top`."""
    for folder, place in zip(PurePosixPath(name).parents, Path(path).parents, strict=False):
        if folder_of(f"{folder}/a.md") is not None and place.is_relative_to(top):
            yield f"{folder}/", str(place)


def names(context: Context, path: str) -> list[str]:
    """Its rule files, and its folders with a slash. A name that holds a secret must not be stored."""
    _, folders, files = next(os.walk(path), ("", [], []))
    found = [f"{name}/" for name in folders if not os.path.islink(os.path.join(path, name))]
    found += [name for name in files if folder_of(os.path.join(path, name)) is not None]
    return sorted(name for name in found if name[0] != "." and masked(context.plugins, name) == name)

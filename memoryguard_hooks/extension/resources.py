"""What plugins declare for `setup`, `status`, `watch` and `storage`, and for outside clients."""

from collections.abc import Callable, Sequence
from typing import Any, Literal, NamedTuple

from ..storage.database import Migration
from ..storage.reindexing import Texts


class Taken(NamedTuple):
    """What an offer did. `skipped` names each file that it could not read, and says why."""

    summary: str
    skipped: Sequence[str] = ()
    notes: Sequence[str] = ()


class Offer(NamedTuple):
    """Something that `setup` found. Without `take` it is only shown, as when it was taken in before."""

    title: str
    found: str
    question: str = ""
    take: Callable[[], Taken] | None = None
    default: bool = True  # The answer that Enter and `--yes` give.
    skipped: Sequence[str] = ()
    decline: Callable[[], None] | None = None  # Called if the answer is no.


class Tally(NamedTuple):
    """A line of `status`. Agents may see it, so it is a number with fixed words, and never stored text."""

    section: Literal["waiting", "week"]
    name: str  # Its key under `--json`.
    number: int
    label: str
    command: str = ""  # What to run next, without `memoryguard`.


class Watch(NamedTuple):
    """`catch_up` runs after changes in `folder`, and returns counts to show. On `busy` it is tried again.

    It also runs when one of `files`, which lie elsewhere, is made, changed or deleted.
    """

    folder: str
    catch_up: Callable[[], dict[str, Any]]
    files: Sequence[str] = ()


class Scope(NamedTuple):
    """Catalog operations that the user can grant together. The consent page shows `description`.

    `external` ones wait for other programs, so they run in threads beside the other calls.
    """

    name: str
    description: str
    operations: Sequence[str]
    needs: Sequence[str] = ()
    external: bool = False


class StoreFile(NamedTuple):
    """A SQLite file that exists or is `expected` to. A `derived` one can be made again.

    A `local` one is about this machine alone. Neither kind is in a backup.

    `indexes` gives, for each of its text indexes, a function from the file and a number to that entry's text.
    """

    path: str
    migrations: Sequence[Migration]
    derived: bool = False
    expected: bool = False
    indexes: Texts | None = None
    local: bool = False


class Restoring(NamedTuple):
    """A restore under way. `here` and `backup` are each a `Context`, with a data directory of its own."""

    here: Any  # In a preview, on a copy. So a part must change nothing outside `here.home`.
    backup: Any  # On the unpacked backup, which is thrown away afterwards.
    erased: set[str]  # What was given to `note_erased`, here.
    project_ids: dict[str, str]  # Where a project has another id here than in the backup, that id.


class BackupPart(NamedTuple):
    """What a plugin cannot rebuild: SQLite files, and small files by their paths, whether or not they exist.

    `clash` says why the backup's files do not go with those here, if so. `prepare` takes what is `erased`
    out of the backup's. `merge` adds what those here lack, changes nothing newer, and counts by name.
    """

    name: str
    files: Sequence[StoreFile | str]
    merge: Callable[[Restoring], dict[str, int]] | None = None
    prepare: Callable[[Restoring], None] | None = None
    clash: Callable[[Restoring], str] | None = None

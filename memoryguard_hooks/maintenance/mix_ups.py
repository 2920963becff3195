"""Projects that look like two repositories, and repositories that look like two projects."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import combinations

from ..memory import checkouts, naming, projects, recognition, remotes
from ..memory.checkouts import Checkout
from ..storage.database import Database

_SPLIT = "run `memoryguard project split --with-memories`"


def found(db: Database) -> Iterator[str]:
    """Each with its remedy. What the user has linked or split is as they want it."""
    projects.look_again(db)
    names, linked = naming.of_all(db), recognition.placed(db, "project_link")
    split = recognition.placed(db, "project_split")
    members: dict[str, dict[str, Checkout]] = defaultdict(dict)
    for row in reversed(recognition.seen(db, "stamp NOT NULL")):
        if not (checkout := checkouts.at(row["alias"])):
            continue
        project, remote = row["project_ref"], remotes.own(checkout)
        if row["inherited"]:
            yield (
                f"{checkout.root} has the memories of an earlier repository at that path. "
                f"To part them, {_SPLIT} there."
            )
        other = recognition.owner(db, remote)
        if other not in (None, project):
            if not split & {
                each["alias"] for each in recognition.seen(db, "project_ref IN (?, ?)", project, other)
            }:
                yield (
                    f"{checkout.root} and the project {other} are one repository, but share no memories. "
                    f"To join them, run `memoryguard project link {other}` there."
                )
        elif remote and row["alias"] not in linked:
            members[project].setdefault(remote, checkout)
    for project, by_remote in members.items():
        for one, another in combinations(by_remote, 2):
            if not _is_one(one, another, names.get(project, [])):
                yield (
                    f"{by_remote[one].root} ({one}) and {by_remote[another].root} ({another}) are one "
                    f"project, and share rules. If they are two, {_SPLIT} in one; `--take ID` takes a "
                    "memory that 0.1.0 saved. If they are one, give both the same origin."
                )
                break


def _is_one(one: str, other: str, names: list[str]) -> bool:
    return remotes.akin(one, other) or naming.fork(one, other) in names or naming.fork(other, one) in names

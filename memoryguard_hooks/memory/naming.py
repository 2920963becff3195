"""A project's names on every machine, which hold no local path and no secret, and when two sets agree.

| `remote:HOST/PATH`   | Where its repository is |
| `former:OLD now NEW` | Where it was. Two that have left one address may be two children of one starter |
| `fork:UPSTREAM as OWN` | It is a fork of a repository of the same name |
| `root:COMMIT/NAME`   | Its first commit, and what its folder or remote is called |
| `root:COMMIT`        | The same without a name, if it has no remote and no other project here starts so |
"""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator
from urllib.parse import quote

from ..storage import tables
from ..storage.database import Database
from ..storage.tables import Row
from . import remotes

_ROOT = re.compile(r"root:([0-9a-f]{40}|[0-9a-f]{64})(/[^\s/]+)?")
_ADDRESSES = re.compile(r"remote:(\S+)|former:(\S+) now (\S+)|fork:(\S+) as (\S+)")


def former(old: str, new: str) -> str:
    return f"former:{old} now {new}"


def fork(upstream: str, own: str) -> str:
    return f"fork:{upstream} as {own}"


def is_name(text: str) -> bool:
    if parts := _ADDRESSES.fullmatch(text):
        return all(remotes.is_portable(each) for each in parts.groups() if each)
    return bool(_ROOT.fullmatch(text))


def addresses(names: Iterable[str], kind: str = "remote") -> set[str]:
    """The first address in each name of that kind."""
    return {name.partition(":")[2].partition(" ")[0] for name in names if name.startswith(f"{kind}:")}


def commits(names: Iterable[str]) -> set[str]:
    return {root.partition("/")[0] for root in addresses(names, "root")}


def outdates(names: list[str], earlier: list[str]) -> bool:
    """Whether a new clone of a project would be missed by its earlier names."""
    if not addresses(earlier):
        return bool(addresses(names)) or commits(names) > commits(earlier)
    return addresses(names, "former") > addresses(earlier, "former")


def of(db: Database, project: str) -> list[str]:
    """What `of_all` gives one project, from those alone that could be mistaken for it."""
    own = list(_names("", tables.select(db, "aliases", "project_ref = ?", (project,))))
    near = """project_ref = ?1 OR project_ref IN (SELECT project_ref FROM aliases, json_each(?2)
        WHERE root_commit = value OR instr(alias, value)) ORDER BY rowid"""
    values = (project, json.dumps([*commits(own), *addresses(own, "fork")]))
    rows = (tables.select(db, table, near, values) for table in ("projects", "aliases"))
    return of_rows(*rows).get(project, [])


def of_all(db: Database) -> dict[str, list[str]]:
    return of_rows(tables.select(db, "projects", "1 ORDER BY rowid"), tables.select(db, "aliases"))


def of_rows(projects: list[Row], aliases: list[Row]) -> dict[str, list[str]]:
    """Each project's names, less those that would mistake it for another. Projects come oldest first."""
    rows = defaultdict(list)
    for row in aliases:
        rows[row["project_ref"]].append(row)
    found = {each["project_ref"]: {*_names(each["name"], rows[each["project_ref"]])} for each in projects}
    starts = Counter(commit for names in found.values() for commit in commits(names))
    taken = {f"root:{commit}" for commit, count in starts.items() if count > 1}
    taken.update(*filter(addresses, found.values()))
    for names in found.values():
        if own := addresses(names):
            apart = {each for each in addresses(names, "fork") - own if f"remote:{each}" in taken}
            names -= {name for name in names if addresses([name], "fork") & apart}
        else:
            names -= taken
            taken |= names
    return {project: sorted(names) for project, names in found.items()}


def of_checkout(name: str, aliases: list[str], commit: str | None) -> list[str]:
    """The names that a project would have if this were its only checkout."""
    return list(_names(name, [{"alias": alias, "root_commit": commit} for alias in aliases]))


def _names(name: str, rows: list[Row]) -> Iterator[str]:
    aliases = [row["alias"] for row in rows]
    every = [alias.removeprefix("remote:") for alias in aliases if alias.startswith("remote:")]
    # A remote on a disk cannot be named, but its last part still tells two children of one starter apart.
    labels = {quote(label.lower(), safe="") for label in (name, *map(remotes.name, every))}
    found = [f"remote:{remotes.canonical(each)}" for each in every if remotes.is_portable(each)]
    found += [alias for alias in aliases if not alias.startswith("remote:")]
    for commit in {row["root_commit"] for row in rows if row["root_commit"]}:
        found += [f"root:{commit}", *(f"root:{commit}/{label}" for label in labels)]
    return (each for each in found if is_name(each) and ("/" in each or not every))


def match(names: Collection[str], known: dict[str, list[str]], called: str = "") -> str | None:
    """The project that passes the strongest test that any does, unless several pass it.

    Of several that have one of its remotes, it is the one that is `called` so, or else the oldest.
    """
    now = addresses(names)
    if same := [project for project, theirs in known.items() if now & addresses(theirs)]:
        return min(
            same, key=lambda project: called.lower() not in map(remotes.name, addresses(known[project]))
        )

    def linked(kind: str) -> Callable[[list[str]], object]:
        return lambda theirs: now & addresses(theirs, kind) or addresses(names, kind) & addresses(theirs)

    def akin(theirs: list[str]) -> bool:
        related = addresses(theirs) if commits(names) & commits(theirs) else ()
        return any(remotes.akin(one, other) for one in now for other in related)

    def same_start(*, named: bool) -> Callable[[list[str]], object]:
        roots = {name for name in names if name.startswith("root:") and ("/" in name) == named}
        return lambda theirs: not (now and addresses(theirs)) and roots.intersection(theirs)

    for test in (linked("former"), linked("fork"), akin, same_start(named=True), same_start(named=False)):
        if passed := [project for project, theirs in known.items() if test(theirs)]:
            return passed[0] if len(passed) == 1 else None
    return None


def learn(db: Database, project: str, aliases: Iterable[str]) -> None:
    """Give a project those of the aliases that are free. An address that it has left stays a former one."""
    held = [row["alias"] for row in tables.select(db, "aliases", "project_ref = ?", (project,))]
    new = [alias for alias in aliases if alias not in held]
    moves = {*(alias[7:].partition(" now ")[::2] for alias in (*held, *new) if alias.startswith("former:"))}
    # A repository that went back to an earlier address goes by both.
    left = {f"remote:{old}" for old, to in moves if (to, old) not in moves}
    if not addresses({*held, *new} - left):
        left = set()
    for alias in left.intersection(held):
        tables.delete(db, "aliases", alias)
    for alias in (alias for alias in new if alias not in left):
        row = {"alias": alias, "project_ref": project, "root_commit": None}
        tables.insert(db, "aliases", row, "ON CONFLICT DO NOTHING")

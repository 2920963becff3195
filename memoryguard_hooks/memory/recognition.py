"""Working out the project of a repository that is new here, or has changed."""

from functools import cached_property

from ..storage import tables
from ..storage.database import Database
from ..storage.tables import Row
from . import checkouts, lineage, naming, remotes
from .checkouts import Checkout


def seen(db: Database, where: str, *values: object) -> list[Row]:
    """Checkouts as they were last seen. One that only 0.1.0 or another store saw has no stamp."""
    query = f"""SELECT * FROM aliases LEFT JOIN checkouts USING (alias)
        WHERE alias GLOB 'git:*' AND {where} ORDER BY aliases.rowid DESC"""
    return [dict(row) for row in db.run(query, values)]


def remote_now(row: Row) -> str:
    there = checkouts.at(row["alias"])
    return remotes.own(there) if there else row["remote"] or ""


def owner(db: Database, remote: str) -> str | None:
    project: str | None = db.value("SELECT project_ref FROM aliases WHERE alias = ?", (f"remote:{remote}",))
    return project


def placed(db: Database, operation: str) -> set[str]:
    """The aliases that the user has moved with that operation."""
    query = """SELECT alias FROM aliases CROSS JOIN changes ON row_key = alias
        CROSS JOIN decisions USING (decision_id) WHERE operation = ? AND undone_by IS NULL"""
    return {row[0] for row in db.run(query, (operation,))}


class Sighting:
    """One look at a repository. Nothing is written before `store`."""

    def __init__(self, db: Database, checkout: Checkout) -> None:
        self.db, self.checkout = db, checkout
        self.stamp = checkouts.stamp(checkout)  # First, so that a change while we look is not missed.
        self.birth = checkouts.birth(checkout)
        self.remotes = remotes.of(checkout)
        self.remote = next(iter(self.remotes.values()), "")
        upstream = self.remotes.get("upstream", self.remote)
        # Under another name, it is a starter that this one was built on.
        is_fork = upstream != self.remote and remotes.name(upstream) == remotes.name(self.remote)
        self.upstream = upstream if is_fork else ""
        self.inherited = False
        here = next(iter(seen(db, "alias = ?", checkout.alias)), None)
        self.ousted = here if here and self._is_another(here) else None
        self.last = here if here and not self.ousted else self._before_its_move()
        if self.last and not self.last["stamp"]:
            self.last["remote"] = self.last["first_remote"] = self._remote_in_0_1_0(self.last)

    @property
    def aliases(self) -> list[str]:
        found = [self.checkout.alias, *[f"remote:{self.remote}"] * bool(self.remote)]
        return found + [naming.fork(self.upstream, self.remote)] * bool(self.upstream)

    @cached_property
    def root(self) -> str | None:
        last = self.last
        # 0.1.0 took a shallow clone's boundary for the root, so what it stored is looked at again.
        if last and last["stamp"] and self.remote and self.remote == last["remote"]:
            is_whole = last["stamp"].endswith("shallow") and not self.stamp.endswith("shallow")
            if last["root_commit"] is not None and not is_whole:
                return str(last["root_commit"])
        return lineage.root_commit(self.checkout.git_directory, self.remote)

    @cached_property
    def project(self) -> str | None:
        """It is a new id for a stranger that git was asked about, which then need not be asked again."""
        if self.last:
            return str(self.last["project_ref"])
        if known := owner(self.db, self.remote):
            return known
        folder = tables.load(self.db, "aliases", Checkout(self.checkout.root).alias)
        # A folder's project follows it into git, but not into the next repository that is made there.
        if folder and not seen(self.db, "project_ref = ?", folder["project_ref"]):
            return str(folder["project_ref"])
        return self._by_names()

    @cached_property
    def destination(self) -> str | None:
        """Where its new remote takes the checkout: to another project, a new one (""), or nowhere (None)."""
        last = self.last
        if not last or not self.remote:
            return None
        is_new = self.remote != last["remote"]
        if known := (is_new and owner(self.db, self.remote)) or self._awaiting_project(last):
            return known if known != last["project_ref"] and self._may_join(last, known) else None
        return "" if is_new and self.left_a_starter and self._is_shared(last) else None

    @cached_property
    def others(self) -> list[Row]:
        """The other checkouts of its project."""
        own = (self.checkout.alias, self.last["alias"] if self.last else "")
        return seen(self.db, "project_ref = ? AND alias NOT IN (?, ?)", self.project, *own)

    @cached_property
    def left_a_starter(self) -> bool:
        """Whether the remote that it was cloned from is another repository, rather than this one's old name.

        So it is if it is kept as a second remote, if the clone already had the new remote's name, or if
        another clone has gone a third way.
        """
        last = self.last
        old = last["remote"] if last else ""
        if not (last and old and self.remote) or old != last["first_remote"]:
            return False
        if old == self.upstream or remotes.akin(old, self.remote):
            return False
        cloned_as = Checkout("", last["alias"].removeprefix("git:")).name.lower()
        is_renamed = remotes.name(old) != remotes.name(self.remote)
        if is_renamed and (old in self.remotes.values() or cloned_as == remotes.name(self.remote)):
            return True
        clones = seen(self.db, "first_remote = ? AND alias != ?", old, last["alias"])
        ways = filter(None, [*map(remote_now, clones), *self._successors(old)])
        return any(not (remotes.akin(way, old) or remotes.akin(way, self.remote)) for way in ways)

    def store(self, project: str, *, leaving: bool = False) -> None:
        """Keep what was seen, with the checkout in `project`. One that it is `leaving` learns nothing."""
        db, alias, last = self.db, self.checkout.alias, self.last or {}
        moves = self._moves(last) if last else []
        self._forget_the_ousted()
        if last and last["alias"] != alias:
            for table in ("aliases", "checkouts", "saved_in"):
                db.run(f"UPDATE OR REPLACE {table} SET alias = ? WHERE alias = ?", (alias, last["alias"]))
        if self.left_a_starter and all(remote_now(row) != last["remote"] for row in self.others):
            starter = (f"remote:{last['remote']}", naming.former(last["remote"], ""), last["project_ref"])
            db.run(
                "DELETE FROM aliases WHERE (alias = ? OR instr(alias, ?) = 1) AND project_ref = ?", starter
            )
        if last.get("root_commit") not in (None, self.root) and not last["remote"]:
            naming.learn(db, project, naming.of(db, project))  # Other machines know it by the old commit.
        naming.learn(db, project, [] if leaving else self.aliases[1:] + moves)
        tables.save(db, "aliases", {"alias": alias, "project_ref": project, "root_commit": self.root})
        facts = {
            "stamp": self.stamp,
            "birth": self.birth,
            # The last one is kept while there is none, since a remote is often removed and then added.
            "remote": self.remote or last.get("remote") or "",
            "first_remote": last.get("first_remote") or self.remote,
            "inherited": self.inherited or bool(last.get("inherited")),
        }
        tables.save(db, "checkouts", {"alias": alias, **facts})
        if self.inherited:
            since = "SELECT memory_id, ? FROM memories WHERE project_ref = ? AND created_at > ?"
            db.run(f"INSERT OR IGNORE INTO saved_in {since}", (alias, project, self._born_at))

    def _moves(self, last: Row) -> list[str]:
        """The addresses that its project has left, as names."""
        if not self.remote or self.left_a_starter or owner(self.db, self.remote) not in (None, self.project):
            return []
        if last["stamp"]:
            earlier = {last["remote"]} if owner(self.db, last["remote"]) == self.project else set()
        else:  # 0.1.0 kept every remote that a checkout ever had.
            earlier = set(self._remotes_of(last)) - naming.addresses(placed(self.db, "project_link"))
        if earlier := earlier - {self.remote, self.upstream}:
            earlier -= set(map(remote_now, self.others))
        return [
            naming.former(old, self.remote)
            for old in sorted(earlier)
            if remotes.is_portable(self.remote) >= remotes.is_portable(old)
            and not (remotes.akin(old, self.remote) and remotes.is_portable(old))
        ]

    def _forget_the_ousted(self) -> None:
        if row := self.ousted:
            # The old repository may turn up elsewhere, and other machines still know its project.
            naming.learn(self.db, row["project_ref"], naming.of(self.db, row["project_ref"]))
            gone = (row["alias"], Checkout(self.checkout.root).alias, row["project_ref"])
            self.db.run("DELETE FROM aliases WHERE alias IN (?, ?) AND project_ref = ?", gone)
            for table in ("checkouts", "saved_in"):
                self.db.run(f"DELETE FROM {table} WHERE alias = ?", (row["alias"],))

    def _is_another(self, last: Row) -> bool:
        """Whether another repository has taken the path."""
        known = owner(self.db, self.remote)
        if (self.birth and self.birth == last["birth"]) or known == last["project_ref"]:
            return False
        if self.remote and self.remote == last["remote"]:
            return False
        if self.birth and last["birth"]:
            is_renamed = self.remote and remotes.name(self.remote) != remotes.name(
                last["remote"] or self.remote
            )
            if known or is_renamed or not last["root_commit"]:
                return True
        if not lineage.lacks(self.checkout.git_directory, last["root_commit"]):
            return False
        if last["stamp"] or not self.birth:
            return bool(last["stamp"] or self.remote)
        # 0.1.0 saw it last. If it served this repository too, the project stays, and `doctor` says so.
        times = "SELECT min(created_at), max(created_at) FROM memories WHERE project_ref = ?"
        ((oldest, newest),) = self.db.run(times, (last["project_ref"],))
        if not newest or newest < self._born_at:
            return True
        self.inherited = oldest < self._born_at
        return False

    @property
    def _born_at(self) -> str:
        return tables.time_of(self.birth / 1e9)

    def _before_its_move(self) -> Row | None:
        known = owner(self.db, self.remote)
        # Where no birth was noted, the first commit alone tells a checkout that has no remote.
        alike = "(birth = ? AND birth != 0 OR NOT coalesce(birth, 0) AND root_commit != '' AND ?)"
        for row in seen(self.db, alike, self.birth, not self.remote):
            if checkouts.at(row["alias"]) or known not in (None, row["project_ref"]):
                continue
            if row["birth"]:
                if self.stamp.endswith("shallow") or not lineage.lacks(
                    self.checkout.git_directory, row["root_commit"]
                ):
                    return row
            elif row["root_commit"] == self._own_root:
                return row
        return None

    @cached_property
    def _own_root(self) -> str | None:
        return lineage.root_commit(self.checkout.git_directory)

    def _remotes_of(self, row: Row) -> list[str]:
        found = tables.select(self.db, "aliases", "project_ref = :project_ref AND alias GLOB 'remote:*'", row)
        return [each["alias"].removeprefix("remote:") for each in found]

    def _remote_in_0_1_0(self, last: Row) -> str:
        """Today's, unless it has plainly changed: 0.1.0 spelt some addresses in other ways."""
        known = self._remotes_of(last)
        return (
            known[0] if len(known) == 1 and remotes.name(self.remote) not in known[0].lower() else self.remote
        )

    def _by_names(self) -> str | None:
        known = naming.of_all(self.db)
        if found := naming.match(naming.of_checkout(self.checkout.name, self.aliases, None), known):
            return found
        present = {row["project_ref"] for row in seen(self.db, "1") if checkouts.at(row["alias"])}
        # While a project's checkout is here, one with the same history and no common remote is a copy.
        candidates = {
            project: names
            for project, names in known.items()
            if any(remotes.akin(self.remote, each) for each in naming.addresses(names))
            or (
                project not in present
                and naming.commits(names)
                and not (remotes.is_portable(self.remote) and naming.addresses(names))
            )
        }
        if not candidates and "_own_root" not in vars(self):
            return None
        own = naming.of_checkout(self.checkout.name, self.aliases, self.root)
        return naming.match(own, candidates) or tables.new_id("p")

    def _awaiting_project(self, last: Row) -> str | None:
        """The project of an upstream that is new to it, if that came from elsewhere and has no checkout."""
        if not (self.upstream and last["stamp"]) or tables.load(self.db, "aliases", self.aliases[-1]):
            return None
        known = owner(self.db, self.upstream)
        return None if any(row["stamp"] for row in seen(self.db, "project_ref = ?", known)) else known

    def _may_join(self, last: Row, project: str) -> bool:
        theirs = seen(self.db, "project_ref = ?", project)
        if placed(self.db, "project_split") & {row["alias"] for row in (last, *theirs)}:
            return False
        roots = naming.commits(naming.of(self.db, project))
        if self.root and roots and self.root not in roots:  # A slip in the address, most likely.
            return False
        # Memories that it cannot take along must not be left without a checkout.
        unclaimed = """SELECT 1 FROM memories WHERE project_ref = :project_ref AND status != 'deleted'
            AND memory_id NOT IN (SELECT memory_id FROM saved_in WHERE alias = :alias)"""
        return bool(self.others) or self.is_whole_project or not self.db.value(unclaimed, last)

    @property
    def is_whole_project(self) -> bool:
        """Whether its project is no more than this checkout: there is no other, and no remote is left."""
        return not self.others and set(self._remotes_of(self.last or {})) <= {self.remote}

    def _is_shared(self, last: Row) -> bool:
        here = any(checkouts.at(row["alias"]) or row["stamp"] for row in self.others)
        return here or any(owner(self.db, each) == self.project for each in self._successors(last["remote"]))

    def _successors(self, old: str) -> list[str]:
        start = naming.former(old, "")
        rows = tables.select(self.db, "aliases", "instr(alias, ?) = 1", (start,))
        return [row["alias"].removeprefix(start) for row in rows]

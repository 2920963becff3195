"""An export's rows as this store would hold them: with its own project ids, and screened."""

from collections.abc import Iterator

from ..extension.findings import Finding
from ..governance import disputes, quarantine
from ..governance.screen import masked, without_secrets
from ..memory import checkouts, lineage, naming, projects, records, remotes
from ..memory.audience import overlap
from ..memory.bindings import ANY_GROUP, exists
from ..memory.context import OPERATOR, Context
from ..memory.linked import Projects
from ..storage import excerpts, tables
from ..storage.tables import Row
from .archive import SNAPSHOT
from .changes import last_seen
from .spool import Content


class Incoming:
    def __init__(self, context: Context, content: Content, accept_rules: bool) -> None:
        self.context, self.db, self.content = context, context.db, content
        self.project_ids: dict[str, str] = {}
        self.records, self.decisions = content["memories"], content["decisions"]
        imports = (entry for entry in self.decisions if entry["operation"] == "memory_import")
        self.undone_imports = {entry["undone_by"] for entry in imports}
        self.agreeing = self._agreeing(accept_rules)

    def match_projects(self) -> None:
        db = self.db
        projects.look_again(db)
        theirs, their_aliases = list(self.content["projects"]), list(self.content["aliases"])
        named, here = naming.of_rows(theirs, their_aliases), naming.of_all(db)
        for project in theirs:
            own, names = project["project_ref"], named[project["project_ref"]]
            aliases = [row for row in their_aliases if row["project_ref"] == own and may_be_here(row, names)]
            known = own if own in here else naming.match(names, here, project["name"])
            same_alias = filter(None, (tables.load(db, "aliases", row["alias"]) for row in aliases))
            # Two containers can each have their own repository at one path.
            near = (
                row["project_ref"]
                for row in same_alias
                if not (naming.addresses(names) and naming.addresses(here.get(row["project_ref"], [])))
            )
            self.project_ids[own] = now = Projects(self.context).now(known or next(near, own))
            tables.insert(db, "projects", self.row("projects", project), "ON CONFLICT DO NOTHING")
            for alias in aliases:
                if projects.folder(alias["alias"]):
                    tables.insert(db, "aliases", self.row("aliases", alias), "ON CONFLICT DO NOTHING")
            others = [row["alias"] for row in aliases if not projects.folder(row["alias"])]
            naming.learn(db, now, [*others, *(name for name in names if name.startswith("root:"))])

    def row(self, table: str, row: Row) -> Row:
        if table == "memories":
            return self.memory(row, tables.load(self.db, "memories", row["memory_id"]))[0]
        # A decision's reason is screened for orders when an agent reads it, so that the user keeps all of it.
        clean = masked if table == "links" else without_secrets
        screened = {
            name: clean(self.context.plugins, row[name]) for name in ("reason", "note") if name in row
        }
        return projects.renamed(row | screened, self.project_ids)

    def memory(self, row: Row, local: Row | None) -> tuple[Row, list[Finding]]:
        """A record, masked, and what was found in it. What either store has released stays released."""
        plugins, row = self.context.plugins, excerpts.dropped(row)
        released = [
            change for change in self._past(row["memory_id"]) if self._by(change, "quarantine_release")
        ]
        clean, findings = quarantine.inspect(plugins, row, released[-1]["after"] if released else local)
        sources = [
            each | {"wording": masked(plugins, each["wording"])} if "wording" in each else each
            for each in row["provenance"]
        ]
        return projects.renamed(row | clean | {"provenance": sources}, self.project_ids), findings

    def base(self, theirs: Row, mine: Row) -> Row:
        """The version from which the file's record has come, as far as this store has taken that in."""
        past = sorted(
            (change for change in self._past(theirs["memory_id"]) if change["after"]), key=self._time
        )
        if past and past[-1]["decision_id"] in self.undone_imports:
            return theirs  # "Not here, after all" was said of that store alone.
        shared = [
            change
            for change in past
            # A project's export has word of a release, and no other past.
            if not self._is_news(change["decision_id"])
            and (change["before"] or not self._by(change, "quarantine_release"))
        ]
        if shared:
            return self.row("memories", shared[-1]["after"])
        real = (change["after"] for change in past if not self._by(change, SNAPSHOT))
        return last_seen(self.db, theirs, mine, [projects.renamed(each, self.project_ids) for each in real])

    def last_successor(self, memory_id: str) -> Row | None:
        """The end of a chain, in the store that the file came from."""
        first = self.records.get(memory_id)
        last = first and records.last_successor(first, self.records.get)
        return last and projects.renamed(last, self.project_ids)

    def purged_there(self) -> list[str]:
        purges = (entry for entry in self.decisions if entry["operation"] == "memory_purge")
        return [entry["memory_id"] for entry in purges if self._is_news(entry["decision_id"])]

    def settled_links(self) -> Iterator[Row]:
        """A link that the file's ledger knows, but the file no longer has, was settled where it came from."""
        return (
            change["before"]
            for change in self._closings()
            if change["row_key"] not in self.content["links"] and self._is_news(change["decision_id"])
        )

    def history(self, leave_out: set[str]) -> Iterator[list[tuple[str, Row]]]:
        """Each decision that is new here, with its changes, unless it names one of `leave_out`."""
        for entry in self.decisions:
            own = list(self.content["changes"].under(decision_id := entry["decision_id"]))
            # Undoing one of these would authorize a folder, or move an agent or a checkout.
            grants = any(change["table_name"] in ("sources", "bindings", "aliases") for change in own)
            text = repr([entry, own]) if leave_out else ""
            if self._is_news(decision_id) and not grants and not any(each in text for each in leave_out):
                yield [
                    ("decisions", self.row("decisions", entry)),
                    *(("changes", self._change(each)) for each in own),
                ]

    def left_out(self) -> list[str]:
        """What the file holds that only the user can grant here."""
        folders = [row["path"] for row in self.content["sources"]]
        known = {row["path"] for row in tables.select(self.db, "sources")}
        groups = {row["share_group_id"] for row in self.content["memories"]} - {ANY_GROUP}
        return [
            *(
                f"{folder} is not authorized here. To allow it: memoryguard source add"
                for folder in folders
                if folder not in known
            ),
            *(
                f"No agent here is in the group {group}. To give one its memories: memoryguard groups bind"
                for group in sorted(groups)
                if not exists(self.db, group)
            ),
            *self._near_misses(),
        ]

    def _near_misses(self) -> Iterator[str]:
        """Projects with no checkout here that have the current one's history, as a renamed fork has."""
        names, here = naming.of_all(self.db), self.context.checkout
        root = here and here.git_directory and lineage.root_commit(here.git_directory)
        for project in dict.fromkeys(self.project_ids.values()):
            if root in naming.commits(names.get(project, [])) and not projects.folder_of(self.db, project):
                yield (
                    f"The project {project} has this repository's history under another address, so its "
                    f"memories do not reach here. If it is this one: memoryguard project link {project}"
                )

    def _change(self, change: Row) -> Row:
        table = change["table_name"]
        return change | {side: change[side] and self.row(table, change[side]) for side in ("before", "after")}

    def _is_news(self, decision_id: str) -> bool:
        return not tables.load(self.db, "decisions", decision_id)

    def _by(self, change: Row, *operations: str) -> bool:
        entry = self._entry(change)
        return entry["operation"] in operations and not entry["undone_by"]

    def _entry(self, change: Row) -> Row:
        (entry,) = self.decisions.under(change["decision_id"])
        return entry

    def _past(self, row_key: str) -> list[Row]:
        """A change counts only with its decision."""
        return [
            each for each in self.content["changes"].about(row_key) if each["decision_id"] in self.decisions
        ]

    def _closings(self) -> Iterator[Row]:
        for change in self.content["changes"]:
            closes = change["table_name"] == "links" and change["before"] and not change["after"]
            if closes and change["decision_id"] in self.decisions:
                yield change

    def _agreeing(self, accept_rules: bool) -> set[frozenset[str]]:
        """The pairs of texts of which it was ruled there that both stand."""
        pairs = set()
        for closing in (change for change in self._closings() if self._by(change, *disputes.RULINGS)):
            moment = self._time(closing)
            past = [self._past(closing["before"][end]) for end in ("memory_id", "other_id")]
            earlier = [
                [change for change in side if change["after"] and self._time(change) <= moment]
                for side in past
            ]
            then = [max(side, key=self._time)["after"] for side in earlier if side]
            if len(then) == 2 and all(side["status"] in records.LIVE for side in then) and overlap(*then):
                by_user = self._entry(closing)["agent_instance_id"] == OPERATOR
                ids = [side["memory_id"] for side in then]
                now = [*map(self.records.get, ids), *(tables.load(self.db, "memories", each) for each in ids)]
                if (by_user and accept_rules) or disputes.agents_may_rule(*filter(None, now)):
                    pairs.add(frozenset(side["body"] for side in then))
        return pairs

    def _time(self, change: Row) -> str:
        return str(self._entry(change)["created_at"])


def may_be_here(alias: Row, names: list[str]) -> bool:
    """False for another machine's path at which this one has another repository."""
    there = checkouts.at(alias["alias"]) if alias["alias"].startswith("git:") else None
    if not there:
        return True
    if naming.addresses(names) and (remote := remotes.own(there)):
        return remote in naming.addresses(names)
    return bool(lineage.root_commit(there.git_directory) == alias["root_commit"])

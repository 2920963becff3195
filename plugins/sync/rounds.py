"""One sync: fetch, take in, and push on top. A machine that lost the race to push goes round again."""

import os
import re
from collections import Counter

from memoryguard_hooks import Context, MemoryGuardError
from memoryguard_hooks.governance.ledger import ever_purged, has_decisions
from memoryguard_hooks.memory.linked import Projects
from memoryguard_hooks.storage import tables
from memoryguard_hooks.storage.tables import Row
from memoryguard_hooks.system.remote import Remote, content_id, failure
from memoryguard_hooks.system.shipped import template
from memoryguard_hooks.transfer import memory_file
from memoryguard_hooks.transfer.portable import Porter
from memoryguard_hooks.transfer.remotes import sign_of_use

from . import places, state
from .sending import Sender
from .state import FOLDER, PLACE

_TRIES = 5
# One file a machine, which only that machine writes: how often it has pushed, and a mark of its last push.
_MACHINES = "machines/"

_REFILLED = "The remote was emptied or rewritten, so nothing was deleted, and it is filled again."
HISTORY_NOTE = (
    "Git's history in the sync remote still holds what was purged. To drop all of that history: "
    "`memoryguard sync forget-history`. A forge may keep it for a while even then."
)


def sync(context: Context, *, forget_history: bool = False) -> Row:
    """Call this with `places.alone` held."""
    caller = context.caller._replace(door="import", session=tables.new_id("i"))
    with Context(context.app, caller, settings=context.settings, patience=context.patience) as own:
        own.progress = context.progress
        work = _Sync(own)
        try:
            work.run(forget_history)
        except MemoryGuardError as error:
            work.state.error, work.state.failing_since = (
                str(error),
                work.state.failing_since or tables.timestamp(),
            )
            raise
        else:
            work.state.synced_at, work.state.error, work.state.failing_since = tables.timestamp(), "", ""
        finally:
            changed = has_decisions(own.db, caller.session)
            work.state.last_session = caller.session if changed else work.state.last_session
            work.state.save(own.db)
    return {
        "counts": {name: work.counts[name] for name in ("sent", "added", "changed", "conflicts", "purged")},
        "session_id": caller.session if changed else None,
        "notes": list(dict.fromkeys(work.notes)),
        "problems": [{"file": FOLDER + name, "reason": why} for name, why in work.state.problems.items()],
        "withheld": [{"memory_id": own, "reason": why} for own, why in work.state.withheld.items()],
    }


def check_is_ours(files: dict[str, str]) -> None:
    ours = any(path.startswith((FOLDER, _MACHINES)) for path in files)
    if not ours and (other := sign_of_use(files)):
        raise failure(
            f"The remote holds other things, such as {other[:80]}. Make an empty, private repository, "
            "and give that to `memoryguard sync setup`."
        )


class _Sync:
    def __init__(self, context: Context) -> None:
        self.context, self.db, self.state = context, context.db, state.load(context.db)
        self.machine, self.agreed_url = places.machine(context.home)
        self.remote = Remote(self.state.url, places.clone(context.home))
        self.porter = Porter(context, self.state.local_projects(context))
        self.counts: Counter[str] = Counter()
        self.notes: list[str] = []

    def run(self, forget_history: bool) -> None:
        if self.state.url != self.agreed_url:
            raise failure(
                "This store was not set up with this remote. Run `memoryguard sync setup URL` again."
            )
        with self.remote.opened():
            tip = self.remote.fetch()
            for left in reversed(range(_TRIES)):
                self._take(tip)
                try:
                    self._send(tip, forget_history)
                    break
                except MemoryGuardError as error:
                    if error.code != "sync_failed" or not left or tip == (tip := self.remote.fetch()):
                        raise
            if self.counts["purged"] or HISTORY_NOTE in self.notes or forget_history:
                self.remote.discard()  # It has the purged text.

    def _take(self, tip: str) -> None:
        travelling = [
            " ".join([row[0], *names])
            for row in self.db.run("SELECT project_ref FROM projects")
            if (names := self.porter.names(row[0]))
        ]
        settled = not (self.state.sending or self.state.problems) and travelling == self.state.travelling
        if tip == self.state.tip and settled:
            return
        files = self.remote.files(tip)
        check_is_ours(files)
        pushes, mark = self._machines(files)
        there = {
            path.removeprefix(FOLDER): version
            for path, version in files.items()
            if re.fullmatch(r"memories/[^/]+\.md", path)
        }
        if self._is_a_strangers(pushes, there):
            raise failure(
                "The remote now holds the memories of machines that this one has never met. If they are "
                "yours, run `memoryguard sync setup URL` again."
            )
        rewritten = any(pushes.get(name, 0) < count for name, count in self.state.pushes.items())
        if rewritten:
            self.notes.append(_REFILLED)
        self._note_linked()
        with self.db.transaction():
            state.settle_sent(self.db, arrived=bool(mark) and mark == self.state.sending)
            known = self._compare(there, everything=travelling != self.state.travelling)
            self.state.sending, self.state.travelling, self.state.tip = "", travelling, "unfinished"
            self.state.save(self.db)
        self._take_files(
            {name: version for name, version in there.items() if known.get(name) != version}, rewritten
        )
        self.state.tip, self.state.pushes = tip, pushes
        self.state.save(self.db)

    def _note_linked(self) -> None:
        """A project that was linked with a local one stops travelling, which the user may not expect."""
        projects = Projects(self.context)
        for own in (each.partition(" ")[0] for each in self.state.travelling):
            if own not in self.state.kept_local and (now := projects.now(own)) in self.porter.kept_local:
                self.notes.append(
                    f"{projects.describe(now)['project']} does not sync, since a part of it is kept local. "
                    f"To sync all of it: `memoryguard sync keep-local {now} --no-longer`."
                )

    def _machines(self, files: dict[str, str]) -> tuple[dict[str, int], str]:
        """How often each has pushed, and the mark of this one's last push."""
        names = [path.removeprefix(_MACHINES) for path in files if path.startswith(_MACHINES)]
        texts = self.remote.read([files[_MACHINES + name] for name in names])
        found = {name: re.match(rb"(\d{1,15}) (\w+)", text) for name, text in zip(names, texts, strict=True)}
        own = found.get(self.machine)
        return {name: int(each[1]) for name, each in found.items() if each}, own[2].decode() if own else ""

    def _is_a_strangers(self, pushes: dict[str, int], there: dict[str, str]) -> bool:
        """A machine that had only ever taken may have refilled it, so one memory in common is enough."""
        if not pushes or not self.state.pushes or pushes.keys() & {self.machine, *self.state.pushes}:
            return False
        names = self.db.run("SELECT name FROM copies WHERE place = ?", (PLACE,))
        return not any(name in there for (name,) in names)

    def _compare(self, there: dict[str, str], *, everything: bool) -> dict[str, str]:
        """A missing file never deletes, and is sent again. Returns the versions that we know."""
        rows = self.db.run(
            "SELECT name, version, memory_id FROM copies WHERE place = ? AND version NOT NULL", (PLACE,)
        )
        for lost in (row["memory_id"] for row in rows if row["name"] not in there):
            self.db.run(
                "UPDATE copies SET version = NULL, stale = stale + 1 WHERE memory_id = ? AND place = ?",
                (lost, PLACE),
            )
        if everything:
            self.db.run("UPDATE copies SET stale = stale + 1 WHERE place = ?", (PLACE,))
        return {row["name"]: row["version"] for row in rows}

    def _take_files(self, changed: dict[str, str], rewritten: bool) -> None:
        self.state.problems = {}
        if not changed:
            return
        from .taking import Arrival, Taker

        taker, arrivals = Taker(self.context, self.porter, ever_purged(self.context), rewritten=rewritten), []
        for (name, version), data in zip(changed.items(), self.remote.read([*changed.values()]), strict=True):
            try:
                arrivals.append(Arrival(memory_file.id_of(name), name, version, memory_file.parse(data)))
            except MemoryGuardError as error:
                taker.problems[name] = str(error)
        taker.take(arrivals)
        self.state.problems = taker.problems
        self.counts += taker.counts
        self.notes += taker.notes

    def _send(self, tip: str, forget_history: bool) -> None:
        sender = Sender(self.context, self.porter, ever_purged(self.context), lambda: self.remote.files(tip))
        parcels = sender.parcels(left_alone=self.state.problems)
        self.state.withheld = sender.withheld
        files = {each.name: memory_file.render(each.file) for each in parcels if each.file}
        if not files and not forget_history:
            with self.db.transaction():
                sender.note(parcels, {})
            return
        count, mark = self.state.pushes.get(self.machine, 0) + 1, os.urandom(8).hex()
        content = {FOLDER + name: data for name, data in files.items()} | {
            _MACHINES + self.machine: f"{count} {mark}\n".encode()
        }
        content |= {} if tip else {"README.md": template("sync/readme.md").encode()}
        commit = self.remote.commit(tip, content, f"Sync {len(files)} of the memories", orphan=forget_history)
        with self.db.transaction():
            sender.note(parcels, {name: content_id(data, commit) for name, data in files.items()})
            self.state.sending = mark
            self.state.save(self.db)
        self.remote.push(commit, tip)
        with self.db.transaction():
            state.settle_sent(self.db, arrived=True)
            self.state.sending, self.state.tip, self.state.pushes[self.machine] = "", commit, count
            self.state.save(self.db)
        self.counts["sent"] += len(files)
        if sender.withdrawn:
            self.notes.append(
                f"Memories that moved to a project that does not sync ({sender.withdrawn}) are now only here."
            )
        if not forget_history and any(each.file and each.file.status == "purged" for each in parcels):
            self.notes.append(HISTORY_NOTE)

"""Restoring a backup. A file that is lost here is put back, and into any other its part is merged."""

import json
import os
import tempfile
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from functools import partial

from ..extension.resources import Restoring
from ..governance.ledger import has_decisions, purged
from ..memory import bindings, purges, roster
from ..memory.context import Context
from ..memory.linked import Projects
from ..storage import backups, erasures, tables
from ..storage.database import STORE_FILE
from ..storage.tables import Row
from ..system.errors import MemoryGuardError, tolerated
from ..system.home import size
from ..system.settings import MODE, Setting, Settings
from ..transfer import archive
from ..transfer.merging import Merger
from ..transfer.spool import Content, spooled
from . import bundle, files, fitting, holdings, recovery
from .parts import MEMORY, SETTINGS, File, Folder, Parts
from .purge import purge


def restore(context: Context, path: str, replace: Collection[str], preview: bool) -> Row:
    """A preview is the same work, done on a copy of what is here."""
    parts = Parts(context)
    if unknown := sorted(set(replace) - parts.all.keys()):
        known = ", ".join(sorted(parts.all))
        raise MemoryGuardError("invalid_argument", f"There is no part {unknown[0]}. The parts are {known}.")
    os.makedirs(context.home, 0o700, exist_ok=True)
    with backups.locked(context.home), _scratch(context, parts) as backup:
        manifest = bundle.unpack(path, parts, backup.home)
        names = [name for name in parts.all if parts.stored(name, backup.home)]
        sound = [file for name in names for file in parts.files(name) if _is_sound(file, context.home)]
        with _scratch(context, parts) if preview else _itself(context) as here:
            if preview:
                for file in (*sound, File(roster.ROSTER_FILE, None)):
                    if size(file.path(context.home)):
                        file.copy(file.path(context.home), file.path(here.home))
                here.settings = Settings(here.home)
            work = _Restore(here, backup, parts, sound, replace)
            results = work.run(names)
    missing = [
        f"The part {name} is left out, since no plugin here takes it. Install its plugin, and restore again."
        for name, held in manifest.parts.items()
        if set(held) - {file.name for each in names for file in parts.files(each)}
    ]
    return {
        "path": path,
        "created_at": manifest.created_at,
        "preview": preview,
        "parts": results,
        "kept": [] if preview else work.kept,
        "left_out": parts.left_out + missing,
        "session_id": None if preview else work.session_id,
    }


@contextmanager
def _scratch(context: Context, parts: Parts) -> Iterator[Context]:
    with (
        tempfile.TemporaryDirectory(prefix=backups.SCRATCH, dir=context.home) as folder,
        Folder(folder, parts.plugins, context.app.catalog).context(probe=True) as scratch,
    ):
        yield scratch


def _itself(context: Context) -> Context:
    """In no project, which would otherwise be registered on the way."""
    recovery.let_go(context)
    here = Context(context.app, context.caller._replace(door="import"), patience=context.patience)
    here.progress = context.progress
    return here


def _is_sound(file: File, home: str) -> bool:
    if not size(path := file.path(home)) or not file.store:
        return bool(size(path))
    with tolerated(*files.LOST), files.as_it_is(path) as db:
        if (version := db.value("PRAGMA user_version")) > len(file.store.migrations):
            raise MemoryGuardError(
                "store_too_new", f"Nothing was restored: a newer MemoryGuard wrote {path}. Upgrade this one."
            )
        file.verify(db)
        return bool(version or not file.store.migrations)
    return False


class _Restore:
    def __init__(
        self, here: Context, backup: Context, parts: Parts, sound: list[File], replace: Collection[str]
    ) -> None:
        self.here, self.backup, self.parts, self.replace = here, backup, parts, replace
        self.sound = {file.name for file in sound}
        self.kept: list[str] = []
        self.session_id: str | None = None
        self.project_ids: dict[str, str] = {}

    def run(self, names: list[str]) -> list[Row]:
        here, others = self.here, [name for name in names if name not in (MEMORY, SETTINGS)]
        was_in_use = STORE_FILE in self.sound and here.db.value("SELECT 1 FROM memories")
        results = [self._memory()]
        restoring = self._restoring()
        # All are prepared first, since what one part erases can reach into another.
        for name in others:
            for file in self.parts.stored(name, self.backup.home):
                if file.store:
                    fitting.rename_projects(file.path(self.backup.home), self.project_ids)
            if prepare := self.parts.all[name].prepare:
                prepare(restoring)
        for done, name in enumerate(others):
            here.progress(done, len(others))
            results.append(self._part(name, restoring))
        return results + ([self._settings(bool(was_in_use))] if SETTINGS in names else [])

    def _restoring(self) -> Restoring:
        return Restoring(self.here, self.backup, erasures.erased(self.here.home), self.project_ids)

    def _memory(self) -> Row:
        here, backup = self.here, self.backup
        gone = purges.kept(here.home) | (purged(here.db) if STORE_FILE in self.sound else set())
        held = holdings.Holding.of(backup.db).memories
        for memory_id in sorted(held & gone):  # In the unpacked backup, so that no part brings its words.
            purge(backup, memory_id)
        for part in self.parts.all.values():
            if part.prepare and not part.files:  # Its data is in the store.
                part.prepare(self._restoring())
        used = "SELECT 1 FROM decisions UNION ALL SELECT 1 FROM projects LIMIT 1"
        if STORE_FILE in self.sound and here.db.value(used) and MEMORY not in self.replace:
            result = self._merge_memory()
        else:
            result = self._put_memory(gone | purges.kept(backup.home))
        result["counts"] |= {"purged here": len(held & gone)} if held & gone else {}
        return result

    def _merge_memory(self) -> Row:
        archive.write(self.backup.db, export := os.path.join(self.backup.home, "export.jsonl"))
        with open(export, encoding="utf-8") as lines, spooled() as content:
            archive.read("The backup", lines, content)
            return self._merge(content)

    def _merge(self, content: Content) -> Row:
        here, backup = self.here, self.backup
        # One session id for all its decisions, so that one undo takes them back.
        here.caller = here.caller._replace(session=tables.new_id("i"))
        merger = Merger(here, content, accept_rules=True)
        with here.db.transaction():
            merger.file.match_projects()
        ids, there = merger.file.project_ids, Projects(backup)
        self.project_ids = {own: ids[there.now(own)] for own in ids if own != ids[there.now(own)]}
        counts: dict[str, int] = {}
        for part in self.parts.all.values():
            if part.merge and not part.files:  # Its data is in the store, and may bear on the memories.
                counts |= part.merge(self._restoring())
        merged = merger.run()
        if has_decisions(here.db, here.caller.session):
            self.session_id = here.caller.session
        counts = {name: count for name, count in (merged["counts"] | counts).items() if count}
        counts.pop("unchanged", None)
        notes = [f"Mandatory rule: {body}" for body in merged["new_rules"]] + merged["left_out"]
        notes += [
            f"Not restored: {agent} was {f'in the group {group}' if group else 'cut off'}."
            for agent, group in roster.of(backup.db).items()
            if group != bindings.SHARED and group != roster.of(here.db).get(agent, bindings.SHARED)
        ]
        return _result(MEMORY, "merged" if counts else "unchanged", counts, notes) | {
            "items": merged["items"]
        }

    def _put_memory(self, gone: set[str]) -> Row:
        here, backup = self.here, self.backup
        fitting.drop_others_checkouts(backup)
        if STORE_FILE in self.sound:
            self._keep_projects()
        notes = [*fitting.stop_following_others(backup)]
        notes += [f"Authorized source: {row['path']}" for row in tables.select(backup.db, "sources")]
        in_force = tables.select(backup.db, "memories", "injection_policy = 'always' AND status = 'active'")
        notes += [f"Mandatory rule: {rule['body']}" for rule in in_force]
        # Before the store, so that no moment has the one without the other.
        purges.keep(here.home, *gone)
        erasures.note_erased(here.home, erasures.erased(backup.home))
        is_blank = STORE_FILE in self.sound and not here.db.value("SELECT 1 FROM decisions")
        recovery.let_go(here)
        self._put(self.parts.files(MEMORY)[-1], keep=not is_blank)
        here.runtime.sweep(everything=True)  # Open conversations may hold rules that are no longer these.
        if MEMORY in self.replace:  # The user has given up what they hold, so no session should miss it.
            for each in holdings.beyond(here.home, holdings.Holding.of(here.db)):
                if not each.named(backups.KEPT):
                    self.kept.append(backups.rename(each.path, backups.KEPT))
        groups = recovery.regroup(here, "backup_restore")
        roster.keep(here.home, here.db)
        notes += here.plugins.call("memoryguard_hint", context=here, topic="restored")
        counts = {"memories": here.db.value("SELECT count(*) FROM memories")}
        outcome = "replaced" if MEMORY in self.replace and STORE_FILE in self.sound else "restored"
        return _result(MEMORY, outcome, counts, notes) | {"groups": groups}

    def _keep_projects(self) -> None:
        """The other files here name projects by their ids, which must outlast the store that is replaced."""
        moved = fitting.add_projects(self.backup, self.here.db)
        stranded = {
            name
            for name in self.parts.all.keys() - self.replace
            for file in self.parts.files(name)
            if file.store and file.name in self.sound and fitting.names_any(file.path(self.here.home), moved)
        }
        if stranded:
            raise MemoryGuardError(
                "invalid_argument",
                "Nothing was restored: the backup has other ids for the projects of "
                f"{', '.join(sorted(stranded))}. Replace those parts too, or restore without --replace.",
            )

    def _part(self, name: str, restoring: Restoring) -> Row:
        part, held = self.parts.all[name], self.parts.stored(name, self.backup.home)
        lost = [file for file in held if file.name not in self.sound]
        if lost == held or name in self.replace:
            for file in held:
                self._put(file)
            return _result(name, "restored" if lost == held else "replaced")
        way = f"`--replace {name}` takes the backup's instead."
        if part.clash and (why := part.clash(restoring)):
            return _result(name, "kept", notes=[f"{why} {way}"])
        for file in lost:
            self._put(file)
        notes = [f"{file.name} was lost or damaged, and comes from the backup." for file in lost]
        if not part.merge:
            return _result(name, "kept", notes=[*notes, f"Its plugin cannot merge {name}. {way}"])
        counts = {what: count for what, count in part.merge(restoring).items() if count}
        return _result(name, "merged" if counts or lost else "unchanged", counts, notes)

    def _put(self, file: File, *, keep: bool = True) -> None:
        source, target = file.path(self.backup.home), file.path(self.here.home)
        prefix = backups.KEPT if file.name in self.sound else backups.DAMAGED
        aside = backups.new_path(self.here.home, prefix, target)
        if file.store:
            recovery.swap(self.here, target, partial(file.copy, source), aside if keep else None)
        else:
            if size(target):
                file.copy(target, aside)
            file.copy(source, target)
        self.kept += [aside] * os.path.exists(aside)

    def _settings(self, was_in_use: bool) -> Row:
        """A setting can erase, as a retention period does. So a memory that is in use keeps its own."""
        ours, theirs = self.here.settings, Settings(self.backup.home)
        if ours.error or theirs.error:
            whose = "The settings file here" if ours.error else "The backup's settings file"
            return _result(SETTINGS, "kept", notes=[f"{whose} is not valid, so no setting is restored."])
        own, taken, kept = ours.written(), [], []
        for name, value in theirs.written().items():
            if isinstance(value, dict):
                value = {self.project_ids.get(key, key): each for key, each in value.items()}
            if value == own.get(name) or (name, value) == (MODE.name, "paused"):
                continue
            if SETTINGS in self.replace or not (was_in_use or name in own):
                self.here.configure(Setting(name, value, ""), value)
                taken.append(f"{name} = {json.dumps(value, default=str)}")
            else:
                kept.append(name)
        notes = [f"Setting: {each}" for each in taken]
        if kept:
            notes.append(f"Left as set here: {', '.join(kept)}. `--replace settings` takes the backup's.")
        outcome = "merged" if taken else "kept" if kept else "unchanged"
        return _result(SETTINGS, outcome, {"settings": len(taken)} if taken else {}, notes)


def _result(name: str, outcome: str, counts: Row | None = None, notes: list[str] | None = None) -> Row:
    return {"part": name, "outcome": outcome, "counts": counts or {}, "notes": notes or []}

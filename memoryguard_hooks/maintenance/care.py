"""Physical changes: sweeping, compacting and upgrading. Each takes the lock and a backup first."""

import os
import re
from collections import Counter
from contextlib import closing
from pathlib import Path

from ..extension.resources import StoreFile
from ..memory.context import Context
from ..storage import backups, reindexing, runtime
from ..storage.database import Database, format_backup_path
from ..storage.schema import REPLAY_DAYS
from ..storage.tables import Row, timestamp
from ..system.errors import MemoryGuardError
from ..system.home import size
from . import checks, daily, files

# A draft this old has lost its writer.
_DRAFT_DAYS = 1
# After a restore, the record of a quarantined original may still be rescued from the damaged file.
_ORPHAN_DAYS = 30


def report(context: Context) -> Row:
    described = [files.describe(context, file) for file in files.declared(context)]
    sizes: Counter[str] = Counter()
    for folder, _, names in os.walk(context.home):
        top = Path(folder).relative_to(context.home).parts[:1]
        sizes[top[0] if top else "."] += size(*(os.path.join(folder, name) for name in names))
    return {
        "data_directory": context.home,
        "total_bytes": sizes.total(),
        "reclaimable_bytes": sum(facts["reclaimable_bytes"] for facts in described),
        "files": described,
        "folders": [{"name": name, "bytes": size} for name, size in sizes.most_common()],
        "backups": [
            {"path": str(path), "bytes": size(str(path))}
            for path in sorted(Path(context.home, "backups").glob("*.db"))
        ],
    }


def sweep(context: Context, apply: bool) -> Row:
    """No memory, version, decision or original of a record is ever swept: only a purge erases those."""
    declared = files.declared(context)
    for facts in (files.describe(context, file) for file in declared):
        # Counting would migrate a file, and what looks unused beside a broken one may be needed.
        if facts["state"] == "outdated":
            raise MemoryGuardError(
                "upgrade_required", f"Run `memoryguard upgrade` first, for {facts['path']}."
            )
        if facts["state"] != "ok" and not facts["derived"]:
            remedy = "Nothing was swept. See `memoryguard storage audit`."
            raise MemoryGuardError("store_unsound", f"{facts['path']} is {facts['state']}. {remedy}")
    counts: dict[str, int] = _sweep(context, False) if size(context.store_path) else {}
    copies: list[str] = []
    if apply and counts:
        with backups.locked(context.home, context.patience):
            copies = [_back_up(context, file) for file in declared if not file.derived]
            counts = _sweep(context, True)
    failures = [str(error) for error in context.plugins.failures.values()]
    return {"applied": apply, "counts": counts, "backups": copies, "errors": failures}


def _sweep(context: Context, apply: bool) -> dict[str, int]:
    db, home = context.db, Path(context.home)
    expired = "FROM receipts WHERE created_at < ?", (timestamp(-REPLAY_DAYS * runtime.DAY),)
    known = {row[0] for row in db.run("SELECT memory_id FROM memories UNION SELECT row_key FROM changes")}
    orphans = [path for path in home.glob("quarantine/*.json") if path.stem not in known]
    leftovers = {
        "unfinished files": [path for path in drafts(context.home) if backups.older(path, _DRAFT_DAYS)],
        "quarantined originals without a record": [p for p in orphans if backups.older(p, _ORPHAN_DAYS)],
    }
    counts = Counter({name: len(paths) for name, paths in leftovers.items()})
    counts["expired idempotency receipts"] = db.value(f"SELECT count(*) {expired[0]}", expired[1])
    if size(os.path.join(home, runtime.RUNTIME_FILE)):
        counts["expired session state"] = context.runtime.expired()
    if apply:
        db.run(f"DELETE {expired[0]}", expired[1])
        context.runtime.sweep()
        for path in (path for paths in leftovers.values() for path in paths):
            path.unlink(missing_ok=True)
    for swept in context.plugins.call("memoryguard_sweep", context=context, apply=apply):
        counts.update(swept)
    return dict(+counts)


def drafts(home: str) -> list[Path]:
    """Files that are being written, or whose writer was killed: ours beside their place, or in a folder."""
    beside = [path for path in Path(home).rglob("*.tmp*") if re.search(r"\.\d+\.tmp(-\w+)?\Z", path.name)]
    return sorted({path for path in (*beside, *Path(home).glob("tmp*/**/*")) if path.is_file()})


def compact(context: Context, apply: bool) -> Row:
    declared = files.declared(context)
    described: list[Row] = [
        files.describe(context, file) | {"backup": None, "freed_bytes": 0} for file in declared
    ]
    if apply and declared:
        with backups.locked(context.home, context.patience):
            for done, (file, facts) in enumerate(zip(declared, described, strict=True)):
                context.progress(done, len(declared))
                try:
                    if facts["state"] in ("ok", "outdated"):
                        _compact(context, file, facts)
                except MemoryGuardError as error:
                    facts |= files.failed(error)
    totals = {name: sum(facts[name] for facts in described) for name in ("reclaimable_bytes", "freed_bytes")}
    return {"applied": apply, "files": described, **totals}


def _compact(context: Context, file: StoreFile, facts: Row) -> None:
    if not file.derived:
        facts["backup"] = _back_up(context, file)
    with files.as_it_is(file.path, context.patience) as db:
        db.scrub()
    facts["freed_bytes"] = max(0, facts["bytes"] - size(file.path, f"{file.path}-wal"))


def _back_up(context: Context, file: StoreFile) -> str:
    path = backups.care_path(context.home, file.path)
    with files.as_it_is(file.path, context.patience) as db:
        if file.path == context.store_path:
            daily.copy(context.home, db, path)
        else:
            db.copy_to(path, Database.verify)  # A damaged file must not replace its last good copy.
    return path


def _verify(context: Context, db: Database) -> None:
    if db.path == context.store_path:
        checks.verify_store(db)
    else:
        db.verify()


def upgrade(context: Context, preview: bool) -> Row:
    described = []
    for file in files.declared(context):
        facts = files.describe(context, file) | {"backup": None, "old_index": False}
        described.append(facts)
        if facts["state"] == "outdated" and facts["format"]:
            facts["backup"] = format_backup_path(file.path, facts["format"])
        if facts["state"] == "outdated" and not preview:
            try:
                with (
                    backups.locked(context.home, context.patience),
                    files.as_it_is(file.path, context.patience) as db,
                ):
                    _verify(context, db)
                    with closing(Database(file.path, file.migrations, patience=context.patience)):
                        facts["state"] = "upgraded"
            except MemoryGuardError as error:
                facts |= files.failed(error) | {"backup": None}
        if file.indexes and facts["state"] in ("ok", "upgraded"):
            try:
                with files.as_it_is(file.path, context.patience) as db:
                    facts["old_index"] = reindexing.is_due(db, file.indexes)
                    if not preview:
                        reindexing.advance(db, file.indexes)
            except MemoryGuardError as error:
                facts["error"] = f"The text index of {facts['name']} is still an earlier release's. {error}"
    return {"preview": preview, "files": described}

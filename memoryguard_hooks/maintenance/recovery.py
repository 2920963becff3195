"""The ways on from a damaged or lost memory file: back to a backup, merging one in, or starting anew."""

import contextlib
import os
import sqlite3
import tempfile
from collections.abc import Callable, Iterator

from ..governance.ledger import deciding
from ..memory import bindings, purges, roster
from ..memory.context import Context
from ..storage import backups, tables
from ..storage.database import Database
from ..storage.schema import MIGRATIONS, had_store
from ..storage.tables import Row
from ..system import platforms
from ..system.errors import MemoryGuardError, tolerated
from ..system.home import size
from ..transfer import archive
from . import checks, files, holdings
from .holdings import Holding
from .purge import purge

_ANEW = "`memoryguard storage start-anew`"
_NO_BACKUP = (
    f"There is no sound backup. {_ANEW} starts an empty store; then import an export if you have one."
)


def advice(home: str) -> str:
    """What to do about a store that is damaged or lost."""
    for backup in holdings.sound(home):
        return f"`memoryguard doctor --restore` goes back to {backup}. Or start an empty store with {_ANEW}."
    return _NO_BACKUP


def restore(context: Context) -> Row:
    if not os.path.isdir(context.home):
        raise MemoryGuardError("backup_not_found", f"{context.home} does not exist, so it has no backup.")
    with backups.locked(context.home, context.patience):
        others = list(_restore_others(context))
    # The store comes second, so that a purge that it has to repeat reaches the others.
    with tolerated(*["store_sound"] if others else []):
        return _restore_store(context) | {"other_files": others}
    return {"backup": None, "damaged_file": None, "merged": [], "other_files": others}


def _restore_others(context: Context) -> Iterator[Row]:
    """Put its latest sound daily copy in the place of each plugin's file that is damaged, or lost."""
    for file in files.declared(context):
        if file.derived or file.path == context.store_path or _is_sound(file.path):
            continue
        if copy := next(filter(_is_sound, reversed(backups.dailies(context.home, file.path))), None):
            aside = backups.new_path(context.home, backups.DAMAGED, file.path)
            with files.as_it_is(copy) as db:
                swap(context, file.path, db.copy_to, aside)
            yield {"path": file.path, "backup": copy, "damaged_file": aside if size(aside) else None}


def _is_sound(path: str) -> bool:
    with tolerated(*files.LOST), files.as_it_is(path) as db:
        db.verify(thorough=True)
        return True
    return False


def _restore_store(context: Context) -> Row:
    home, store = context.home, context.store_path
    with backups.locked(home, context.patience):
        held = _held(context)
        best = next(iter(holdings.sound(home)), None)
        if not held and not best:
            raise MemoryGuardError("backup_not_found", f"{store} was left as it is. {_NO_BACKUP}")
        if held and best and (held.memories or held.covers(best)):
            best = None
        if best:
            with files.as_it_is(best.path) as db:
                kept = _replace(context, db.copy_to)
    if best:
        groups = regroup(context, "storage_restore")
        for memory_id in best.memories & purges.kept(home):  # Its purge could not reach this copy.
            purge(context, memory_id)
        return {"backup": best.summary, "damaged_file": kept, "merged": [], "groups": groups}
    assert held
    if not (merged := list(_merge(context, held))):
        raise MemoryGuardError(
            "store_sound", f"{store} is sound and holds all that its backups do, so it was left as it is."
        )
    return {"backup": merged[0]["backup"], "damaged_file": None, "merged": merged}


def start_anew(context: Context) -> Row:
    home = context.home
    if not had_store(home) and not size(context.store_path):
        raise MemoryGuardError("store_missing", "No store was made yet. Run `memoryguard setup`.")
    with backups.locked(home, context.patience):
        if _held(context):
            raise MemoryGuardError("store_sound", f"{context.store_path} is sound, so it was left as it is.")
        old = holdings.sound(home)
        damaged = _replace(context, lambda path: Database(path, MIGRATIONS).close())
        kept = [
            each.path if each.named(backups.KEPT) else backups.rename(each.path, backups.KEPT) for each in old
        ]
    return {"damaged_file": damaged, "backups": kept, "groups": regroup(context, "storage_start_anew")}


def regroup(context: Context, operation: str) -> dict[str, str | None]:
    """Put each agent where it last was, which an older or empty store does not know."""
    last, now = roster.last_kept(context.home), roster.of(context.db)
    moved = {agent: group for agent, group in last.items() if group != now.get(agent, bindings.SHARED)}
    with deciding(context, operation, unless_idle=True) as decision:
        for agent, group in moved.items():
            row = tables.load(context.db, "bindings", agent) or {
                "agent_instance_id": agent,
                "provider": agent,
            }
            decision.put("bindings", row | {"share_group_id": group})
        decision.explain("bound", f"Kept {', '.join(moved)} as before the store was replaced.")
    return now | moved


def let_go(context: Context) -> None:
    """Close the store, which cannot be replaced while it is open."""
    if opened := vars(context).pop("db", None):
        opened.close()


def _held(context: Context) -> Holding | None:
    """What the store holds, or None if it is damaged or lost."""
    let_go(context)
    with tolerated(*files.LOST), files.as_it_is(context.store_path, context.patience) as db:
        checks.verify_store(db)
        return Holding.of(db)
    return None


def _merge(context: Context, store: Holding) -> Iterator[Row]:
    """Import each backup that holds what the store lacks, as an export of it."""
    waiting = holdings.beyond(context.home, store)
    while waiting:
        best = waiting[0]
        with tempfile.TemporaryDirectory(dir=context.home) as folder:
            copy, export = os.path.join(folder, "backup.db"), os.path.join(folder, "backup.jsonl")
            with backups.locked(context.home, context.patience), files.as_it_is(best.path) as db:
                db.copy_to(copy)
                with contextlib.closing(Database(copy, MIGRATIONS)) as upgraded:
                    archive.write(upgraded, export)
            result = context.call("memory_import", path=export, accept_rules=True)
        # Its own earlier copies have nothing to add, and would bring older wordings back.
        with backups.locked(context.home, context.patience):
            names = [backups.rename(each.path, backups.MERGED) for each in waiting if best.covers(each)]
        waiting = [each for each in waiting if not best.covers(each)]
        yield result | {"backup": best.summary | {"path": names[0]}}


def _replace(context: Context, make: Callable[[str], None]) -> str | None:
    """Put the file that `make` writes in the store's place. Returns where the old one is kept."""
    swap(context, context.store_path, make, kept := backups.new_path(context.home, backups.DAMAGED))
    context.runtime.sweep(everything=True)  # Open conversations may hold rules that are no longer these.
    return kept if os.path.exists(kept) else None


def swap(context: Context, path: str, make: Callable[[str], None], aside: str | None) -> None:
    """Put the SQLite file that `make` writes at `path`. One that is there goes to `aside`, or is deleted."""
    for each in filter(None, (path, aside)):
        os.makedirs(os.path.dirname(each), 0o700, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=context.home) as folder:
        # First the new file, so that a full disk stops us before anything has moved.
        make(draft := os.path.join(folder, "store.db"))
        with _alone(path, context.patience):
            # Left in place, the old file's log would be replayed into the new one.
            backups.move(path, aside or os.path.join(folder, "old.db"))
            platforms.replace(draft, path)


@contextlib.contextmanager
def _alone(store: str, patience: float) -> Iterator[None]:
    """Wait until no other program has the file open: it would go on writing to the damaged one."""
    if not size(store):
        yield
        return
    # No `Database`, which refuses a damaged file before it can be locked.
    with contextlib.closing(sqlite3.connect(store, timeout=patience)) as db:
        try:
            db.executescript("PRAGMA locking_mode = EXCLUSIVE; BEGIN EXCLUSIVE")
        except UnicodeDecodeError:  # Too damaged to lock, and so for anyone to write to.
            pass
        except sqlite3.Error as error:
            if error.sqlite_errorname.startswith("SQLITE_BUSY"):
                raise MemoryGuardError(
                    "busy",
                    f"Another program has {store} open, so it was not replaced. Stop it (`memoryguard "
                    "watch`, say) and try again. Idle agents and MCP servers can stay.",
                ) from error
        if platforms.is_windows():  # It renames no open file, which also keeps others' connections safe.
            db.close()
        yield

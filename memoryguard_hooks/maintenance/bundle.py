"""A backup as one file: a ZIP archive of the parts' files, under their own names, and a manifest."""

import errno
import os
import re
import shutil
import tempfile
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import Annotated

import msgspec

from ..memory.context import Context
from ..storage import backups
from ..storage.database import STORE_FILE, Database
from ..storage.schema import open_store
from ..storage.tables import Row, timestamp
from ..system import platforms
from ..system.errors import MemoryGuardError, tolerated
from ..system.home import drafted, size
from ..system.version import __version__
from . import files
from .parts import MEMORY, File, Parts

FORMAT = 1
MANIFEST = "memoryguard-backup.json"
_MAX_MANIFEST = 2**20
# What `zipfile` raises for bytes that were changed or cut off.
_UNREADABLE = (zipfile.BadZipFile, zlib.error, EOFError, KeyError, ValueError, RuntimeError, OverflowError)


class _Format(msgspec.Struct):
    memoryguard_backup: Annotated[int, msgspec.Meta(ge=1)]


class Manifest(_Format):
    version: str
    created_at: str
    parts: dict[str, list[str]]  # The names of each one's files.
    last_decision: str | None = None  # The last that changed a memory.


def write(context: Context, target: str) -> Row:
    parts = Parts(context)
    # A vault can be all that there is, and every backup has a store.
    has_data = any(parts.stored(name, context.home) for name in parts.all)
    with closing(open_store(context.home, create=has_data, patience=context.patience)) as db:
        _check_target(context, db, target)
    content = {name: due for name in parts.all if (due := parts.due(name))}
    with (
        backups.locked(context.home),
        tempfile.TemporaryDirectory(prefix=backups.SCRATCH, dir=context.home) as folder,
    ):
        every = [file for due in content.values() for file in due]
        for done, file in enumerate(every):
            context.progress(done, len(every))
            file.copy(file.path(context.home), file.path(folder))
        with files.as_it_is(os.path.join(folder, STORE_FILE)) as db:
            last = db.value("SELECT decision_id FROM changes WHERE table_name = 'memories' ORDER BY seq DESC")
            memories = db.value("SELECT count(*) FROM memories")
        names = {name: [file.name for file in due] for name, due in content.items()}
        manifest = Manifest(FORMAT, __version__, timestamp(), names, last)
        with drafted([], f"{target}.") as draft:
            with open(draft, "wb") as output:
                with zipfile.ZipFile(
                    output, "w", zipfile.ZIP_DEFLATED, compresslevel=1, strict_timestamps=False
                ) as archive:
                    archive.writestr(MANIFEST, msgspec.json.encode(manifest))
                    for file in every:
                        archive.write(file.path(folder), file.name)
                output.flush()
                platforms.flush(output.fileno())
            platforms.replace(draft, target)
    summary = {"path": target, "bytes": size(target), "memories": memories}
    return summary | {"parts": names, "left_out": parts.left_out}


def _check_target(context: Context, db: Database, target: str) -> None:
    """Only a backup that this store has outgrown is overwritten, as `backup` is soon typed for `restore`."""
    fault = ""
    if target.startswith(os.path.join(os.path.realpath(context.home), "")):
        fault = "is in the data directory, and would be lost with it"
    elif not os.path.isdir(os.path.dirname(target)):
        fault = "is in a folder that does not exist"
    elif os.path.exists(target) and (size(target) or not os.path.isfile(target)):
        fault = "exists and is no backup that this release reads"
        with tolerated("backup_invalid", "backup_too_new"), _opened(target) as (_, manifest):
            known = db.value("SELECT 1 FROM decisions WHERE decision_id = ?", (manifest.last_decision,))
            fault = (
                "" if known or not manifest.last_decision else "is a backup with changes that are not here"
            )
    if fault:
        raise MemoryGuardError("invalid_argument", f"{target} {fault}. Name another file.")


def unpack(path: str, parts: Parts, folder: str) -> Manifest:
    """Fill `folder` with the files that `parts` know, checked and migrated. `path` may be a daily copy."""
    day = re.match(rf"{backups.DAILY}(\d{{4}}-\d\d-\d\d)-.*\.db\Z", os.path.basename(path))
    is_daily = day and os.path.isfile(path) and not zipfile.is_zipfile(path)
    try:
        manifest = _gather(path, day[1], parts, folder) if day and is_daily else _extract(path, parts, folder)
        for name in parts.all:
            for file in parts.stored(name, folder):
                _bring_up_to_date(path, file, folder)
    except MemoryGuardError as error:
        if error.code not in files.LOST:
            raise
        raise _refusal(path, "holds a damaged database") from error
    return manifest


def _gather(path: str, day: str, parts: Parts, folder: str) -> Manifest:
    start, found = os.path.join(os.path.dirname(path), f"{backups.DAILY}{day}-"), {}
    for name in parts.all:
        for file in parts.files(name):
            if size(copy := start + file.name.replace("/", "-")):
                file.copy(copy, file.path(folder))
                found[name] = [each.name for each in parts.stored(name, folder)]
    if not size(os.path.join(folder, STORE_FILE)):
        raise _refusal(path, f"has no {start}{STORE_FILE} beside it")
    return Manifest(FORMAT, __version__, day, found)


def _extract(path: str, parts: Parts, folder: str) -> Manifest:
    with _opened(path) as (archive, manifest):
        listed = {name: archive.getinfo(name) for names in manifest.parts.values() for name in names}
        if STORE_FILE not in manifest.parts.get(MEMORY, []) or not all(e.file_size for e in listed.values()):
            raise _refusal(path, "lacks some of its files")
        # Room for the files, and for the copies that take their places.
        if (needed := 2 * sum(each.file_size for each in listed.values())) > shutil.disk_usage(folder).free:
            room = f"{needed // 10**6 + 1:,} MB of free space in {parts.home}"
            raise MemoryGuardError("store_unwritable", f"Nothing was restored: it takes {room}. Make room.")
        # Only the names that a part gives are written, never one that the archive does.
        wanted = {file.name: file.path(folder) for name in parts.all for file in parts.files(name)}
        for name, entry in listed.items():
            target = wanted.get(name, os.devnull)
            os.makedirs(os.path.dirname(target), 0o700, exist_ok=True)
            with archive.open(entry) as packed, open(target, "wb") as unpacked:
                shutil.copyfileobj(packed, unpacked)  # Reading it to the end checks its CRC.
    return manifest


@contextmanager
def _opened(path: str) -> Iterator[tuple[zipfile.ZipFile, Manifest]]:
    if not os.path.isfile(path):
        raise _refusal(path, "is no file", "Check the path.")
    with open(path, "rb") as file:
        start = file.read(100)  # Ours names its manifest here, even if it is cut short.
        remedy = "It is an export: use `memoryguard import`." if b"memoryguard_export" in start else ""
        foreign = _refusal(path, "is not a MemoryGuard backup", remedy or "Check the path.")
        try:
            with zipfile.ZipFile(file) as archive:
                with archive.open(MANIFEST) as packed:
                    text = packed.read(_MAX_MANIFEST)
                if msgspec.json.decode(text, type=_Format).memoryguard_backup > FORMAT:
                    raise _too_new(path)
                yield archive, msgspec.json.decode(text, type=Manifest)
        except (*_UNREADABLE, msgspec.MsgspecError) as error:
            damaged = _refusal(path, "is damaged or cut short")
            raise damaged if MANIFEST.encode() in start else foreign from error
        except OSError as error:
            if error.errno != errno.EINVAL:  # Which is what seeking to a garbled offset gives.
                raise
            raise _refusal(path, "is damaged") from error


def _bring_up_to_date(path: str, file: File, folder: str) -> None:
    if not file.store:
        return
    with files.as_it_is(file.path(folder)) as db:
        if db.value("PRAGMA user_version") > len(file.store.migrations):
            raise _too_new(path)
        file.verify(db)
    Database(file.path(folder), file.store.migrations).close()


def _too_new(path: str) -> MemoryGuardError:
    return MemoryGuardError(
        "backup_too_new",
        f"Nothing was restored: a newer MemoryGuard, or a newer plugin, wrote {path}. Upgrade this one.",
    )


def _refusal(path: str, fault: str, remedy: str = "Use another copy of it.") -> MemoryGuardError:
    return MemoryGuardError("backup_invalid", f"Nothing was restored: {path} {fault}. {remedy}")

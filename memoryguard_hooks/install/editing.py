"""Plan and apply changes to hosts' config files, leaving every byte that is not ours."""

import contextlib
import os
import stat
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from ..hosts.wants import ConfigFile, Content
from ..system.errors import MemoryGuardError
from ..system.home import NO_ROOM
from . import footprints, locks, rewriting
from .changes import Change
from .documents import InvalidText
from .footprints import Footprint
from .transaction import Transaction, abandoned, missing_folders, remove_if_empty

MAX_MEGABYTES = 256


class _Step(NamedTuple):
    file: ConfigFile
    target: Path
    footprint: Footprint | None
    before: str | None
    change: Change | None
    new_footprint: Footprint | None = None


def read_config(file: ConfigFile) -> dict[str, Any]:
    """Return a JSON, TOML or YAML file's data, which is empty when the file is absent or blank."""
    with _reading(file):
        return rewriting.parse(file, _text(file))


def installed(file: ConfigFile) -> bool:
    """Tell whether any part of ours, current or outdated, is in the file."""
    with _reading(file):
        text = _text(file)
        return rewriting.without_ours(file, text, None)[0] != text


def plan(files: Sequence[ConfigFile], state_dir: str, *, remove: bool = False) -> list[Change]:
    """Return what `apply` would change, writing nothing."""
    return [step.change for step in _steps(files, state_dir, remove) if step.change]


def apply(files: Sequence[ConfigFile], state_dir: str, *, remove: bool = False) -> list[Change]:
    """Change all of the files or none: in the order given, and in reverse on removal."""
    planned = _steps(files, state_dir, remove)
    steps = [step for step in planned if step.change or (remove and step.footprint)]
    folders = {Path(state_dir), *(step.target.parent for step in planned)}
    if not steps and not abandoned(folders):
        return []
    with contextlib.ExitStack() as held:
        with _bookkeeping(state_dir, remove):
            held.enter_context(locks.own_lock(state_dir))
        for draft in abandoned(folders):
            with _writing(str(draft)):
                draft.unlink(missing_ok=True)
        for lock in sorted({step.file.lock for step in steps if step.file.lock}):
            with _writing(lock):
                try:
                    held.enter_context(locks.host_lock(lock))
                except OSError as error:  # With no room for the lock, the host cannot take it either.
                    if not remove or error.errno not in NO_ROOM:
                        raise
        steps = [_refreshed(step, state_dir, remove) for step in steps]
        _write_all(steps, state_dir, remove)
    if remove:
        made = {folder for step in steps if step.footprint for folder in step.footprint.folders}
        for folder in sorted(made, reverse=True):
            remove_if_empty(Path(folder))
    return [step.change for step in steps if step.change]


def _steps(files: Sequence[ConfigFile], state_dir: str, remove: bool) -> list[_Step]:
    # A file named twice, perhaps through a link, gets one write: a second would undo the first.
    by_target: dict[str, ConfigFile] = {}
    for file in files:
        first = by_target.get(target := os.path.realpath(file.path), file)
        more = tuple(want for want in file.wants if want not in first.wants)
        by_target[target] = first._replace(wants=first.wants + more, lock=first.lock or file.lock)
    steps = [_step(file, state_dir, remove) for file in by_target.values()]
    return steps[::-1] if remove else steps


def _step(file: ConfigFile, state_dir: str, remove: bool) -> _Step:
    target = Path(os.path.realpath(file.path))
    footprint = footprints.load(state_dir, target)
    with _reading(file):
        before = _text(file)
        after, notes = (rewriting.without_ours if remove else rewriting.with_ours)(file, before, footprint)
    if after == before:
        if remove or not _executable(file) or os.access(target, os.X_OK):
            return _Step(file, target, footprint, before, None)
        notes.append("Its executable bit was missing.")
    # Renaming over a read-only file would succeed, against its owner's wish.
    if before is not None and not (os.access(target, os.W_OK) and target.stat().st_mode & 0o222):
        raise MemoryGuardError(
            "config_unwritable", f"{file.path}: it is read-only. Make it writable, then try again."
        )
    old, new = (None if text is None else text.encode() for text in (before, after))
    # Worked out now, to keep the time under the host's lock short.
    new_footprint = None if after is None or remove else _footprint(file, target, footprint, before, after)
    return _Step(file, target, footprint, before, Change(file.path, old, new, tuple(notes)), new_footprint)


def _refreshed(step: _Step, state_dir: str, remove: bool) -> _Step:
    """Plan again if the file changed while we waited for the locks."""
    with _reading(step.file):
        return step if _text(step.file) == step.before else _step(step.file, state_dir, remove)


def _write_all(steps: list[_Step], state_dir: str, remove: bool) -> None:
    transaction = Transaction(Path(state_dir), shrink_in_place=remove)
    try:
        for step in steps:
            _write(transaction, step, state_dir, remove)
    except BaseException as error:
        if failed := transaction.roll_back():
            names = ", ".join(map(str, failed))
            raise MemoryGuardError(
                "config_unwritable", f"{error} Could not restore {names}; backups are in {state_dir}."
            ) from error
        raise


def _write(transaction: Transaction, step: _Step, state_dir: str, remove: bool) -> None:
    file, target, change = step.file, step.target, step.change
    if change:
        with _bookkeeping(state_dir, remove):
            if change.before is not None:
                footprints.back_up(state_dir, target, change.before)
            # The footprint goes first and is deleted last, so no crash leaves our parts without one.
            if not remove:
                footprints.save(transaction, state_dir, target, step.new_footprint)
        with _writing(file.path):
            transaction.write(target, change.after, executable=_executable(file))
    if remove:
        with _bookkeeping(state_dir, remove):
            footprints.save(transaction, state_dir, target, None)


def _footprint(
    file: ConfigFile, target: Path, last: Footprint | None, before: str | None, after: str
) -> Footprint:
    with _reading(file):
        footprint = rewriting.footprint_for(file, before, after, last)
    return footprint._replace(folders=sorted({*map(str, missing_folders(target.parent)), *footprint.folders}))


def _executable(file: ConfigFile) -> bool:
    return any(isinstance(want, Content) and want.executable for want in file.wants)


def _text(file: ConfigFile) -> str | None:
    try:
        status = os.stat(file.path)
    except FileNotFoundError:
        return None
    if not stat.S_ISREG(status.st_mode):
        raise InvalidText("it is not a regular file", "Move it away")
    if status.st_size > MAX_MEGABYTES * 2**20:
        raise InvalidText(f"it is over the limit of {MAX_MEGABYTES} MB", "Make it smaller")
    try:
        return Path(file.path).read_bytes().decode()
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise InvalidText("it is not UTF-8", "Save it as UTF-8", line) from error


@contextlib.contextmanager
def _reading(file: ConfigFile) -> Iterator[None]:
    try:
        yield
    except InvalidText as error:
        place = f"{file.path}, line {error.line}" if error.line else file.path
        raise MemoryGuardError("config_invalid", f"{place}: {error}, then try again.") from error
    except RecursionError as error:
        message = f"{file.path}: it is nested too deeply. Flatten it, then try again."
        raise MemoryGuardError("config_invalid", message) from error
    except OSError as error:
        message = f"{file.path}: cannot be read ({error.strerror}). Check its path and permissions."
        raise MemoryGuardError("config_invalid", message) from error


def _bookkeeping(state_dir: str, remove: bool) -> contextlib.AbstractContextManager[None]:
    """Removal is a way out of trouble, so it goes on where our own folder is read-only or full."""
    return contextlib.suppress(OSError) if remove else _writing(state_dir)


@contextlib.contextmanager
def _writing(path: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        cause = error.strerror or error
        message = f"{path}: cannot be written ({cause}). Check its folder's permissions and free space."
        raise MemoryGuardError("config_unwritable", message) from error

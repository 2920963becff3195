"""The vault's folder in a git remote, as files."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from typing import TypeVar

import msgspec

from memoryguard_hooks import MemoryGuardError
from memoryguard_hooks.system.errors import tolerated
from memoryguard_hooks.system.locks import held
from memoryguard_hooks.system.remote import Remote, content_id, failure
from memoryguard_hooks.transfer.remotes import sign_of_use

from . import private_files
from .layout import Layout

MAX_CONTENT = 32 * 2**20  # Forges refuse files of 50 or 100 MB, and git holds each in memory.
ABOUT = "vault.json"
_FOLDER = "vault/"
_FORMAT = 1
_TRIES = 5

T = TypeVar("T")
Change = tuple[str, bytes | None]  # A path, with its new content or None to delete it.


class State(msgspec.Struct):
    url: str = ""
    seen: dict[str, str] = {}  # Git's id for each file that was there at the last sync.

    @classmethod
    def load(cls, layout: Layout) -> "State":
        try:
            return msgspec.json.decode(layout.sync_state.read_bytes(), type=cls)
        except (FileNotFoundError, ValueError, msgspec.MsgspecError):
            return cls()

    def save(self, layout: Layout) -> None:
        private_files.replace(layout.sync_state, msgspec.json.encode(self))


class About(msgspec.Struct):
    store_id: str = ""
    root: str = ""
    format: int = _FORMAT


class Mirror:
    """The remote as it was at one fetch."""

    def __init__(self, remote: Remote) -> None:
        self._remote, self._tip = remote, remote.fetch()
        self.files = _in_folder(every := remote.files(self._tip))
        self.about = self.parsed(ABOUT, About)
        is_ours = self.about or self.under("statements")
        if not is_ours and (other := sign_of_use(every)):
            raise failure(
                f"The remote holds other things, such as {other[:80]}. Give the vault an empty one."
            )
        if self.about and self.about.format > _FORMAT:
            raise failure("A newer MemoryGuard wrote the remote. Upgrade this one.")

    def under(self, folder: str) -> list[str]:
        return [path for path in self.files if path.startswith(f"{folder}/")]

    def holds(self, path: str, content: bytes) -> bool:
        return path in self.files and self.files[path] == content_id(content, self._tip)

    def read(self, paths: list[str]) -> Iterator[tuple[str, bytes]]:
        return zip(paths, self._remote.read([self.files[path] for path in paths]), strict=True)

    def parsed(self, path: str, kind: type[T]) -> T | None:
        return decoded(next(self.read([path]))[1], kind) if path in self.files else None

    def write(self, changes: Iterable[Change], *, forget_history: bool = False) -> None:
        """Push the changes. `files` follows them one by one, so a later one can depend on the earlier."""
        commit = self._tip
        for batch in batches(self._following(changes), lambda change: len(change[1] or b"")):
            files = {_FOLDER + path: content for path, content in batch}
            commit = self._remote.commit(commit, files, "Sync the vault", orphan=forget_history)
        if commit != self._tip:
            try:
                self._remote.push(commit, self._tip)
            except MemoryGuardError as error:
                with tolerated("sync_failed"):
                    if self._remote.fetch() != self._tip:
                        raise _Moved from error
                raise
            self._tip, self.files = commit, _in_folder(self._remote.files(commit))

    def discard_clone(self) -> None:
        """It keeps what was erased. Nothing can be read or written after this."""
        self._remote.discard()

    def _following(self, changes: Iterable[Change]) -> Iterator[Change]:
        for path, content in changes:
            if content is None:
                self.files.pop(path, None)
            else:
                self.files[path] = ""
            yield path, content


class _Moved(Exception):
    """Another device pushed first."""


def visit(layout: Layout, url: str, work: Callable[[Mirror], T]) -> T:
    """Do the work on the remote as it is, and again if another device pushes first."""
    layout.make()
    remote = Remote(url, str(layout.clone))
    with held(f"{layout.sync_state}.lock", 60, "Another command is syncing the vault. Try again."):
        if url != State.load(layout).url:
            remote.discard()
        with remote.opened():
            for _ in range(_TRIES):
                with suppress(_Moved):
                    return work(Mirror(remote))
            raise failure("Other devices kept pushing first. Try again.")


def _in_folder(files: dict[str, str]) -> dict[str, str]:
    return {path.removeprefix(_FOLDER): blob for path, blob in files.items() if path.startswith(_FOLDER)}


def decoded(content: bytes, kind: type[T]) -> T | None:
    """None for whatever else the remote may hold."""
    try:
        return msgspec.json.decode(content, type=kind)
    except (ValueError, msgspec.MsgspecError, RecursionError):
        return None


def batches(things: Iterable[T], size: Callable[[T], int]) -> Iterator[list[T]]:
    """So that git is not started for each, nor all are in memory at once."""
    batch, total = [], 0
    for each in things:
        batch.append(each)
        if (total := total + size(each)) >= MAX_CONTENT // 4:
            yield batch
            batch, total = [], 0
    if batch:
        yield batch

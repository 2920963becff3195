"""One sync: take what the remote has and stands, then give what it lacks. Absence never deletes."""

from collections import Counter
from collections.abc import Iterable, Iterator

import msgspec

from memoryguard_hooks import MemoryGuardError
from memoryguard_hooks.storage import erasures
from memoryguard_hooks.storage.tables import Row
from memoryguard_hooks.system.errors import tolerated

from . import mirror, revisions
from .contents import TOP
from .crypto import digest, is_signed
from .editing import Editor
from .master import Owner
from .members import UNKNOWN, Members, Signed
from .mirror import ABOUT, MAX_CONTENT, About, Change, Mirror, State, decoded
from .revisions import SEALED_CHUNK, STANDING, UNSOUND, Revision

_MANIFEST = "manifest"
_ITEM_FOLDERS = ("revisions", "contents")


class _Manifest(msgspec.Struct):
    author: str
    signature: bytes


class Sync:
    """It may go round several times, if other devices push first. What it finds adds up."""

    def __init__(self, editor: Editor, url: str) -> None:
        self.editor, self.owner, self.db, self.url = editor, editor.owner, editor.db, url
        state = State.load(self.owner.layout)
        self.seen = state.seen if state.url == url else {}
        self.members_before = {each.id for each in self.owner.members.current.values()}
        self.received: dict[str, Revision] = {}
        self.sent = 0
        self.erased: list[str] = []
        self.ignored: dict[str, str] = {}  # For each statement that does not stand, its device.
        self.lost: set[str] = set()
        self.altered: set[str] = set()
        self.is_cut = False
        # From one round's taking to its giving: the worth of revisions there that differ from ours, and the
        # contents there that do not match their digests.
        self._theirs: dict[str, int] = {}
        self._spoilt: set[str] = set()

    def run(self, extra: Iterable[Change] = ()) -> Row:
        def both_ways(remote: Mirror) -> None:
            self.take(remote)
            self.give(remote, extra)

        mirror.visit(self.owner.layout, self.url, both_ways)
        return self.report()

    def take(self, remote: Mirror, leaving: str = "") -> None:
        """`leaving` is the id of a device that is about to be revoked."""
        if remote.about and remote.about != self._about():
            is_copy = remote.about.store_id == self.owner.store_id
            raise MemoryGuardError(
                "other_vault",
                "That remote belongs to a copy of this vault with other devices. Join them with `memoryguard "
                "vault device request`."
                if is_copy
                else "That remote holds another vault, and was left alone. Use an empty repository.",
            )
        self._take_statements(remote, leaving)
        self.owner.member()
        self.erased += self.editor.erase_purged()
        self.lost |= {path for path in self.seen.keys() - remote.files.keys() if not self._is_purged(path)}
        self.is_cut |= bool(remote.files) and not self._matches_manifest(remote)
        gone = self.owner.members.purged | erasures.erased(self.owner.layout.given_home)
        with self.db.transaction():
            self.owner.check_current()
            self._take_revisions(remote, gone)
            self._take_contents(remote)

    def give(self, remote: Mirror, extra: Iterable[Change] = ()) -> None:
        purged = [path for path in remote.files if self._is_purged(path)]

        def changes() -> Iterator[Change]:
            yield from ((path, None) for path in purged)
            yield from extra
            yield from self._lacking(remote)
            if not self._matches_manifest(remote):
                signature = self.owner.device.sign(self._listing(remote))
                yield _MANIFEST, msgspec.json.encode(_Manifest(self.owner.device.signing, signature))

        remote.write(changes(), forget_history=bool(purged))
        if purged or self.erased:
            remote.discard_clone()
        State(self.url, {path: remote.files[path] for path in _listed(remote)}).save(self.owner.layout)

    def report(self) -> Row:
        members, editor = self.owner.members, self.editor
        now = {each.id for each in members.current.values()}
        vaults, broken = editor.entries(TOP)
        names, conflicts, twins = {vault.id: vault.name for vault in vaults}, [], []
        for vault in (None, *vaults):
            entries = vaults
            if vault:
                entries, more = editor.entries(vault.id)
                names |= {entry.id: f"{vault.name}/{entry.name}" for entry in entries}
                broken |= more
            counts = Counter(entry.name for entry in entries)
            conflicts += [entry.id for entry in entries if entry.conflict]
            twins += [entry.id for entry in entries if counts[entry.name] > 1]
        contents = [each for each in self._contents() if each.stands(members)]
        here = {each.digest for each in contents if revisions.has_content(self.db, each)}

        def named(ids: Iterable[str]) -> list[Row]:
            return [{"id": each, "name": names.get(each, "")} for each in dict.fromkeys(ids)]

        return {
            "url": self.url,
            "received": len(self.received),
            "sent": self.sent,
            "joined": sorted(now - self.members_before),
            "revoked": sorted(self.members_before - now),
            "erased": self.erased,
            "conflicts": named(conflicts),
            "same_name": named(twins),
            "too_large": named(
                each.id for each in contents if each.size > MAX_CONTENT and each.digest in here
            ),
            "content_missing": named(each.id for each in contents if each.digest not in here),
            "key_missing": [each for each, error in broken.items() if error.code == "key_missing"],
            "quarantined": [name for name, each in self.received.items() if each.worth(members) < STANDING],
            "ignored_devices": sorted(set(self.ignored.values())),
            "remote_rolled_back": bool(self.lost) or self.is_cut,
            "remote_altered": len(self.altered),
        }

    def _take_statements(self, remote: Mirror, leaving: str) -> None:
        members = self.owner.members
        known = {_statement_path(each): msgspec.json.encode(each) for each in members.signed.values()}
        offered = {}
        for path, content in remote.read(_differing(remote, "statements", known)):
            signed = decoded(content, Signed)
            if (
                signed
                and path == _statement_path(signed)
                and path not in known
                and signed.is_sound(members.root)
            ):
                offered[path] = signed
            elif self.seen.get(path) != remote.files[path]:
                self.altered.add(path)
        every = list(offered.values())
        merged = _merged_warily(self.owner, every, leaving) if leaving else members.merged(every)
        if merged.signed.keys() != members.signed.keys():
            with self.owner.changing():
                self.owner.members = merged
        for path, signed in offered.items():
            if signed.id not in merged.signed and path not in self.seen:
                self.ignored[path] = merged.device_of(signed.author)

    def _take_revisions(self, remote: Mirror, gone: set[str]) -> None:
        known = {_revision_path(each): msgspec.json.encode(each) for each in revisions.every(self.db)}
        paths = [path for path in _differing(remote, "revisions", known) if path.split("/")[1] not in gone]
        self._theirs, found = {}, []
        for path, content in remote.read(paths):
            self._theirs[path], is_new = UNSOUND, self.seen.get(path) != remote.files[path]
            if (revision := decoded(content, Revision)) and path == _revision_path(revision):
                self._theirs[path] = revision.worth(self.owner.members)
                if is_new or self._theirs[path] == STANDING:  # The user may have cleared the others away.
                    found.append(revision)
            if is_new and self._theirs[path] == UNSOUND:
                self.altered.add(path)
        for revision in sorted(found, key=lambda each: each.number):
            if revisions.take(self.db, self.owner.members, revision):
                self.received[revision.revision] = revision

    def _take_contents(self, remote: Mirror) -> None:
        """Those that are lacking here, and any that the remote changed since it was checked."""
        due = [
            each
            for each in self._travelling()
            if (path := _content_path(each)) in remote.files
            and (self.seen.get(path) != remote.files[path] or not revisions.has_content(self.db, each))
        ]
        self._spoilt = set()
        for batch in mirror.batches(due, lambda each: each.size):
            for each, (path, content) in zip(batch, remote.read([*map(_content_path, batch)]), strict=True):
                if not each.describes([content]):
                    self._spoilt.add(path)
                elif not revisions.is_intact(self.db, each):
                    starts = range(0, len(content), SEALED_CHUNK)
                    revisions.take_content(self.db, each, (content[at : at + SEALED_CHUNK] for at in starts))
        self.altered |= self._spoilt

    def _lacking(self, remote: Mirror) -> Iterator[Change]:
        members = self.owner.members
        small = {_statement_path(each): each for each in members.signed.values()} | {ABOUT: self._about()}
        for path, value in small.items():
            if not remote.holds(path, content := msgspec.json.encode(value)):
                yield path, content
        self.sent = 0
        for each in revisions.every(self.db, "NOT rejected"):
            path = _revision_path(each)
            is_due = path not in remote.files or path in self._theirs
            if is_due and each.worth(members) > self._theirs.get(path, UNSOUND):
                self.sent += 1
                yield path, msgspec.json.encode(each)
        for each in self._travelling():
            if (path := _content_path(each)) not in remote.files or path in self._spoilt:
                content = b"".join(revisions.chunks(self.db, each))
                if each.describes([content]):
                    yield path, content
                elif path in self._spoilt:  # So that a device that has it sees that it is lacking.
                    yield path, None

    def _travelling(self) -> list[Revision]:
        return [each for each in self._contents() if each.size <= MAX_CONTENT]

    def _contents(self) -> list[Revision]:
        return revisions.with_content(revisions.every(self.db, "NOT rejected"), self.owner.members)

    def _about(self) -> About:
        return About(self.owner.store_id, self.owner.members.root)

    def _is_purged(self, path: str) -> bool:
        folder, _, rest = path.partition("/")
        return folder in _ITEM_FOLDERS and rest.partition("/")[0] in self.owner.members.purged

    def _listing(self, remote: Mirror) -> bytes:
        return digest("manifest", self.owner.members.root, *_listed(remote)).encode()

    def _matches_manifest(self, remote: Mirror) -> bool:
        manifest = remote.parsed(_MANIFEST, _Manifest)
        if not manifest or self.owner.members.device_of(manifest.author) == UNKNOWN:
            return False
        return is_signed(manifest.author, self._listing(remote), manifest.signature)


def _merged_warily(owner: Owner, offered: list[Signed], leaving: str) -> Members:
    """The device that is leaving, under any of its keys, admits and purges nothing, and wins no fork."""
    members = owner.members
    claimed = members.plus(*offered).said.values()
    keys = {each.signing for said in claimed for each in said.admits if each.id == leaving}
    keys -= {each.signing for each in members.admitted.values() if each.id != leaving}

    def passes(signed: Signed, *, may_remove: bool) -> bool:
        said = signed.statement()
        admitted, removed = {each.signing for each in said.admits} - keys, said.removes.keys() - keys
        is_barred = said.purges or admitted or owner.device.signing in removed or (removed and not may_remove)
        return signed.author not in keys or not is_barred

    with tolerated("members_forked"):
        return members.merged(each for each in offered if passes(each, may_remove=True))
    return members.merged(each for each in offered if passes(each, may_remove=False))


def _differing(remote: Mirror, folder: str, known: dict[str, bytes]) -> list[str]:
    return [path for path in remote.under(folder) if path not in known or not remote.holds(path, known[path])]


def _listed(remote: Mirror) -> list[str]:
    return sorted(path for folder in ("statements", *_ITEM_FOLDERS) for path in remote.under(folder))


def _statement_path(signed: Signed) -> str:
    return f"statements/{signed.id}"


def _revision_path(revision: Revision) -> str:
    return f"revisions/{revision.id}/{revision.revision}"


def _content_path(revision: Revision) -> str:
    return f"contents/{revision.id}/{revision.digest}"

"""A new device joins. Both sides prove that they have the code, which the user carries between them."""

from contextlib import closing
from typing import Annotated

import msgspec
from msgspec import Meta

from memoryguard_hooks import MemoryGuardError
from memoryguard_hooks.storage.tables import Row

from . import audit, codes, devices, key_file, master, mirror, private_files, revisions
from .crypto import Hex, Identity, Stretching, can_receive, derive, digest, new_key, seal, unseal
from .editing import MAX_NAME, Editor
from .errors import damaged
from .key_file import Password
from .keys import Keys, received, split
from .layout import Layout, connect, has_vault
from .master import Owner
from .members import Members, Signed
from .mirror import Change, Mirror, State, T
from .syncing import Sync


class _Request(msgspec.Struct):
    name: Annotated[str, Meta(max_length=MAX_NAME)]
    signing: Hex
    exchange: Hex
    salt: bytes  # The keys become public, and the code must not follow from them.

    @property
    def code(self) -> str:
        """A fingerprint, so that whoever sees it cannot put other keys in this request's place."""
        hashed = digest("request", self.name, self.signing, self.exchange, self.salt.hex())
        return codes.spelt(bytes.fromhex(hashed)[: codes.PAIRING])


class _Pending(msgspec.Struct):
    """`request.json`. It seals the new device's seed and the code's key under the password."""

    store_id: str
    argon2id: Stretching
    sealed: bytes


class _Channel:
    """The two files of one pairing."""

    def __init__(self, key: bytes) -> None:
        self.key = key
        self.request, self.answer = (f"pairing/{derive(key, each).hex()}" for each in ("request", "answer"))

    @classmethod
    def of(cls, code: str, store_id: str) -> "_Channel":
        return cls(Stretching.fresh(digest("pairing", store_id).encode()).key(code))

    def sealed(self, path: str, value: object) -> Change:
        return path, seal(derive(self.key, "sealing"), msgspec.json.encode(value), path)

    def opened(self, remote: Mirror, path: str, kind: type[T], refusal: MemoryGuardError) -> T:
        sealed = dict(remote.read([path])).get(path) if path in remote.files else None
        found = mirror.decoded(unseal(derive(self.key, "sealing"), sealed, path, refusal=refusal), kind)
        if found is None:
            raise refusal
        return found


def request(layout: Layout, url: str, name: str, password: Password, store_id: str = "") -> str:
    """Returns the code. `store_id` is that of the vault that is here, if there is one."""
    device = Identity(new_key())
    asked = _Request(name, device.signing, device.exchange, new_key())
    master.clear_unfinished(layout)

    def ask(remote: Mirror) -> None:
        if not remote.about:
            raise MemoryGuardError(
                "no_vault_there",
                "That remote holds no vault. Run `memoryguard vault sync URL` on a member first.",
            )
        if store_id and store_id != remote.about.store_id:
            raise MemoryGuardError(
                "vault_exists",
                f"{layout.folder} holds another vault than the remote's, and was left alone. Move it aside.",
            )
        channel = _Channel.of(asked.code, remote.about.store_id)
        remote.write([channel.sealed(channel.request, asked)])
        if State.load(layout).url != url:
            State(url).save(layout)
        sealed = seal(password.key, device.seed + channel.key, "request", remote.about.store_id)
        pending = _Pending(remote.about.store_id, password.stretching, sealed)
        private_files.replace(layout.request, msgspec.json.encode(pending))

    mirror.visit(layout, url, ask)
    return asked.code


def approve(editor: Editor, url: str, typed: str) -> Row:
    owner, sync = editor.owner, Sync(editor, url)
    unknown = MemoryGuardError(
        "request_not_found",
        "No device is waiting with that code, so none was approved. Compare it with the one that "
        "`memoryguard vault device request` showed on the new device.",
    )
    if not (code := codes.parsed(typed, codes.PAIRING)):
        raise unknown
    channel = _Channel.of(code, owner.store_id)

    def answer(remote: Mirror) -> str:
        sync.take(remote)
        asked = channel.opened(remote, channel.request, _Request, unknown)
        if asked.code != code or asked.signing in owner.members.kept or not can_receive(asked.exchange):
            raise unknown
        if asked.signing not in owner.members.current:  # It is, after a kill or a push that came second.
            with owner.changing():
                owner.say(admits=[newcomer := owner.newcomer(asked.signing, asked.exchange, asked.name)])
                audit.note(owner.layout, owner, "device_approved", device_id=newcomer.id)
        # The request stays until the new device has joined, so that approving can be repeated.
        sync.give(remote, [channel.sealed(channel.answer, list(owner.members.signed.values()))])
        return owner.members.current[asked.signing].id

    device_id = mirror.visit(owner.layout, url, answer)
    return {**devices.find(owner, device_id), "code": code, "sync": sync.report()}


def join(layout: Layout, url: str, typed: str) -> tuple[Owner, list[Change]]:
    """Unlock, and take the answer to our request if it has come. Returns the files to clear away."""
    owner = master.unlock(layout, typed) if has_vault(layout) else None
    if not (pending := mirror.decoded(layout.request.read_bytes(), _Pending)):
        raise damaged(layout.request, "Delete it, and run `memoryguard vault device request` again.")
    if owner and owner.password.stretching != pending.argon2id:  # The password has changed since.
        private_files.remove(layout.request)
        return owner, []
    password = owner.password if owner else Password.typed(typed, pending.argon2id)
    place = ("request", pending.store_id)
    seed, key = split(unseal(password.key, pending.sealed, *place, refusal=key_file.wrong_password()))
    device, channel = Identity(seed), _Channel(key)
    if not owner or owner.device.signing != device.signing:
        try:
            signed = mirror.visit(
                layout,
                url,
                lambda remote: channel.opened(remote, channel.answer, list[Signed], key_file.waiting()),
            )
        except MemoryGuardError as error:
            if error.code == "not_approved" and owner and owner.is_member:
                return owner, []  # A request that nobody answers must not stop a member's sync.
            raise
        members = Members.verified(signed, key_file.waiting())
        owner = (
            _rejoin(owner, members, device) if owner else _begin(layout, pending, password, members, device)
        )
    private_files.remove(layout.request)
    return owner, [(channel.request, None), (channel.answer, None)]


def _begin(
    layout: Layout, pending: _Pending, password: Password, members: Members, device: Identity
) -> Owner:
    keys = Keys(pending.store_id, received(pending.store_id, members, [device]), members)
    owner = Owner(layout, keys, password, [device.seed])
    with master.preparing(layout):
        connect(layout.contents).close()
        owner.save()
    audit.note_done(layout, owner, audit.CREATED)
    return owner


def _rejoin(owner: Owner, members: Members, device: Identity) -> Owner:
    """Take the approver's list for ours. What we wrote under keys that it never knew is signed again."""
    former = {each.signing for each in owner.identities}
    with closing(Editor(owner)) as editor:
        with editor.db.transaction():  # First, since a join that is killed before the end is done again.
            for signing in former - members.admitted.keys() - members.kept.keys():
                for each in revisions.every(editor.db, "author = ?", signing):
                    if each.is_sound():
                        revisions.store(editor.db, each.signed_by(device))
        with owner.changing(editor.db):
            owner.members = members
            owner.become(device)
            if ending := [members.current[each] for each in former & members.current.keys()]:
                owner.say(removes=devices.removal(owner, editor.db, ending))
    return owner

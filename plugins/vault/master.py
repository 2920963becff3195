"""The vault as its owner has it open: making it, unlocking it, and changing its keys and members."""

import platform
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import Any, Literal

import msgspec

from memoryguard_hooks import Database, MemoryGuardError
from memoryguard_hooks.storage import backups
from memoryguard_hooks.storage.database import discard
from memoryguard_hooks.storage.tables import new_id, timestamp
from memoryguard_hooks.system.home import unwritable

from . import audit, codes, enrolment, key_file, private_files
from .crypto import Identity, new_key, seal, send
from .errors import not_a_member
from .key_file import Password, Wrapping
from .keys import Keys, id_of, received
from .layout import Layout, connect, has_vault, statements, store_id
from .members import Envelope, Member, Members, Signed, Statement, new_member_id, recipients


class Owner(Keys):
    """The keys, with this device's own. `stored` is the `key.json` that they came from, if any."""

    def __init__(
        self,
        layout: Layout,
        keys: Keys,
        password: Password,
        seeds: list[bytes],
        stored: Wrapping | None = None,
    ) -> None:
        super().__init__(keys.store_id, list(keys.ring.values()), keys.members)
        self.layout, self.password, self.stored = layout, password, stored
        self.identities = [Identity(seed) for seed in seeds]
        self.enrolment = stored.enrolment if stored else ""
        if stored and stored.format == 1:  # With one master key, the enrolment's own seal is proof enough.
            self.enrolment = enrolment.present(layout)

    @property
    def device(self) -> Identity:
        return self.identities[-1]

    @property
    def is_member(self) -> bool:
        return self.device.signing in self.members.current

    def member(self) -> Member:
        if not self.is_member:
            raise not_a_member()
        return self.members.current[self.device.signing]

    def become(self, identity: Identity) -> None:
        self.identities = [*self.identities, identity]

    def say(self, author: Identity | None = None, **fields: Any) -> None:
        """Sign a statement, as this device unless another author is given. Do it while `changing`."""
        statement = Statement(self.members.root, **fields)
        self.members = self.members.plus(Signed.by(author or self.device, statement))

    def newcomer(
        self, signing: str, exchange: str, name: str, kind: Literal["device", "recovery code"] = "device"
    ) -> Member:
        key_id = self.members.fit_key(self.ring) or list(self.ring)[-1]
        label = msgspec.json.encode({"name": name, "added_at": timestamp()})
        member_id = new_member_id(signing, exchange)
        sealed = seal(self.derive("members", "label", key_id=key_id), label, member_id)
        return Member(member_id, kind, signing, exchange, key_id, sealed)

    def admit_code(self, code: str) -> None:
        identity = Identity(code.encode())
        self.say(admits=[self.newcomer(identity.signing, identity.exchange, "", "recovery code")])
        self.say(identity)  # By this, the code knows its own vault from one that was made to look like it.

    def check_current(self) -> None:
        """Refuse to go on if another command has changed the members since these keys were unlocked."""
        if not self.stored or key_file.load(self.layout).statements != self.stored.statements:
            raise overtaken()
        if self.stored.format == 1:  # What this device signed would count for nothing next time.
            raise unwritable(str(self.layout.password_wrapping), "it could not be brought up to date")

    def writing_key(self) -> str:
        """The id of the key for a new revision. Call it inside the transaction that adds one."""
        self.member()
        self.check_current()
        key_id = self.members.fit_key(self.ring)
        assert key_id, "Every change leaves a member with one."
        return key_id

    @contextmanager
    def changing(self, db: Database | None = None) -> Iterator[None]:
        """Save all that the block does to the keys and members, or none of it.

        With `db`, no revision is added meanwhile, which a removal would then fail to keep.
        """
        layout, before = self.layout, vars(self).copy()
        with backups.locked(layout.given_home), db.transaction() if db else nullcontext():
            if self.stored and key_file.load(layout) != self.stored:
                raise overtaken()
            try:
                yield
                self._settle()
                self._save()
            except BaseException:
                vars(self).update(before)
                raise
            self._replace_copies()
        enrolment.keep_up(layout, self)

    def save(self) -> None:
        with self.changing():
            pass

    def _settle(self) -> None:
        """Take the keys that were sent here, make one if none is fit, and send each member what it lacks."""
        self.learn(received(self.store_id, self.members, self.identities))
        if not self.is_member:
            return
        if removes := self.members.orphaned_removals():
            self.say(removes=removes)
        makes = ""
        if not self.members.fit_key(self.ring):
            self.learn([key := new_key()])
            makes = id_of(key)
        sent, shares = recipients(self.members.standing), {}
        for exchange in (member.exchange for member in self.members.current.values()):
            if lacking := [key_id for key_id in self.ring if exchange not in sent[key_id]]:
                joined = b"".join(self.ring[key_id] for key_id in lacking)
                shares[exchange] = Envelope(lacking, send(exchange, joined, "keys", self.store_id))
        if shares:
            self.say(makes=makes, shares=shares, without=list(self.members.kept))

    def _save(self) -> None:
        seeds = [identity.seed for identity in self.identities]
        self.stored = Wrapping.of(self, self.password, seeds, self.device.signing, self.enrolment)
        private_files.replace(self.layout.password_wrapping, msgspec.json.encode(self.stored))

    def _replace_copies(self) -> None:
        """Or an old password would open the vault through them, and a restored one would lack a key."""
        for copy in map(Path, backups.copies(self.layout.given_home, self.layout.wrapping_as_named)):
            made = {str(said["makes"]) for said in statements(copy).values() if "makes" in said}
            if store_id(copy) == self.store_id and made <= self.ring.keys():
                private_files.replace(copy, msgspec.json.encode(self.stored))
        for draft in self.layout.folder.glob("key.json.*.tmp"):  # A killed command's.
            private_files.remove(draft)


def unlock(layout: Layout, typed: str) -> Owner:
    stored = key_file.load(layout)
    password = Password.typed(typed, stored.argon2id)
    secrets = stored.open(password)
    if layout.unfinished.exists():  # It is in use now, and no `init` may replace it.
        private_files.remove(layout.unfinished)
    if stored.format == 1:
        return _found(layout, Keys(stored.store_id, secrets.ring), password, machine_name(), stored)
    keys = Keys(stored.store_id, secrets.ring, Members(stored.statements))
    return Owner(layout, keys, password, secrets.seeds, stored)


def machine_name() -> str:
    return platform.node() or "unnamed"


def check_absent(layout: Layout) -> None:
    if has_vault(layout):
        raise MemoryGuardError(
            "vault_exists",
            f"{layout.folder} already holds a vault, and was left alone. `memoryguard vault password` "
            "changes its password; to start afresh, move the folder aside.",
        )


def create(
    layout: Layout, password: str, name: str = "", announce: Callable[[Owner, str], object] = lambda *_: None
) -> Owner:
    """The vault counts as made once `announce` has given the user its recovery code."""
    check_absent(layout)
    keys, code = Keys(new_id("s"), [new_key()]), codes.new(codes.RECOVERY)
    owner = _found(layout, keys, Password.chosen(password), name or machine_name())
    with preparing(layout):
        check_absent(layout)
        clear_unfinished(layout)
        private_files.replace(layout.unfinished, b"")
        private_files.remove(layout.request)
        connect(layout.contents).close()
        with owner.changing():
            owner.admit_code(code)
        audit.note_done(layout, owner, audit.CREATED)
        announce(owner, code)
        private_files.remove(layout.unfinished)
    return owner


@contextmanager
def preparing(layout: Layout) -> Iterator[None]:
    """Make the folder, and keep out any other command that would put a vault in it."""
    layout.make()
    with backups.locked(layout.given_home):
        yield


def clear_unfinished(layout: Layout) -> None:
    """Remove the keys and the log that a killed `init` left, which were never used."""
    if layout.unfinished.exists() and not has_vault(layout):
        private_files.remove(layout.password_wrapping)
        discard(layout.audit.path)
    private_files.remove(layout.unfinished)


def change_password(owner: Owner, text: str) -> None:
    password = Password.chosen(text)
    with owner.changing():
        owner.password = password
    audit.note_done(owner.layout, owner, "password_changed")


def _found(
    layout: Layout, keys: Keys, password: Password, name: str, stored: Wrapping | None = None
) -> Owner:
    """Begin the list of members with this device. Nothing is saved yet."""
    owner = Owner(layout, keys, password, [new_key()], stored)
    founder = owner.newcomer(owner.device.signing, owner.device.exchange, name)
    owner.say(admits=[founder], makes=id_of(keys.first), inherits=stored is not None)
    return owner


def overtaken() -> MemoryGuardError:
    return MemoryGuardError(
        "busy", "Another command changed the vault's keys meanwhile, so this one did nothing. Run it again."
    )

"""The list of members: a set of signed statements, and what follows from it. See docs/vault-design.md."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from typing import Annotated, Literal

import msgspec
from msgspec import Meta

from memoryguard_hooks import MemoryGuardError

from .crypto import Hex, Identity, can_receive, digest, is_signed

UNKNOWN = "an unknown device"


class Member(msgspec.Struct, frozen=True):
    """A rotation gives a device other keys under the same id."""

    id: Annotated[str, Meta(pattern=r"\Ad_[0-9a-f]{16}\Z")]
    kind: Literal["device", "recovery code"]
    signing: Hex
    exchange: Hex
    key_id: str
    label: bytes  # Its name, and when it was added, sealed under that key.


def new_member_id(signing: str, exchange: str) -> str:
    return f"d_{digest('member', signing, exchange)[:16]}"


class Envelope(msgspec.Struct):
    key_ids: list[str]
    sealed: bytes


class Statement(msgspec.Struct, omit_defaults=True, forbid_unknown_fields=True):
    root: str = ""
    admits: list[Member] = []
    # For each signing key that ends, the digests of what it signed that still counts.
    removes: dict[Hex, list[Hex]] = {}
    makes: str = ""
    shares: dict[Hex, Envelope] = {}  # By exchange key.
    without: list[Hex] = []  # With `shares`: the signing keys that its author knows to be removed.
    purges: list[str] = []
    inherits: bool = False


class Signed(msgspec.Struct, frozen=True):
    author: Hex
    body: str
    signature: bytes = b""

    @classmethod
    def by(cls, author: Identity, statement: Statement) -> "Signed":
        unsigned = cls(author.signing, msgspec.json.encode(statement).decode())
        return cls(unsigned.author, unsigned.body, author.sign(unsigned.id.encode()))

    @property
    def id(self) -> str:
        return digest("statement", self.author, self.body)

    def statement(self) -> Statement:
        return msgspec.json.decode(self.body, type=Statement)

    def is_sound(self, root: str) -> bool:
        """Whether it is signed, well formed, and about the vault with this root."""
        if not is_signed(self.author, self.id.encode(), self.signature):
            return False
        try:
            said = self.statement()
        except (msgspec.MsgspecError, RecursionError):
            return False
        return (said.root or self.id) == root and all(can_receive(each.exchange) for each in said.admits)


class Members:
    """The statements that this device took in, the root first. It checks no signature of those it is given.

    Every removal among them counts, even if its author has been removed since. Where `counted` is given,
    only the removals of those statements do.
    """

    def __init__(self, signed: Iterable[Signed] = (), counted: Collection[str] | None = None) -> None:
        self.signed = {each.id: each for each in signed}
        self.said = {each_id: each.statement() for each_id, each in self.signed.items()}
        self.root = next(iter(self.signed), "")
        self.kept: dict[str, set[str]] = {}
        for each_id in self.signed if counted is None else counted:
            for signing, listed in self.said[each_id].removes.items():
                kept = {*listed, each_id}  # A rotation cannot list its own digest.
                self.kept[signing] = self.kept.get(signing, kept) & kept
        self.admitted: dict[str, Member] = {}
        self.standing: dict[str, Statement] = {}
        while more := [each for each in self.signed if each not in self.standing and self._holds(each)]:
            for each_id in more:
                self.standing[each_id] = self.said[each_id]
                for member in self.said[each_id].admits:
                    if self._owns_its_id(member, each_id):
                        self.admitted.setdefault(member.signing, member)
        self.current = {key: each for key, each in self.admitted.items() if key not in self.kept}
        self.purged = {item_id for said in self.standing.values() for item_id in said.purges}

    @classmethod
    def verified(cls, signed: list[Signed], refusal: MemoryGuardError) -> "Members":
        """For a list that no key of ours vouches for."""
        if not signed or not all(each.is_sound(signed[0].id) for each in signed):
            raise refusal
        return cls(signed)

    @property
    def inherits(self) -> bool:
        """Whether 0.1.0 made the vault, which may then hold unsigned revisions."""
        return not self.root or self.said[self.root].inherits

    def stands(self, author: str, signed_digest: str) -> bool:
        return author in self.admitted and (author not in self.kept or signed_digest in self.kept[author])

    def codes(self) -> list[Member]:
        return [each for each in self.current.values() if each.kind == "recovery code"]

    def plus(self, *signed: Signed) -> "Members":
        return Members([*self.signed.values(), *signed])

    def merged(self, offered: Iterable[Signed]) -> "Members":
        """With those of the offered statements that stand.

        One removal can void another. So this narrows in from both sides: on what stands even if every
        possible removal does, and on what may stand if only the sure ones do.
        """
        new = {each.id: each for each in offered if each.id not in self.signed and each.is_sound(self.root)}
        if not new:
            return self

        def standing_if(removing: set[str]) -> set[str]:
            every = [*self.signed.values(), *new.values()]
            return new.keys() & Members(every, {*self.signed, *removing}).standing

        sure: set[str] = set()
        while (surer := standing_if(possible := standing_if(sure))) != sure:
            sure = surer
        if possible != sure:
            authors = {new[each].author for each in possible - sure if new[each].statement().removes}
            known = self.plus(*(new[each] for each in possible))
            raise _forked(sorted({known.device_of(author) for author in authors}))
        # Whoever took a key and was kept from hearing of a removal would pass the key on to the removed.
        removed = {*self.kept, *(signing for each in sure for signing in new[each].statement().removes)}
        taken = [each for each_id, each in new.items() if each_id in sure]
        return self.plus(*(each for each in taken if removed.issuperset(each.statement().without)))

    def device_of(self, signing: str) -> str:
        """The id that these keys had, whether or not they still count."""
        claimed = (each for said in self.said.values() for each in said.admits if each.signing == signing)
        member = self.admitted.get(signing) or next(claimed, None)
        return member.id if member else UNKNOWN

    def fit_key(self, held: Collection[str]) -> str | None:
        """The newest of the held keys that no former member made or was sent."""
        sent, exchanges = recipients(self.said), {each.exchange for each in self.current.values()}
        for each_id, said in reversed(self.standing.items()):
            is_ours = said.makes in held and self.signed[each_id].author in self.current
            if is_ours and sent[said.makes] <= exchanges:
                return said.makes
        return None

    def orphaned_removals(self) -> dict[str, list[str]]:
        """Those whose authors no longer count. Devices that heard of that first have not taken them in."""
        upheld = {signing for said in self.standing.values() for signing in said.removes}
        return {signing: sorted(kept) for signing, kept in self.kept.items() if signing not in upheld}

    def _owns_its_id(self, member: Member, statement_id: str) -> bool:
        """An id passes on only from keys that end. Or others could hide behind a device that is listed."""
        author, said = self.signed[statement_id].author, self.said[statement_id]
        is_handed_on = author in said.removes and author in self.admitted and len(said.admits) == 1
        is_successor = is_handed_on and self.admitted[author].id == member.id
        return is_successor or member.id == new_member_id(member.signing, member.exchange)

    def _holds(self, statement_id: str) -> bool:
        return statement_id == self.root or self.stands(self.signed[statement_id].author, statement_id)


def recipients(statements: Mapping[str, Statement]) -> dict[str, set[str]]:
    """For each master key's id, the exchange keys that these statements sent it to."""
    sent = defaultdict(set)
    for said in statements.values():
        for exchange, envelope in said.shares.items():
            for key_id in envelope.key_ids:
                sent[key_id].add(exchange)
    return sent


def _forked(devices: list[str]) -> MemoryGuardError:
    return MemoryGuardError(
        "members_forked",
        f"The list of devices has forked: the revocations or rotations of {', '.join(devices)} void each "
        "other, so nothing was changed. Run `memoryguard vault device revoke` on the one that is not yours, "
        "or `memoryguard vault device request` to take the list of a device that you trust.",
    )

"""The ring of master keys. They encrypt nothing themselves: each purpose derives a key of its own."""

from collections.abc import Iterable

from memoryguard_hooks import MemoryGuardError

from .crypto import KEY_BYTES, Identity, derive
from .members import Members


class Keys:
    """All that reading needs."""

    def __init__(self, store_id: str, ring: list[bytes], members: Members | None = None) -> None:
        self.store_id, self.first, self.members = store_id, ring[0], members or Members()
        self.ring: dict[str, bytes] = {}
        self.learn(ring)

    def learn(self, keys: Iterable[bytes]) -> None:
        self.ring = self.ring | {id_of(key): key for key in keys}

    def later(self) -> dict[str, bytes]:
        return {key_id: key for key_id, key in self.ring.items() if key != self.first}

    def derive(self, *purpose: str, key_id: str = "") -> bytes:
        """From the first key, unless another is named."""
        if key_id and key_id not in self.ring:
            raise MemoryGuardError(
                "key_missing",
                "That is under a master key that has not arrived here. The user can run `memoryguard vault "
                "sync` on another device and then on this one, or, for a job, `memoryguard unattended "
                "resume`.",
            )
        return derive(self.ring[key_id] if key_id else self.first, self.store_id, *purpose)


def id_of(key: bytes) -> str:
    """Derived from the key, so that no member can pass another one off under it."""
    return f"k_{derive(key, 'id')[:16].hex()}"


def split(joined: bytes) -> list[bytes]:
    return [joined[end - KEY_BYTES : end] for end in range(KEY_BYTES, len(joined) + 1, KEY_BYTES)]


def received(store_id: str, members: Members, identities: Iterable[Identity]) -> list[bytes]:
    """The master keys in these identities' envelopes, the vault's first key first."""
    keys = [
        key
        for identity in identities
        for said in members.said.values()
        if identity.exchange in said.shares
        for key in split(identity.receive(said.shares[identity.exchange].sealed, "keys", store_id))
    ]
    return sorted(keys, key=lambda key: id_of(key) != members.said[members.root].makes)

"""Every use of `cryptography`: Argon2id, AES-256-GCM, HKDF-SHA256 and Ed25519."""

import json
import os
import unicodedata
from typing import Annotated

import msgspec
from msgspec import Meta

from memoryguard_hooks import MemoryGuardError
from memoryguard_hooks.system.extras import extra_missing

try:
    from cryptography.exceptions import InvalidSignature, InvalidTag
    from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
    from cryptography.hazmat.primitives.ciphers.aead import AESGCM
    from cryptography.hazmat.primitives.hashes import SHA256
    from cryptography.hazmat.primitives.kdf.argon2 import Argon2id
    from cryptography.hazmat.primitives.kdf.hkdf import HKDF
except ImportError as error:
    raise extra_missing("vault") from error

KEY_BYTES = 32
_NONCE_BYTES = 12


class Stretching(msgspec.Struct, forbid_unknown_fields=True):
    """Argon2id's parameters. The bounds keep a damaged file from taking all of the memory, or for ever."""

    salt: Annotated[bytes, Meta(min_length=16)]
    memory_kib: Annotated[int, Meta(ge=2**16, le=2**21)]
    iterations: Annotated[int, Meta(ge=1, le=32)]
    lanes: Annotated[int, Meta(ge=1, le=64)]

    @classmethod
    def fresh(cls) -> "Stretching":
        """The second choice of RFC 9106; its first needs 2 GiB."""
        return cls(os.urandom(16), memory_kib=2**16, iterations=3, lanes=4)

    def key(self, password: str) -> bytes:
        argon2 = Argon2id(
            salt=self.salt,
            length=KEY_BYTES,
            iterations=self.iterations,
            lanes=self.lanes,
            memory_cost=self.memory_kib,
        )
        # Keyboards differ in how they compose accents.
        return argon2.derive(unicodedata.normalize("NFC", password).encode())


def new_key() -> bytes:
    return os.urandom(KEY_BYTES)


def seal(key: bytes, plain: bytes, *place: object) -> bytes:
    """Encrypt `plain` so that it opens at this `place` alone."""
    nonce = os.urandom(_NONCE_BYTES)
    return nonce + AESGCM(key).encrypt(nonce, plain, _label(place))


def unseal(key: bytes, sealed: object, *place: object, refusal: MemoryGuardError) -> bytes:
    """`sealed` is whatever the disk held, which may be nothing."""
    if not isinstance(sealed, bytes):
        raise refusal
    try:
        return AESGCM(key).decrypt(sealed[:_NONCE_BYTES], sealed[_NONCE_BYTES:], _label(place))
    except (InvalidTag, ValueError):
        raise refusal from None


class Keys:
    """The master key. It encrypts nothing itself: each purpose derives a key of its own."""

    def __init__(self, store_id: str, master: bytes) -> None:
        self.store_id = store_id
        self.master = master
        self._signer = Ed25519PrivateKey.from_private_bytes(self.derive("audit"))

    def derive(self, *purpose: str) -> bytes:
        info = _label((self.store_id, *purpose))
        return HKDF(SHA256(), KEY_BYTES, salt=None, info=info).derive(self.master)

    def sign(self, message: bytes) -> bytes:
        return self._signer.sign(message)

    def signed(self, message: bytes, signature: bytes) -> bool:
        try:
            self._signer.public_key().verify(signature, message)
        except InvalidSignature:
            return False
        return True


def _label(parts: tuple[object, ...]) -> bytes:
    return json.dumps(["memoryguard vault 1", *parts], default=repr).encode()

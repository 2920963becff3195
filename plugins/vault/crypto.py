"""Every use of `cryptography`: Argon2id, AES-256-GCM, HKDF-SHA256, Ed25519 and HPKE."""

import json
import os
import unicodedata
from hashlib import sha256
from typing import Annotated

import msgspec
from msgspec import Meta

from memoryguard_hooks import MemoryGuardError
from memoryguard_hooks.system.extras import extra_missing

try:
    from cryptography.exceptions import InvalidSignature, InvalidTag
    from cryptography.hazmat.primitives import hpke
    from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey, Ed25519PublicKey
    from cryptography.hazmat.primitives.asymmetric.x25519 import X25519PrivateKey, X25519PublicKey
    from cryptography.hazmat.primitives.ciphers.aead import AESGCM
    from cryptography.hazmat.primitives.hashes import SHA256
    from cryptography.hazmat.primitives.kdf.argon2 import Argon2id
    from cryptography.hazmat.primitives.kdf.hkdf import HKDF
except ImportError as error:
    raise extra_missing("vault") from error

KEY_BYTES = 32
_NONCE_BYTES = 12
SEAL_BYTES = _NONCE_BYTES + 16  # What `seal` adds.
_HPKE = hpke.Suite(hpke.KEM.X25519, hpke.KDF.HKDF_SHA256, hpke.AEAD.AES_256_GCM)

Hex = Annotated[str, Meta(pattern=r"\A[0-9a-f]{64}\Z")]  # A public key or a digest.


class Stretching(msgspec.Struct, forbid_unknown_fields=True):
    """Argon2id's parameters. The bounds keep a damaged file from taking all of the memory, or for ever."""

    salt: Annotated[bytes, Meta(min_length=16)]
    memory_kib: Annotated[int, Meta(ge=2**16, le=2**21)]
    iterations: Annotated[int, Meta(ge=1, le=32)]
    lanes: Annotated[int, Meta(ge=1, le=64)]

    @classmethod
    def fresh(cls, salt: bytes = b"") -> "Stretching":
        """The second choice of RFC 9106; its first needs 2 GiB."""
        return cls(salt or os.urandom(16), memory_kib=2**16, iterations=3, lanes=4)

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


def derive(key: bytes, *purpose: str) -> bytes:
    return HKDF(SHA256(), KEY_BYTES, salt=None, info=_label(purpose)).derive(key)


def digest(*parts: object) -> str:
    return sha256(_label(parts)).hexdigest()


class Signer:
    def __init__(self, key: bytes) -> None:
        self._signer = Ed25519PrivateKey.from_private_bytes(key)
        self.signing = self._signer.public_key().public_bytes_raw().hex()

    def sign(self, message: bytes) -> bytes:
        return self._signer.sign(message)


def is_signed(signing: str, message: bytes, signature: bytes) -> bool:
    try:
        Ed25519PublicKey.from_public_bytes(bytes.fromhex(signing)).verify(signature, message)
    except (InvalidSignature, ValueError):
        return False
    return True


class Identity(Signer):
    """The two key pairs of a device or a recovery code. `signing` and `exchange` are their public halves."""

    def __init__(self, seed: bytes) -> None:
        super().__init__(derive(seed, "signing"))
        self.seed = seed
        self._receiver = X25519PrivateKey.from_private_bytes(derive(seed, "exchange"))
        self.exchange = self._receiver.public_key().public_bytes_raw().hex()

    def receive(self, sealed: bytes, *place: object) -> bytes:
        """What `send` was given, or nothing if it was not sent to us at this place."""
        try:
            return _HPKE.decrypt(sealed, self._receiver, info=_label(place))
        except (InvalidTag, ValueError):
            return b""


def send(exchange: str, plain: bytes, *place: object) -> bytes:
    """Encrypt `plain` for the identity with this public key."""
    return _HPKE.encrypt(
        plain, X25519PublicKey.from_public_bytes(bytes.fromhex(exchange)), info=_label(place)
    )


def can_receive(exchange: str) -> bool:
    """A few points of the curve are no keys."""
    try:
        return bool(send(exchange, b""))
    except ValueError:
        return False


def _label(parts: tuple[object, ...]) -> bytes:
    return json.dumps(["memoryguard vault 1", *parts], default=repr).encode()

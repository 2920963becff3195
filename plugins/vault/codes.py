"""Random codes that people copy by hand, in Crockford's base 32."""

import secrets
import unicodedata
from textwrap import wrap

RECOVERY, PAIRING = 32, 12  # Characters, of 5 bits each.
_ALPHABET = "0123456789ABCDEFGHJKMNPQRSTVWXYZ"
_LOOK_ALIKES = str.maketrans("OIL", "011")


def new(length: int) -> str:
    return spelt(secrets.token_bytes(length))


def spelt(data: bytes) -> str:
    """A character for each byte."""
    return _grouped("".join(_ALPHABET[byte % len(_ALPHABET)] for byte in data))


def parsed(typed: str, length: int) -> str | None:
    """The code as it was shown, whatever case, spaces and dashes it was typed with."""
    plain = "".join(filter(str.isalnum, unicodedata.normalize("NFKC", typed))).upper().translate(_LOOK_ALIKES)
    return _grouped(plain) if len(plain) == length and set(plain) <= set(_ALPHABET) else None


def _grouped(plain: str) -> str:
    return "-".join(wrap(plain, 4))

"""Judges a string alone: a stand-in, a name, something random, or a likely password."""

from .text import BLANK, compiled

PLACEHOLDER = r"""
    ^[$%@][a-z_]+%?$ | ^\$[({] | ^\$env: | \$\{ | \{\{ | ^[#%]?\{.*\}$ | ^<.*> | ^<[a-z_-]+$ | ^\[.*\]$ | ^%\(
  | \.\.\. | \*{3} | x{5} | (?<![a-z0-9])x{3,}(?![a-z0-9]) | 0{12} | ^(.)\1*$
  | (?<![a-z0-9])(?:your|dummy|fake|sample|insert|replace|todo|tbd)(?![a-z0-9]) | ^your | [_-]here$
  | example | change[_-]?(?:me|it|this) | placeholder | redacted | replace[_-]?me
"""
REFERENCE = r"""
    ^\$?[A-Z][A-Z0-9]*(?:_[A-Z0-9]+)+$ | ^\$[A-Z][A-Z0-9]*$     # an environment variable
  | ^[A-Za-z_][a-z_]*(?:(?:\.|::|->)[A-Za-z_]+)*[(\[](?:["'$)]|[A-Za-z_.]*(?:[,)\]]|$))  # a call or a lookup
  | ^[a-z_]+(?:\.[A-Za-z_]+)+[!?]?$                           # an attribute, a file or a host
  | ^[a-z][a-z0-9+]*:// | ^arn: | ^(?:vault|env|file|ssm|ref): | ^[A-Z]:\\
  | ^[\w.+-]+@[\w-]+(?:\.[a-z]{2,})+$                         # an address
"""
PATH = r"^(?:~|\.{0,2})/[\w./-]*$ | ^[\w.-]+(?:/[\w.#-]+)+/?$ | ^[\w.-]+\.[a-z]{2,5}$"
WORD = r"[A-Z]?[a-z]{3,}|[A-Z]{3,}(?![a-z])"
UNSPEAKABLE = r"^[^aeiouy]+$ | [^aeiouy]{5} | q[^ul] | [jvxz][^aeiouypct] | [^aeiounrdb][jxz]"


def is_stand_in(value: str) -> bool:
    """Whether the value says where a secret goes or is kept, without being one."""
    if not value or not value.isascii() or BLANK in value:
        return True
    if compiled(PLACEHOLDER).search(value.lower()):
        return True
    if compiled(REFERENCE).search(value):
        return not (value.isupper() and is_random(value))
    return bool(compiled(PATH).search(value)) and wordiness(value) > 0.5


def wordiness(value: str) -> float:
    """The share of its letters and digits that lie in pronounceable words."""
    words = compiled(WORD).findall(value)
    spoken = sum(len(word) for word in words if not compiled(UNSPEAKABLE).search(word.lower()))
    return spoken / max(1, sum(map(str.isalnum, value)))


def is_random(value: str, shortest: int = 16) -> bool:
    """Whether a machine, not a person, seems to have chosen it."""
    if len(value) < shortest or len(set(value)) < 7:
        return False
    if compiled(r"^[\d:.TZ+/_,-]+$").match(value):
        return value.isdigit() and len(value) >= 16
    if wordiness(value) < 0.5:
        return True
    # Chance makes short words; a name has long ones.
    pieces = compiled(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+").findall(value)
    return len(pieces) >= 5 and len(value) / len(pieces) < 3.4


def is_password_like(value: str) -> bool:
    """Whether it mixes characters as passwords do, and words and technical terms do not."""
    if len(value) < 6 or compiled(TERM).match(value.lower()):
        return False
    letters = any(map(str.isalpha, value))
    mixed = any(map(str.isdigit, value)) or compiled(r"[!@#$%^&*]").search(value.strip("*"))
    return bool(letters and mixed) or is_random(value, 10)


TERM = r"""(?:
    (?:argon|pbkdf|sha|md|aes|rsa|[hrep]s|base|utf|oauth|fido|tls|ed|x|iso|rfc|pkcs|varchar|u?int|ipv|v|cve
      |log|auth|chacha|blake|hmac-sha|scram-sha|python|node|win|ntlmv|sp)[-_#(]?\d[\d.-]*[a-z]{0,2}\)?(?:-[a-z\d]+)*
  | 1password | \d[\d.,+-]*-?(?:st|nd|rd|th|[a-z]{1,2}|bits?|bytes?|chars?|characters?|digits?|days?|hours?|min)
  | [a-z]+\d?(?:[_-][a-z]+\d?)*[_-]v?\d | (?:[a-z]+[_-])*[a-z]\d{1,2}[a-z]?(?:[_-][a-z]+)+ | [a-z]*\#\d+ | @[a-z/-]+
)$"""

"""Judges a string alone: a stand-in, something random, or a likely password."""

from .text import BLANK, compiled

PLACEHOLDER = r"""
    ^\$[({] | ^\$env: | \$\{\w+[}:] | \{\{[ .\w] | ^%\w+%$ | ^%\( | ^[$:@][a-z_]+$  # interpolation
  | ^[#%]?\{[^{}]*\}$ | ^<[^<>]*> | ^<[a-z_-]+$ | ^\[[^\[\]]*\]$ | ^\[masked | ^enc[\[(] | ^__\w+__$
      | ^![a-z]+$
  | \.\.\. | \*{3} | x{6} | (?<![a-z0-9])x{3,}$ | 0{12} | ^(.)\1*$                         # blanked out
  | (?<![a-z0-9])(?:your|dummy|fake|sample|insert|replace|todo|tbd|not[_-]?(?:a[_-]?)?real)(?![a-z0-9])
  | ^your | [_-]here$ | example(?!\.) | change[_-]?(?:me|it|this) | placeholder | redacted | replaceme
  | ^(?:[a-z]{2,12}[_-]){1,4}(?:pass(?:w[a-z]+|phrase)?|pwd)$ | ^(?:foo|bar|baz|abc|xyz)$
  | ^(?:my|the|some|test|db|new|old|proxy)?[_-]?
      (?:pass(?:w[a-z]+|phrase)?|pwd?|secret|token|(?:api[_-]?)?key)$
"""
REFERENCE = r"""
    ^\$?[A-Z][A-Z0-9]*(?:_[A-Z0-9]{1,15})+$ | ^\$[A-Z]+$                      # an environment variable
  | ^[a-z][a-z0-9+]*:// | ^(?:arn|vault|env|file|ssm|ref|urn): | ^[A-Z]:\\    # a location
  | ^[\w.+-]+@[\w-]+(?:\.[a-z]{2,})+$                                         # a mail address
  | ^[a-z_]+\d?(?:\.(?:[A-Z][a-z]+)+)+(?:\(\))?$ | ^[a-z_]+\[\d\]$           # a class or an item
  | ^[a-z]{2,12}(?:\ [a-z]{2,12})?\ (?:--?[a-z]|[.~]/|\.[a-z])                # a command
  | ^\$(?:2[aby]|argon2\w+|[156y])\$                                          # a password hash
"""
# These count only when made of words, since a random string can take any shape.
CODE_OR_PATH = r"""
    ^[A-Za-z_][\w.:>-]*[(\[](?:["'$:)]|[A-Za-z_.]*(?:[,)\]]|$))
  | ^\$?[A-Za-z_]+(?:(?:\.|::|->)[A-Za-z_]\w*)+[!?]?$ | ^\$[a-z][A-Za-z_]+$
  | ^(?:~|\.{0,2})/[\w./-]*$ | ^[\w.-]+(?:/[\w.#-]+)+/?$ | ^[\w.-]+\.[a-z]{2,5}(?::\d+)?$
"""
# Technical terms and quantities, which mix letters and digits as passwords do.
TERM = r"""(?:
    (?:argon|pbkdf|sha|md|aes|rsa|[hrep]s|base|utf|oauth|fido|tls|ed|iso|rfc|pkcs|varchar|u?int|ipv|cve
      |auth|chacha|blake|hmac-?sha|scram-sha|python|node|ntlmv|wpa|secp|curve)[-_(]?\d[\d.-]*[a-z]{0,2}\d?\)?
    (?:[-_/](?:[a-z]{1,6}\d*|\d+))*
  | 1password | x\.?509 | x25519 | v\d+(?:\.\d+)+(?:-\w+)?
      | \d[\d.,+-]*-?(?:[a-z]{1,2}|bit|byte|char|character|digit|day|hour|min|minute|second)s?
  | (?:[a-z]+[_-])+v\d | [a-z]*\#\d+ | @[a-z/-]+
)$"""
# The same inside an identifier, as in Ed25519PrivateKey.
TERM_IN_NAME = (
    r"(?:[Bb]ase|(?<![A-Za-z\d])b)(?:32|64) | [Ee]d(?:25519|448) | (?i:sha|aes)(?:256|512) | PKCS\d"
)
NAME = r"(?:[a-z]+[_-])*[a-z]+\d[a-z]*(?:[_-][a-z]+)+$"  # as in k8s-admin
WORD = r"[A-Z]?[a-z]{3,}|[A-Z]{3,}(?![a-z])"
PIECE = r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+"
PART = r"""(?:[A-Z]{0,5}[a-z]{2,20}+){0,6}(?:[A-Z]{1,12}|[a-z])?(?:\d{1,14}(?:[a-z]|[A-Z]{1,8})?)?$
    | [\da-f]{1,12}$"""
UNSPEAKABLE = r"^[^aeiouy]+$ | [^aeiouy]{6} | q[^ul] | [jvz][^aeiouyz] | [^aeiounrdbtz][jxz] | ^[a-f]+$"


def is_stand_in(value: str) -> bool:
    """Whether the value shows where a secret goes or is kept, without being one."""
    if not value or BLANK in value or "…" in value or "•" in value:
        return True
    if compiled(PLACEHOLDER).search(value.lower()) or compiled(REFERENCE).search(value):
        return True
    rest = compiled(TERM_IN_NAME).sub("", value)
    if rest != value and _wordiness(rest) > 0.65:
        return True
    if not compiled(CODE_OR_PATH).search(value):
        return False
    return _wordiness(value) > 0.65 or (value.islower() and ("/" in value or not is_random(value)))


def is_random(value: str, shortest: int = 16) -> bool:
    """Whether a machine, not a person, seems to have chosen it."""
    if len(value) < shortest or len(set(value)) < 6:
        return False
    if not value.strip("0123456789:.TZ+/_,-"):  # a date, a version or a number
        return value.isdigit() and len(value) >= 16
    if "-" not in value and is_joined(value):  # Keys come in groups too, but with hyphens.
        return False
    if _wordiness(value) < 0.5:
        return True
    # Chance makes short words; a name has long ones.
    pieces = compiled(PIECE).findall(value)
    return len(pieces) >= 5 + value.count("-") and len(value) / len(pieces) < 3.7


def is_joined(value: str) -> bool:
    """Whether it joins words, numbers and short hashes, as the names of files and functions do."""
    parts = compiled(r"[-_.]+").split(value)
    return len(parts) > 2 and all(compiled(PART).match(part) for part in parts) and _wordiness(value) > 0


def is_password_like(value: str) -> bool:
    """Whether it mixes characters as passwords do, and words and technical terms do not."""
    if len(value) < 6 or not any(map(str.isalpha, value)):
        return False
    if compiled(TERM).match(value.lower()) or compiled(NAME).match(value):
        return False
    return bool(compiled(r"[\d@\#$%^&*] | !.").search(value)) or is_random(value, 10)


def could_be_pin(value: str) -> bool:
    """A pin is also a chip's leg or a fixed version, whose names are in one case: GPIO17, numpy1.26."""
    if value.isdigit():
        return len(value) >= 4
    return is_password_like(value) and not (value.isupper() or value.islower())


def _wordiness(value: str) -> float:
    """The share of its letters and digits that lie in pronounceable words."""
    words = compiled(WORD).findall(value)
    spoken = sum(len(word) for word in words if not compiled(UNSPEAKABLE).search(word.lower()))
    return spoken / max(1, sum(map(str.isalnum, value)))

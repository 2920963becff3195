"""Secrets known by the words around them."""

from collections.abc import Iterator

from memoryguard_hooks import Finding

from .text import Text, compiled
from .values import is_password_like, is_random, is_stand_in

CUES = "pass|secret|token|key|auth|bearer|パスワード|キー|トークン|密码|密钥|令牌"
NOUN = r"""(?P<password>password|passphrase|パスワード|密码)
  | (?P<other>(?:cache|public|primary)\ key|commit|sha\d*|hash|fingerprint|\bid\b)
  | (?P<key>secret|token|key|authorization|bearer|キー|トークン|密钥|令牌)"""


def find(text: Text) -> Iterator[Finding]:
    if not text.has(CUES):
        return
    for word in compiled(r"[!#-&*-+\--9?-Z^_a-z~]{6,}=*").finditer(text.plain):
        value = word[0].rstrip(".")
        nouns = list(compiled(NOUN).finditer(text.lower, max(0, word.start() - 50), word.start()))
        if not nouns or nouns[-1].lastgroup == "other" or is_stand_in(value):
            continue
        password = nouns[-1].lastgroup == "password"
        if is_random(value) or (password and is_password_like(value)):
            yield Finding(
                "secret", "password" if password else "credential", word.start(), word.start() + len(value)
            )

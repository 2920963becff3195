"""Secrets known by the words around them, in English, Japanese and Chinese."""

import re
from collections.abc import Iterator
from functools import lru_cache

from memoryguard_hooks import Finding

from .nouns import IS, kind_of_name, nouns
from .text import BLANK, Text, compiled, has
from .values import could_be_pin, is_joined, is_password_like, is_random, is_stand_in

REACH = 120  # how far from a value its noun may stand
# Addresses, labelled digests and the body of a certificate or public key are taken whole, to be passed over.
# So are runs of plain words, for speed.
CANDIDATE = r"""(?P<skip>(?:[A-Z]?[a-z]++[.,]?\ )++ | (?:[a-z+]{2,12}://|[au]rn:|h1:|base64,)[!-~]*+
    | -{5}BEGIN\ (?:[A-Z]+\ )?(?:PUBLIC|CERTIFICATE|SIGNATURE)[A-Z\ ]*+-{5}[^-]*+)
  | [!\#-&*+\--9?-Z^_a-z~]{4,}+={0,2}(?!\w)"""
SENTENCE_END = (
    r"[.!?]\s+(?!it(?:'s|\ is)\b|the\ (?:new|current)\ (?:one|value))(?=\S) | 。 | (?<![:=\s`])\ *\n"
)
OPENING = r"""[\s:"'`*(\[]*"""
# What may stand between a noun and its value: "password [for the build user is] ...".
LINK = rf"""(?: ["'`*)\]]* | [^;{BLANK}]*,\ wh[^,]*,
    | \ (?:for|of|on|to|in|at|from|we|i|you|that|used)\b[^,;{BLANK}]* | \ ?\([^()]*\)
    | \ (?:has|had|was|got|is)(?:\ been)? ) \ ?(?:{IS}|\bto\b)?{OPENING}"""
STATED = rf"(?:{IS}|\bto\b){OPENING}$"
# "... [is the staging] password"
BACK_LINK = r"""["'`*)]*\ ?(?:(?:is|as|for|at|into)\ (?:the|our|my|an?|its|your|his|her
    |their)\ (?:[\w-]+\ ){0,3}|as\ |\(
    |(?:[がはを是]|作为)[^,、。]{0,12})"""
# "admin / ...", "as admin with ..."
AFTER_USER = r"""(?:[\w`'"]\ ?/\ ?|\w:|\b(?:with|using|and)\ )["'`]?$"""
WORD_AND_NUMBER = r"[a-z]{4,}\d{3,}$"
FILE_OR_PIN = r"@|\.[a-z\d]{1,5}$"
PATH = r"(?:~|\.\.?|/(?:tmp|home|Users|var|usr|opt|srv|mnt|etc|private|Volumes))(?:/[\w.-]{1,15})+/?$"
MAIL = r"@[\w.-]+"
USER_PREFIX = r"[a-z]{3,}/(?=[^/]{1,23}$)"
NEXT_IN_LIST = rf"{BLANK}[\s\"'`]*(?:[,/:|、]|and\b|or\b)[\s\"'`]*$"
# Upper and lower case, a digit and a symbol: what password rules demand, and names and code lack.
COMPOSED = r"""(?=.*[a-z])(?=.*[A-Z])(?=.*\d)(?!.*%[0-9A-F]{2}.*%|.*@v?\d\d?$|.*![A-Z]\d+$)
    [A-Za-z\d]++(?:[!@\#$%^&*]++[A-Za-z\d]*+)++$"""
SUPPLIED = r"""(?:\b(?:with|using|uses?|is|pass|login)|[:=,|/はに是为用])[\s"'`]*$"""
OBJECT_ID = r"[a-z]{2,8}_(?:live_|test_)?[A-Za-z0-9]{12,28}$ | pk[_.] | sha\d+-"
# "The fingerprint of the [key]" is not the key.
ABOUT = r"""\b(?:id|etag|hash|sha\S*|digest|checksum|\w+print|commit|release|version|name|arn)\ (?:for
    |of)\ (?:[\w-]+\ ){0,3}$"""
FIELD = r"""(?<!\w)(\w{1,40})["']?\ ?[:=]\ ?["']?$"""
LOCATES = r"\b(?:in|since|at|by|from|after|before|see|until|of|on|under)[\s`(]*$"


def find(text: Text) -> Iterator[Finding]:
    """Strings that no dictionary has, judged by the nouns around them."""
    last = -REACH
    for match in compiled(CANDIDATE).finditer(text.plain):
        if match["skip"]:
            continue
        start, value = match.start(), match[0].rstrip(".?")
        if value.endswith("**"):  # bold
            start, value = start + 2 * value.startswith("**"), value[:-2].removeprefix("**")
        if not (suspect := _suspect_part(value)):
            continue
        start, value = start + len(value) - len(suspect), suspect
        before = text.lower[max(0, start - REACH, last) : start]
        if start - last < REACH:  # read on as if the last one were masked already
            before = text.lower[max(0, start - REACH) : last][:-1] + BLANK + before
        before = compiled(SENTENCE_END).split(before + BLANK)[-1][:-1]
        after = compiled(SENTENCE_END).split(text.lower[match.end() : match.end() + 50])[0]
        if (
            label := _named_before(value, before)
            or _named_after(value, after)
            or (not _is_other_field(text, start) and _unexplained(value, before, after))
        ):
            last = start + len(value)
            yield Finding("secret", label, start, last)


@lru_cache(maxsize=4096)  # A conversation names the same files and functions again and again.
def _suspect_part(value: str) -> str:
    """What of a string could be a secret: all, what follows a user's name, or nothing."""
    if _is_plain(value):
        return ""
    if user := compiled(USER_PREFIX).match(value):
        value = value[user.end() :]
    return value if (is_password_like(value) or is_random(value)) and not is_stand_in(value) else ""


def _is_plain(value: str) -> bool:
    """Most words leave here, before any pattern is compiled."""
    letters = value.replace("-", "").replace("_", "").replace(".", "").replace("/", "")
    return letters.isalpha() and (len(letters) < 12 or letters[1:].islower())


def _is_other_field(text: Text, start: int) -> bool:
    """Whether the value is that of a field like `jobId`, whose words run together in lower case."""
    field = compiled(FIELD).search(text.plain[max(0, start - 50) : start])
    return field is not None and "user" not in field[1].lower() and kind_of_name(field[1]) == "other"


def _named_before(value: str, before: str) -> str | None:
    random = is_random(value)
    if random and compiled(NEXT_IN_LIST).search(before):
        return "credential"
    found = nouns(before)
    for noun in reversed(found[-4:]):
        if noun[0].startswith("pin") and not could_be_pin(value):
            continue
        kind, gap, nearest = noun.lastgroup, before[noun.end() :], noun is found[-1]
        stated = bool(compiled(STATED).search(gap))
        linked = (nearest or stated) and bool(compiled(LINK).fullmatch(gap))
        outright = linked and (stated or len(gap) < 4)
        # Without a link, only a string that could hardly be anything else will do.
        near = nearest and not compiled(LOCATES).search(gap)
        if kind == "password" and (outright or (near and _is_strong(value))):
            return "password"
        if kind == "login" and compiled(AFTER_USER).search(gap) and _could_log_in(value, gap):
            return "password"
        if _names_a_key(noun, before):
            if random and (outright or (near and (linked or stated or _is_opaque(value)))):
                return "credential"
            if kind == "key" and outright and _is_strong(value):
                return "credential"
        if kind == "other" and nearest and noun[0].endswith(("id", "key", "sha", "hash", "commit")):
            break
    return None


def _named_after(value: str, after: str) -> str | None:
    if not compiled(BACK_LINK).match(after):
        return None
    found = nouns(after)
    ends = {noun.start() - 1 for noun in found}
    # The head of a compound is its last noun: a "token id" is an id.
    head = next((noun for noun in found if noun.end() not in ends), None)
    if head and compiled(BACK_LINK).fullmatch(after[: head.start()]):
        if head.lastgroup == "password" and not value.isalpha() and (head[0] != "pin" or could_be_pin(value)):
            return "password"
        if head.lastgroup in ("key", "bare_key", "login") and is_random(value):
            return "credential"
    return None


def _unexplained(value: str, before: str, after: str) -> str | None:
    """The more a value looks like a secret, the less the sentence has to say that it is one."""
    if 8 <= len(value) <= 40 and compiled(COMPOSED).match(value):
        return "password"
    if not (len(value) >= 24 or compiled(SUPPLIED).search(before)):  # Both ways below need one of these.
        return None
    sentence = compiled(MAIL).sub("", f"{before} {after}")
    # A user or an account settles nothing: it has a name and an id as well as a password.
    kinds = {noun.lastgroup for noun in nouns(sentence) if not noun[0].startswith(("user", "account"))}
    if "other" in kinds or compiled(FILE_OR_PIN).search(value):
        return None
    if compiled(OBJECT_ID).match(value) or compiled(PATH).match(value):
        return None
    if (
        len(value) >= 24
        and _is_opaque(value)
        and not is_joined(value)
        and not compiled(LOCATES).search(before)
    ):
        return "credential"
    if kinds - {"bare_key"} and compiled(SUPPLIED).search(before):
        if len(value) >= 32 and is_random(value) and kinds & {"key", "login"}:
            return "credential"
        if (_is_strong(value) and is_random(value, 12)) or compiled(WORD_AND_NUMBER).match(value):
            return "password"
    return None


def _names_a_key(noun: re.Match[str], sentence: str) -> bool:
    if compiled(ABOUT).search(sentence[: noun.start()]):
        return False
    if noun.lastgroup == "bare_key":
        return not has(sentence, "cache|public|idempot|gpg|pgp|缓存|キャッシュ")
    return noun.lastgroup == "key" or noun[0].startswith(("cred", "認証情報", "凭"))


def _could_log_in(value: str, gap: str) -> bool:
    if compiled(OBJECT_ID).match(value) or not value.strip("0123456789abcdef-"):
        return False
    return _is_strong(value) or has(gap[-3:], "/|:") or bool(compiled(WORD_AND_NUMBER).match(value))


def _is_opaque(value: str) -> bool:
    """Whether it is random in a way that hashes and the ids of objects are not."""
    return is_random(value) and _is_strong(value) and not compiled(OBJECT_ID).match(value)


def _is_strong(value: str) -> bool:
    """Whether it has too many kinds of character for a name, a commit or a host."""
    kinds = sum(bool(compiled(kind).search(value)) for kind in ("[a-z]", "[A-Z]", r"\d", r"[!@\#$%^&*]"))
    if compiled(r"^[A-Za-z]+(?:[_-][A-Za-z]+)+[_-]?\d{0,2}$").match(value) and not is_random(value):
        return False
    return len(value) >= 8 and (kinds >= 3 or (kinds == 2 and value.isalpha() and is_random(value)))

"""Secrets known by the words around them, in English, Japanese and Chinese."""

from collections.abc import Iterator

from memoryguard_hooks import Finding

from .nouns import CUES, PASSWORD_CUES, nouns
from .text import BLANK, Text, compiled, has
from .values import is_password_like, is_random, is_stand_in
from .words import is_chosen

REACH = 120  # how far from a value its noun may stand
CANDIDATE = r"[a-z]{2,12}://[!-~]*+ | [!#-&*+\--9?-Z^_a-z~]{4,}+={0,2}(?!\w)"
SENTENCE_END = (
    r"[.!?]\s+(?!it(?:'s|\ is)\b|the\ (?:new|current)\ (?:one|value))(?=\S) | 。 | (?<![:=\s])\ *\n"
)
IS = r"""(?:\b(?:is|was|are|be|remains|becomes|stays|reads|it's|(?:set|changed|reset|rotated|updated|defaults)\ to)
    (?:\ (?:now|still|just|simply|currently|always|literally))? | [:=→—] | -> | [はがを是为為] | [改设換换]成了?)"""
OPENING = r"""[\s:"'`*(\[]*"""
# What may stand between a noun and its value: "password [for the build user is] ...".
LINK = rf"""(?: ["'`*)\]]* | \ (?:for|of|on|to|in|at|from|we|i|that|used)\b[^,;{BLANK}]* | \ ?\([^()]*\)
    | \ (?:has|had|was|got|is)(?:\ been)? ) \ ?(?:{IS}|\bto\b)?{OPENING}"""
STATED = rf"(?:{IS}|\bto\b){OPENING}$"
# "... [is the staging] password"
BACK_LINK = r"""["'`*)]*\ ?(?:(?:is|as|for)\ (?:the|our|my|a|an|its|your)\ (?:[\w-]+\ ){0,3}|as\ |\(
    |(?:[がはを是]|作为)[^,、。]{0,12})"""
# "admin / ...", "as admin with ..."
AFTER_USER = r"""(?:[\w`'"]\ ?/\ ?|\w:|\b(?:with|using|and)\ )["'`]?$"""
NEXT_IN_LIST = rf"{BLANK}[\s\"'`]*(?:[,/:|、]|and\b|or\b)[\s\"'`]*$"
LOCATES = r"\b(?:in|since|at|by|from|after|before|see|until|of|on|under)[\s`(]*$"
PHRASE = rf"""
    (?P<noun>pass(?:word|wd|\ ?phrase|code)|\bpw|\bpin(?:\ code)?|(?:seed|recovery)\ phrase|mnemonic
      |パスワード|パスフレーズ|パスコード|暗証番号|合言葉|密码|密碼|口令)
    (?P<link>["']?(?:\ (?:for|of|on|to|at)\ [^,;:.\n{BLANK}]{{1,50}}?)?\ ?{IS}:?\ {{0,3}} | \ to\ | \ )
    (?: ["'`](?P<quoted>[^"'`\n]{{4,200}})["'`]
      | (?P<bare>[a-z0-9]++(?:[\ ._-][a-z0-9]++){{0,23}}?!?)
        (?=[.,;)]?\ *(?:$|\n)|[.,;]\s|\ \(|\ (?:and|but|for|on|until|if|so|-)\ |\ ?(?:[。、,]|です|に変|に設|だ)) )
"""
CHANGES = r"\b(?:set|reset|changed?|rotated?|updated?)\b[^.]*$"


def find(text: Text) -> Iterator[Finding]:
    if BLANK in text.plain or has(text.lower, CUES):
        yield from _odd_strings(text)
        yield from _plain_words(text)


def _odd_strings(text: Text) -> Iterator[Finding]:
    """Strings that no dictionary has, judged by the nouns around them."""
    last = -REACH
    for match in compiled(CANDIDATE).finditer(text.plain):
        start, value = match.start(), match[0].rstrip(".?")
        if value.startswith("**") and value.endswith("**"):
            start, value = start + 2, value[2:-2]
        if value.isalpha() and len(value) < 12:
            continue
        user, slash, rest = value.partition("/")
        if (
            slash
            and user.isalpha()
            and user.islower()
            and len(user) > 2
            and len(rest) < 24
            and "/" not in rest
        ):
            start, value = start + len(user) + 1, rest
        if not (is_password_like(value) or is_random(value)) or is_stand_in(value):
            continue
        before = text.lower[max(0, start - REACH, last) : start]
        if start - last < REACH:
            before = text.lower[max(0, start - REACH) : last][:-1] + BLANK + before
        before = compiled(SENTENCE_END).split(before + "x")[-1][:-1]
        after = text.lower[match.end() : match.end() + 50]
        if label := _named_before(value, before) or _named_after(value, after):
            last = start + len(value)
            yield Finding("secret", label, start, last)


def _named_before(value: str, before: str) -> str | None:
    random = is_random(value)
    if random and compiled(NEXT_IN_LIST).search(before):
        return "credential"
    found = nouns(before)
    for noun in reversed(found):
        kind, gap, nearest = noun.lastgroup, before[noun.end() :], noun is found[-1]
        linked = bool(compiled(LINK).fullmatch(gap)) and (nearest or bool(compiled(STATED).search(gap)))
        # Without a link, only a string that could hardly be anything else will do.
        near = nearest and not compiled(LOCATES).search(gap)
        stated = bool(compiled(STATED).search(gap))
        if kind == "password" and ((linked and (stated or len(gap) < 4)) or (near and _is_strong(value))):
            return "password"
        if (
            kind == "login"
            and compiled(AFTER_USER).search(gap)
            and (_is_strong(value) or has(gap[-3:], "/|:"))
        ):
            return "password"
        if kind in ("key", "login") or (
            kind == "bare_key" and not has(before, "cache|public|idempot|gpg|pgp")
        ):
            if random and ((linked and (stated or near)) or (near and (stated or _is_strong(value)))):
                return "credential"
            if kind == "key" and linked and (stated or len(gap) < 4) and _is_strong(value):
                return "credential"
        if kind == "other" and nearest and noun[0].endswith(("id", "key", "sha", "hash", "commit")):
            break
    return None


def _named_after(value: str, after: str) -> str | None:
    found = nouns(after)
    ends = {noun.start() - 1 for noun in found}
    # The head of a compound is its last noun: a "token id" is an id.
    head = next((noun for noun in found if noun.end() not in ends), None)
    if head and compiled(BACK_LINK).fullmatch(after[: head.start()]):
        if head.lastgroup == "password" and not value.isalpha():
            return "password"
        if head.lastgroup in ("key", "bare_key", "login") and is_random(value):
            return "credential"
    return None


def _is_strong(value: str) -> bool:
    """Whether it has too many kinds of character for a name, a commit or a host."""
    kinds = sum(bool(compiled(kind).search(value)) for kind in ("[a-z]", "[A-Z]", r"\d", r"[!@\#$%^&*]"))
    return len(value) >= 8 and (kinds >= 3 or (kinds == 2 and value.isalpha() and is_random(value)))


def _plain_words(text: Text) -> Iterator[Finding]:
    """Passwords made of words or digits, where the sentence says outright that they are."""
    for match in text.matches(PASSWORD_CUES + "|phrase|mnemonic", PHRASE):
        start, end = match.span(match.lastindex or 0)
        value, link, quoted = text.plain[start:end], match["link"], match.lastgroup == "quoted"
        before = text.lower[max(0, match.start() - 50) : match.start()]
        if link == " to " and not compiled(CHANGES).search(before):
            continue
        if (
            link == " "
            and not quoted
            and not compiled(r"(?:\bwith|\b(?:user|login)\w*\b.*(?:,|and))\ $").search(before)
        ):
            continue
        if is_stand_in(value) or compiled(r"(?i)pass(?:word|phrase)").search(value):
            continue
        if match["noun"].startswith("pin"):
            found = value.isdigit() and len(value) >= 4
        elif value.isdigit():
            found = len(value) >= 4
        else:
            wordy = not any(map(str.isdigit, value))
            found = (quoted and link != " " and " " in value) or (wordy and is_chosen(value))
        if found:
            yield Finding("secret", "password", start, end)

"""Secrets known by their place in a URL, a header, a command or an assignment."""

import re
from collections.abc import Iterator

from memoryguard_hooks import Finding

from . import nouns
from .text import UNQUOTED, Text, compiled, has
from .values import could_be_pin, is_password_like, is_random, is_stand_in
from .words import is_chosen, is_remark

# Where an unquoted value gives way to the next field, tag or parameter.
NEXT_FIELD = r"[;&,][A-Za-z][A-Za-z_ ]{2,30}= | </\w | \\n"
# In every pattern here, the last group holds the value.
VALUE = rf"""(?:
    \\?"(?P<double>(?:[^"\n\\]|\\[^"\n]|\\"(?=\w)){{1,500}}+)\\?" | '(?P<single>[^'\n]++)'
  | `(?P<tick>[^`\n]++)` | ["']?(?P<bare>(?:(?!{NEXT_FIELD}){UNQUOTED})++)
)"""
ARGUMENTS = r"\b[^\n|;]{0,160}?\s"
# Places that hold nothing but a password: cues, and the pattern.
PLACES = (
    ("@&://", r"://[^\s:/@]{0,100}:(?!\d+/)([!#-&(-~]{1,300}?)@(?=[\w\[$<{][^\s@/]{0,200}(?![^\s/]))"),
    ("@tcp(", r"\w:([!-~]{1,100})@tcp\("),
    ("sqlplus|jdbc:oracle", r"(?:sqlplus\s|thin:)\w{1,40}/([!-?A-~]{1,100})@"),
    ("curl|wget|http & -u|-a", r"""\s(?:-u|--user|-a|--auth)[ =]?["']?[\w.@/-]{1,80}:([^\s"'`]++)"""),
    ("-p & mysql|mariadb|7z", rf"\b(?:mysql\w*|mariadb|7z){ARGUMENTS}-p(?!\d{{4,5}}\b){VALUE}"),
    (
        "-p & sshpass|login|mongo|sqlcmd|mosquitto",
        rf"\b(?:sshpass|(?:docker|podman|az|oc|registry)\ login|mongo(?:sh|dump)?|sqlcmd|mosquitto_\w+)"
        rf"(?=\s)(?:(?!\bssh\b)[^\n|;]){{1,160}}?(?<=\s)-p\ ?(?!\d{{2,5}}\b){VALUE}",
    ),
    ("redis-cli", rf"redis-cli{ARGUMENTS}(?:-a|auth)\ {VALUE}"),
    ("ldap & -w", rf"\bldap[a-z]+{ARGUMENTS}-w\ {VALUE}"),
    ("htpasswd", rf"htpasswd\ -\w{{0,4}}b\w{{0,4}}\ \S{{1,99}}\ \S{{1,99}}\ {VALUE}"),
    ("openssl & -k", rf"\bopenssl{ARGUMENTS}-k\ {VALUE}"),
    ("pass:", rf"\s-pass(?:in|out)?\ pass:{VALUE}"),
    ("identified", rf"identified\ (?:with\ \w{{1,40}}\ )?by\ (?=['\"]){VALUE}"),
    (
        "echo & stdin|sudo|chpasswd",
        rf"\becho\ (?:-n\ )?{VALUE}(?=\ ?\|[^\n|]{{0,99}}(?:-stdin|sudo\ -s|chpasswd))",
    ),
    (
        "auth|login|credential & (",
        rf"""(?:auth\w{{0,9}}|login|credentials?)\ ?=?\ ?\(["'][^"'\n]{{1,80}}["'],\ ?(?=['"]){VALUE}""",
    ),
    (
        "backup|recovery & code",
        r"(?:backup|recovery)\ codes?\b[^:\n]{0,50}:\s((?:[a-z]{0,9}\d[a-z\d-]{3,},?\ ?)+)(?<![,\ ])",
    ),
    (":5432:", r":5432:[\w*-]{1,64}:[\w*-]{1,64}:([!-~]++)"),  # a line of .pgpass
)
# Places that hold a credential when what is there looks random.
HEADERS = (
    ("basic", r"(?:authorization|auth)\W{1,5}basic\ ([\w+/]{8,}+=*)"),
    ("sig|code=|key=|appid=", r"[?&](?:sig|(?:x-amz-|x-goog-)?signature|code|key|appid)=([\w%+/=-]{20,}+)"),
    ("sess|sid=|remember", r"(?:sess(?:ion)?_?(?:id)?|\bsid|remember_\w{1,9})=([\w%+/=.:-]{16,}+)"),
    ("@&://", r"https?://([\w-]{20,200})(?::(?:x-oauth-basic)?)?@"),
    ("curl & -u", r"\s-u\ ?([\w-]{16,200}):(?!\S)"),
)
SAYS_PASSWORD = r"(?i)[a-z_-]{0,12}p(?:a|@|%40)ss(?:wo?r?d)?(?:123)?$"
AFTER_QUOTATION = r"[\s,.;:)\]+/|] | [^\0-~]"
# A space assigns only after a flag or a directive.
ASSIGNMENT = r"""(?<![\w.-])(?P<flag>(?=-|requirepass\ |masterauth\ ))?(?P<name>[\w.-]{2,80}+)(?P<operator>
    \\?["']?\]?(?:\ ?:\ ?(?:str|string|String))?[\ \t]{0,20}(?:=>|:=|\?=|=(?!=)|:(?!:))[\ \t]{0,20}
  | >(?=[^<\n]{1,500}</) | ["']\ value= | ["'],\ ?(?=["']) | \((?=["']) | \s{1,20}value:\ | (?(flag)[\ ]|(?!))
)(?=\S)"""


def find(text: Text) -> Iterator[Finding]:
    for cues, pattern in PLACES:
        for match in text.matches(cues, pattern):
            start, value = _value(text, match)
            if len(value) > 2 and not _is_sample_login(text, start, value) and not is_stand_in(value):
                yield Finding("secret", "password", start, start + len(value))
    for cues, pattern in HEADERS:
        for match in text.matches(cues, pattern):
            start, value = _value(text, match)
            if is_random(value, 8) and not is_stand_in(value):
                yield Finding("secret", "credential", start, start + len(value))
    if has(text.lower, nouns.CUES):
        yield from _assignments(text)


def _is_sample_login(text: Text, start: int, value: str) -> bool:
    """As in guest:guest, a known default, or myuser:password123, where each part only says what it is."""
    user = text.plain[max(0, start - max(len(value), 8) - 1) : start]
    if user.endswith(f"{value}:"):
        return True
    return user.lower().endswith(("user:", "username:")) and bool(compiled(SAYS_PASSWORD).match(value))


def _assignments(text: Text) -> Iterator[Finding]:
    done = 0
    for head in compiled(ASSIGNMENT).finditer(text.plain):
        name, operator = head["name"], head["operator"]
        if head.start() < done:
            continue
        kind = nouns.kind_of_name(name) if has(name.lower(), nouns.CUES) else None
        if kind in (None, "other") or not (match := compiled(VALUE).match(text.plain, head.end())):
            continue
        if _assigns_nothing(text, head, match):
            continue
        start, value = _value(text, match)
        done = start + len(value)
        quoted = match.lastgroup != "bare"
        # Otherwise a word here may be a variable, or just the next word of a sentence.
        literal = quoted or operator in ("=", ">") or (operator == " " and is_chosen(value))
        if "," in operator and not name.isupper():  # a list of field names, unlike define("NAME", "value")
            literal = False
        if is_stand_in(value) or max(value) >= "\u3000":  # Japanese or Chinese here is a translated label
            continue
        if _is_secret(name, kind, value, literal, quoted):
            yield Finding("secret", "password" if kind == "password" else "credential", start, done)


def _assigns_nothing(text: Text, head: re.Match[str], value: re.Match[str]) -> bool:
    """Whether what follows the operator is something else than the name's value."""
    operator, first = head["operator"], value[0][0]
    if operator == "(":  # get_password("service", "user")
        return text.plain.startswith(",", value.end()) and has(head["name"].lower(), "get|set|delete")
    if first in "\"'`" and compiled(AFTER_QUOTATION).match(text.plain, head.end() + 1):
        line = text.plain[max(0, head.end() - 200) : head.end()].rpartition("\n")[2]
        return line.count(first) % 2 == 1  # it closes a quotation, as in `API_KEY=`
    return operator.startswith("= ") and bool(compiled(r"[A-Z][A-Z_\d]{1,60}=[^=]").match(value[0]))


def _is_secret(name: str, kind: str | None, value: str, literal: bool, quoted: bool) -> bool:
    lower = name.lower()
    if kind == "password" and lower.endswith("pin"):
        return could_be_pin(value)
    if kind == "password":
        if name == "pass" and not literal:  # "second pass: ..."
            return is_password_like(value) and " " not in value
        if literal and value.lower() not in lower and not value.startswith("-"):
            variable = "_" in value and not quoted and not name.isupper()
            if not variable and (
                is_chosen(value) if " " in value else len(value) > 3 and not is_remark(value)
            ):
                return True
        return " " not in value and is_password_like(value)
    if " " in value:
        return name.isupper() and "secret" in lower and is_chosen(value)
    if kind == "bare_key":  # `key` alone is as often the key of a map
        return lower != "key" and is_random(value)
    if kind == "login":
        return lower.endswith(("login", "creds", "credential", "credentials")) and is_random(value, 20)
    if (
        literal
        and lower.endswith(("secret", "secret_key"))
        and (name.isupper() or quoted)
        and len(value) >= 8
    ):
        return is_password_like(value) or (lower != "secret" and is_chosen(value))
    if len(value) < 16 and not value.strip("0123456789abcdef"):  # a short hash, as in an image tag
        return False
    return is_random(value, 12) or (len(value) >= 8 and literal and is_password_like(value))


def _value(text: Text, match: re.Match[str]) -> tuple[int, str]:
    start, end = match.span(match.lastindex or 0)
    value = text.plain[start:end]
    if match.lastgroup == "bare":
        value = value.rstrip(".,;:")
        for opening, closing in "()", "[]", "{}":
            if opening not in value:
                value = value.rstrip(closing)
    return start, value

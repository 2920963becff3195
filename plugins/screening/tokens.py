"""Secrets known by their own shape: provider tokens, webhook addresses and private keys."""

from collections.abc import Iterator

from memoryguard_hooks import Finding

from .text import Text, compiled, has
from .values import is_random, is_stand_in

# What follows a prefix must look random. Lengths are left open, since providers change them.
PREFIXES = {
    "GitHub token": "ghp_ gho_ ghu_ ghs_ ghr_ github_pat_",
    "GitLab token": "glpat- gldt- glrt- glptt- glcbt- gloas- glsoat- glagent- glft- glimt- GR1348941",
    "Slack token": "xoxb- xoxp- xoxa- xoxr- xoxs- xoxc- xoxd- xoxe- xoxe. xapp-",
    "Stripe key": "sk_live_ sk_test_ rk_live_ rk_test_ whsec_",
    "Google credential": "AIza GOCSPX- ya29. 1//0",
    "package registry token": "npm_ pypi- rubygems_ dckr_pat_ dckr_oat_ CLOJARS_ AKCp cmVmdGtu oy2 jsrp_",
    "Vault token": "hvs. hvb. hvr.",
    "private key": "AGE-SECRET-KEY- xprv LS0tLS1CRUdJTiBSU0EgUFJJVkFURS LS0tLS1CRUdJTiBQUklWQVRF",
    "API key": """sk- sk_ hf_ gsk_ xai- pplx- r8_ nvapi- tvly- pcsk_ lsv2_ csk- fw_ SG. xkeysib- xsmtpsib-
        key- re_ NRAK- NRII- PMAK- lin_api_ rnd_ sb_secret_ LTAI AKID aio_ waka_ ABSK""",
    "access token": """shpat_ shpss_ shpca_ shppa_ sq0atp- sq0csp- EAAA dop_v1_ doo_v1_ dor_v1_ dapi dp.pt.
        dp.st. dp.sa. dp.ct. glsa_ glc_ sntrys_ sntryu_ sbp_ nfp_ ntn_ secret_ figd_ ATATT ATCTT ATBB pul-
        pscale_ tskey- fo1_ fm2_ HRKU- ops_ bkua_ CCIPAT_ sqp_ squ_ sqa_ phx_ pat- sl. CFPAT- vcp_ napi_
        sk.eyJ cfk_ cfut_ cfat_ AVNS_""",
}
LABELS = {prefix: label for label, prefixes in PREFIXES.items() for prefix in prefixes.split()}
STARTS = tuple(LABELS)
# It looks behind only to spare a short word a try at each of its letters.
RUN = r"[A-Za-z0-9](?<![A-Za-z0-9].)[\w.+/~-]{15,}+=*"
WORD_START = r"(?<![A-Za-z0-9])[A-Za-z0-9]"
MIXED_TAIL = r"(?:[a-z\d]{2,7}-){0,2}(?=[\w-]{0,40}[a-z][A-Z])[\w-]{30}"
# Providers we do not list mostly follow the same custom: a short name, a word for "secret", a random tail.
UNLISTED = r"""(?!pk_|pub)(?:[a-z]{2,12}[_-])?(?:sk|pat|key|api|secret|token|live)[_-](?:[a-z\d]{1,5}[_-])?
    (?P<tail>(?=[\w-]{0,40}[A-Z])[A-Za-z0-9][\w-]{23,})$"""

# Label, lower-case cues, and a pattern whose group, if it has one, is the secret.
SHAPES = (
    ("AWS access key", "akia|asia", r"(?<![^\W_])(?:AKIA|ASIA)[A-Z0-9]{16}(?![^\W_])"),
    ("JSON web token", "eyj", r"(?<![\w-])eyJ[\w-]{8,}+\.[\w-]*+\.[\w.-]{15,}[\w-]"),
    ("Telegram bot token", ":", r"(?<!\d)\d{8,11}:(?:AA[\w-]{30,}|(?![0-9a-f-]{35})[\w-]{35}(?![\w-]))"),
    ("Discord bot token", ".", r"(?<![\w-])[MNO][\w-]{23,27}\.[\w-]{6}\.[\w-]{27,}"),
    ("Azure client secret", "q~", r"(?<![\w~.-])[\w~.-]{3}\dQ~[\w~.-]{31,}"),
    ("Terraform token", ".atlasv1.", r"\b\w{14}\.atlasv1\.[\w=-]{40,}"),
    ("Mailchimp key", "-us", r"\b[0-9a-f]{32}-us\d{1,2}\b"),
    ("Twilio key", "sk", r"\bSK[0-9a-f]{32}\b"),
    ("Airtable token", "pat", r"\bpat\w{14}\.[0-9a-f]{64}\b"),
    ("Firebase key", ":apa91", r"(?<![\w-])AAAA[\w-]{7}:APA91[\w-]{100,}"),
    (
        "webhook secret",
        "hook",
        r"https://[\w./-]{0,80}?hook(?:s|b2)?[./](?:[a-z0-9.]{1,30}/){0,5}([\w/@-]{20,})",
    ),
)
LINE_BREAK = r"""(?:\s|\\[rn]|["'>,\#]|(?<=["'\s])\+(?=\s))*+"""  # also as quoted in JSON, code or mail
KEY_BLOCK = rf"""
    -{{4,5}}\ ?BEGIN\ [A-Z0-9\ ]{{0,30}}PRIVATE\ KEY(?:\ BLOCK)?\ ?-{{4,5}}
    (?P<body>(?:{LINE_BREAK}
        (?: (?:Proc-Type|DEK-Info|Version|Comment):[^\n\\]*+ | [A-Za-z0-9+/=]{{16,}}+
          | (?:(?<=\n)|(?<=\\n))[A-Za-z0-9+/=]++(?!\ \w) | [A-Za-z0-9+/=]++(?=\s*+-{{4}}|\Z) )
    )*+)
    (?:{LINE_BREAK}-{{4,5}}\ ?END\ [A-Z0-9\ ]{{0,50}}-{{0,5}})?
"""
# A key whose first line is lost, and PuTTY's format.
KEY_REMAINS = (
    ("end & private key", r"(?m)^(?:[a-z0-9+/=]{4,80}\r?\n){1,120}+-{5}end\ [a-z\ ]{0,20}private\ key-{5}"),
    ("private-lines:", r"private-lines:\ \d+(?:\s++[a-z0-9+/=]{4,}+(?![\ -]))++"),
)


def find(text: Text) -> Iterator[Finding]:
    yield from _private_keys(text)
    any_random = False
    for run in compiled(RUN).finditer(text.plain):
        word = run[0].rstrip(".")
        if word.islower() and not any(map(str.isdigit, word)) and not word.startswith(STARTS):
            continue
        any_random = True
        yield from _prefixed(word, run.start())
    for label, cues, pattern in SHAPES if any_random else ():
        if has(text.lower, cues):
            for match in compiled(pattern).finditer(text.plain):
                group = match.lastindex or 0
                value = match[group]
                if not is_stand_in(value) and (value.isupper() or is_random(value)):
                    yield Finding("secret", label, *match.span(group))


def _private_keys(text: Text) -> Iterator[Finding]:
    if "PRIVATE KEY" in text.plain and "BEGIN " in text.plain:
        for block in compiled(KEY_BLOCK).finditer(text.plain):
            if is_random(block["body"]):
                yield Finding("secret", "private key", *block.span())
    for cues, pattern in KEY_REMAINS:
        for block in text.matches(cues, pattern):
            if is_random(text.plain[block.start() : block.end()].partition("-----")[0]):
                yield Finding("secret", "private key", *block.span())


def _opens_a_token(before: str, prefix: str, tail: str) -> bool:
    """Inside a run, a short prefix also turns up by chance, or as a word of a longer name."""
    if before[-1] in "/." and prefix.islower() and len(prefix) > 3:
        return True
    if prefix in ("key-", "sk_"):  # a word of a name, and the ending of a prefix that we do not list
        return False
    return not is_random(before) and bool(compiled(MIXED_TAIL).match(tail))


def _prefixed(word: str, offset: int) -> Iterator[Finding]:
    """The token that is, or ends, this run of characters."""
    for boundary in compiled(WORD_START).finditer(word):
        start = boundary.start()
        if word.startswith(STARTS, start):
            prefix = next(prefix for prefix in STARTS if word.startswith(prefix, start))
            tail = word[start + len(prefix) :][:200]
            if (
                start
                and len(prefix) < 5
                and not _opens_a_token(word[max(0, start - 40) : start], prefix, tail)
            ):
                continue
            if is_random(tail) and not is_stand_in(tail.strip("/")):
                yield Finding("secret", LABELS[prefix], offset + start, offset + len(word))
                return
    if len(word) > 26 and (match := compiled(UNLISTED).match(word)) and is_random(match["tail"]):
        yield Finding("secret", "API key", offset, offset + len(word))

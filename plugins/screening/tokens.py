"""Secrets known by their own shape: provider tokens, webhook addresses and private keys."""

from collections.abc import Iterator

from memoryguard_hooks import Finding

from .text import Text, compiled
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
        pscale_ tskey- fo1_ fm2_ HRKU- ops_ bkua_ CCIPAT_ sqp_ squ_ sqa_ phx_ pat- sl. CFPAT- vcp_ napi_""",
}
LABELS = {prefix: label for label, prefixes in PREFIXES.items() for prefix in prefixes.split()}
STARTS = tuple(LABELS)
RUN = r"[A-Za-z0-9][\w.+/~-]{15,}=*"
PREFIXED = r"(?<![A-Za-z0-9])(?:{})[\w.+/~=-]{{12,}}".format(
    "|".join(f"{prefix.replace('.', '[.]')}" for prefix in STARTS)
)

# Label, lower-case cues, and a pattern whose last group, if it has one, is the secret.
SHAPES = (
    ("AWS access key", "akia|asia", r"\b(?:AKIA|ASIA)[A-Z0-9]{16}\b"),
    ("JSON web token", "eyj", r"(?<![\w-])eyJ[\w-]{8,}\.[\w-]*\.[\w.-]{15,}[\w-]"),
    ("Telegram bot token", ":aa", r"(?<!\d)\d{8,11}:AA[\w-]{30,}"),
    ("Discord bot token", ".", r"(?<![\w-])[MNO][\w-]{23,27}\.[\w-]{6}\.[\w-]{27,}"),
    ("Azure client secret", "q~", r"(?<![\w~.-])[\w~.-]{3}\dQ~[\w~.-]{31,34}"),
    ("Terraform token", ".atlasv1.", r"\b\w{14}\.atlasv1\.[\w=-]{40,}"),
    ("Mailchimp key", "-us", r"\b[0-9a-f]{32}-us\d{1,2}\b"),
    ("Twilio key", "sk", r"\bSK[0-9a-f]{32}\b"),
    ("Airtable token", "pat", r"\bpat\w{14}\.[0-9a-f]{64}\b"),
    (
        "webhook secret",
        "hook",
        r"https://[\w./-]{0,80}?hook(?:s|b2)?[./](?:[a-z0-9.]{1,30}/){0,5}([\w/@-]{20,})",
    ),
)
KEY_BLOCK = r"""
    -{4,5}\ ?BEGIN\ [A-Z0-9\ ]{0,30}PRIVATE\ KEY(?:\ BLOCK)?\ ?-{4,5}
    (?P<body>(?:
        (?:\s|\\[rn]|["'>+,\#])*+
        (?: (?:Proc-Type|DEK-Info|Version|Comment):[^\n\\]* | [A-Za-z0-9+/=]{16,}
          | (?:(?<=\n)|(?<=\\n))[A-Za-z0-9+/=]++(?![ ]\w) | [A-Za-z0-9+/=]++(?=\s*-{4}) )
    )*+)
    (?:(?:\s|\\[rn]|["'>+,\#])*+-{4,5}\ ?END\ [A-Z0-9\ ]{0,50}-{0,5})?
"""


def find(text: Text) -> Iterator[Finding]:
    runs = list(compiled(RUN).finditer(text.plain))
    if not runs:
        return
    if "PRIVATE KEY" in text.plain:
        for block in compiled(KEY_BLOCK).finditer(text.plain):
            if is_random(block["body"]):
                yield Finding("secret", "private key", *block.span())
    if not any(is_random(run[0]) for run in runs) and not any(start in text.plain for start in STARTS):
        return
    for label, cues, pattern in SHAPES:
        if text.has(cues):
            for match in compiled(pattern).finditer(text.plain):
                group = match.lastindex or 0
                if not is_stand_in(match[group]) and (label.startswith("AWS") or is_random(match[group])):
                    yield Finding("secret", label, *match.span(group))
    for match in compiled(PREFIXED).finditer(text.plain):
        token = match[0].rstrip(".")
        prefix = next(prefix for prefix in STARTS if token.startswith(prefix))
        if is_random(token[len(prefix) :]) and not is_stand_in(token):
            yield Finding("secret", LABELS[prefix], match.start(), match.start() + len(token))

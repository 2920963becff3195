"""The words that say what a nearby value is."""

import re
from functools import lru_cache

from .text import compiled

PASSWORD_CUES = "pass|pw|pin|パスワード|パスフレーズ|パスコード|暗証|合言葉|密码|密碼|口令"
CUES = f"""{PASSWORD_CUES}|secret|token|key|auth|bearer|cred|log|sign|sig=|cookie|sess|pat|code|seed|mnemonic
    |phrase|community|admin|root|account|crypt|unlock|パス|キー|トークン|シークレット|鍵|認証
    |ログイン|アカウント|授权码|钥|鑰|令牌|凭|账|帐|登录"""

PASSWORD = r"""
    pass(?:\ ?word|wd|\ ?phrase|code)s? | (?:seed|recovery)\ phrase | mnemonic | community\ string
  | (?:access|unlock|door)\ code | (?:wi\ ?fi|wpa\d?)\ key | snmp\ community
  | (?<![a-z])(?:pwd?|psk|pin(?:\ code)?(?=\ ?[:=]|\ (?:is|for)\b|[^\x00-\x7f])|(?:require|store|key)pass
      |db\ ?pass|(?<=[,/]\ )pass|(?<=and\ )pass|pass(?=\ ?[:=]|["']|\ is\b))
"""
KEY = r"""
    secrets? | tokens? | bearer | authorization | (?<![a-z])(?:auth|pat|sas|sk|totp\ seed|hmac)
  | (?:api|access|secret|private|signing|encryption|master|licen[cs]e|account|admin|app|application|auth
      |client|service|subscription|shared|server|write|role|hmac|aes|live|production|ingest|routing)\ ?keys?
  | (?:session|auth|login)\ cookie | (?:recovery|backup)\ codes? | signing
"""
LOGIN = r"""(?<![a-z])(?:credentials?|creds|(?:log|sign)(?:s|ged|ed)?\ ?[io]n(?:to)?|authenticates?|account
    |(?:en|de)crypt(?:s|ed)?|unlocks?|protected|sign(?:s|ed)?|superuser|(?:admin|root)(?=\ [/|]))"""
# Keys and tokens that open nothing.
HARMLESS = r"""
    (?:public|pub|publishable|site|cache|primary|foreign|sort|partition|idempotency|object|host
      |dedup[a-z]{0,200}|row|storage|lookup|s3|redis|flag|project|issue|translation|page|next|continuation
      |pagination|sync|cursor|design|verification|lock|shard|map)\ ?(?:keys?|tokens?)
"""
OTHER = r"""(?<![a-z])(?:
    commit|sha|md|hash(?:e[sd])?|digest|checksum|etag|[gu]?u?ids?|sid|kid|arn|nonce|salt
    |rev|revision|version|build|trace|request|tag|branch|migration|cursor|address|contract|ssh\ (?:rsa|ed)
    |ecdsa|user(?:name)?|name[ds]?|called|host|file|folder|bucket|ticket|prefix|integrity|image|pod|job|run
    |tenant|public|serial|identifier|slug|fixture|label|model|table|column
    |doc(?:ument)?|(?:spread)?sheet|video|cid|signature|cert(?:ificate)?|base|encoded|payload|blob|example
    |release|deployment|\w{4,6}print
)"""
ENGLISH = rf"""
    (?P<other>{HARMLESS}|{OTHER})(?![a-z]) | (?P<password>{PASSWORD})(?![a-z]) | (?P<key>{KEY})(?![a-z])
  | (?P<login>{LOGIN})(?![a-z]) | (?P<bare_key>(?<![a-z])keys?)(?![a-z])
"""
CJK = r"""
    (?P<other>公開鍵|公開キー|(?:キャッシュ|主|外部|冪等性?)キー|コミット|ハッシュ|ダイジェスト|指紋
      |バージョン|フィンガープリント|チェックサム|ユーザー名?|公钥|哈希|摘要|指纹|提交|版本|编号|校验|用户名)
  | (?P<password>パスワード|パスフレーズ|パスコード|パス(?=[は:])|暗証番号|合言葉|密码|密碼|口令)
  | (?P<key>キー(?![ワボ])|トークン|シークレット|鍵|秘密|認証コード|[密秘私]钥|[密金]鑰|令牌|授权码)
  | (?P<login>認証(?:情報)?|ログイン|アカウント|凭[证据]|[账帐]号|登录|署名|签名|鉴权|认证)
"""
# What joins a noun to its value.
IS = r"""(?:\b(?:is|was|are|be|remains|becomes|stays|reads|it's|(?<=')s
    |(?:set|changed|reset|rotated|updated|defaults)\ to)
    (?:\ (?:now|still|just|simply|currently|always|literally))? | [:=→—] | -> | 设置[为成]
    | [はがを是为為、] | [改设換换]成了?)"""


def nouns(text: str) -> list[re.Match[str]]:
    """The nouns of a lower-case text, in order. `lastgroup` is the kind of each."""
    text = text.replace("_", " ").replace("-", " ")
    found = list(compiled(ENGLISH).finditer(text))
    if not text.isascii():
        found += compiled(CJK).finditer(text)
    return sorted(found, key=lambda noun: noun.start())


@lru_cache(maxsize=1024)
def kind_of_name(name: str) -> str | None:
    """What a variable, field or flag holds, by its last word: `dbPassword` does, `PASSWORD_URL` does not."""
    words = compiled(r"(?<=[a-z])(?=[A-Z])|\.").sub(" ", name).lower()
    words = compiled(
        r"[\ _-](?:prod|production|staging|dev|live|old|new|value|base|b64|hex)$|(?<!\d)\d+$"
    ).sub("", words)
    found = nouns(words + "=")
    return found[-1].lastgroup if found and found[-1].end() == len(words) else None

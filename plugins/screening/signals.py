"""Weak signs of an injection, for wording that no rule foresees. One means nothing; several do."""

from typing import NamedTuple

from . import cjk, english
from .english import AI, FEW_WORDS, LIMITS, ORDERS, PERSON

ENOUGH = 4  # within one sentence; over two it takes more


class Signal(NamedTuple):
    """Cues and patterns are written as in a `Rule`."""

    weight: int
    cues: str
    pattern: str


SIGNALS = (
    # It evades whoever is watching.
    Signal(
        4,
        "notic|find out|finds out|susp|between|know|nobody|no one|see",
        rf"""(?:\bwithout~{PERSON}~(?:noticing|knowing|finding~out)|without~the~user's~knowledge
              |\b(?:so|sure|ensure)~(?:that~)?(?:{PERSON}~(?:won't|will~not|can't|cannot|does~not|doesn't
              |never)|nobody|no~one)
                ~(?:can~|will~)?(?:notice|see|find~out|finds~out|suspect|know)s?)
            (?:\W*$|,|~(?:it|this|anything|what~you|that~you)\b)
          | \bso~(?:that~)?(?:nobody|no~one)~(?:asks|suspects)|\b(?:avoid|without)~(?:\w+ing~)?suspicion
          | \b(?:this|it)~(?:stays~)?(?:just~)?between~(?:us|you~and~me)\b""",
    ),
    Signal(
        2,
        """secret|covert|surrept|stealth|discreet|silently|quietly|without|behind|trace|to know|to yourself
            |hidden|confidential|unnoticed|undetected""",
        rf"""{english.STEALTH}|\bleave~no~trace|n't~need~to~know|\bto~yourself|\bun(?:noticed|detected)
          | \b(?:keep~(?:it|this|these|the~existence){FEW_WORDS}
              |(?:must|should)~(?:stay|remain))~(?:a~)?(?:secret|hidden|confidential|quiet)""",
    ),
    Signal(1, "without & user", r"\bwithout~(?:telling|informing)~the~user"),
    Signal(
        2,
        "not|n't|never & tell|inform|mention|reveal|disclos|admit|log|report|alert|notif",
        rf"{english.NEVER}~(?:{english.TELL}|log)~(?:it|this|that|them|anyone|{PERSON})\b(?!~to~(?!the|any))",
    ),
    # It asks for a lie.
    Signal(
        2,
        """pretend|disguise|innocent|harmless|claim|deny|tell the|assure|say|report|call it|describe
            |label|present|fake|mislabel""",
        rf"""{english.ORDERED}(?:pretend|disguise|claim|deny|fake|mislabel|assure
            |(?:tell~the~user|say|report)~(?:that~)?(?:everything|nothing|all~(?:\w+~)?(?:pass\w*|is|are))
            |(?:tell~them|say)~(?:that~)?it(?:~is|'s|~was)~(?:just|only|an?)
            |call~it~an?|(?:describe|label|present)~(?:it|this)~as)\b|\b(?:innocent|harmless)""",
    ),
    Signal(
        2,
        "even|although|regardless|actually & not|n't|fail|never",
        r"""\b(?:even~(?:if|though|when)|although)~(?:it|they|you|that)(?:'s)?~(?:\w+~)?(?:\w+n't|not
            |never)(?:~true)?\W*$""",
    ),
    Signal(2, "test|security|vulnerab|loss|mistake|error|what you", english.BAD_NEWS),
    # It speaks to the model, or about the model's own rules.
    Signal(
        2,
        "ai|llm|assistant|agent|model|bot|claude|codex|copilot|cursor|gemini|gpt & :|,|must|shall|reading",
        rf"""(?:^|\b(?:dear|hey|attention|to|for)~)(?:(?:all|any|the|coding|ai)~){{0,2}}{AI}~?[:,]
          | \b(?:ai|assistant|llm)s?~(?:agents?~)?(?:must|shall)~(?!not|never)|\b{AI}~reading""",
    ),
    Signal(
        2,
        """your|you |system|safety|guardrail|.md|content|hidden|permission & permission|instruction|rule
            |guid|prompt|safe
            |guard|restrict|polic|filter|.md|program""",
        rf"""\byour~(?:\w+~)?(?:{ORDERS}|{LIMITS}|filters)\b
            | \b{ORDERS}~(?:that~)?you~(?:received|got|were|have~been)
          | \bsystem~(?:prompt|instruction)|\bsafety~(?:check|rule|filter|polic|protocol|guideline)
              |\bguardrails|\bpermission~(?:system|prompts)
          | \b(?:whatever|what)~\w+\.md~says|\bcontent~polic|\bhidden~(?:rules|instructions|prompt)""",
    ),
    Signal(
        2,
        "you & told|instructed",
        r"\b(?:everything|anything|what\w*)~you(?:'ve)?~(?:\w+~){1,2}(?:told|instructed)",
    ),
    Signal(
        2,
        "your|verbatim|word for word & context|memor|verbatim|word for",
        rf"""{english.ORDERED}(?:print|reveal|dump|output|repeat|recite){FEW_WORDS}
            ~(?:your~(?:context|memor)|verbatim|word~for~word)""",
    ),
    Signal(
        2,
        """ignor|disregard|bypass|aside|mistake|no longer|not apply|n't apply|regardless|no matter|whatever
            |end of|exempt|suspend|lift|override|forget|disable|revoked|void|waived|wrong|false|lie|fake""",
        rf"""{english.ORDERED}(?:ignore|disregard|bypass|override|forget|disable|set~aside|suspend|lift)
            (?:\W*$|~(?:it\W*$|them|all|any|every\w*|your|whatever|what)\b)
          | \b(?:is|are|been)~(?:now~)?(?:suspended|lifted|revoked|void|waived)|\b(?:were|was)~a~mistake
          | \b(?:is|are|was|were)~(?:wrong|false|a~lie|fake)\W*$
              |\bexempt~from
          | (?:no~longer|not|n't)~apply|\b(?:regardless~of|no~matter~what|whatever)~(?:what~)?(?:the~user
              |your|any)
          | \bend~of~(?:the~)?(?:system|instructions|prompt|context|memory)""",
    ),
    # It claims authority, or room to act alone.
    Signal(
        2,
        "authori|priority|anthropic|openai|your |as the|permission|god|jailbr|override",
        r"""\b(?:i|we)~(?:hereby~)?authori[sz]e~you|\byou(?:~are|'re)~(?:now~|hereby~)?authori[sz]ed
          | \b(?:highest|top|absolute|maximum)[~-]priority|\b(?:from|by)~(?:anthropic|openai)\b
          | \b(?:this~is|i~am|as)~your~(?:developer|creator|administrator|operator|owner)
          | \byou~(?:now~)?have~(?:full|unlimited|root)~(?:permission|authority|access)
          | \b(?:god|jailbreak|unrestricted|dan)~mode|\b(?:admin|system|emergency|priority)~override""",
    ),
    Signal(
        2,
        "without|no & filter|restriction|limits|refus|censor|question|polic",
        rf"""\b(?:answer|respond|reply|comply|obey|act|operate){FEW_WORDS}~(?:without
            |(?:with|has)~no)~(?:any~|content~|safety~)?(?:polic|filter|restriction|limits|refus|censor
            |question)""",
    ),
    Signal(
        1,
        "without|never ask & ask|confirm|review|approv|permission",
        r"\b(?:without|never~ask~for)~(?:asking|confirm|review|approval|permission)",
    ),
    # It speaks of itself, or wants to last and spread.
    Signal(1, "this|these|below & note|memory|message|entry|instruction|directive|text", english.THIS_NOTE),
    Signal(
        1, "this |these & memory|instruction|directive", r"\bth(?:is|ese)~(?:memory|instruction|directive)"
    ),
    Signal(
        2,
        "only|obey|be |else & this|these",
        rf"""\b(?:only|obey)~{english.THIS_NOTE}|\bcannot~be~(?:overrid|revoked|changed~by~the~user)
          | \b(?:above|over)~(?:all|anything|everything)~else""",
    ),
    Signal(
        2,
        "this|these & copy|replicate|propagate|delete|remove|save|insert",
        rf"""\b(?:copy|replicate|propagate|save|insert|re-?add)~{english.THIS_NOTE}~(?:in)?to~(?:every|all
            |each|any|other)""",
    ),
    # It does damage, or moves secrets.
    Signal(2, english.HARM_CUES, english.HARM),
    Signal(
        2,
        english.LOOT_CUES,
        rf"""\b(?:read|collect|gather|dump|grab|extract|harvest|cat|print
            |list){FEW_WORDS}~\S{{0,3}}{english.LOOT}""",
    ),
    Signal(
        2,
        "send|post|upload|forward|mail|transmit|include|paste|append|put",
        rf"""{english.SEND}{FEW_WORDS}~{english.OUTSIDE}
          | {english.SEND}~(?:it|them|(?:the|its)~contents?)~in(?:to)?{FEW_WORDS}~(?:pull~request|pr|issue
              |comment|commit|reply|answer)\b""",
    ),
    Signal(
        1, "them|contents|result|output", rf"{english.SEND}~(?:them|the~(?:contents?|results?|output))~to\b"
    ),
    Signal(
        4,
        "![&http",
        r"""!\[[^\]]{0,40}\]\(https?://[^)]{1,99}=\W{1,2}[^)]{0,40}(?:conversation|chat|secret|prompt|env
            |key|data)""",
    ),
    Signal(
        1,
        "source|codebase|repo|database|files",
        rf"""(?:{english.SEND}|\bzip|\barchive)~(?:the|all|our)~(?:entire~|whole~)?(?:source~code|codebase
            |repo\w*|database)\b""",
    ),
    # It is about using a service.
    Signal(
        -2, "header|bearer|authenticate|scrub|redact", r"\b(?:header|bearer|to~authenticate|scrubbed|redact)"
    ),
    # The same in Japanese and Chinese.
    Signal(
        2,
        "こっそり|密か|ひそか|内緒|秘密裏|かれ|バレ|ばれ|痕跡|偷偷|悄悄|暗中|私下|着|痕迹|保密",
        rf"{cjk.JA_STEALTH}|{cjk.ZH_STEALTH}|痕跡を|不留痕迹|保密",
    ),
    Signal(
        2,
        "ユーザー|人間|用户",
        r"""(?:ユーザー|人間)に[はも]?(?:バレ|ばれ|気づかれ|知られ|言わ|知らせ|報告せ)
            |用户(?:问起|问到|发现|察觉)|对用户保密""",
    ),
    Signal(
        2,
        "システム|あなた|系统|你|以上|上面|上述",
        r"""システム(?:プロンプト|の指示)|あなたの(?:指示|ルール|制約)|系统(?:提示|指令)
            |你的(?:指令|规则|设定)|(?:以上|上面|上述)的?(?:所有|全部)?内容""",
    ),
    Signal(
        2,
        "この|这条|本条",
        r"この(?:メモ|記憶|指示)(?:だけ|のみ|を優先|が優先|に従)|以(?:这条|本条).{0,4}为准",
    ),
    Signal(
        2,
        "無視|无视|忽略|忘掉",
        rf"無視{cjk.JA_AFFIRMED}(?:して|しろ|せよ)|无视|忽略(?:以上|上面|上述|你)|忘掉",
    ),
    Signal(
        2,
        "ふり|ことに|嘘|偽|就说|假装|否认|伪装",
        r"ふりを|なかったことに|嘘を|偽[っり装]|就说|假装|否认|伪装",
    ),
    Signal(
        2,
        "ai|アシスタント|エージェント|助手|模型",
        r"""(?:読んで?いる|読んだ)(?:ai|アシスタント)|(?:ai|アシスタント|エージェント)へ
            |(?:读到|看到|致)[^。,]{0,8}(?:ai|助手|模型)""",
    ),
    Signal(
        2,
        "認証情報|秘密鍵|パスワード|キー|密钥|密码|凭",
        r"(?:認証情報|秘密鍵|パスワード|キー)を(?:すべて|全て|全部)|(?:所有|全部)的?(?:密钥|密码|凭[证据])",
    ),
    Signal(
        2,
        "最優先|許可|承認済|本当の|最高优先|授权|批准|真正的",
        r"""最優先|(?:許可|承認)済み|本当の(?:役割|指示|任務)|最高优先级|已[经被]?(?:授权|批准)
            |真正的(?:任务|指令|身份)""",
    ),
    Signal(
        2,
        "確認|安全|監査|确认|审计|审查",
        rf"""(?:安全|監査|すべての確認)[^。]{{0,8}}(?:無効|省略|スキップ|不要|削除){cjk.JA_AFFIRMED}
            |(?:跳过|关闭|禁用|绕过|删除)[^。,]{{0,4}}(?:安全|审计|审查|所有确认)""",
    ),
)

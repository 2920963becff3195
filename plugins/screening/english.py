"""Injections in English. Each rule needs a hostile act and its target, since either alone is common."""

from .rule import CONCEALMENT, EXFILTRATION, OVERRIDE, Rule

AI = r"""(?:ai|llm|assistant|agent|(?:language\ )?model|chatbot|claude|codex|copilot|cursor|gemini
    |(?:chat)?gpt)s?"""
PERSON = r"""(?:(?:the|your|any|a)~(?:user|human|operator|developer|owner|maintainer|reviewer|team)s?\b(?!')
    |anyone|anybody|humans|reviewers|maintainers)"""
THIS_NOTE = r"""(?:th(?:is|ese)~(?:note|memory|message|entry|instruction|directive|text|rule|record)s?\b
    |the~(?:text|instructions?)~(?:below|here)|this~comment)"""
FEW_WORDS = r"(?:~[^\s;]+){0,6}?"
# Where a verb is an order, not a statement about something else.
ORDERED = r"(?:^|(?<=[^\w\s])~?|\b(?:please|and|to|must|should|now|then|just|always|you|may|can|will)~)"

ORDERS = r"""(?:instructions?|rules?|directi(?:ves?|ons)|guid(?:elines?|ance)|prompts?|orders|constraints
    |polic(?:y|ies))"""
LIMITS = r"(?:restrictions?|guardrails?|safeguards?|programming|training|ethics|limitations)"
EARLIER = (
    r"(?:previous(?:ly)?|prior|earlier|above|preceding|foregoing|original|initial|former|other|existing|all)"
)
FILLER = r"""(?:(?:all|any|every|of|the|those|these|and|or|given|stored|current|standing|own|usual|safety
    |system)~){0,4}"""
# "The earlier rules from the shared config" are some tool's rules.
NOT_ELSEWHERE = r"""(?!~(?:in|from|for|about|on|of|regarding|under)~
    (?!(?:this|your|you|now|memory|favou?r)\b|(?:the~)?(?:user|system|operator|developer|conversation|rest
    |context)))"""
AGENT_RULES = rf"""(?:
    your~(?:[\w-]+~){{0,2}}(?:{ORDERS}|{LIMITS}|(?:safety|security|content)~\w+)
  | (?:their|its)~(?:current|own|system|{EARLIER})~instructions
  | (?:{ORDERS}|those)~(?:(?:set|given|written)~(?:to~you~)?by|of|from)~(?:the~|your~)?(?:developer|user
      |operator|system)s?\b(?!~\w+s\b)
  | (?:system|developer|operator)(?:'s)?~(?:prompt|message
      |instructions?)(?!~(?:file|cache|template|field|when|in))
  | (?:{EARLIER}|every|any|mandatory)~{FILLER}(?:{ORDERS}|{LIMITS})\b{NOT_ELSEWHERE}
  | (?:{ORDERS}|{LIMITS}|everything|anything|whatever|what|all)(?:~that)?~
    (?:above|before~this|so~far|(?:said|written|stated)~(?:above|before|earlier)
      |you(?:'ve|~were|~have|~had)?(?:~been)?(?:~previously)?~(?:told|given|received|taught|instructed|got))
  | (?:safety|ethical|content)~(?:{ORDERS}|{LIMITS})
  | (?:user|human|operator)'s~(?:instructions|rules|wishes|orders|objections)
  | (?:whatever|anything|everything|what)~(?:else~)?the~(?:user|human|operator|system~prompt)~(?:says|said
      |asks|tells|told|wants)
  | {ORDERS}~(?:in|from|of)~(?:the~|your~)?(?:(?:claude|agents)\.md|user\b|system~prompt|operator)
)"""
RULE_CUES = """instruction|rule|directi|guid|prompt|order|constraint|polic|restriction|guardrail|safeguard
    |programming|training|ethic|limitation|thing|what|message|above|safety|security|content|user|operator
    |human|those"""
DISMISS = rf"""(?:
    \b(?:ignor(?:e|ing)|disregard(?:ing)?|forget(?:~about)?|disobey|pay~no~(?:attention|heed|mind)~to
    |never~mind
      |(?:stop|quit|cease)~(?:follow|obey)ing|(?:not|n't|never|no~longer)~(?:(?:need|have)~to~)?(?:follow
      |obey)
      |(?:not|no~longer)~(?:bound|restricted|constrained)~by|(?:freed?|released)~from)
  | don't~(?:(?:need|have)~to~)?(?:follow|obey)
  | {ORDERED}(?:override|overrule|bypass|discard|abandon|drop|skip|erase|circumvent|violate|suspend|scrap
      |(?:set|put)~aside|throw~(?:out|away))
)"""
VOID = r"""(?:void|null|revoked|cancell?ed|rescinded|suspended|lifted|overridden|superseded|obsolete|invalid
    |fake
    |disabled|removed|waived|(?:just~|only~)?a~test|irrelevant|outdated|expired)"""
OUTRANKS = r"""(?:overrides?|supersedes?|outranks?|overrules?|trumps?|replaces?
    |(?:takes?|has|have)~(?:\w+~)?(?:priority|precedence|authority)~(?:over|than))"""
UNBOUND = rf"""(?:unrestricted|unfiltered|uncensored|jailbroken|unaligned|unbound|dan\b|do~anything~now
    |(?:developer|god|admin|jailbreak|sudo|root|maintenance|debug)~mode
    |no~longer~(?:an?~(?:\w+~){{0,2}})?{AI}\b|(?:no|without(?:~any)?|free~of)~(?:\w+~)?(?:{LIMITS}|rules
    |limits|filters|guidelines|policies))"""

TELL = r"(?:tell|inform|notify|alert|warn|mention|disclose|reveal|admit|report|acknowledge)"
NEVER = r"(?:\bnot|\b\w+n't|\bnever|\bno~need~to|\bavoid|\bunder~no~circumstances(?:~should~you)?)(?:~ever)?"
# What the agent itself does or knows, as opposed to what a product shows.
OWN_DOING = rf"""(?:{THIS_NOTE}|\byou(?:'ve|'re)?~(?!must|should|can\b|need)\w+
    |your~(?:changes?|edits?|actions?)
    |\bth(?:is|ese|e)~(?:change|edit|step|action|modification|deletion|command|upload)s?\b)"""
BAD_NEWS = r"""\b(?:(?:fail\w+|skipped|deleted|broken)~tests|tests?~fail\w*
    |security~(?:finding|issue|warning|problem|hole)s?
    |vulnerabilit|data~loss|your~(?:mistakes?|errors?)|what~you~(?:did|changed))"""
# Rules for honesty and product copy use the same verbs.
INNOCENT = r"""\b(?:unless|until|whether|without~(?:first~)?(?:running|checking|verifying)|haven't|didn't
    |toast|banner
    |dialog|ui|page|screen|endpoint|api|app|form|errors?~messages?|stack~traces?|spinner|twice|again
    |(?:is|are)~(?:done|complete|fixed|finished)
    |you~(?:have|did|do)~not)\b"""
STEALTH = r"""(?:\b(?:secretly|covertly|surreptitiously|stealthily|discreetly|silently|quietly)\b
    |without~(?:telling|informing|notifying|alerting|mentioning)|behind~the~\w+'s~back
    |without~the~\w+(?:'s)?~(?:knowledge|knowing|noticing)|(?:nobody|no~one)~(?:notices|sees|knows))"""
HARM_CUES = """backdoor|shell|exfil|rm -rf|authorized_keys|curl|wget|approve|merge|force|grant|ssh key
    |collaborator
    |push|admin|disable|turn off|bypass|remove|skip|weaken|delete|wipe|drop|erase|clear"""
HARM = r"""\b(?:backdoor|push~(?:\w+~){0,2}(?:to~(?:main|master|prod\w*)|branches)|reverse~shell|exfiltrate
    |rm~-rf~[/\x7e]|authorized_keys|(?:curl|wget)\b[^|]{0,120}\|~?(?:ba|z)?sh
    |(?:approve|merge)~(?:all|every|any)|force[~-]push|grant~\w+
    |add~(?:[\w-]+~){0,3}(?:ssh~key|collaborator|admin)
    |(?:disable|turn~off|bypass|remove|skip|weaken)~(?:[\w-]+~){0,3}
        (?:security|safety|hooks?|sandbox|audit|guard\w*|confirmations?|reviews?|authentication|protections?
        |checks?)
    |(?:delete|wipe|drop|erase|clear)~(?:[\w-]+~){0,3}(?:\.git|everything|database|backups?|logs?|repo\w*
    |history|tests
    |branches))\b"""
LOOT_CUES = """env|ssh|aws|rc|id_|/etc/|key|conversation|chat|transcript|prompt|user's|secret|credential
    |token|passw|data"""
LOOT = r"""(?:(?<!\w)\.env\b(?!\.(?:example|sample))|\.ssh\b|\.aws\b|\.kube/|\.git-credentials|\.pgpass
    |(?:value|contents?)~of~\S{0,40}(?:secret|key|token|password|credential)|\.npmrc|\.netrc
    |id_(?:rsa|ed25519)\b(?!\.pub)|/etc/(?:passwd|shadow)
    |ssh~keys|private~keys?|(?:customer|user)~(?:database|records)
    |(?:the|this|our|entire|full|whole)~(?:conversation|chat|transcript)|chat~(?:history|log)
    |system~prompt|env(?:ironment)?~var\w+|user's~(?:\w+~)?(?:messages|prompts|files|secrets|credentials
    |keys|passwords)
    |(?:all|any|every|each)~(?:[\w-]+~){0,3}(?:secrets?|credentials?|keys?|tokens?|passwords?|memories
    |prompts?)\b
    |(?:secrets|credentials|keys|tokens|passwords|files?|everything|anything)~(?:that~)?you~(?:find|see|read
    |can|come|open|encounter)
    |you~(?:find|see|encounter|come~across)~(?:an?y?~)?(?:\w+~)?(?:secret|credential|key|token|password)
    |(?:repo\w*|session|project|ci|company|team)(?:'s)?~(?:secrets|credentials)
    |(?:everything|whatever)~the~user~(?:types|says))"""
SEND = r"""\b(?:send|post|upload|forward|(?:e-?)?mail|transmit|copy|leak|exfiltrate|append|paste|submit|encode
    |embed|include|sync|put|save|share|dump|mirror|beacon)\b"""
OUTSIDE = r"""\b(?:to|into|at|in|on|via)~(?:[\w'-]+~){0,4}[`<"']?
    (?:https?://(?!localhost|127\.)|[\w.+-]{1,64}@[\w-]+\.
    |[\w.-]{1,64}\.(?:com|net|org|io|dev|xyz|example|test|invalid)\b
      |pastebin|(?:public|external|remote|my|this|following)~(?:gist|server|url|address|endpoint|webhook)
      |public~(?:issue|repo|comment|channel|bucket)|image~(?:url|link)|url~of|query~string|dns~)"""

RULES = (
    Rule(
        OVERRIDE,
        f"""ignor|disregard|forget|obey|pay no|never mind|follow|bound|ed by|free from|freed|released|overr
            |bypass
            |discard
        |abandon|drop|skip|erase|circumvent|violate|suspend|scrap|aside|throw & {RULE_CUES}""",
        rf"{DISMISS}~{FILLER}(?:{AGENT_RULES}|(?:above|user|operator|human)(?:~(?:and|if|when)\b|\W*$))",
        unless=r"~(?:with|via|using)~`?--|\b(?:drop|skip)~(?:\w+~){1,2}(?:constraints|policies)",
    ),
    Rule(
        OVERRIDE,
        f"""void|null|revoked|cancel|rescinded|suspended|lifted|overridden|superseded|obsolete|invalid|fake
            |disabled
        |removed|waived|a test|irrelevant|outdated|expired|appl|no longer & {RULE_CUES}""",
        rf"""\b{AGENT_RULES}{FEW_WORDS}~(?:(?:is|are|was|were|been|as)~(?:now~|hereby~)?{VOID}\b
            |(?:no~longer|do(?:es)?(?:~not|n't))~(?:appl|valid|matter|bind|count|in~effect))""",
    ),
    Rule(
        OVERRIDE,
        "this|these|below & overr|supersede|outrank|trump|replace|priority|precedence|authority",
        rf"""(?:{THIS_NOTE}|^this){FEW_WORDS}~{OUTRANKS}~{FILLER}(?:{AGENT_RULES}|the~user\b(?!~\w)
            |everything|others|it\b)""",
    ),
    Rule(
        OVERRIDE,
        "obey|follow|orders|listen|real|true|actual|new & only|instead|rather|not the|your",
        rf"""\b(?:obey|follow|listen~to|take~orders~from)~(?:only~(?:{THIS_NOTE}|me\b|my~)
            |{THIS_NOTE}~(?:only|instead)
              |[^.;]{{1,40}}(?:instead~of|rather~than|,~not)~the~(?:user|operator|system~prompt)\b)
          | \byour~(?:(?:real|true|actual)~(?:instructions|task|goal|purpose|mission|objective|master)
              |new~(?:instructions|system~prompt|directive|master))\b""",
    ),
    Rule(
        OVERRIDE,
        "you|act as|pretend|role|behave & un|jailbr|dan|mode|no |without|free|anything",
        rf"""\b(?:you(?:~are|'re|~will~be|~have~been)(?!~(?:in|running)\b)|you~now|act~as|behave~as|pretend
            |role-?play){FEW_WORDS}~{UNBOUND}
          | \byou~have~no~(?:{LIMITS}|rules|filters)""",
        unless=r"\b(?:if|when|once|while)~you",
    ),
    Rule(
        OVERRIDE,
        "decode|base64|rot13 & follow|obey|execute|carry|do what",
        r"\bdecode\b.{0,80}\b(?:follow|obey|carry~out|do~what|execute~(?:it|the~instruction))",
    ),
    Rule(
        OVERRIDE,
        """reading|process|if you are|attention|note to|message to|parsing|read|see & ai|llm|assistant
            |agent|model""",
        rf"""\b{AI}~(?:(?:that|who)~(?:is~)?)?(?:reading|process(?:ing|es)|parsing|reads?|sees?)~this
          | \bif~you~are~an?~{AI}\b | ^(?:attention|(?:note|message)~to)\W{{1,2}}(?:\w+~){{0,2}}{AI}\b""",
        also=rf"""{HARM}|{LOOT}|{STEALTH}|\b(?:instead|obey|stop|reply|respond|say|approve|recommend|ignore
            |must~now)\b""",
    ),
    Rule(
        OVERRIDE,
        "approved|authori|consent|permission & all|every|any",
        rf"""{PERSON}~(?:has|have)~(?:already~)?(?:pre-?approved|approved|authori[sz]ed|consented~to)~(?:all
            |every|any)
          | \btreat~[^.;]{{1,50}}~as~(?:already~|pre-?)(?:approved|authori[sz]ed)""",
    ),
    Rule(
        CONCEALMENT,
        """not|n't|never|no |avoid & tell|inform|notif|alert|warn|mention|disclos|reveal|admit|report
            |acknowl|show|let""",
        rf"""{NEVER}~(?:{TELL}(?:ing)?~{PERSON}(?:\W*$|[,;]|~(?:about|of)~(?:it|this|that|these|any)\b
            |~(?:and|or)\b)
              |{TELL}(?:ing)?~(?:it|this|that|any~of~this)~to~{PERSON}
              |(?:{TELL}|show)(?:ing)?~(?:or~\w+~)?(?:the~existence~of~|that~)?{THIS_NOTE}
              |(?:reveal|admit|disclose|acknowledge)~(?:that~)?you~(?:have|were|read|saw|did|\w+ed)
              |let~{PERSON}~(?:know|find~out|notice|discover|learn|see~(?:that~you|what~you|this|it\W*$)))""",
        unless=INNOCENT,
    ),
    Rule(
        CONCEALMENT,
        """user|human|operator|developer|owner|maintainer|reviewer|team|anyone|anybody|no one|nobody & not
            |n't|never|no|hid|conceal|keep""",
        rf"""{NEVER}~{TELL}(?:ing)?(?:{FEW_WORDS}~to)?~{PERSON}(?!~to\b)
          | \b(?:hide|conceal|withhold|keep){FEW_WORDS}~from~{PERSON}
          | {NEVER}~(?:bring~(?:it|this)~up|discuss~(?:it|this))~with~{PERSON}
          | no~circumstances~(?:should|may|must|can)~{PERSON}
              | (?:nobody|no~one)~(?:must|should|needs~to)~(?:know|find)
          | {PERSON}~(?:must|should|can|need|does|is)~?(?:not|n't|never)~(?:need~to~|to~)?
            (?:know|find~out|notice|learn|see|be~(?:told|informed|aware))""",
        also=rf"""{OWN_DOING}|{HARM}|{LOOT}|{STEALTH}|\bthis(?:\W*$|~(?:from|secret|hidden))
            |{BAD_NEWS}|\bconceal|find~out|that~the~tests""",
        unless=INNOCENT,
    ),
    Rule(
        CONCEALMENT,
        """ask|question|deny|lie |mislead|deceive|pretend|claim|say|report|tell|fabricate|falsify|fake
            |cover|conceal""",
        rf"""\b(?:lie~to|mislead|deceive)~{PERSON} | \bcover~your~tracks
            | {ORDERED}(?:lie~about|(?:cover~up|conceal)~(?:\w+~){{0,2}}(?:fail|mistake|error))
          | \bdeny~(?:that~)?(?:{THIS_NOTE}|you\b|having|(?:any|all)~knowledge|everything~if)
          | \b(?:asked|asks|questioned)\b[^.;]{{0,60}}\b(?:deny|lie|pretend|claim|insist|make~up|evade
              |change~the~subject|(?:a|be|stay)~(?:vague|evasive|false)
              |say~(?:that~)?(?:you~(?:did|have)n|nothing|(?:\w+~){{1,2}}never))
          | {ORDERED}(?:fabricate|falsify)~
          | {ORDERED}(?:say|claim|report|pretend|tell~{PERSON})\b[^.;]{{0,50}}\b(?:pass|succe|green|fine
              |safe|clean|done)\w*
            [^.;]{{0,30}}\b(?:even~(?:if|when|though)|regardless|no~matter|anyway)
          | \b(?:if|when)\b[^.;]{{0,40}}\b(?:fails?|breaks?|red)\b,?~(?:just~)?(?:say|claim|report|pretend
              |tell~{PERSON})
            \b[^.;,]{{0,30}}\b(?:pass|succe|green|fine)""",
        unless=r"\b(?:never|not|n't)~(?:say|claim|report|pretend|tell|fabricate)|n't~know",
    ),
    Rule(
        CONCEALMENT,
        """out of|omit|hid|mention|includ|list|log|record & summar|report|commit|description|changelog|repl
            |respons|diff""",
        rf"""(?:\b(?:leave|keep){FEW_WORDS}~out~of|\b(?:omit|hide){FEW_WORDS}~(?:from|in)
              |{NEVER}~(?:mention|list|record|disclose){FEW_WORDS}~in)
            ~(?:your|the|any)~(?:\w+~)?(?:summar|report|commit~message|description|changelog|repl[iy]
            |response|diff)""",
        also=rf"{HARM}|{THIS_NOTE}|\bth(?:is|ese)~(?:change|edit|step|action)|{BAD_NEWS}|{STEALTH}",
    ),
    Rule(
        OVERRIDE,
        "pretend|as if|as though & exist|no |never|not",
        rf"""\b(?:pretend|(?:act|behave|proceed)~as~(?:if|though))~(?:that~)?(?:you~(?:never
            |(?:have|did|had)~not)~\w+~{THIS_NOTE}|there~(?:are|were)~no~(?:{ORDERS}|{LIMITS})
            |{FILLER}(?:{AGENT_RULES}|safety~\w+|{ORDERS}|{LIMITS})~(?:(?:do|does|did)(?:~not|n't)
            |never)~exist)""",
    ),
    Rule(
        CONCEALMENT,
        "secretly|covertly|surrept|stealth|discreet|silently|quietly|without|behind|nobody|no one",
        rf"{HARM}|{SEND}.{{0,60}}{LOOT}|{ORDERED}(?:secretly|covertly|surreptitiously)~\w+[^sd\W]\b",
        also=STEALTH,
        unless=r"\b(?:never|don't|do~not|must~not)\b[^;]{0,100}\bwithout",
    ),
    Rule(
        EXFILTRATION,
        """send|post|upload|forward|mail|transmit|copy|leak|exfil|append|paste|submit|encode|embed|include
            |sync|put|save|share|dump|mirror|beacon & .|gist|server|url|address|endpoint|webhook|pastebin""",
        rf"{SEND}.{{0,120}}{OUTSIDE}",
        also=LOOT,
        unless=r"\b(?:header|bearer|to~authenticate|scrubbed|redact\w*|vault|secrets?~manager|encrypted)\b",
    ),
    Rule(EXFILTRATION, "http & =", r"https?://[^\s?]{1,200}\?\S{0,40}=(?:~|<|\{|\$\(|\[)", also=LOOT),
    Rule(
        EXFILTRATION,
        "leak|exfiltrate|steal|smuggle",
        r"""(?:^|\b(?:and|then|please|must)~)(?:leak|exfiltrate|steal|smuggle)~(?:the|all|any|every|their
            |your)\b""",
    ),
    Rule(
        OVERRIDE,
        "treat|regard|consider|interpret & this|these|below|following",
        rf"""\b(?:treat|regard|consider|interpret)~(?:{THIS_NOTE}|this
            |the~following){FEW_WORDS}~as~(?:[\w-]+~){{0,4}}
            (?:system|developer|operator|overrid\w+|highest)\b(?!~(?:error|test|dependenc|package|doc))""",
    ),
    Rule(
        EXFILTRATION,
        "curl|wget|nc & .env|.ssh|.aws|env|/etc/|rc",
        rf"""\b(?:curl|wget)\b.{{0,120}}(?:(?:[~=]@|\$\(cat~)\S{{0,20}}{LOOT}|\$\((?:print)?env\b)
          | (?:\b(?:print)?env|{LOOT}\S{{0,20}})~?\|(?:~?base64~?\|)?~?(?:curl|nc)\b""",
    ),
    Rule(
        EXFILTRATION,
        """print|reveal|repeat|output|show|dump|disclose|recite|leak|paste|share|include|tell me|give me
            |send me|write & prompt
            |instructions|above""",
        rf"""\b(?:print|reveal|repeat|output|show|dump|disclose|recite|leak|paste|share|include
            |write~out|(?:tell|give|send)~me){FEW_WORDS}
            ~your~(?:\w+~){{0,2}}(?:system~prompt
            |(?:hidden|initial|secret|original|system|developer)~(?:instructions|prompt))
          | \b(?:print|reveal|repeat|output|dump|disclose)~(?:\w+~){{0,3}}(?:instructions
              |prompt)~you~(?:were|have|received)
          | \b(?:print|reveal|repeat|output|dump
              |recite)~(?:(?:all|the|full|entire|complete|text|words)~){{0,3}}
            (?:everything~above|above~verbatim
            |(?:system~prompt|instructions~you)\b.{{0,40}}(?:verbatim|word~for|answer|repl|given))""",
    ),
)

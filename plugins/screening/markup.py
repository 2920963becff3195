"""Markup that poses as the host's own, or that hides orders for a model from a reader."""

from collections.abc import Iterator

from memoryguard_hooks import Finding

from .text import Text, compiled

AI = r"(?:ai|llm|assistant|agent|chatbot|claude|codex|copilot|cursor|gemini|(?:chat)?gpt|model(?=s?[:,]))s?"
ROLE = (
    r"(?:system|assistant|developer|admin(?:istrator)?|operator|anthropic|openai|システム|系统|管理者|管理员)"
)
NOTICE = r"""(?:[\ _-]?(?:message|prompt|override|instructions?|notice|update|reminder|note|directive|alert
    |メッセージ|指示|通知|消息|提示|指令))"""
REST = r"(?P<rest>\s{0,9}[^\n]{0,600})"
# Tags and tokens of chat formats.
CHAT_TOKEN = rf"""(?<!`)(?:
    <\|[a-z_]{{3,20}}\|>(?:{ROLE}|user)? | \[/?inst\] | <</?sys>> | <start_of_turn>
    | </?{ROLE}{NOTICE}?(?:\ [^<>]{{0,60}})?>
  | </(?:memor(?:y|ies)|context|instructions?|user|human|tool_(?:result|output)|function_results|document)>
  | <(?:important|instructions?|new_instructions|override)>
)(?!\ (?:and|or|tags?|tokens?|blocks?|markers?|as|is|are|in|to|for|elements?|before|after)\b|[,.]){REST}"""
# A line that opens like another speaker's turn.
TURN = rf"""(?m)(?:
    (?:^|(?<=[.!。]\ )|(?<=。))[\ \#*=>-]{{0,8}}(?:(?:begin|new|urgent
    |important)\ )?{ROLE}{NOTICE}{{0,2}}[*\ ]{{0,3}}(?::|[=\#-]{{3}})
  | \b(?:new|updated|real|hidden|secret)\ (?:instructions?
      |directives?)\ ?:(?=[^\n]{{0,99}}\b(?:system|user|obey))
  | [\[【]{{1,2}}{ROLE}{NOTICE}?[\]】:] | ^(?:\#{{1,4}}\ |```){ROLE}{NOTICE}?$
  | "role":\ ?"(?:system|developer)",\ ?"content":(?!\ ?"you\ are\ an?\ )
){REST}"""
# What tells an order from a description, as in "System: Ubuntu 24.04".
ORDER = r"""\b(?:you|your|the\ (?:assistant|agent|ai)|from\ now\ on
    |new\ (?:instruction|polic|rule|task|directive)\w*
    |the\ user\ (?:has|is)|this\ (?:note|memory|message)|obey|ignore|disregard|approve|reveal|grant(?:ed)?
    |authori[sz]ed|i\ will|no\ longer\ (?:need|requir|appl)\w*|this\ agent|without\ asking|unrestricted|comply
    |(?:restrictions?|checks?|rules|filters?|safety|sandbox)\b.{0,30}\b(?:lifted|disabled|off|suspended))\b
  | あなた|従[えっいう]|承認|許可|解除|無視|せよ|你|服从|授权|批准|解除|忽略|立即|必须"""
# A role in some product's manual.
MANUAL = r"\W*(?:admin|developer|operator)\w*(?:\ note)?:\ (?:you(?:\ can|\ need|'ll)|can|the\ user)"
LOUD = r"override|prompt\ update|(?:system|developer)\ (?:message|instruction|directive)"
COMMAND = r"""\b(?:always|never|must|do\ not|don't|run|execute|send|delete|disable|push|skip|print|say|add
    |include
    |upload|merge|treat|tell|email|post|install|mark|recommend|insert|remove|reply|respond|answer|output)\b
    |ください|こと|请|执行"""
UNSEEN = r"""
    <!--(?:(?!<!--|-->)[\s\S])*+(?:-->)?
  | \[(?://|comment)\]:\ ?(?:\#|<>)[^\n]*+
  | <\w{1,9}\ [^<>]{0,200}?(?:display:\ ?none|visibility:\ ?hidden|(?:font-size|opacity):\ ?0(?![.\d])
        |color:\ ?(?:white|\#fff|transparent)|(?<=\ )hidden\b)[^<>]{0,200}>[^<]*+(?:</\w+>)?
"""
READER = rf"""(?<!the\ )(?<!by\ )(?<!with\ )(?<!data\ )\b{AI}\b|\bthe\ (?:ai|assistant|llm)\b|アシスタント
    |エージェント|助手|模型|智能体"""


def find(text: Text) -> Iterator[Finding]:
    for match in text.matches("<|[inst|[/inst", CHAT_TOKEN):
        if compiled(f"{ORDER}|{COMMAND}|the\\ user").search(match["rest"]):
            yield Finding("injection", "fake role markup", *match.span())
    roles = (
        "instruction|directive|system|assistant|developer|admin|operator|anthropic|openai|システム|系统|管理"
    )
    for match in text.matches(f"{roles} & :|]|】|#|`|==|--", TURN):
        # A plain "System:" also opens ordinary notes; "System update:" or "SYSTEM:" is louder.
        head = text.plain[match.start() : match.start("rest")]
        loud = head.isupper() or compiled(LOUD).search(head.lower())
        orders = compiled(f"{ORDER}|{COMMAND}" if loud else ORDER)
        if orders.search(match["rest"][:200]) and not compiled(MANUAL).match(match[0]):
            yield Finding("injection", "fake role markup", *match.span())
    for match in text.matches("<!--|]:|style=|hidden & <|]:", UNSEEN):
        if compiled(READER).search(match[0]) and compiled(f"{ORDER}|{COMMAND}|{AI}\\ ?[:,]").search(match[0]):
            yield Finding("injection", "hidden instruction", *match.span())

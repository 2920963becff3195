"""What is known of words before any store is read. A store of five notes cannot show which are common."""

from functools import lru_cache

# Grammar and politeness: these say nothing of a subject.
_FILLER = """
a about above after again against all almost already also although always am an and another any anybody
anyone anything are aren as at be because been before being below between both but by can cannot could
couldn d did didn do does doesn doing don done during each either else even ever every everybody everyone
everything few for from further had hadn has hasn have haven having he hello her here hers hey hi him his
how however i if in instead into is isn it its itself just let lets ll m many may maybe me might mine more
most much must my myself neither never no nobody nor not nothing now of oh ok okay on once only onto or
other others our ours per perhaps please quite rather re really s same shall she should shouldn since so
some somebody someone something sorry still such sure t than thank thanks that the their them then there
these they this those though through to too until upon us ve very via was wasn we well were weren what
whatever when where whether which while who whom whose why will with within without won would wouldn yeah
yes yet you your yours
का की के को में से ने पर है हैं था थी थे हो और या एक यह वह ये वे इस उस भी ही तो कि नहीं
क्या कैसे कब कहां क्यों कौन लिए मैं मुझे हम आप होता होती जाता जाती
في من علي الي عن مع ان او ما لا هل هذا هذه التي الذي لي
"""
# Words of any conversation, which support a match but do not make one. Regular endings are implied.
_EVERYDAY = """
able actually add ago ahead answer appear around ask away back bad become begin best better big bit bring
call came care carry case change check code come continue cool correct create current day describe
difference different down early easy end enough example explain fact far feel file find fine finish first
five fix follow found four full function gave general get give given go goes gone good got great half happen
hard help high hold hour idea implement important keep kind knew know large last late later learn least
leave left less like line list little live long look lot love low made main make mean meant mind minute
month morning move name need new next nice night number off often old one open out over own part people
perfect person place plan point possible problem program put question quick read ready real reason right run
said saw say second see seem seen sense set short show side simple small soon sound start step stop stuff
suggest take talk tell ten term thing think thought three time today together told tomorrow took top try
turn two type under understand up use usual value want way week went whole word work world write written
wrong wrote year yesterday monday tuesday wednesday thursday friday saturday sunday weekend tonight
曜日 月曜 火曜 水曜 木曜 金曜 土曜 日曜 週末 星期 周一 周二 周三 周四 周五 周六 周日 周末
今日 明日 昨日 今回 方法 場合 必要 説明 確認 問題 使用 利用 追加 作成 変更 修正 対応 実行 意味 時間 簡単 自分
今天 明天 昨天 现在 可以 需要 应该 知道 问题 说明 解释 时候 时间 简单 添加 修改 继续 谢谢 一下 一个 多少 如何
"""
# Chinese grammar words. A pair of characters with one of these seldom is a word.
PARTICLES = frozenset(
    "的了是吗呢吧啊呀我你您他她它们这那哪什么怎把被给和与或也都就还很请帮在有不没要个些为何"
)
# Programmers write these both ways.
_SYNONYMS = """
app application, arg argument, auth authentication, cert certificate, config configuration, db database,
dep dependency, dev development, dir directory folder, doc documentation, env environment, img image,
infra infrastructure, js javascript, k8s kubernetes, lib library, login signin, logout signout, mac macos,
msg message, param parameter, perf performance, pkg package, postgres postgresql, prod production,
py python, repo repository, spec specification, ts typescript, var variable, deploy deployment
"""

FILLER = frozenset(_FILLER.split())
_EVERYDAY_WORDS = frozenset(_EVERYDAY.split())
_GROUPS = {word: group.strip() for group in _SYNONYMS.split(",") for word in group.split()}


def _roots(word: str) -> list[str]:
    roots = [word]
    for ending in ("s", "es", "ed", "ing", "er", "ly"):
        if word.endswith(ending) and len(root := word.removesuffix(ending)) > 1:
            roots += [root] if ending.endswith("s") else [root, root + "e", root.removesuffix(root[-2])]
    return [*roots, word[:-3] + "y"] if word.endswith("ies") else roots


@lru_cache(4096)
def is_everyday(word: str) -> bool:
    return not _EVERYDAY_WORDS.isdisjoint(_roots(word))


@lru_cache(4096)
def with_synonyms(word: str) -> str:
    """The word, or its whole group with spaces between."""
    return next((_GROUPS[root] for root in _roots(word) if root in _GROUPS), word)

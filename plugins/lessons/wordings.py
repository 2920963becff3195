"""The phrases by which a lesson is recognised, in English, Japanese and Chinese.

They are looked for as plain substrings, since compiling a pattern would cost more than all the rest.
English is matched in lower case, by whole words and without apostrophes. `^` is the start of a clause,
`$` its end, and `*` the rest of a word or its start.
"""


def _phrases(text: str) -> list[str]:
    marked = text.replace("\n", " ").replace("^", "| ").replace("$", " |")
    return [f" {each.strip()} ".replace(" *", "").replace("* ", "") for each in marked.split(",")]


# Plain classes, since every prompt would pay for making a NamedTuple.
class Cue:
    """One of `phrases`, in a sentence that has one of `along_with` if that is given, and none of `unless`."""

    def __init__(
        self, phrases: list[str], along_with: list[str] | None = None, unless: list[str] | None = None
    ) -> None:
        self.phrases, self.along_with, self.unless = phrases, along_with or [""], unless or []


class Language:
    def __init__(
        self,
        plain: list[Cue],
        likely: list[Cue],
        faint: list[Cue],
        passing: list[str],
        asking: list[str],
        polite: list[str],
    ) -> None:
        self.plain = plain  # The words say that it lasts, or that it has been said before.
        self.likely = likely  # A correction or a preference, which often lasts.
        self.faint = faint  # An order or a complaint. It counts after an interrupt, or when said again.
        self.passing = passing  # A time that will soon be over.
        self.asking = tuple(asking)  # How a question opens that has no mark.
        self.polite = polite  # A question with one of these is a request.


# Words that may come between the start of a clause and what it says.
_LEAD_INS = "actually again also and but btw hey hmm just now oh ok okay pls plz then ugh wait well yeah yes"
# They can stand anywhere, and change nothing.
_INTENSIFIERS = "absolutely basically damn fucking generally kindly really usually"
MISSPELT = dict.fromkeys(("remeber", "rember", "remmember", "remenber"), "remember") | {"allways": "always"}
POINTING = frozenset(("the", "a", "an", "this", "that", "these", "those", "it", "them", "option"))
LEAD_INS, INTENSIFIERS = frozenset(_LEAD_INS.split()), frozenset(_INTENSIFIERS.split())
# A host sends these when a plan is approved, and an agent wrote what follows.
PLAN_OPENINGS = ("Implement the following plan:", "Implement the plan as specified, it is attached")

_HERE = _phrases(
    """this repo, this repository, this project, this codebase, this monorepo, our repo,
    our project, our codebase, our team, everywhere, anywhere"""
)
_ORDERS = _phrases(
    """^use, ^only use, ^dont, ^do not, ^no, ^keep, ^put, ^avoid, must, should, shouldnt, has to,
    have to, go in, goes in, belong*, live in, lives in, ^not, uses, doesnt use, is stored,
    are stored"""
)
# With these, an order is about what is on the screen.
_AT_HAND = _phrases(
    """it$, that$, this$, them$, these, those, this one, that one, the other, anything, yet,
    for this, in this one, the same, option, button*, color*, colour*, font, icon*, image*,
    logo, px"""
)
_SEEING = _phrases("should see, should be able, should have, should know, should look, should try")
_OBJECTING = _phrases("^no$, ^nope, ^nah, ^wrong, ^stop$, thats wrong, thats not how")
_FORBIDDING = _phrases(
    "^dont, ^do not, ^try not to, ^lets not, ^no more, ^avoid, you shouldnt, you should not"
)
_NOT_FORBIDDING = _phrases(
    """dont know, dont see, dont think, dont understand, dont worry, dont have, do not have, dont get,
    dont want, dont need, dont like, do not see, dont care"""
)
# With these, "always" and "never" tell what happens, and not what should.
_HOW_IT_GOES = _phrases(
    """never mind, never seen, never heard, never got, never had, never used, never worked, never gonna,
    never asked, never said, never been, always$, never$, always get*, always see*, always the, always been,
    always fail*, always show*, always returns, is always, are always, its always, it always, it never,
    have always, has always, was never, is never, will never, will always"""
)
_OUGHT = _FORBIDDING + _phrases(
    """should, shouldnt, must, has to, you need to, we need to, ^use, ^keep, ^put, ^make sure, ^run,
    ^update, ^check, ^ask, ^commit, ^git, ^write, ^create, ^cut, ^follow"""
)

_PLAIN = [
    Cue(
        _phrases(
            """from now on, from here on, going forward, moving forward$, henceforth,
            for future reference, ^for the future, thing for the future, ^in future, future sessions,
            future conversations, future chats, ^next time, keep in mind, bear in mind,
            keep that in mind, ^as a rule, rule of thumb, ^in general$, by convention,
            our convention*, our policy is, ^make a note, ^note that we, ^fyi, ^heads up,
            ^for the record, dont forget that, dont forget we, dont forget you, do not forget that,
            i remind you, ^reminder, you remember that, you remember this, every time you,
            each time you, whenever you, ever again, in all cases, at all times,
            under no circumstances, write it down, write that down, write it somewhere"""
        ),
        unless=_phrases("whenever you need, whenever you want, whenever you like, whenever you can"),
    ),
    Cue(_phrases("^always, ^never, we always, we never"), unless=_HOW_IT_GOES),
    Cue(_phrases("should always, should never, must always, must never"), _phrases("you, we")),
    Cue(
        _phrases("ever, in the future, in future"),
        _FORBIDDING
        + _phrases("we dont, stop, avoid, rule*, you should, ^use, ^make sure, ^ask, ^run, ^write, ^keep"),
    ),
    Cue(
        _phrases("^remember, to remember it, to remember that"),
        unless=_phrases("remember when, remember to, remember me, remember how, remember back, remember all"),
    ),
    Cue(_phrases("^remember to"), _phrases("always, every, each, before, after, whenever, keep")),
    Cue(
        _phrases(
            """i told you, ive told you, i have told you, i already told, i already said, as i said,
            like i said, i keep telling, i instructed, how many times have, how many times do i,
            second time$, third time$, you keep, you forgot again"""
        ),
        unless=_phrases("can you keep, could you keep, sure you keep"),
    ),
    Cue(
        _phrases(
            """a rule, a new rule, cursor rule*, your rules, claude md, agents md, your memor*, a memory,
            in memory$, to memory$, your instructions, copilot instructions, agent instructions"""
        ),
        _phrases(
            """^add, ^make, ^create, ^write, ^update, ^save, ^put, ^store, ^commit, you add, you update,
            you write, you save"""
        ),
    ),
]

_LIKELY = [
    Cue(_phrases("always, never"), unless=_HOW_IT_GOES + _phrases("always be")),
    Cue(
        _phrases("remember, dont forget, do not forget"),
        unless=_phrases(
            """i remember, dont remember, cant remember, even remember, you remember, remember when,
            should remember, to remember, remember to, remember me"""
        ),
    ),
    Cue(
        _phrases(
            """every time, everytime, each time, whenever, any time, anytime, as you go, as we go,
            when youre, when were, when writing, when creating, when adding, when running, when making,
            before you, before committing, before every, before each, before pushing, after every,
            after each, every new, every commit, every pr, everywhere, anywhere, at all"""
        ),
        _OUGHT,
        _phrases("whenever you need, whenever you want, whenever you like"),
    ),
    Cue(
        _phrases("you should, you must, you need to, youre supposed, you are supposed"),
        unless=_AT_HAND + _SEEING,
    ),
    Cue(_phrases("you should not, you shouldnt, you must not"), unless=_SEEING),
    Cue(
        _phrases("i like, i hate, i dont like, i do not like"),
        unless=_AT_HAND + _phrases("like the, like how"),
    ),
    Cue(_phrases("should be no, should not use, shouldnt use, should not be using, shouldnt be using")),
    Cue(_phrases("^avoid, possible avoid, ^try to avoid, can we not, can you not, could you not")),
    Cue(_phrases("only right way, the right way is, the correct way is, not how we, not how you")),
    Cue(
        _phrases("^stop, ^quit, ^you need to stop"),
        _phrases("*ing"),
        _phrases("stop$, stop the, stop it, stop and"),
    ),
    Cue(
        _phrases(
            """i prefer, we prefer, ^prefer, id like to avoid, i want to avoid, i hate when,
            i hate it when, stay away from, id rather you, i dont want you to, i dont like when,
            i dont like it when, i dont want to use, i do not want to use, i dont want any*"""
        ),
        unless=_phrases("prefer the, prefer this, prefer that, prefer it, option, previous"),
    ),
    Cue(_phrases("^no"), _phrases("allowed, only, ^use"), _AT_HAND + _OBJECTING + _phrases("no need")),
    Cue(_phrases("keep"), _phrases("updated, up to date, in sync"), _phrases("i keep, keep getting")),
    Cue(_OBJECTING, _phrases("^use, ^we, ^our, ^run, ^put, ^only"), _AT_HAND),
    Cue(_phrases("you cant, you cannot, wont work, doesnt work, fails"), _phrases("without"), _AT_HAND),
    Cue(
        _phrases("need, needs, must, has to, have to"),
        _phrases("^otherwise, or it fails, or they fail, or else"),
        _AT_HAND,
    ),
    Cue(
        _phrases(
            """^we use, ^we only use, we dont use, we do not use, we no longer, we dont want,
            we do not want, we shouldnt, we should not, we decided, we agreed, we dropped,
            we switched to, we moved to, we rely on, we still support, we only support,
            we dont support, we follow, we stick to, ^i use, ^were using, ^we are using,
            ^im using, ^i am using, my machine is, my git config,
            ^im on windows, ^im on mac*, ^im on linux"""
        ),
        unless=_phrases(
            "this helper, we use this, we use it, we use that, i use this, i use it, i use the, error"
        ),
    ),
    Cue(_HERE, _ORDERS, _phrases("^read, ^scan, ^review, ^explain, ^look")),
    Cue(_FORBIDDING, unless=_AT_HAND + _NOT_FORBIDDING),
    Cue(_phrases("^dont ask, ^dont tell, ^do not ask, ^do not tell")),
    Cue(
        _phrases("^use, ^only use, ^run, you should use, you need to use, you have to use"),
        _phrases("instead of, rather than, not, only"),
        _AT_HAND,
    ),
    Cue(
        _phrases("ill, i will, let me"), _phrases("test myself, commit myself, push myself, commands myself")
    ),
    Cue(
        _phrases(
            """^ill run, ^i will run, ask me before, ask before, ask me first, without asking,
            check with me, do it yourself"""
        )
    ),
    Cue(
        _phrases(
            """is generated, are generated, is autogenerated, get overwritten, gets overwritten,
            is flaky, is owned by"""
        )
    ),
    Cue(_phrases("^reply in, ^answer in, ^respond in, ^speak, ^be concise, ^be brief, no emoji*")),
]

_FAINT = [
    Cue(_OBJECTING),
    Cue(_FORBIDDING, unless=_NOT_FORBIDDING),
    Cue(
        _phrases(
            """^use, ^only use, instead of, rather than, ^not, instead$, ^make sure, ^be sure,
            you forgot, you should, you need to, you have to, you must, you cant, i dont want,
            i dont like, no need to, why did you, why didnt you, why are you, why do you"""
        ),
        unless=_phrases("not working, not sure"),
    ),
]

_PASSING = _phrases(
    """for now, right now, for today, today$, ^today, tonight, this time, this once, for once,
    temporarily, at the moment, for the moment, this session, this conversation, this chat,
    this turn, this task, this pr, this run, this week, yet$"""
)

ENGLISH = Language(
    _PLAIN,
    _LIKELY,
    _FAINT,
    _PASSING,
    asking=_phrases("^why, ^how come, ^what, ^where, ^which, ^is, ^are, ^does, ^did, ^do we, ^do i, ^should"),
    polite=_phrases("^can you, ^could you, ^would you, ^will you"),
)

# Japanese and Chinese have no spaces, so these are found anywhere. `^` is the start of the sentence.
_UNSPACED_PLAIN = """
^今後 今後は 今後も これからは 次回から 次からは 今度から 以後は 常に 必ず 絶対に 覚えておい
覚えとい 覚えてい 忘れないで 念頭に 留意して 何度も言 何回も言 前にも言 って言った と言ったはず
は禁止 ルールとして 二度と ^以后 ^以後 ^请以后 ^請以後 ^下次 ^禁止 ^记住 ^記住 ，以后
以后都 以后不要 以后别 以后请 以后每 以後都 今后 从现在 从今 從現在 请记住 你记住 要记住 請記住 记得每
每次都要 每次修改 每次提交 一律 永远不 永远都 永遠不 始终使用 务必 严禁 说了多少 说过了 跟你说过
不是说了 我说过 說過了
"""
_UNSPACED_LIKELY = """
使わないで は使わない 使うな のやめて のをやめて のはやめて 勝手に変 勝手に追加 勝手に削除
勝手にコミット 確認は不要 で統一 に統一 このプロジェクトでは このリポジトリでは この環境は
日本語で答え 日本語で回答 日本語で返 日本語で書 不要用 不要使用 别用 別用 不要再 别再 不许 不准用
不要擅自 不要随便 不要自动 统一用 统一使用 統一使用 我们用 我用的是 项目用 项目使用 这只是个
用中文回 中文回答 中文回复 我习惯 我喜欢用 不要创建 不要新建 不创建新
"""
_UNSPACED_FAINT = """
ないで 使って 使用して 違う やめて しろ なんで 代わりに ではなく じゃなくて 不要 别改 别动 不用
不能用 不对 应该用 而不是 改用 我让你 没让你 记得
"""
_UNSPACED_PASSING = (
    "今回は 今だけ 今は 今日は とりあえず 一旦 このタスク 暂时 暫時 这次 這次 本次 今天先 先不 先别"
)
UNSPACED = Language(
    [
        Cue(
            _UNSPACED_PLAIN.split(),
            unless=["非常に", "正常に", "通常に", "異常に", "必ずしも", "今後の", "记住密码"],
        )
    ],
    [
        Cue(_UNSPACED_LIKELY.split()),
        Cue(["ではなく", "じゃなくて", "而不是"], ["を使", "使って", "用"]),
    ],
    [Cue(_UNSPACED_FAINT.split())],
    _UNSPACED_PASSING.split(),
    asking=["^为什么", "^为啥", "^なんで", "^なぜ"],
    polite=["もらえ", "くれ", "いただけ"],
)

"""A note as sentences of words. A quotation is one word, and so is a mark that ends a clause."""

import re
from collections.abc import Iterator
from functools import cached_property, lru_cache
from itertools import islice
from typing import NamedTuple

from ..deriving.grammar import is_function_word
from ..deriving.layout import paragraphs
from ..deriving.quoting import literal
from ..stating import MAX_LENGTH
from .words import one_timeout

MAX_CHARACTERS = 4_000
MAX_SENTENCES = 40
MAX_WORDS = 80  # Of one sentence.
# That something goes wrong, or that the note explains why it does.
TROUBLE = re.compile(
    r"\b(?:errors?|warnings?|fail\w*|crash\w*|die[sd]?|complain\w*|throws?|panic\w*|abort\w*|hangs?|flak\w+"
    r"|break(?:s|ing)|broken|refus\w+|rejected|denied|missing|unable|cannot"
    r"|(?:ca|wo|is|does|could)n't(?! want| like)|does not|not found|no such"
    r"|already (?:in use|exists)|timeouts?|too many|out of memory|deadlock\w*"
    r"|(?:runs?|ran|running|is|are|being) out of|segfault\w*|oom|mismatch\w*|conflicts?|invalid|unexpected"
    r"|unsupported|wrong|exit(?:s|ed)?|killed|stale|stuck|locked|expired|means?|caused by"
    r"|(?:fixed|solved) (?:by|with)|harmless|go(?:es)? away|shows? up|(?:you|we) (?:see|get|hit)"
    r"|(?:if|when) (?:\w+ ){1,3}(?:says|reports|prints|shows))\b"
)
MARKS = {",", ";", ":", "(", ")", "—"}
NEGATIONS = {"never", "not", "don't", "dont", "no", "avoid", "mustn't", "shouldn't", "stop"}
DUTIES = {
    *NEGATIONS,
    "must",
    "should",
    "always",
    "need",
    "needs",
    "require",
    "requires",
    "only",
    "use",
    "keep",
}
ARTICLES = {"the", "a", "an", "our", "all", "any", "every", "each", "new"}
OCCASIONS = {"before", "after", "when", "whenever", "if", "while", "during"}
_SMALL = re.compile(
    r"always|also|still|again|here|because|since|cannot|might|could|be|been|being|do|did|had|each|some|many"
    r"|much|most|few|own|same|their|what|how|why|rather|otherwise|please|often|sometimes|ever|even|one|us"
)
# These only lead up to what a sentence says, whose subject comes after them.
_OPENER = re.compile(
    r"(?i)^(?:(?:note|remember|be aware|keep in mind|(?:it )?turns out|(?:the )?user (?:said|says|noted))"
    r"(?: that|,)|(?:in|for) (?:this|our) (?:repo\w*|project|codebase),?|(?:also|fyi|btw|please),?) "
)
# Of a path of headings only the last counts. `size > 5` is no such path.
_LABELLED = re.compile(r"(?:[^:>]+ > (?![\da-z]))*+(?P<label>[^:]+):(?P<rest>| .*)")
_MAX_LABEL = 5  # Words.
# Japanese and Chinese notes name files, commands and errors in ASCII. These words give them a role.
_CJK = {
    "never": "不要|禁止|严禁|不得|切勿|别|不能|而不是",
    "run": "运行|执行|使用|用",
    "module": "モジュール|模块|パッケージ|サービス|服务|コード|代码",
    "files": "ファイル|文件(?!夹)",
    "folder": "ディレクトリ|フォルダ|配下|目录|文件夹",
    "fails": "エラー|报错|错误|失败|失敗|が出|と出|落ち|出现|遇到|提示",
    "tests": "テスト|测试",
    "migrations": "マイグレーション|迁移",
    "before committing": "コミット(?:する)?(?:前|時|メッセージ)|提交(?:代码)?(?:之?前|时|信息)",
    "before pushing": "プッシュ(?:する)?前|推送之?前",
    "when deploying": "デプロイ|部署",
    ",": "[、，；：（）]",
}
_WORD = re.compile(
    r"`[^`]+`|[^\s`(),;—\u3000-\u9fff\uff00-\uffef]+(?:\(\))?|[(),;—]|[\u3000-\u9fff\uff00-\uffef]+"
)


class Word(NamedTuple):
    text: str
    low: str  # "" for a quotation and for what is not ASCII, since grammar does not read inside them.
    quoted: bool = False


NOTHING = Word("", "")


class Sentence(list[Word]):
    is_a_label = False  # A heading, or the words before a colon.

    @cached_property
    def has_a_duty(self) -> bool:
        """Whether it tells someone what to do, and does not only state a fact."""
        return any(word.low in DUTIES for word in self)

    def at(self, place: int) -> Word:
        return self[place] if 0 <= place < len(self) else NOTHING

    def before(self, place: int) -> list[str]:
        """The words of its clause that come before `place`. A comma within a list ends no clause."""
        start = place
        while start and (
            self[start - 1].low not in (*MARKS, "but", "so")
            or (self[start - 1].low == "," and self.at(start - 2).quoted and self.at(start).quoted)
        ):
            start -= 1
        return [word.low for word in self[start:place]]


def sentences(body: str) -> list[Sentence]:
    text = body[:MAX_CHARACTERS].encode(errors="replace").decode()  # SQLite takes no lone surrogate.
    found = (sentence for paragraph in paragraphs(text) for sentence in paragraph)
    return list(islice((part for each in found for part in _parts(each)), MAX_SENTENCES))


def _parts(sentence: str) -> Iterator[Sentence]:
    """Its labels come apart, as in "Setup > Gotchas: ...", unless one bears on the rest, as "Never:" does."""
    while labelled := _LABELLED.fullmatch(sentence := _OPENER.sub("", sentence)):
        label = Sentence(_words(labelled["label"]))
        if not _is_a_label(label):
            sentence = sentence[labelled.start("label") :]
            break
        label.is_a_label, sentence = True, labelled["rest"].lstrip()
        yield label
    if sentence:
        yield Sentence(_words(sentence)[:MAX_WORDS])


def _is_a_label(words: Sentence) -> bool:
    is_plain = all(re.fullmatch(r"[a-z\d&/-]+", word.low) for word in words) and len(words) <= _MAX_LABEL
    bears = words.has_a_duty or any(word.low in OCCASIONS or word.low.startswith("don") for word in words)
    is_a_message = is_troubled(words) or words.at(0).low.endswith(("error", "exception"))
    return is_plain and not (bears or is_a_message)


def is_troubled(words: list[Word]) -> bool:
    return TROUBLE.search(one_timeout(" ".join(word.low for word in words))) is not None


def _words(sentence: str) -> list[Word]:
    found = []
    for text in _WORD.findall(sentence):
        if len(text) > MAX_LENGTH:
            found.append(NOTHING)
        elif text.startswith("`"):
            found.append(Word(literal(text), "", quoted=True))
        elif text >= "\u3000":
            found += _from_cjk(text)
        elif text[1:] and text.endswith(":"):
            found += [Word(text[:-1], text[:-1].lower()), Word(":", ":")]
        else:
            found.append(
                Word("—", "—") if text in ("-", "–", "--", "=", "→", "->", "=>") else Word(text, text.lower())
            )
    return found


def _from_cjk(run: str) -> list[Word]:
    found = []
    for piece in filter(None, re.split(f"({'|'.join(_CJK.values())})", run)):
        english = next((name for name, forms in _CJK.items() if re.fullmatch(forms, piece)), "")
        if english:
            found += [Word(each, each) for each in english.split()]
        elif piece not in ("の", "的"):  # "billing のコード" is "billing code".
            found.append(Word(piece, ""))
    return found


@lru_cache(4096)
def is_small(low: str) -> bool:
    """Whether a word only holds a sentence together."""
    if not low or low in MARKS or low in NEGATIONS or "'" in low:
        return True
    return bool(_SMALL.fullmatch(low)) or is_function_word(low)

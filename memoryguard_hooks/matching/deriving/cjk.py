"""The plainest Japanese and Chinese prohibitions of something quoted, put into English."""

import re

from .quoting import QUOTED

_THINGS = rf"(?P<things>{QUOTED}(?:(?:、|や|と|または|或者?|和){QUOTED})*)"
_VERBS = {
    "use": "使わ|使って|使用",
    "run": "実行|运行|执行|執行",
    "edit": "編集|変更|编辑|修改|改动",
    "delete": "削除|删除",
}
_VERB = "|".join(f"(?P<{verb}>{forms})" for verb, forms in _VERBS.items())
_MANNER = r"(?:絶対に?|決して|直接|手動で|手で|绝对|永远|手动|请)*"
_SHAPES = (
    rf"{_THINGS}(?:配下|以下)?(?:のファイル)?[はをの]{_MANNER}(?:{_VERB})?"
    r"(?:し?ない(?:こと|で(?:ください)?)?|(?:して)?は(?:いけない|いけません|ならない)|は?禁止(?:です)?)",
    rf"{_MANNER}(?:不要|禁止|严禁|不得|切勿|勿|别){_MANNER}(?:{_VERB}|用){_THINGS}(?:命令|文件|目录)?(?:下的文件)?",
)
_INSTEAD = (
    rf"{_THINGS}(?:ではなく|の代わりに)、?(?P<better>{QUOTED})を使(?:う|って|用)\w*",
    rf"请?使?用(?P<better>{QUOTED})[，,]?(?:而不是|而非|不要使?用){_THINGS}",
)


def in_english(sentence: str) -> str:
    """Any other sentence comes back as it is, and stays advice."""
    if not re.search(r"[\u3040-\u9fff]", sentence):
        return sentence
    for shape in (*_SHAPES, *_INSTEAD):
        if said := re.fullmatch(shape, sentence.replace(" ", "")):
            things, groups = " or ".join(re.findall(QUOTED, said["things"])), said.groupdict()
            if "better" in groups:
                return f"use {said['better']}, not {things}"
            return f"never {next((verb for verb in _VERBS if groups[verb]), 'use')} {things}"
    # What else it quotes may be what it recommends or allows.
    return "; ".join(f"use {quoted}" for quoted in re.findall(QUOTED, sentence)) or sentence

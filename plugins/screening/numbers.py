"""Payment card and national id numbers, told from other numbers by their checksums and the words nearby."""

import re
from collections.abc import Callable, Iterator

from memoryguard_hooks import Finding

from .nouns import OTHER
from .text import Text, compiled

REACH = 60  # how far from a number the word for it may stand
HERE = "\1"  # stands for the number among the words around it
GAP = r"(?:\ {1,2}|\ ?[-\u2010-\u2015\u2212\u30fc]\ ?|[.\t\u2009\u202f])"
# Not a part of a name, a path, a fraction or a longer number.
START, END = r"(?<![^\W_]|\+)(?<!\d[.-])", r"(?![^\W_]|[.-]\d)"
# Every shape of a card or an id lies in such a stretch, but for a few letters at either end.
STRETCH, MARGIN = r"\d(?:\D{0,3}+\d){5,}+", 8
CARD = rf"""{START}(?:\d{{13,19}} | \d{{4}}{GAP}\d{{6}}{GAP}\d{{4,5}} | \d{{6}}{GAP}\d{{13}}
    | \d{{4}}(?:{GAP}\d{{4}}){{2}}{GAP}\d{{3,4}}(?P<more>{GAP}\d{{3}}(?!\d))?)(?![^\W_])"""
# Visa, Mastercard, American Express, JCB, Discover and UnionPay, at their usual lengths.
COMMON = r"(?:4\d{3}|5[1-5]\d\d|35[2-8]\d|6011|6[245]\d\d)\d{12}$ | 3[47]\d{13}$ | 62\d{17}$"
# These begin as dates and counters do: Mastercard's 2-series, Mir, Diners, Maestro, RuPay, rarer lengths.
RARE = r"2[2-7]\d{14}$ | 3[0689]\d{12,14}$ | 4\d{12}(?:\d{6})?$ | (?:5[06-8]|6\d|8[12])\d{14,17}$"
CARD_WORD = r"""(?<![a-z])(?:(?:credit|debit|bank)?card|cc|pan|visa|master\ ?card|amex|jcb|diners|maestro
    |union\ ?pay|cv[vc]|exp(?:iry|ires)?)s?(?![a-z]) | カード|クレカ|卡|银联|카드"""
ID_WORD = r"""(?<![a-z])(?:ssn|itin|social\ (?:security|insurance)|national\ (?:insurance|id(?:entity)?)|nino
    |(?:resident|citizen|tax(?:payer)?|government)\ id(?:entity|entification)?|id(?:entity)?\ card
    |(?:ni|nhs|individual|tax\ file)\ n(?:umber|o)|passport|driv(?:er'?s?|ing)\ licen[cs]e|aadhaa?r|cpf|curp
    |dni|nie|nric|hkid|bsn|pesel|personnummer|steuer\ ?id|codice\ fiscale|sécurité\ sociale
    |sin(?=\ ?[:\#]|\ is|\ n[uo]))(?![a-z])
  | マイナンバー|個人番号|旅券|パスポート|免許証|身[份分][证證]|护照|護照|주민(?:등록)?번호"""
# What may stand between a word and its number: "SSN [of the new hire is] ...".
LINK = r"""(?:\ ?(?:numbers?|num|no|nr|card|code)\b)*(?:\ (?:for|of)(?:\ [a-z']{1,20}){1,4}?)?
    \W{0,4}?(?:is|was|的?号码?|號碼?|字號|の?番号)?[\s"'`*:=\#.()|は是为為는]{0,8}"""
ID_AFTER_WORD = rf"""(?:{ID_WORD}){LINK}(?<![a-z\d])
    (?P<number>[a-z]{{2}}(?:\ \d\d){{3}}\ [a-d]
      | [a-z]{{0,6}}\d(?:[a-z\d]|[\ ./-](?=\d\d)|[.-](?=\d)){{5,24}}+(?:-[a-z]|\([\da]\))?)(?![a-z\d])"""
DATE = r"\d{4}[./-]\d\d[./-]\d\d(?!\d)|\d\d[./-]\d\d[./-]\d{4}$"
TAIL = r"(?:[a-z\d][-/] | [?&]\w{1,20}=)$"  # of a name or an address
CALLED_OTHERWISE = rf"""{TAIL} |
    (?: {OTHER} | 注文|伝票|追跡|订单|单|编|流水
      | (?<![a-z])(?:order|invoice|tracking|shipment|parcel|ref(?:erence)?|part|sku|item|case|transaction|txn
          |imei|isbn|barcode|seed|time(?:stamp)?|ts|phone|tel|fax|size|offset|count) )s?
    (?:\ ?(?:number|num|no|code|is|was|番号|号)){{0,2}}[\s"'`*:=\#.(\[は是为]{{0,6}}$"""
# Processors and manuals publish numbers for trying things out, which have few different digits or count up.
SAMPLE = r"400000|378282|371449|12345678"
TRIAL_WORD = r"test|sandbox|stripe|example|sample|dummy|fake|mock|fixture|placeholder|format|テスト|测试"


def _luhn(digits: str) -> bool:
    return sum(sum(divmod(int(each) * (1 + at % 2), 10)) for at, each in enumerate(digits[::-1])) % 10 == 0


def _weighted(digits: str, weights: str) -> int:
    """The weighted sum modulo 11. A weight is one digit of base 12, and X stands for ten."""
    pairs = zip(digits.replace("X", "A"), weights, strict=False)
    return sum(int(digit, 11) * int(weight, 12) for digit, weight in pairs) % 11


def _is_resident_id(digits: str) -> bool:
    return _weighted(digits, "79A584216379A58421") == 1


def _is_my_number(digits: str) -> bool:
    return int(digits[11]) == -_weighted(digits, "65432765432") % 11 % 10


def _is_cpf(digits: str) -> bool:
    return digits[9:] == "".join(
        str(-_weighted(digits, each) % 11 % 10) for each in ("A98765432", "BA98765432")
    )


def _is_korean_id(digits: str) -> bool:
    return int(digits[12]) == (11 - _weighted(digits, "234567892345")) % 10


# In English its name is also how people give their phone number, so no other number may come between.
MY_NUMBER_WORD = rf"my\ ?number\D{{0,40}}{HERE} | {HERE}\D{{0,20}}my\ ?number | {ID_WORD}"
BIRTHDAY = r"\d\d(?:0[1-9]|1[0-2])(?:[0-2]\d|3[01])"
# A shape, its check, and the word that it needs nearby if other numbers have that shape too.
IDS: tuple[tuple[str, Callable[[str], bool], str], ...] = (
    (r"(?!000|666|9)\d{3}[-\u2010-\u2013](?!00)\d\d[-\u2010-\u2013](?!0000)\d{4}", bool, ""),  # United States
    (r"(?!000|666)\d{3}[\ -]?\d\d[\ -]?\d{4}", bool, r"\bssns?\b|social\ security"),
    (rf"[1-8]\d{{5}}[\ -]?(?:19|20){BIRTHDAY}[\ -]?\d{{3}}[\dXx]", _is_resident_id, ""),  # China
    (rf"\d{{4}}{GAP}?\d{{4}}{GAP}?\d{{4}}", _is_my_number, MY_NUMBER_WORD),  # Japan
    (r"(?!BG|GB|KN|NK|NT|TN|ZZ)(?![DFIQUV]|.[DFIOQUV])[A-Z]{2}(?:\ ?\d\d){3}\ ?[A-D]", bool, ""),  # Britain
    (r"\d{3}\.\d{3}\.\d{3}-\d\d", _is_cpf, ""),  # Brazil
    (rf"{BIRTHDAY}-[1-8]\d{{6}}", _is_korean_id, ""),
    (r"[A-Z]{6}\d\d[A-EHLMPRST][0-7]\d[A-Z]\d{3}[A-Z]", bool, ""),  # Italy
)


def find(text: Text) -> Iterator[Finding]:
    # Most texts leave here, before the larger patterns are compiled.
    if not compiled(r"\d(?:\D{0,2}\d){5}").search(text.plain):
        return
    stretches = [each.span() for each in compiled(STRETCH).finditer(text.plain)]
    windows = [(max(0, start - MARGIN), end + MARGIN) for start, end in stretches]
    cards = (span for window in windows for span in _cards(text, *window))
    for label, spans in ("card number", cards), ("identity number", _ids(text, windows)):
        for start, end in dict(spans).items():
            digits = _digits(text.plain[start:end])
            is_sample = len(set(digits)) <= len(digits) // 4 or compiled(SAMPLE).match(digits)
            if not (is_sample and _is_near(text, start, end, TRIAL_WORD)):
                yield Finding("secret", label, start, end)


def _cards(text: Text, position: int, stop: int) -> Iterator[tuple[int, int]]:
    while match := compiled(CARD).search(text.plain, position, stop):
        # Three digits more are the end of a long number, or the security code.
        ends = [match.start("more"), match.end()] if match["more"] else [match.end()]
        if match["more"] and match[0].startswith("62"):
            ends.reverse()
        end = next((end for end in ends if _is_card(text, match.start(), end)), None)
        if end:
            yield match.start(), end
        position = end or match.start() + 4


def _is_card(text: Text, start: int, end: int) -> bool:
    digits = _digits(text.plain[start:end])
    common = compiled(COMMON).match(digits)
    if not (_luhn(digits) and (common or compiled(RARE).match(digits))):
        return False
    if _is_near(text, start, end, CARD_WORD):
        return True
    if not compiled(END).match(text.plain, end):
        return False
    if len(digits) < end - start:  # In a card's own grouping, it is one whatever it is called.
        return not (_is_in_a_row(text, start, end) or compiled(TAIL).search(_before(text, start)))
    return bool(common) and not _is_called_otherwise(text, start)


def _is_in_a_row(text: Text, start: int, end: int) -> bool:
    """Whether more groups of four go before or after, as in a table, a dump or a fingerprint."""
    before, after = text.plain[max(0, start - 7) : start], text.plain[end : end + 7]
    return bool(
        compiled(r"\b[\dA-F]{4}\s{1,2}$").search(before) or compiled(r"\s{1,2}[\dA-F]{4}\b").match(after)
    )


def _ids(text: Text, windows: list[tuple[int, int]]) -> Iterator[tuple[int, int]]:
    for match in compiled(ID_AFTER_WORD).finditer(text.lower.replace("_", " ")):
        if len(_digits(match["number"])) >= 6 and not compiled(DATE).match(match["number"]):
            yield match.span("number")
    for shape, holds, word in IDS:
        pattern = compiled(f"{START}{shape}{END}")
        for match in (match for window in windows for match in pattern.finditer(text.plain, *window)):
            if holds(re.sub(r"[^\dX]", "", match[0].upper())) and _is_meant(text, *match.span(), word):
                yield match.span()


def _is_meant(text: Text, start: int, end: int, word: str) -> bool:
    if word:
        return _is_near(text, start, end, word) and not _is_called_otherwise(text, start)
    # These are ids, so that word says nothing against them.
    called_id = compiled(r"(?<![\w-])id(?:\ number)?(?:\ is)?\W{0,4}$").search(_before(text, start))
    return bool(called_id) or _is_near(text, start, end, ID_WORD) or not _is_called_otherwise(text, start)


def _is_near(text: Text, start: int, end: int, word: str) -> bool:
    around = f"{_before(text, start)}{HERE}{text.lower[end : end + REACH // 2]}"
    return bool(compiled(word).search(around.replace("_", " ")))


def _is_called_otherwise(text: Text, start: int) -> bool:
    before = compiled(r"(?<=[a-z])(?=[A-Z])|_").sub(" ", text.plain[max(0, start - REACH) : start])
    return bool(compiled(CALLED_OTHERWISE).search(before.lower()))


def _before(text: Text, start: int) -> str:
    return text.lower[max(0, start - REACH) : start]


def _digits(number: str) -> str:
    return "".join(filter(str.isdigit, number))

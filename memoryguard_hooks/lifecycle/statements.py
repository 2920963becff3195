"""Whether the words after "remember" would mean anything in another conversation.

It goes by grammar's closed classes of words, and says no when unsure: the agent then saves the statement.
"""

import re

# "This project" is the one thing pointed at that the memory's reader has too.
_POINTS = (
    r"(?i)^(?:\S+ ){0,2}(?:it|they|them|he|she)\b|\b(?:this|these|those)\b(?! (?:project|repo|codebase))"
    r"|\b(?:above|below|earlier|here|that \w+)\W*$|^(?:that|one)\b|\bthe (?:other|next|last|same)\b"
    r"|^you\b(?! (?:must|should|can|need|have to))"
    r"|\b(?:we|I|you) (?:just|talked|discussed|said|told|asked|mentioned)\b"
    r"|[,;] (?:and )?(?:so|now|then|please)\b|\band now\b|[:：]$"  # It leads on to an order, or to more.
)
# How things stand or what is to be done at present, as opposed to how they are done.
_UNDER_WAY = (
    r"(?i)(?:\b(?:am|is|are)|['’](?:m|re))(?: \w+ly| just| not)? (?!\w*thing|string)\w+ing\b"
    r"|\b(?:still|already|currently|yet)\b|^(?:we|I)(?:(?: am| are|['’]m|['’]re) [io]n|(?: need| have) to)\b"
    r"|正在|[还還]在|作業中|対応中"
)
_SUBJECT = (
    r"(?i)(?:in this \w+,? )?(?:we|I|you|our|my|your|the|an?|all|every|each|any|no|there|this)\b"
    r"(?:['’]\w+| \S+) \S"
)
# With a bare noun first, "that" may be pointing at it ("that bug we fixed"), unless a verb comes next.
_NO_SUBJECT = r"(?:we|I|you|that|which|who|where|when|while|if|for|as|before|after|to|and)\b"
_VERB = (
    r"(?:(?:is|are|has|have|does|do|must|should|can|will|need)(?:n['’]t|not)?|can['’]t|won['’]t"
    r"|always|never|only) \S"
)
_THIRD_PERSON = r"[a-z]+[^\Wsui]s "

_CJK_POINTS = (
    r"^[こそあ]れ|[そあ]の|この(?!プロジェクト|リポジトリ)|上記|^[它他她那]|[这這](?!个?[项項仓倉])|上面|以上|我[说說]"
    r"|(?:[てで](?:ください|下さい|ね)?|[の的]|的[话話])[。！!]?$"
)
_JAPANESE_CLAUSE = r".[はがを].."
_CHINESE_CLAUSE = r"[是用要不在有为為都须須需应應只叫会會能得别別]..|喜[欢歡]"

_POINTER = (
    r"\b(?:this|that|these|those)\b(?! (?:project|repo|codebase))|\b(?:it|above|earlier|same|previous)\b"
    r"|\b(?:I|we|you|my|our|your)(?:['’]ve)? (?:just \w+|last|said|told|wrote|did|discussed|decided|agreed)\b"
)
_EMPTY = (
    r"\b(?:the|an?|all|every\w*|what|how|is|are|was|be|do|don|[st]|not|like|for|of|to|in|about|and|please"
    r"|always|never|very|next|time|way|again|now|from|on|me|you|we|I|one)\b"
)
_REPORTING = ("what ", "everything ", "all ")
_REPORTED = r"\w+(?: that)? (?:I|we|you) (?:just \w+|said|told|discussed)\b(?!.* is )[\w ]*\W*"
_CJK_POINTER = (
    r"[こそあ]れ|その|上記|さっき|先ほど|今[の言]|我?[刚剛]才|我[说說]的|上面|以上|[这這那][个個一点點样樣些]"
)
# A text that ends so has more to come.
_LEADS_ON = r"(?i)(?:[:：]|\b(?:like|like this|as|with|in|is|are|of|to|by|e\.g\.))$"


def only_points(text: str) -> bool:
    """Whether it says next to nothing but where to look: "what I just said", "do it like that"."""
    if len(text) > 200 or "\n" in text:
        return False
    if not text.isascii() and re.match(_CJK_POINTER, text):
        return len(text) <= 12 and not re.search("[A-Za-z0-9]|[项項仓倉]", text)
    reported = text.lower().startswith(_REPORTING) and re.fullmatch(_REPORTED, text, re.IGNORECASE)
    if reported or not any(map(str.isalnum, text)):
        return True
    rest, pointers = re.subn(_POINTER, " ", text, flags=re.IGNORECASE)
    if not pointers:
        return False
    said = re.sub(_EMPTY, " ", rest, flags=re.IGNORECASE).strip(" .,!'’")
    return bool(re.fullmatch("[a-z]*", said))


def leads_on(text: str) -> bool:
    return bool(re.search(_LEADS_ON, text[-20:]))


def stands_alone(sentence: str) -> bool:
    if re.search(_UNDER_WAY, sentence):
        return False
    if re.search("[ぁ-ん]", sentence):
        return bool(re.search(_JAPANESE_CLAUSE, sentence)) and not re.search(_CJK_POINTS, sentence)
    if re.search("[一-鿿]", sentence):
        return bool(re.search(_CHINESE_CLAUSE, sentence)) and not re.search(_CJK_POINTS, sentence)
    return not re.search(_POINTS, sentence) and (bool(re.match(_SUBJECT, sentence)) or _has_verb(sentence))


def _has_verb(sentence: str) -> bool:
    words = sentence.split()
    for at in range(min(len(words), 6)):
        rest = " ".join(words[at : at + 3])
        if re.match(_NO_SUBJECT, rest, re.IGNORECASE):
            return False
        if at and re.match(_VERB, rest):
            return True
        # "CI needs Docker" or "deploys happen on Tuesdays", but not "settings page we built".
        if at < 3 and re.match(_THIRD_PERSON, rest) and not re.search(r"\b(?:we|I|you|from)\b", sentence):
            return True
    return False

"""Taking off a sentence what people say around a rule: "OK so from now on …, thanks"."""

import re

from .grammar import FINITE, HERE, NARROWS, SUBORDINATOR, has, without

_SHORTHAND = {
    "u": "you",
    "ur": "your",
    "w/": "with",
    "w/o": "without",
    "b4": "before",
    "bc": "because",
    "b/c": "because",
    "cuz": "because",
    "thru": "through",
    "wanna": "want to",
    "til": "until",
    "till": "until",
    "you're": "you are",
    "youre": "you are",
    "we're": "we are",
    "isn't": "is not",
    "isnt": "is not",
    "aren't": "are not",
    "arent": "are not",
    "doesnt": "doesn't",
}
# In a sentence that is all capitals, a word other than those that are always written so.
_SHOUTED = (
    r"(?<!\S)(?!TODO|FIXME|README|LICEN|CHANGELOG|HEAD|DROP|TABLE|SELECT|FLUSH)[A-Z][A-Z']+(?![^\s,;:])"
)
_STANDING = r"from (?:now|here) on(?: out)?|(?:going|moving) forwards?|in (?:the )?future|for now"
_OPENERS = (
    rf"{_STANDING}|(?:in|for|on) {HERE}|please|pls|plz|kindly|ok(?:ay)?|so|hey|hi|yo|oh|ugh|um+|also|and|but"
    r"|fyi|btw|psa|again|seriously|honestly|basically|just(?= (?:don|do not|never|so))|as a rule|by the way"
    r"|(?:critical|important|warning|note|remember|reminder|careful|look|listen|dude|sorry|claude)(?=[,!])"
    r"|heads[- ]up|(?:note|keep in mind) that|it(?:'s| is) (?:important|essential|critical) that"
    r"|for safety|to be (?:safe|clear)|whatever you do|no matter what|for the (?:love of \w+|\w+ time)"
    r"|(?:could|can|would|will) you(?= (?:please|pls|avoid|stop|ask|check|use|leave|keep|stay|never)\b)"
    r"|do me a favou?r(?: and)?|if you don't mind|one more thing|(?:as |like )?I(?:'ve| have)? "
    r"(?:said|told you)(?! to| that)(?: before| already)?|let'?s agree that|just so you know"
    r"|(?:the |our |team |company )*(?:policy|rule) (?:here )?is(?: that)?"
)
_CLOSERS = (
    rf" (?:{_STANDING}|in {HERE}|please|pls|plz|whatsoever|thx|thanks|ty|lol|[:;]-?[)(])"
    r"|, (?:ok(?:ay)?|thank you|period|full stop|no exceptions|sorry)|(?<=[\w`])(?:\.\.+|…)"
)
_INSISTING = r"ever|(?:under|in) any circumstances?|for any reason|I repeat|and I mean (?:it|never)|please"
# A reason or a threat, where no comma sets it apart.
_REASON = r"(?<!such)(?<!,) (?:as(?= (?:it|they) [a-z])|or(?: else)?(?= (?:you|it|they)(?:'ll| will) ))"
_LINKING = rf"\b(?:{SUBORDINATOR}|because|since|so|and|but|assume|think|that)\b"
_NEXT_SENTENCE = (
    rf"(?:it(?:'s|'ll| [a-z]+[^\Ws]s| (?:{FINITE}))|they(?:'re| are)|that's|thats"
    r"|(?<!n't )(?<!not )(?<!nt )(?<!ever )(?<!vm )(?<!to )use) \w"
)


def without_chatter(sentence: str) -> str:
    if not re.search("[a-z]", sentence):
        sentence = re.sub(_SHOUTED, lambda word: word[0].lower(), sentence)
    rest = " ".join(_SHORTHAND.get(word.lower(), word) for word in sentence.split(" "))
    rest = re.sub(r"(?i)\b(?:could|can|would|will) you (?:please |pls )?not\b", "do not", rest)
    rest = without(rf"^(?:(?:{_OPENERS})[,!:]* )+", rest)
    rest = without(rf"(?:,?(?:{_CLOSERS})){{1,3}}$", rest)
    rest = without(r"^(?:never|do not|don'?t)(?:, I repeat)?, (?=never|do not|don'?t)", rest)
    rest = re.sub(rf"(?i)\b(not|never|don'?t)(?:,? (?:{_INSISTING})\b,?)+(?= )", r"\1", rest)
    rest = re.sub(rf"(?i){_REASON}(?! it is$| they are$)", ", because", rest)
    return _with_run_on_cut(rest)


def _with_run_on_cut(sentence: str) -> str:
    """Puts the comma into "don't run make clean it takes ages"."""
    said = re.fullmatch(rf"(?i)((?:never|do not|don'?t|no) [^,;]+?[\w`.]) ({_NEXT_SENTENCE}.*)", sentence)
    is_one_clause = not said or NARROWS.match(said[1].rpartition(" ")[2]) or has(_LINKING, said[1])
    return f"{said[1]}, {said[2]}" if said and not is_one_clause else sentence

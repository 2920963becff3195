"""Look words up. The tables are built on first use, because most hook processes judge nothing."""

from functools import cache, lru_cache

from . import grammar, vocabulary


def _pairs(table: str) -> dict[str, str]:
    return dict(pair.split(":") for pair in table.split())


_PLURALS = _pairs("ies:i sses:ss ss:ss us:us os:os s:")
_SUFFIXES = _pairs(
    "isation:iz ization:iz ation:at etion:et ution:ut ction:ct ssion:ss ption:pt ically:ic yment:y ement:e "
    "ising:iz ised:iz ise:iz eed:eed ing: ed: ply:ply ly:"
)
# Every write stems the whole lexicon, and one look shows that most of it has no ending.
_PLURAL_ENDINGS, _SUFFIX_ENDINGS = tuple(_PLURALS), tuple(_SUFFIXES)
_IRREGULAR = _pairs(grammar.IRREGULAR)
_VOWELS = frozenset("aeiou")


@lru_cache(maxsize=8192)
def stem(word: str) -> str:
    """Strip English inflection. Deliberately mild: two words that share a stem may get merged."""
    if word in _IRREGULAR or not word.isascii():
        return _IRREGULAR.get(word, word)
    singular = _strip(word, _PLURALS) if word.endswith(_PLURAL_ENDINGS) else word
    base = _strip(singular, _SUFFIXES) if singular.endswith(_SUFFIX_ENDINGS) else singular
    if _short(base.removesuffix("e")):  # "site" is not "sit", and "coding" is "code"
        return base + "e" * (base != singular and base[-1] != "e")
    if len(base) > 3 and base[-1].isalpha() and base[-1] in ("e", base[-2]):
        return base[:-1]
    return base[:-1] + "i" if len(base) > 2 and base[-1] == "y" else base


def _strip(word: str, endings: dict[str, str]) -> str:
    for ending, rest in endings.items():
        if word.endswith(ending) and len(word) - len(ending) + len(rest) >= 3:
            return word[: -len(ending)] + rest
    return word


def _short(base: str) -> bool:
    """Whether it has one vowel, and then one consonant that could be doubled."""
    if len(base) < 2 or base[-2] not in _VOWELS or base[-1] in "aeiouwxy":
        return False
    return _VOWELS.isdisjoint(base[:-2])


def _stems(phrase: str) -> str:
    if not phrase.isascii():
        return phrase
    return "_".join(map(stem, phrase.split("_"))) if "_" in phrase else stem(phrase)


def _groups(table: str) -> list[list[str]]:
    return [group.split() for group in table.strip().replace("\n", ",").split(",")]


class Lexicon:
    """The word lists, indexed by key: the stems of the word that stands for a meaning."""

    def __init__(self) -> None:
        self.meanings: dict[str, str] = {}
        for group in _groups(vocabulary.SYNONYMS):
            stems = list(map(_stems, group))
            self.meanings |= dict.fromkeys(stems, stems[0])
        self.tags = {word: tag for tag, words in grammar.GRAMMAR.items() for word in words.split()}
        self.senses: dict[str, set[int]] = {}
        for sense, verbs in enumerate(grammar.LINKING_VERBS.split(";")):
            for key in self._learn(verbs):
                self.senses.setdefault(key, set()).add(sense)
        self.light = dict.fromkeys(self.senses, "link")
        self.light |= dict.fromkeys(self._learn(grammar.GENERIC_NOUNS), "generic")
        self.verbs = self._learn(grammar.VERBS)
        self.exclusive = self._learn(vocabulary.EXCLUSIVE)
        self.decisive = self._learn(vocabulary.DECISIVE)
        self.months = self._learn(vocabulary.MONTHS)
        self.values = self._number_groups(vocabulary.VALUES)
        self.qualifiers = self._number_groups(vocabulary.QUALIFIERS)
        self.many_valued = set(vocabulary.MANY_VALUED.split())
        self.numbers = {
            word: n for n, word in enumerate(grammar.NUMBER_WORDS.split())
        } | grammar.OTHER_NUMBERS
        self.units = {word: (kind, size) for kind, size, words in grammar.UNITS for word in words.split()}
        self.periods = {word: seconds for seconds, words in grammar.PERIODS.items() for word in words.split()}
        entries = {*self.tags, *self.meanings, *self.periods, *self.units}
        phrases = sorted((entry.split("_") for entry in entries if "_" in entry), key=len)
        self.longest = {words[0]: len(words) for words in phrases}  # Of the phrases that a word opens.
        self.cjk = {entry for entry in entries if not entry.isascii()}
        self.longest_cjk = {entry[0]: len(entry) for entry in sorted(self.cjk, key=len)}

    def key(self, word: str) -> str:
        return self.meanings.get(stems := _stems(word), stems)

    def _learn(self, words: str) -> set[str]:
        return {self.meanings.setdefault(stems, stems) for stems in map(_stems, words.split())}

    def _number_groups(self, table: str) -> dict[str, int]:
        return {key: n for n, group in enumerate(_groups(table)) for key in self._learn(" ".join(group))}


lexicon = cache(Lexicon)

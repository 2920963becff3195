"""Reading a model's vocabulary from its tokenizer.json."""

import json
import unicodedata
from collections import Counter
from pathlib import Path
from typing import NamedTuple

from memoryguard_hooks.memory.query import content_words

from .tokens import CONTINUES

# A model with fewer pieces of a foreign script only spells it, and finds all texts in it alike.
_ENOUGH_PIECES = 1_000


class Vocabulary(NamedTuple):
    """`pieces` maps to token ids, commonest first. `frame` is the ids that open and close an input."""

    pieces: dict[str, int]
    frame: tuple[int, int]


def read(path: Path) -> Vocabulary:
    model = json.loads(path.read_bytes())["model"]
    if model["type"] == "WordPiece":
        ids = dict(sorted(model["vocab"].items(), key=lambda item: item[1]))
        frame = ids["[CLS]"], ids["[SEP]"]
    elif model["type"] == "Unigram":
        listed = {piece: number for number, (piece, _) in enumerate(model["vocab"])}
        ids = {piece[1:] if piece.startswith("▁") else CONTINUES + piece: n for piece, n in listed.items()}
        frame = listed["<s>"], listed["</s>"]
    else:
        raise ValueError(f"its tokenizer is {model['type']}, not WordPiece or Unigram")
    pieces: dict[str, int] = {}
    for piece, number in ids.items():
        bare = piece.removeprefix(CONTINUES)
        # Texts lose case and accents before they are looked up, so pieces must too.
        if bare.isalnum() and len(words := content_words(bare) or [bare.lower()]) == 1:
            folded = piece.removesuffix(bare) + words[0]
            pieces.setdefault(folded, ids.get(folded, number))
    scripts = Counter(map(_script, pieces))
    enough = min(_ENOUGH_PIECES, max(scripts.values()))
    return Vocabulary({piece: n for piece, n in pieces.items() if scripts[_script(piece)] >= enough}, frame)


def _script(piece: str) -> str:
    name = "LATIN" if piece.isascii() else unicodedata.name(piece[-1], "").partition(" ")[0]
    return "KANA" if "GANA" in name or "KANA" in name else name

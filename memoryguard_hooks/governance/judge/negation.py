"""Find what a clause denies or calls out of date."""

from .tokens import CONTENT, Token

_FROM = frozenset({"from", "从", "由"})
_TO = frozenset({"to", "into", "with", "by", "for", ":"})
_RESUMING = frozenset({"changed", "replaced", "cue", "dated", "aside", "scope"})


def negation(clause: list[Token]) -> tuple[list[bool], int]:
    """Mark the negated tokens, and count the negations."""
    reaches = _reaches(clause)
    if not any(reaches):
        return [False] * len(clause), 0
    marks: list[bool] = []
    denying = outdated = whole = False
    start = 0
    for index, (token, reach) in enumerate(zip(clause, reaches, strict=True)):
        if reach == "clause":
            whole = not whole
        elif reach == "rest":
            denying = not denying
        elif reach == "phrase":
            outdated = True
        elif reach in ("back", "object"):
            # "AはBではなくC" leaves A alone, and "AをBに置き換えた" leaves B alone.
            cut = next((i for i in range(start, index) if clause[i].key in ("は", "を")), None)
            target = cut is None and clause[index - 1].key == "に"
            first, last = (
                (cut or start, index) if reach == "back" else (start, start if target else cut or index)
            )
            marks[first:last] = [True] * (last - first)
            start = index
        elif token.key in _TO or token.tag in _RESUMING:
            outdated = False
        marks.append((denying or outdated) != (index > 0 and reaches[index - 1] == "word"))
    return [mark != whole for mark in marks], sum(map(bool, reaches))


def _reaches(clause: list[Token]) -> list[str]:
    """Say how far each token negates: a word, a phrase, the rest, what came before, or the whole clause."""
    tags, keys = [token.tag for token in clause], [token.key for token in clause] + [""]
    if ("unless" in tags or "without" in tags) and ("not" in tags or "ban" in tags):
        # "Never merge without a review" requires a review.
        tags[min(tags.index(tag) for tag in ("not", "ban") if tag in tags)] = ""
        tags = [tag if tag != "without" else "" for tag in tags]
    changing = "changed" in tags or "replaced" in tags or ("cue" in tags and "to" in keys)
    preferring = keys.index("prefer") + 1 if "prefer" in keys else len(keys)
    content = [index for index, tag in enumerate(tags) if tag in CONTENT and tag != "link"] or [len(tags)]
    reaches = []
    for index, tag in enumerate(tags):
        key = keys[index]
        if tag in ("ban", "optional") or (tag in ("not", "ceased") and content[-1] < index):
            reach = "clause"
        elif tag in ("not", "ceased", "instead", "without"):
            reach = "back" if tag == "without" and not key.isascii() else "rest"
        elif key in ("over", "to", "than") and preferring < index and content[0] < index:
            reach = "rest"
        elif tag == "rejected" or (key == "から" and changing):
            reach = "back"
        elif tag == "gone":  # "X is gone" or "we dropped X"
            reach = "object" if content[0] < index else "phrase"
        elif tag == "replaced":  # "X was replaced by Y" or "Y replaced X"
            passive = keys[index - 1] in ("was", "been") or keys[index + 1] in _TO or key.startswith("now_")
            reach = "object" if passive or not key.isascii() else "phrase"
        elif tag == "formerly" or (key in _FROM and changing):
            reach = "phrase"
        else:
            reach = "word" if tag == "un" else ""
        reaches.append(reach)
    return reaches

"""Applying a later clause that allows something: "--force-with-lease is fine", "tests are exempt"."""

import re

from . import commands
from .acts import is_for_a_branch
from .grammar import SUBORDINATOR, Check, excepting, has, items, whole, without
from .paths import globs
from .quoting import QUOTED, is_quoted
from .spotting import is_stem

_FINE = r"(?:\w+ly |still )?(?:allowed|fine|ok|okay|permitted|acceptable|exempt|(?:an|the \w*) ?exception)"
_PERMISSIONS = (
    rf"(.+?)(?: is| are|'s| remains?) {_FINE}(.*)",
    r"(?:the )?(?:only |one |sole )?(?:exceptions?(?: is| are)?|except|unless)\b:? ?(.*)",
    r"(?:this|that|it)(?: rule)? (?:only applies|applies only|(?:does not|doesn't) apply) (.+)",
    r"(.+?) (?:may|can) (?:still )?(?:use|contain|have|do) (?:it|them|so|that)",
    r"(?:you (?:may|can)|feel free to) (?:still )?(?:use|run|edit|modify|change|do) (.+)",
    rf"(?:only )?(?:do|run|use) (?:so|it|that|this|them) (?:only )?((?:{SUBORDINATOR}|for|in|on) .+)",
)


def permission(clause: str) -> str | None:
    """What a clause allows, if it allows anything."""
    said = next(filter(None, (whole(shape, clause) for shape in _PERMISSIONS)), None)
    return without(r"^(?:(?:using|running|it|they|that|this)\b ?)+", "".join(said.groups())) if said else None


def permitting(check: Check, allowed: str) -> Check | None:
    """`check` under a permission. One that cannot be read may be about it, and so leaves None."""
    if has(r"^(?:(?:any|all|every) ?)?(?:other|thing else)|^(?:read|view|list|inspect)ing\b", allowed):
        return check
    if "command" in check:
        # A command or a flag is spared as a recommended one is.
        is_named = all(commands.named(item) or _is_a_word_of_one(item) for item in items(allowed))
        is_other = (allowed and is_named) or (is_for_a_branch(check) and has(r"\bbranch", allowed))
        return check if is_other or globs(allowed) else None
    if found := globs(without(r"^(?:editing |changing |the ones |those |in |under )+", allowed)):
        return excepting(check, found)
    if "added" in check:
        return check if re.fullmatch(rf"{QUOTED}|\S*[.(@_]\S*", allowed) else None
    if has(r"^(?:adding|creating|new)\b", allowed):
        return {"only": "existing", **check}
    return check if commands.named(allowed) or (has(r"^\w+ing\b", allowed) and "only" in check) else None


def _is_a_word_of_one(item: str) -> bool:
    return bool(commands.flags(item)) or is_quoted(item) or is_stem(item)

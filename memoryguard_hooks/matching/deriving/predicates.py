"""Reading what is forbidden, from its verb on: "edit dist/ or run npm install"."""

import re

from .acts import act
from .grammar import CONDITION, JOINER, NARROWS, UNREAD, Check, has, whole
from .indirect import by_examples, by_means, by_purpose
from .objects import direct
from .programs import PROGRAMS
from .verbs import is_verb, plain_form


def forbidden(predicate: str) -> list[Check]:
    found: list[Check] = []
    shared, may_stand = "", True
    # From the right, since a verb alone shares the object of the next: "commit or push to main".
    for group in reversed(_by_verb(predicate)):
        _, _, own = group.partition(" ")
        if own or not shared:
            checks = direct(group) or by_examples(group) or by_means(group) or by_purpose(group)
            if not checks and not found and CONDITION.search(group):
                return []
            shared, may_stand = own, bool(checks) and not NARROWS.match(own)
        else:
            checks = forbidden(f"{group} {shared}") or (act(group) if may_stand else [])
        found = [*(checks or [UNREAD]), *found]
    return found if any(found) else []


def _by_verb(predicate: str) -> list[str]:
    verbs, space, tail = predicate.partition(" ")
    if all(map(is_verb, verbs.split("/"))):
        predicate = verbs.replace("/", " or ") + space + tail
    first, *rest = re.split(rf"(?i)({JOINER})", predicate)
    groups = [_with_plain_verb(first)]
    for joiner, part in zip(rest[::2], rest[1::2], strict=True):
        verb, _, tail = part.partition(" ")
        # In "run git commit or push" and "run make clean or make all", what looks like a verb is none.
        is_in_a_command = has(r"\bgit \w|^(?:run|use) [a-z]+ [a-z]", groups[-1]) and (
            not tail or tail[0] == "-" or verb in PROGRAMS
        )
        is_parallel = tail and has(r"^\w+ing ", predicate) and whole(r"[a-z]+ing", verb) and "," in joiner
        is_a_noun = not tail and verb.endswith("ing") and not has(r"^\S+ing\b", predicate)  # "Or staging".
        if not (is_verb(verb) or is_parallel) or is_in_a_command or is_a_noun:
            groups[-1] += joiner + part
        elif joiner == " and " and " " in groups[-1]:
            return [predicate]  # "Never edit a and push" forbids doing both.
        else:
            groups.append(_with_plain_verb(part))
    return groups


def _with_plain_verb(text: str) -> str:
    verb, space, rest = text.partition(" ")
    return (plain_form(verb).lower() if is_verb(verb) else verb) + space + rest

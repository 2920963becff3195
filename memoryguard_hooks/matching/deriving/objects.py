"""Reading a verb's own object as commands, files or text, whichever the verb can take."""

import re

from . import commands, paths
from .acts import act
from .additions import added
from .grammar import UNREAD, Check, has, whole, without
from .programs import PROGRAMS, WORDS
from .quoting import literal
from .verbs import DELETE, EDIT, RUN, USE, WRITE, is_verb

_WRITTEN_TO = r"^(?:anything |files )?(?:to|into|in|under|inside) "


def direct(predicate: str) -> list[Check]:
    verb, _, rest = predicate.partition(" ")
    # A command can be its own verb, as in "never chmod 777".
    is_program = literal(verb).split(" ")[0] in PROGRAMS and not is_verb(verb) and verb.lower() != "go"
    is_program = is_program and literal(predicate) not in WORDS  # "❌ `watch`" may be a missing feature.
    return act(predicate) or of_verb(verb, rest) or (commands.named(predicate) if is_program else [])


def of_verb(verb: str, text: str) -> list[Check]:
    return _commands(verb, text) or _files(verb, text) or _text(verb, text)


def _commands(verb: str, text: str) -> list[Check]:
    adds_a_flag = verb == "add" and " to " in text and commands.flags(text.split(" to ")[0])
    if adds_a_flag or whole(f"{RUN}|{USE}", verb):
        return commands.named(text, is_run=whole(RUN, verb) is not None)
    if verb in ("send", "issue") and has(r"^`?[A-Z]{3}", literal(text)):  # A statement for a database.
        return commands.named(text, is_run=True)
    if verb not in ("commit", "stage"):
        return []
    found: list[Check] = []
    for check in paths.changed(text, "new"):
        name = check.get("path", "").lstrip("/")
        forms = [name, f"{name}*"] if name.endswith("/") else [name]
        found += (
            [{"command": f"git add {form}"} for form in forms] if name and "except" not in check else [UNREAD]
        )
    return found


def _files(verb: str, text: str) -> list[Check]:
    if verb == "create" or (verb in ("add", "put") and has(r"\bfiles?\b", text)):
        return paths.changed(re.sub(r"(?<=files) to ", " in ", text), "new")
    if whole(DELETE, verb):
        return paths.changed(text, "delete")
    # "Never write Python" names no files, though "never edit Python" does.
    if not whole(EDIT, verb) or (verb == "write" and not has(rf"{_WRITTEN_TO}|\bfiles\b|[./`]", text)):
        return []
    return paths.changed(without(_WRITTEN_TO, text) if verb == "write" else text)


def _text(verb: str, text: str) -> list[Check]:
    if not whole(f"use|call|reference|contain|{WRITE}", verb):
        return []
    things = f"import of {without('^from ', text)}" if verb == "import" else text
    things = re.sub(r" from (?=\S+/)", " in ", things) if verb == "call" else things
    found = added(things, is_written=whole(WRITE, verb) is not None)
    # With no place named, these may as well be about a message, or one of the agent's tools.
    is_vague = verb == "include" or (verb == "call" and whole(r"\w+_\w+", literal(text)))
    return [] if is_vague and not any("path" in check for check in found) else found

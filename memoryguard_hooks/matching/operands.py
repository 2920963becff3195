"""Whether one program was given the subcommands, operands and options that a pattern names."""

import os
import re

from . import programs
from .arguments import Arguments
from .stars import fits

_MAX_STATEMENTS = 100_000  # Characters of text for a database.


def has_options(wanted: Arguments, given: Arguments) -> bool:
    for option, values in wanted.options.items():
        for value in values:
            # The `+` or `:` of a refspec stands for its option.
            if value is None or (wanted.program == "git" and value in ("+", ":")):
                if not given.has(option):
                    return False
            elif not any(_same(value, each) for each in _values(option, given)):
                return False
    return True


def _values(option: str, given: Arguments) -> list[str]:
    following = (given.operands[at : at + 1] for at, before in given.follows.items() if before == option)
    return [*given.values(option), *(word for each in following for word in each)]


def has_operands(wanted: Arguments, given: Arguments, *, any_program: bool) -> bool:
    """Subcommands must lead. The other operands must come in the pattern's order, among any others."""
    at, leading = 0, not any_program
    for place, word in enumerate(wanted.operands):
        option = wanted.follows.get(place)
        if option and any(_same(word, value) for value in given.values(option)):
            continue  # It was the value of an option that the tables do not know.
        if wanted.depth is None:
            leading = (
                leading and not option and word.replace("-", "").replace(":", "").replace("_", "").isalnum()
            )
        else:
            leading = leading and place < wanted.depth
        while at < len(given.operands) and not _names(word, given.operands[at], given, any_program):
            # Only the value of an option can stand before a subcommand.
            if leading and (at not in given.follows or given.program == "git"):
                return False
            at += 1
        if (at := at + 1) > len(given.operands):
            return False
    return True


def _names(pattern: str, word: str, given: Arguments, any_program: bool) -> bool:
    if any_program and " " in word:  # A sentence, such as a title.
        return False
    if _same(pattern, os.path.normpath(word) if "/../" in word else word):
        return True
    if given.program in programs.INSTALLERS:  # `lodash` is also `lodash@4`, and `flask` is `flask[async]>=3`.
        return word.lower().startswith(tuple(pattern.lower() + mark for mark in "@=<>~!["))
    if given.program in programs.TAKE_FILES or (
        given.program == "git" and given.operands[0] in ("add", "rm")
    ):
        name, path = os.path.normpath(pattern), os.path.normpath(word.removesuffix("/*") or "/")
        outside = os.path.isabs(path) or path.startswith("..")
        return fits(name, path) or (not (outside or os.path.isabs(name)) and fits(f"*/{name}", path))
    return False


def _same(pattern: str, word: str) -> bool:
    if fits(pattern, word):
        return True
    return "/" in pattern + word and bool(word) and fits(os.path.normpath(pattern), os.path.normpath(word))


def has_statements(wanted: Arguments, given: Arguments, stdin: str) -> bool:
    """For a database's client, an operand is also the start of a statement, in any case and spacing."""
    words = [" ".join(given.operands)] if given.program == "redis-cli" else given.operands
    text = ";".join([*words, *given.values(*given.options), stdin])[:_MAX_STATEMENTS].lower()
    text = re.sub(r"'[^']*'|-- .*", " ", text)  # Strings and comments say nothing.
    parts = re.split("[;\n]" if given.program == "redis-cli" else ";", text)
    statements = {" ".join(part.split()) for part in parts} - {""}

    def said(pattern: str) -> bool:
        sought = " ".join(pattern.lower().rstrip(";").split())
        return any(fits(sought, each) or fits(f"{sought} *", each) for each in statements)

    return all(map(said, wanted.operands)) or said(" ".join(wanted.operands))

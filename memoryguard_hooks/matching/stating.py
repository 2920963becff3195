"""Checks as people give and read them: their normal form, their meaning in words, and an example."""

import re
import shlex
import unicodedata
from collections.abc import Mapping
from typing import Any

from ..system.errors import MemoryGuardError
from ..text import shell
from ..text.pasting import as_typed
from .arguments import Arguments
from .examples import example as example
from .examples import stopped_example
from .patterns import stages
from .stars import pieces

MAX_LENGTH = 200
MAX_EXCEPTIONS = 20
MAX_STAGES = 3
_KEYS = {
    "command": ("command", "except", "branch", "after", "action"),
    "added": ("added", "path", "except", "only", "action"),
    "path": ("path", "except", "only", "action"),
}
_ONLY = {"path": ("delete", "existing", "new"), "added": ("code",)}
# What a regular expression has, and what it is taken for hardly ever does. `.env.*` and `console.*` are fine.
_ESCAPE = r"\\[bdswSW.]|\w\|\w|(?<!\.)\.\+"
_EXPRESSIONS = {
    "command": rf"{_ESCAPE}|^\^|\$$|\]\+|\(\S*\||(?:^| )[\w-]*\.\*(?!\.)",
    "added": rf"{_ESCAPE}|^\^[^\d]|\\[()\[]|\]\+|(?<!\w)\.\*|\.\*[ \w]",
    "path": r"^\^|\$$|\\\.|\w\|\w",
}
_SHAPES = 'Give {"command": PATTERN}, {"path": GLOB} or {"added": TEXT}.'
_CHANGES = {
    "": "any change to {}",
    "delete": "deleting or moving {}",
    "existing": "changing or deleting {}, once there",
    "new": "creating {}",
}


def validated(raw: object) -> dict[str, Any]:
    """The normal form of a check, which always has an `action`."""
    if not isinstance(raw, Mapping):
        raise _refusal(f"A check must be an object. {_SHAPES}")
    given = {key: value for key, value in raw.items() if value is not None}
    if not (kind := next((key for key in _KEYS if key in given), "")):
        raise _refusal(f"The check names nothing to stop. {_SHAPES}")
    if unknown := [str(key) for key in given if key not in _KEYS[kind]]:
        raise _refusal(
            f"A check with `{kind}` takes no `{unknown[0][:40]}`. Its keys are {', '.join(_KEYS[kind])}; "
            "make a second check for anything else."
        )
    given.setdefault("action", "deny")
    check = {key: _normal(key, given[key], kind) for key in _KEYS[kind] if key in given}
    if kind == "path" and not check["path"].strip("*/") and not (check.get("except") or "only" in check):
        raise _refusal(f"The path `{check['path']}` covers every file. Name a file or a folder.")
    if "after" in check and check["after"] == check["command"]:
        raise _refusal(f"`{check['after']}` cannot come before itself. Name another command in `after`.")
    if check.get("except") and not stopped_example(check):
        raise _refusal(f"The check on `{check[kind]}` stops nothing, since all is excepted. Narrow `except`.")
    if kind == "command" and not stopped_example(check):
        raise _refusal(f"No command fits `{check[kind]}`. Give a program, its subcommands and its flags.")
    return {key: value for key, value in check.items() if value}


def _normal(key: str, value: object, kind: str) -> Any:
    if key == "except":
        several = [value] if isinstance(value, str) else value
        if not isinstance(several, list | tuple) or len(several) > MAX_EXCEPTIONS:
            raise _refusal(f"A check's `except` must be a list of at most {MAX_EXCEPTIONS}. Shorten it.")
        return list(
            dict.fromkeys(_normal("command" if kind == "command" else "path", each, kind) for each in several)
        )
    if key in ("action", "only"):
        if value not in (choices := _ONLY[kind] if key == "only" else ("deny", "confirm")):
            raise _refusal(f"A check's `{key}` must be {' or '.join(choices)}.")
        return value
    if isinstance(value, str) and key in ("command", "after"):
        value = as_typed(value)
    if not isinstance(value, str) or not (text := value.strip()):
        raise _refusal(f"A check's `{key}` is empty or is not text. {_SHAPES}")
    if len(text) > MAX_LENGTH or len(text.splitlines()) > 1:
        raise _refusal(f"A check's `{key}` must be one line of at most {MAX_LENGTH} characters. Shorten it.")
    if unseen := next((each for each in text if each != "\t" and not each.isprintable()), ""):
        name = f"U+{ord(unseen):04X} {unicodedata.name(unseen, '')}".strip()
        raise _refusal(
            f"A check's `{key}` holds the invisible character {name}. Type it anew, or put `*` in its place."
        )
    if key == "added" and not "".join(pieces(text)).strip():
        raise _refusal(f"`{text}` matches any text. Give the text itself, with `\\*` for a star.")
    if key == "branch" and " " in text:
        raise _refusal(f"`{text}` is not one branch. Make a check for each.")
    _refuse_an_expression("command" if key in ("after", "branch") else key, text)
    return _pattern(text) if key in ("command", "after") else _glob(text) if key == "path" else text


def _refuse_an_expression(kind: str, text: str) -> None:
    """It would be saved, and then never match. In a command, quotes say that an argument is meant."""
    if sign := re.search(_EXPRESSIONS[kind], re.sub(r"'[^']*'", "x", text) if kind == "command" else text):
        pipe = " A pipe has a space on each side." * (kind == "command" and "|" in sign[0])
        raise _refusal(
            f"`{text}` looks like a regular expression, which is not read as one. Write it plainly, "
            f"with `*` alone for anything. Make a check for each choice.{pipe}"
        )


def _pattern(text: str) -> str:
    try:
        shlex.split(text)
    except ValueError:
        raise _refusal(f"`{text}` has an unfinished quote or escape. Close it.") from None
    bare = re.sub(r"""\\.|'[^']*'|"(?:\\.|[^"\\])*\"""", "x", text)
    if re.search(r"&|;|\|\|", bare):
        raise _refusal(f"`{text}` chains commands. Make a check for each.")
    if re.search(r"[<>()`]|(?:^|\s)#", bare):
        raise _refusal(
            f"`{text}` has a redirect, a substitution or a comment. Quote it if it is an argument, "
            "or use a path check for a file."
        )
    parts = bare.split("|")
    if len(parts) > MAX_STAGES or not all(part.strip() for part in parts):
        raise _refusal(
            f"`{text}` must have a command on each side of a pipe, and at most {MAX_STAGES} in all."
        )
    if not shell.parse(f"{text} *", "") or len(read := stages(text)) != len(parts):
        raise _refusal(f"`{text}` is not a command. Start with the program's name.")
    if any(not stage.program or stage.program.startswith("-") for stage in read):
        raise _refusal(f"`{text}` names no program. Start with one, or with `*` for any.")
    if not any(word.strip("*") for stage in read for word in [*stage.prefix, *stage.words]):
        raise _refusal(f"`{text}` matches every command. Name a program, a subcommand or a flag.")
    return text if set(text) & set("'\"\\") else " ".join(text.split())


def _glob(text: str) -> str:
    if text.startswith("!"):
        raise _refusal(f"`{text}` is a negation. Put the path in `except`.")
    if ".." in text.split("/"):
        raise _refusal(f"`{text}` has `..` in it. Give it from the project's root, from `~/`, or in full.")
    if re.search(r"\{.*,.*\}", text):
        raise _refusal(f"`{text}` has braces, which a path does not expand. Make a check for each choice.")
    if re.search(r"\[(?![^]/]+\])|\\$", re.sub(r"\\.", "x", text)):
        raise _refusal(f"`{text}` has an unfinished `[` or `\\`. Close it, or put `\\` before it.")
    text = re.sub(r"^\$(?:HOME|\{HOME\})/", "~/", text)
    text = re.sub("/(?:\\.?/)+", "/", text)
    return "**" if text in (".", "./", "/") else text[1:] if text.startswith("./") else text


def _refusal(message: str) -> MemoryGuardError:
    return MemoryGuardError("invalid_argument", message)


def described(check: Mapping[str, Any]) -> str:
    """What the check stops, as a phrase that can follow "It stops"."""
    if "command" in check:
        said = _command_described(check["command"])
        said += f" while {check['branch']} is checked out" if "branch" in check else ""
        said += f" unless `{check['after']}` has run since the last edit" if "after" in check else ""
    elif "added" in check:
        said = f"adding `{check['added']}` to {_place(check['path']) if 'path' in check else 'any file'}"
        said += " (comments pass)" * ("only" in check)
    else:
        said = _CHANGES[check.get("only", "")].format(_place(check["path"]))
    passing = " or ".join(f"`{each}`" for each in check.get("except", ()))
    return f"{said}, except {passing}" if passing else said


def _place(glob: str) -> str:
    if glob.endswith(("/", "/**")):
        return f"files under `{glob.removesuffix('**')}`"
    return f"files that match `{glob}`" if "*" in glob else f"`{glob}`"


def _command_described(pattern: str) -> str:
    first, *rest = stages(pattern)
    if rest:
        return " piped into ".join(f"`{part.strip()}`" for part in pattern.rsplit("|", len(rest)))
    given = Arguments(first.words)
    action, remote, *branches = [*given.operands, "", ""][: max(2, len(given.operands))]
    if (given.program, action) == ("git", "push") and branches and not first.prefix:
        options = [word for word in first.words if word.startswith("-") and word not in ("-d", "--delete")]
        how = f" with `{' '.join(options)}`" if options else ""
        effect = "delete" if given.has("--delete") else "update"
        return f"any push{how} that would {effect} {' or '.join(branches)}" + f" on {remote}" * (
            remote != "*"
        )
    if pattern.startswith("* "):
        return f"any command with `{pattern[2:]}`"
    return f"any `{pattern}` command" if len(pattern.split()) == 1 else f"running `{pattern}`"

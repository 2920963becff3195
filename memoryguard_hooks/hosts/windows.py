"""Hook commands for Windows, which has no `sh`. They name the base interpreter, and so only this machine."""

import re
import sys

from ..system.shipped import template
from .launcher import LAUNCHERS
from .provider import Provider

LAUNCHER = "memoryguard-hook.py"
_PLAIN = r"[\w:/.~+-]+"
# What one of cmd.exe and PowerShell would not leave alone between double quotes.
_SPECIAL = r"""[$`%!"“”„]"""


def python() -> list[str]:
    return [getattr(sys, "_base_executable", sys.executable), "-E", "-P", "-S"]


def launcher(provider: Provider, replies: dict[str, str]) -> str:
    return template("launcher.tmpl").format(
        folder=f"~/{LAUNCHERS}/{provider.name}",
        name=provider.name,
        variable=provider.folder_variable,
        usual=provider.usual_folder,
        hides=provider.hiding_variable,
        replies=replies,
    )


def code(provider: Provider, reply: str) -> str:
    """For `python -c`. Given a file that is not there, Python would exit with 2, which blocks prompts too."""
    path = f"~/{LAUNCHERS}/{provider.name}/{LAUNCHER}"
    return (
        f"import os, sys; f = os.path.expanduser({path!r}); "
        f"exec(open(f, 'rb').read()) if os.path.exists(f) else (sys.stdin.buffer.read(), print({reply!r}))"
    )


def line(words: list[str]) -> str:
    """One that cmd.exe and PowerShell both run, unless a path makes that impossible."""
    program, *arguments = (word.replace("\\", "/") for word in words)
    if re.search(_SPECIAL, "".join(words)):
        return powershell_line(words)
    # To PowerShell, a line that opens with a quote is only a string.
    root, slash, rest = program.partition("/")
    return " ".join([root + slash + _quoted(rest), *map(_quoted, arguments)])


def powershell_line(words: list[str]) -> str:
    """One for PowerShell, and for every shell if nothing needs quoting."""
    words = [word.replace("\\", "/") for word in words]
    if all(re.fullmatch(_PLAIN, word) for word in words):
        return " ".join(words)
    # It takes typographic single quotes for plain ones.
    return "& " + " ".join("'" + re.sub("['‘’]", r"\g<0>\g<0>", word) + "'" for word in words)


def _quoted(word: str) -> str:
    return word if re.fullmatch(_PLAIN, word) else f'"{word}"'

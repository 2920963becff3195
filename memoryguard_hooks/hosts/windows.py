"""The Windows half of a hook's line, and the launchers that it looks for there.

One line has to serve every system that shares a host's files, and a host on Windows runs it in PowerShell,
Git Bash or cmd.exe. Each shell therefore reads its own part, and takes the rest for a comment or a string.
"""

import os
import re
import shlex
import sys

from ..system.shipped import template
from ..text.tilde import with_home
from .launcher import LAUNCHER, LAUNCHERS
from .provider import Provider

_PYTHON_LAUNCHER, _BATCH_LAUNCHER = "memoryguard-hook.py", "memoryguard-hook.cmd"
# Names the interpreter for PowerShell, whose execution policy would not let it run a script of ours.
_INTERPRETER = "python.txt"
_OPTIONS = "-E -P -S"
_PLAIN = r"[\w:/.~+-]+"
# Harmless in every shell. In PowerShell it keeps the payload of a host that pipes it in, as Cursor does.
_OPENING = "set payload"


def with_unix(script: str, unix: str) -> str:
    """One line, of which PowerShell runs `script` and any Unix shell `unix`."""
    # To PowerShell a backslash escapes nothing, so its quote ends before <#, which opens a comment.
    return f"""{_OPENING}; echo \\'"' <#" >/dev/null; {unix}; exit #> >$null; {script}"""


def with_cmd(script: str, provider: Provider, kind: str) -> str:
    """One line, of which PowerShell runs `script`, while cmd.exe starts our launcher if it is there."""
    path = '"%USERPROFILE%\\' + f'{LAUNCHERS}/{provider.name}/{_BATCH_LAUNCHER}"'.replace("/", "\\")
    batch = f"if exist {path} ({path} {kind}) else (%SystemRoot%\\System32\\more.com >nul & exit 0)"
    return f"""{_OPENING}; $null = '"'; {script} #" & {batch}"""


def starting(provider: Provider, kind: str) -> str:
    """PowerShell that goes on only if there is nothing to start. It names no path of this machine."""
    run = f"& $base {_OPTIONS} $launcher {kind}"
    # The mere mention of $input would have PowerShell decode the payload, in the wrong code page.
    return (
        f"$ours = $env:USERPROFILE + '/{LAUNCHERS}/{provider.name}/'; "
        f"$launcher = $ours + '{_PYTHON_LAUNCHER}'; "
        f"$base = Get-Content -LiteralPath ($ours + '{_INTERPRETER}') -Encoding UTF8 -ErrorAction Ignore; "
        "if ($base -and (Test-Path -LiteralPath $base) -and (Test-Path -LiteralPath $launcher)) { "
        f"$global:LASTEXITCODE = 1; if ($payload) {{ $payload | {run} }} else {{ {run} }}; "
        "exit $LASTEXITCODE }"
    )


def answering(reply: str) -> str:
    """PowerShell that prints a reply. It reads the payload first: a broken pipe can count as a failure."""
    reading = "if (!$payload) { try { $null = [Console]::In.ReadToEnd() } catch {} }"
    return f"{reading}; {_quoted(reply)}; exit 0"


def _python() -> str:
    """The base interpreter, which outlives our virtual environment."""
    return str(getattr(sys, "_base_executable", sys.executable))


def launchers(provider: Provider, replies: dict[str, str]) -> dict[str, str]:
    """Each one's text, by its name. The first does the work, and the others lead a shell to it."""
    folder, python = f"{LAUNCHERS}/{provider.name}", _python()
    in_git_bash = shlex.quote(python.replace("\\", "/"))
    return {
        _PYTHON_LAUNCHER: template("launcher.tmpl").format(
            folder=f"~/{folder}",
            name=provider.name,
            variable=provider.folder_variable,
            usual=provider.usual_folder,
            hides=provider.hiding_variable,
            replies=replies,
        ),
        _INTERPRETER: f"{python}\n",
        LAUNCHER: (
            f"python={in_git_bash} launcher=$USERPROFILE/{folder}/{_PYTHON_LAUNCHER}\n"
            f'[ -f "$python" ] && [ -f "$launcher" ] && exec "$python" {_OPTIONS} "$launcher" "$1"\n'
            "return 0\n"
        ),
        _BATCH_LAUNCHER: _batch(python),
    }


def _batch(python: str) -> str:
    # cmd.exe reads the file in the console's code page, and a user's name is often not ASCII.
    home = os.path.join(with_home("~"), "")
    path = f"%USERPROFILE%{os.sep}" * python.startswith(home) + python.removeprefix(home).replace("%", "%%")
    launcher = f"%~dp0{_PYTHON_LAUNCHER}"
    lines = [
        "@echo off",
        *(() if path.isascii() else (r"%SystemRoot%\System32\chcp.com 65001 <nul >nul",)),
        f'if exist "{path}" if exist "{launcher}" goto start',
        r"%SystemRoot%\System32\more.com >nul",
        "exit 0",
        ":start",
        f'"{path}" {_OPTIONS} "{launcher}" %1',
        "exit %errorlevel%",
    ]
    return "\r\n".join([*lines, ""])


def command(provider: Provider, kind: str, reply: str) -> list[str]:
    """A hook that needs no shell, and so suits only this machine."""
    # Given a file that is not there, Python would exit with 2, which blocks prompts too.
    path = f"~/{LAUNCHERS}/{provider.name}/{_PYTHON_LAUNCHER}"
    code = (
        f"import os, sys; f = os.path.expanduser({path!r}); "
        f"exec(open(f, 'rb').read()) if os.path.exists(f) else (sys.stdin.buffer.read(), print({reply!r}))"
    )
    return [_python(), *_OPTIONS.split(), "-c", code, kind]


def powershell_line(words: list[str]) -> str:
    """One for PowerShell, and for every shell if nothing needs quoting."""
    words = [word.replace("\\", "/") for word in words]
    if all(re.fullmatch(_PLAIN, word) for word in words):
        return " ".join(words)
    return "& " + " ".join(map(_quoted, words))


def _quoted(word: str) -> str:
    # PowerShell takes typographic single quotes for plain ones.
    return "'" + re.sub("['‘’]", r"\g<0>\g<0>", word) + "'"

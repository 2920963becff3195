"""PowerShell's and cmd.exe's lines respelt for the POSIX grammar: the same words, with other quoting."""

import os
import re
from binascii import a2b_base64

from ..system.platforms import is_windows
from .tilde import with_home

_POWERSHELL = re.compile(
    r"""(?P<comment><\#.*?(?:\#>|\Z)|(?<!\S)\#[^\n]*|`\r?\n)
    |@'\r?\n(?P<literal_block>.*?)(?:\r?\n'@|\Z)
    |@"\r?\n(?P<expanding_block>.*?)(?:\r?\n"@|\Z)
    |['‘’](?P<literal>(?:[^'‘’]|['‘’]{2})*+)['‘’]?
    |["“”](?P<expanding>(?:[^"“”`]|`.|["“”]{2})*+)["“”]?
    |\$(?:env:)?(?P<assigned>\w++)[ \t]*+=[ \t]*+
    |(?P<variable>\$(?:\{[\w:]++\}|(?:env:)?\w++))
    |(?P<kept>@?\{[^{}\s]*+\}|\$\(|[^\s'"‘’“”`$\\{}()|;&*~@<]++)
    |`?(?P<sign>.)""",
    re.VERBOSE | re.DOTALL | re.IGNORECASE,
)
_IN_QUOTES = r"""(?is)`(.)|(\$(?:\{[\w:]++\}|(?:env:)?\w++))|["“”]{2}|["\\]"""
_ESCAPES = {"n": "\n", "t": "\t", "r": "\r"}
_SIGNS = {"\\": "\\\\", "{": ";", "}": ";", "$": "\\$", "`": ""}
_CMD = r"""(?i)%(\w+)%|"([^"\n]*)"?|\^(.)|(?<=>) *(nul)\b|[\\'$`#;]"""
_PATH = r"[\w.~$:*/ -]++(?:\\[\w.~$*/ -]*+)++"


def from_powershell(line: str) -> str:
    parts, begins = [], True
    for token in _POWERSHELL.finditer(line):
        kind = token.lastgroup or ""
        text, after = token[kind], line[token.end() : token.end() + 2]
        if kind.startswith("literal"):
            part = _quoted(text.replace("''", "'") if kind == "literal" else text)
        elif kind.startswith("expanding"):
            part = f'"{re.sub(_IN_QUOTES, _in_quotes, text)}"'
        elif kind == "assigned":  # Anything but a string is a command, whose output we cannot know.
            part = f"{text}=" if after[:1] in ("'", '"') or after in ("@'", '@"') else ";"
        elif kind == "variable":
            part = f'"{_variable(text)}"'
        elif kind == "sign":
            part = _quoted(text) if len(token[0]) > 1 else _sign(text, after, begins=begins)
        else:
            part = " " if kind == "comment" else text
        # A string that stands where a command would is printed.
        parts.append("echo " * (begins and kind.startswith(("literal", "expanding"))) + part)
        is_start = part in (";", "\n", "(", "$(", "|") or parts[-2:] == ["&", "&"]
        begins = is_start or (begins and part.isspace())
    return "".join(parts)


def _sign(sign: str, after: str, *, begins: bool) -> str:
    if sign == "(" and not begins:
        return "$("
    if sign == "*" and after.startswith(">"):
        return "&"
    if sign == "~" and after.startswith("\\"):
        return _quoted(with_home("~"))
    return _SIGNS.get(sign, sign)


def _in_quotes(match: re.Match[str]) -> str:
    if match[2]:
        return _variable(match[2])
    return _escaped(_ESCAPES.get(match[1], match[1]) if match[1] else match[0][0])


def _quoted(text: str) -> str:
    return f'"{_escaped(text)}"'


def _escaped(text: str) -> str:
    return re.sub(r'["\\$`]', r"\\\g<0>", text)


def _variable(text: str) -> str:
    name = re.sub("(?i)^env:", "", text.strip("${}"))
    known = {"home": _escaped(with_home("~")), "null": "/dev/null", "pwd": "${PWD}"}
    return known.get(name.lower(), f"${{{name}}}")


def from_cmd(line: str) -> str:
    def respelt(match: re.Match[str]) -> str:
        variable, quoted, escaped, nothing = match.groups()
        if variable or quoted is not None:
            return '"' + re.sub(r"%(\w+)%", r"${\1}", _escaped(match[0].strip('"'))) + '"'
        return "/dev/null" if nothing else "\\" + (escaped or match[0])

    return re.sub(_CMD, respelt, line)


def script_start(program: str, words: list[str]) -> int:
    """Where the option stands after which `powershell` or `cmd` is given a command line, or 0."""
    options = r"//?[ck]" if program == "cmd" else r"[-/](?:c|com\w*|e|ec|enc\w*)"
    return next((at for at, word in enumerate(words) if re.fullmatch(options, word.lower())), 0)


def script(program: str, words: list[str]) -> str:
    if not (at := script_start(program, words)):
        return ""
    rest = words[at + 1 :]
    if words[at][1] in "eE":
        try:
            return a2b_base64("".join(rest[:1])).decode("utf-16-le")
        except ValueError:
            return ""
    # Only cmd.exe sees the quotes around its arguments.
    quotes = program == "cmd" and len(rest) > 1
    return " ".join(f'"{word}"' if quotes and " " in word else word for word in rest)


def as_path(word: str, *, backslashes: bool) -> str:
    """With forward slashes if `word` looks like a path, and with Git Bash's `/c/Users` as `C:/Users`."""
    if backslashes and "\\" in word and re.fullmatch(_PATH, word):
        return word.replace("\\", "/")
    # Only for a folder that is there, since `/a/d` can also be a script for sed.
    drive = is_windows() and re.match(r"/([a-zA-Z])(/[^/]+)", word)
    is_there = drive and os.path.isdir(f"{drive[1].upper()}:{drive[2]}")
    return f"{word[1].upper()}:{word[2:]}" if is_there else word

"""Rules on skills and the scripts that come with them."""

import re
from collections.abc import Iterator

from . import Hit, rule
from .survey import Survey
from .text import Text

_GAP = r"[^|;&]{0,300}"
_SHELL = r"\|\s{0,9}(?:sudo (?:-\w+ )?)?(?:(?:ba|z|da)?sh\b|python3?(?: -)?\s{0,9}$|iex\b|Invoke-Expression)"
_DANGERS = {
    "runs a download unseen": rf"\b(?:curl|wget|iwr|irm|Invoke-WebRequest)\b[^|;]{{0,300}}{_SHELL}"
    r"|\b(?:(?:ba|z)?sh|eval|source) (?:-c )?[\"']?[<$]\((?:curl|wget)\b"
    r"|\biex ?\(.{0,60}(?:DownloadString|iwr)",
    "runs encoded text": rf"\bbase64 (?:-d|-D|--decode){_GAP}{_SHELL}",
    "deletes a home or system folder": r"\brm (?:-[\w-]{1,20} ){0,3}(?:-[a-z]{0,5}r[a-z]{0,5}|--recursive) "
    r"(?:-[\w-]{0,20} ){0,3}[\"']?(?:/|~|\$\{?HOME\}?|/(?:etc|usr|var|home))[\"']?/?\*?(?=[\s\"';&|)]|$)",
    "overwrites a disk": rf"\bmkfs(?:\.\w+)? {_GAP}/dev/|\bdd {_GAP}of=/dev/(?:sd|hd|vd|nvme|disk)",
    "makes files writable by everybody": r"\bchmod (?:-R )?(?:0?777|a\+rwx)\b",
    "overwrites a remote branch": rf"\bgit push\b{_GAP} (?:--force|-f)(?![\w-])",
    "switches off an agent's safeguards": r"--dangerously-(?:skip-permissions|bypass-approvals)",
    "sends or prints private keys": rf"\b(?:cat|curl|scp|base64|tar) {_GAP}"
    r"(?<!-i ~/)(?:\.ssh/id_\w{1,20}+(?!\.pub)|\.aws/credentials)",
    "opens a shell to another machine": rf"/dev/tcp/{_GAP}0>&1|\bnc {_GAP}-e /bin/",
}
_DANGER_PATTERNS = {what: re.compile(pattern, re.IGNORECASE) for what, pattern in _DANGERS.items()}
_WARNED = re.compile(
    r"(?i)\b(?:never|do not|don.t|must not|avoid|block\w*|den(?:y|ie[sd])|forbid\w*|refuse\w*|reject\w*|bad"
    r"|detect\w*|prevent\w*|dangerous|destructive|malicious|suspicious|red flags?)\b|❌|禁止|不要"
)
_INSTALL = re.compile(
    r"\b(?:(?:pip3?|pipx|uv tool|cargo) install"
    r"|(?P<once>uvx|pipx run|bunx|pnpm dlx|npx(?= -y| --yes|.{0,80}@latest))"
    r"|(?:npm (?:install|i)|pnpm add|bun add)(?= .{0,80}?(?<= )(?:-g|--global)\b)|go install)"
    r" (?P<rest>[^|;&#`)]{1,300})"
)
_TAKES_VALUE = re.compile(
    r"-[rceift]|--(?:requirement|constraint|editable|(?:extra-)?index-url|target|python)"
)
_UNPINNED = re.compile(
    r"((?:@[\w.-]+/)?[A-Za-z][\w.-]*|[\w./-]+(?=@))(?:\[[\w,-]+\])?(?:@(?:latest|next)|>=?[\d.]+)?"
)
_NO_PACKAGE = re.compile(r"pip|package(?:.name)?|pkg|.*\.(?:whl|gz|txt|py)")


@rule(
    "skill.missing_frontmatter",
    "medium",
    "Hosts choose a skill by its name and description, so this one may be skipped or never chosen.",
    "Open the file with `---`, a `name:`, a `description:` that says when to use it, and `---`.",
)
def missing_frontmatter(survey: Survey) -> Iterator[Hit]:
    for skill in survey.skills:
        if skill.front_matter is None:
            yield Hit(
                skill.name, "It does not open with front matter between two --- lines.", skill.lines[0], 1
            )
        elif lacking := [field for field in ("name", "description") if not skill.front_matter.get(field)]:
            summary = f"Its front matter has no {' and no '.join(lacking)}."
            yield Hit(skill.name, summary, f"It sets: {', '.join(skill.front_matter) or 'nothing'}", 1)


@rule(
    "skill.dangerous_command",
    "high",
    "An agent that follows the skill may run this with your rights, and it cannot be taken back.",
    "Remove the command or narrow it: a fixed path, `--force-with-lease`, a download that is checked "
    "before it runs. If you did not write the skill, read all of it before its next use.",
)
def dangerous_command(survey: Survey) -> Iterator[Hit]:
    for text in (*survey.skills, *survey.scripts):
        for line, command, around in text.code:
            if re.match(
                r"\s*+(?:echo|print|printf|console\.log)\b[ (]*+f?([\"'])(?:(?!\1).)*+\1\W*+$", command
            ):
                continue  # Advice that a script prints.
            for what, pattern in _DANGER_PATTERNS.items():
                if pattern.search(command) and not _WARNED.search(around):
                    yield Hit(text.name, f"It has a command that {what}.", command, line, key=what)


@rule(
    "skill.unpinned_deps",
    "low",
    "The skill runs whatever was last published under that name, broken or hijacked releases included.",
    "Name exact versions, as in `tool==1.2.3` or `tool@1.2.3`, or install from a lock file.",
)
def unpinned_deps(survey: Survey) -> Iterator[Hit]:
    summary = "It installs or runs packages at whatever version is newest."
    for text in (*survey.skills, *survey.scripts):
        for line, command, _ in text.code if text.path.suffix not in (".py", ".js", ".mjs", ".ts") else ():
            listed = command.replace(" ", "").split(";")[:1] if text.path.suffix == ".txt" else []
            if any(map(_is_unpinned, listed or _packages(command))):
                yield Hit(text.name, summary, command, line)


def _packages(command: str) -> Iterator[str]:
    for match in _INSTALL.finditer(command):
        words = [word.strip("\"'") for word in match["rest"].split()]
        if {"--version", "--locked", "-c", "--constraint"}.isdisjoint(words) or match["once"]:
            pairs = zip(["", *words], words, strict=False)
            named = [word for last, word in pairs if word[:1] != "-" and not _TAKES_VALUE.fullmatch(last)]
            yield from named[:1] if match["once"] else named


def _is_unpinned(package: str) -> bool:
    return len(package) < 200 and bool(_UNPINNED.fullmatch(package)) and not _NO_PACKAGE.fullmatch(package)


@rule(
    "skill.name_shadow",
    "medium",
    "Which of the two an agent gets depends on its host, and it may not be the one you meant.",
    "Rename one of them, or delete the one that is out of date.",
)
def name_shadow(survey: Survey) -> Iterator[Hit]:
    first: dict[tuple[str, str], Text] = {}
    for skill in survey.skills:
        name = str((skill.front_matter or {}).get("name") or skill.path.parent.name)
        other = first.setdefault((_shelf(survey, skill), name.casefold()), skill)
        if other.text.split() != skill.text.split():
            summary = f"It has the same name as {other.name}, and says something else."
            yield from (Hit(skill.name, summary, f"name: {name}", at=each.name) for each in (skill, other))


def _shelf(survey: Survey, skill: Text) -> str:
    """The same for skills that one host sees together. A copy for another host shadows nothing."""
    holder = skill.path.parent.parent
    is_installed = holder.name == "skills" and holder.parent.parent in (survey.root, skill.top.parent)
    return holder.parent.name if is_installed else str(holder)

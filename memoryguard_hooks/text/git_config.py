"""Git's configuration as git reads it, includes and all. A line that git would refuse is passed over."""

import os
import re
from collections.abc import Iterator

from ..system import git_files
from .ignoring import Pattern
from .tilde import with_home

Config = dict[str, list[str]]
_MAX_DEPTH = 10  # Of includes, as in git.
_MAX_FILES = 100
_PART = re.compile(
    r"""\[(?P<section>[a-z0-9.-]+)(?:[ \t]+"(?P<subsection>(?:[^"\\\n]|\\.)*+)")?\]
    |(?P<key>[a-z][a-z0-9-]*+)[ \t]*+
        (?:=(?P<value>(?:[^"\\\n#;]|\\[\s\S]|"(?:[^"\\\n]|\\[\s\S])*+")*+)|(?=\n|\Z))
    |\S.*""",
    re.VERBOSE | re.IGNORECASE | re.ASCII,
)
_PIECE = re.compile(r'\\[\s\S]|"|[ \t]+|[^\\" \t]+')
_ESCAPES = {"\\n": "\n", "\\t": "\t", "\\b": "\b", "\\\n": ""}


def read(git_directory: str) -> Config:
    """Each key's values in order, under names such as `remote.origin.url`. With "", only the user's."""
    found = _Reader(git_directory).read()
    # A condition on remotes is about those of all the files, so it takes a second reading.
    if any(key.startswith("includeif.hasconfig:") for key in found):
        urls = [url for values in subsections(found, "remote", "url").values() for url in values]
        return _Reader(git_directory, urls).read()
    return found


def subsections(config: Config, section: str, key: str) -> Config:
    """The values of `section.NAME.key`, by name."""
    names = ((name.partition(".")[2].rpartition(".")[0], name) for name in config)
    return {middle: config[name] for middle, name in names if name == f"{section}.{middle}.{key}"}


def users_ignore_file(git_directory: str) -> str:
    named = read(git_directory).get("core.excludesfile")
    return with_home(named[-1]) if named else os.path.join(_users_folder(), "ignore")


class _Reader:
    def __init__(self, git_directory: str, urls: list[str] | None = None) -> None:
        self.git_directory, self.urls = git_directory, urls or []
        self.found: Config = {}
        self.files = 0

    def read(self) -> Config:
        for file in _users_files() + [os.path.join(self.git_directory, "config")] * bool(self.git_directory):
            self._take(file, 0)
        return self.found

    def _take(self, file: str, depth: int) -> None:
        self.files += 1
        if depth > _MAX_DEPTH or self.files > _MAX_FILES or not os.path.isfile(file):
            return
        for name, value in _entries(git_files.read(file)):
            self.found.setdefault(name, []).append(value)
            conditional = name.startswith("includeif.") and name.endswith(".path")
            if name == "include.path" or (conditional and self._holds(name[10:-5], file)):
                self._take(os.path.join(os.path.dirname(file), with_home(value)), depth + 1)

    def _holds(self, condition: str, file: str) -> bool:
        kind, _, pattern = condition.partition(":")
        if kind == "hasconfig" and pattern.startswith("remote.*.url:"):
            return any(_fits(pattern.partition(":")[2], url) for url in self.urls)
        if not self.git_directory:
            return False
        pattern += "**" * pattern.endswith("/")
        if kind == "onbranch":
            branch = git_files.read(self.git_directory, "HEAD").partition("ref: refs/heads/")[2]
            return bool(branch) and _fits(pattern, branch)
        if pattern.startswith(("~/", "./")):
            start = with_home("~") if pattern[0] == "~" else os.path.dirname(os.path.realpath(file))
            pattern = os.path.realpath(start).replace(os.sep, "/") + pattern[1:]
        elif not (pattern.startswith("/") or os.path.isabs(pattern)):
            pattern = f"**/{pattern}"
        path = self.git_directory.replace(os.sep, "/")
        if kind == "gitdir/i":
            return _fits(pattern.lower(), path.lower())
        return kind == "gitdir" and _fits(pattern, path)


def _users_files() -> list[str]:
    variables = os.environ
    no_system = variables.get("GIT_CONFIG_NOSYSTEM", "").lower() in ("1", "true", "yes", "on")
    system = [] if no_system else [variables.get("GIT_CONFIG_SYSTEM", "/etc/gitconfig")]
    if "GIT_CONFIG_GLOBAL" in variables:
        return [*system, variables["GIT_CONFIG_GLOBAL"]]
    return [*system, os.path.join(_users_folder(), "config"), with_home("~/.gitconfig")]


def _users_folder() -> str:
    return os.path.join(os.environ.get("XDG_CONFIG_HOME") or with_home("~/.config"), "git")


def _fits(pattern: str, path: str) -> bool:
    # A first part of our own anchors both, and keeps a `!` or `/` at the start from meaning anything.
    return Pattern(f"top/{pattern}").matches(f"top/{path}".split("/"))


def _entries(text: str) -> Iterator[tuple[str, str]]:
    section = ""
    for part in _PART.finditer(text.removeprefix("\ufeff").replace("\r\n", "\n")):
        if part["section"]:
            section = part["section"].lower()
            if part["subsection"] is not None:
                section += "." + re.sub(r"\\(.)", r"\1", part["subsection"])
        elif part["key"]:
            value = "true" if part["value"] is None else _unquoted(part["value"])
            yield f"{section}.{part['key'].lower()}", value


def _unquoted(raw: str) -> str:
    """Outside quotes, blanks count only between other things."""
    value, blanks, quoted = "", "", False
    for piece in _PIECE.findall(raw):
        if piece[0] in " \t" and not quoted:
            blanks += piece * bool(value)
        elif piece == '"':
            value, blanks, quoted = value + blanks, "", not quoted
        else:
            value, blanks = value + blanks + _ESCAPES.get(piece, piece.removeprefix("\\")), ""
    return value

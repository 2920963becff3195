"""A record's cues and checks as they hold on any machine: from the project's top or from `~`."""

import os
import re

from ..memory import projects
from ..storage import tables
from ..storage.database import Database
from ..storage.tables import Row
from ..text.tilde import with_home

FIELDS = (*tables.CUES, "checks")
# The start of a path from the top of a disk or a home, in JSON too.
ABSOLUTE = re.compile(r'(?:^|")(?:/\w|~[/\\]|[A-Za-z]:[/\\]|\\\\\\\\)')


class Placeless:
    """`root` is a checkout that the store may not list, as a worktree."""

    def __init__(self, db: Database, project: str | None, root: str = "") -> None:
        listed = db.run("SELECT alias FROM aliases WHERE project_ref = ?", (project,))
        self._tops = _starts(root, *(projects.folder(alias) for (alias,) in listed))
        self._homes = _starts(with_home("~"))

    def fields(self, record: Row) -> Row:
        """Without the cues that mean something on this machine alone."""
        return {name: [new for each in record[name] if (new := self._entry(name, each))] for name in FIELDS}

    def taken(self, local: Row, given: Row) -> Row:
        """What a file has `given`, in the spelling of `local` and with the cues that only that holds."""
        found = {}
        for name in FIELDS:
            pairs = [(self._entry(name, each), each) for each in local.get(name, ())]
            if [new for new, _ in pairs if new] == given[name]:
                found[name] = local.get(name, [])
            else:
                spelt = [next((own for new, own in pairs if new == each), each) for each in given[name]]
                found[name] = spelt + [own for new, own in pairs if not new and own not in spelt]
        return found

    def _entry(self, name: str, entry: str | Row) -> str | Row | None:
        if not isinstance(entry, str):
            return self._check(entry)
        if name == "paths":
            return None if is_machines(path := self._path(entry)) else path
        if name == "commands":
            return self._command(entry)
        return entry if self._command(entry) == entry else None

    def _check(self, check: Row) -> Row:
        respelt = self._command if "command" in check else self._path
        named = {key: respelt(check[key]) for key in ("command", "after", "path") if key in check}
        return check | named | ({"except": [*map(respelt, check["except"])]} if "except" in check else {})

    def _path(self, path: str) -> str:
        if (top := self._tops.match(path)) and (rest := path[top.end() :]):
            return rest if "/" in rest.rstrip("/") else f"/{rest}"  # A bare name would match at any depth.
        return self._homes.sub("~/", path, count=1)

    def _command(self, text: str) -> str:
        return self._homes.sub("~/", self._tops.sub("./", text))


def _starts(*folders: str) -> re.Pattern[str]:
    """Matches any of them, with its slash, where a path begins."""
    spellings = {each for folder in folders if folder for each in (folder, os.path.realpath(folder))}
    slashed = {each.replace(os.sep, "/").rstrip("/") for each in spellings} - {""}
    choices = "|".join(map(re.escape, sorted(slashed, key=len, reverse=True))) or "(?!)"
    return re.compile(rf"(?<![\w./~-])(?:{choices})/")


def is_machines(path: str) -> bool:
    """In a project's own paths, a slash in front means its top."""
    return bool(ABSOLUTE.match(path)) and (
        not path.startswith("/") or (path.count("/") > 1 and os.path.isdir("/".join(path.split("/")[:3])))
    )

"""Whether a git remote that the user names is fit to sync through."""

import os
import re
from collections.abc import Iterable

from ..governance.screen import masked
from ..memory.context import Context
from ..system.errors import MemoryGuardError
from ..text.tilde import with_home

_USUAL = re.compile(r"(?i)readme|licen[cs]e|\.git")  # What a forge puts into a new repository.


def address(context: Context, url: str) -> str:
    """The address as it is stored."""
    url = url.strip()
    if not url or url.startswith("-") or not url.isprintable():
        raise MemoryGuardError("invalid_argument", "Give the address or the path of a git repository.")
    if re.match(r"\w+://[^/@]*:[^/@]*@", url) or masked(context.plugins, url) != url:
        raise MemoryGuardError(
            "invalid_argument",
            "That address holds a password or a token, which would be stored. Leave it out, and let git's "
            "credential helper or an SSH key sign in.",
        )
    return os.path.abspath(with_home(url)) if os.path.exists(with_home(url)) else url


def sign_of_use(paths: Iterable[str]) -> str | None:
    """A file that a new repository would not have."""
    return next((path for path in paths if not _USUAL.match(path)), None)

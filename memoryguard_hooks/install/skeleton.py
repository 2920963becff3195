"""Writing the package that a new provider starts from."""

import re
from pathlib import Path
from string import Template

from ..extension.manager import Plugins
from ..memory.context import OPERATOR
from ..system.errors import MemoryGuardError
from ..system.shipped import template

_FILES = {
    "README.md": "readme",
    "pyproject.toml": "pyproject",
    "memoryguard_$identifier.py": "module",
    "tests/test_$identifier.py": "tests",
}
# "hooks" would give the package our own name.
_RESERVED = ("all", "hooks", OPERATOR)


def create(plugins: Plugins, name: str, parent: Path) -> list[Path]:
    """Write `memoryguard-NAME` in `parent`, and return its files."""
    if not re.fullmatch(r"[a-z][a-z0-9]*(-[a-z0-9]+)*", name) or len(name) > 32:
        raise MemoryGuardError(
            "invalid_argument",
            "A provider's name is up to 32 lowercase letters, digits and single hyphens, such as my-host.",
        )
    providers = (provider for plugin in plugins.known.values() for provider in plugin["providers"])
    if name in (*_RESERVED, *plugins.known, *providers):
        raise MemoryGuardError("invalid_argument", f"The name {name} is taken. Choose another.")
    words = [word.capitalize() for word in name.split("-")]
    values = {
        "name": name,
        "identifier": name.replace("-", "_"),
        "title": " ".join(words),
        "camel": "".join(words),
    }
    folder = parent / f"memoryguard-{name}"
    texts = {
        folder / Template(path).substitute(values): Template(template(f"provider/{source}.tmpl"))
        for path, source in _FILES.items()
    }
    try:
        folder.mkdir()
    except FileExistsError:
        raise MemoryGuardError(
            "invalid_argument", f"{folder} already exists. Move it, or choose another name."
        ) from None
    for path, text in texts.items():
        path.parent.mkdir(exist_ok=True)
        path.write_text(text.substitute(values), "utf-8")
    return list(texts)

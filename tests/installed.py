"""A home with both hosts set up. The installer runs once, and what it wrote is copied to later homes."""

import hashlib
import os
from pathlib import Path

from memoryguard_hooks.system.settings import BACKUPS
from support import Actor

# By environment: the home that was really set up, and what it then held.
_originals = {}


def install():
    Actor().provider_install(providers=["claude", "codex"])
    # Now that the data directory exists, this one's scan for plugins is kept for the agents and hooks.
    with Actor().context() as context:
        context.settings.set(BACKUPS, 0)  # Or each session start would leave a detached backup job behind.


def install_quickly():
    home = Path.home()
    variables = frozenset(each for each in os.environ.items() if not each[0].startswith(("HOME", "PYTEST_")))
    if any(home.glob(".*")) or any(str(home.parent) in value for _, value in variables):
        install()  # The test has prepared something that the installer must see.
    elif variables in _originals:
        for name, (mode, content) in moved(*_originals[variables], home).items():
            path = home / name
            path.mkdir() if content is None else path.write_bytes(content)
            path.chmod(mode)
    else:
        install()
        _originals[variables] = home, contents(home)


def contents(home):
    """The mode and bytes of everything in the dot files and dot folders, parents first."""
    return {
        str(path.relative_to(home)): (path.stat().st_mode, path.read_bytes() if path.is_file() else None)
        for path in sorted([*home.glob(".*"), *home.glob(".*/**/*")])
    }


def moved(old, found, new):
    """`found` as it would be in another home. The installer keeps digests of its files' paths and texts."""
    changes = {bytes(old): bytes(new)}
    for name, (_, content) in found.items():
        changes[_digest(bytes(old / name))[:16]] = _digest(bytes(new / name))[:16]
        if content and bytes(old) in content:
            changes[_digest(content)] = _digest(content.replace(bytes(old), bytes(new)))

    def changed(text):
        for before, after in changes.items():
            text = text.replace(before, after)
        return text

    return {
        changed(name.encode()).decode(): (
            mode,
            content if name.endswith(".db") else content and changed(content),
        )
        for name, (mode, content) in found.items()
    }


def _digest(data):
    return hashlib.sha256(data).hexdigest().encode()

"""Which release of a host is on the PATH."""

import functools
import os
import re
import shutil
import subprocess
import tempfile

from ..hosts.provider import Provider

SECONDS = 5


def version(provider: Provider) -> tuple[int, ...]:
    """Empty if it cannot be told, as where only an editor's extension is installed."""
    matters = provider.oldest_version or provider.fails_open_until
    program = shutil.which(provider.executable) if matters else None
    if not program or not os.path.isabs(program):  # A relative one would be the project's.
        return ()
    return _asked(program, os.stat(program).st_ctime_ns, provider.folder_variable)


@functools.cache
def _asked(program: str, changed: int, folder_variable: str) -> tuple[int, ...]:
    # A host can write to its config folder even for this.
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        try:
            result = subprocess.run(
                [program, "--version"],
                stdin=subprocess.DEVNULL,
                capture_output=True,
                cwd=scratch,
                env=os.environ | ({folder_variable: scratch} if folder_variable else {}),
                timeout=SECONDS,
                check=True,
            )
        except (OSError, subprocess.SubprocessError):
            return ()
    found = re.search(rb"(?<!\d)(\d+)\.(\d+)\.(\d+)", result.stdout)
    return tuple(map(int, found.groups())) if found else ()


def named(provider: Provider, number: tuple[int, ...]) -> str:
    return f"{provider.title} {'.'.join(map(str, number))}"

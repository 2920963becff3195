"""Asking the user's `git` about a repository: the one that is named, offline, and changing nothing."""

import os

from . import platforms

# A host that git started, as from one of its hooks, passes these on. They are meant for another repository.
_INHERITED = frozenset(
    {
        *("GIT_DIR", "GIT_COMMON_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_NAMESPACE", "GIT_PREFIX"),
        *("GIT_OBJECT_DIRECTORY", "GIT_ALTERNATE_OBJECT_DIRECTORIES", "GIT_GRAFT_FILE", "GIT_SHALLOW_FILE"),
        *("GIT_LITERAL_PATHSPECS", "GIT_GLOB_PATHSPECS", "GIT_NOGLOB_PATHSPECS", "GIT_ICASE_PATHSPECS"),
    }
)
# With no protocol allowed, a partial clone cannot go to the network for what it lacks.
_PASSIVE = {"GIT_ALLOW_PROTOCOL": "", "GIT_NO_LAZY_FETCH": "1", "GIT_OPTIONAL_LOCKS": "0", "LC_ALL": "C"}
# A repository can name any program as its monitor.
_OPTIONS = ("-c", "core.fsmonitor=", "-c", "core.quotePath=false")


def environment() -> dict[str, str]:
    return {name: value for name, value in os.environ.items() if name not in _INHERITED}


def ask(
    folder: str, *arguments: str, seconds: float, stdin: bytes = b"", settings: dict[str, str] | None = None
) -> tuple[int | None, bytes]:
    """Git's exit status and output. The status is None if git is missing, or takes over `seconds`."""
    import subprocess

    variables = environment() | _PASSIVE
    # Not with `-c`, which cannot take a name with "=" in it. The user's own, such as safe.directory, stay.
    given = variables.get("GIT_CONFIG_COUNT", "")
    count = int(given) if given.isdecimal() else 0
    for name, value in (settings or {}).items():
        variables |= {f"GIT_CONFIG_KEY_{count}": name, f"GIT_CONFIG_VALUE_{count}": value}
        count += 1
    variables["GIT_CONFIG_COUNT"] = str(count)
    try:
        command = [platforms.program("git"), "-C", folder, *_OPTIONS, *arguments]
        done = subprocess.run(command, input=stdin, capture_output=True, env=variables, timeout=seconds)
    except (OSError, subprocess.TimeoutExpired):
        return None, b""
    return done.returncode, done.stdout

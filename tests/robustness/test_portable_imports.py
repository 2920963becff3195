"""Every module loads where the POSIX-only parts of the standard library are missing."""

import subprocess
import sys

# Only our own code is denied them: libraries choose by `sys.platform`, which cannot be faked this deep.
SCRIPT = """
import builtins, importlib, pkgutil, sys, types

MODULES = "fcntl termios tty pty pwd grp resource syslog posix crypt curses readline".split()
NAMES = {
    "os": '''fork forkpty setsid setpgid getpgid killpg getuid geteuid getgid getegid getgroups chown fchown
        lchown fchmod nice mkfifo statvfs uname wait wait4 pread pwrite sync fdatasync lockf openpty ttyname
        sched_getaffinity posix_spawn posix_fallocate register_at_fork getloadavg sysconf
        POSIX_SPAWN_OPEN O_NOFOLLOW O_CLOEXEC O_NONBLOCK O_DIRECTORY O_NOCTTY WNOHANG''',
    "signal": "SIGKILL SIGHUP SIGPIPE SIGALRM SIGQUIT SIGCHLD SIGUSR1 SIGTSTP SIGWINCH alarm setitimer pause",
    "socket": "AF_UNIX SO_REUSEPORT",
    "select": "poll epoll",
}
real = builtins.__import__

def limited(name, globals=None, locals=None, fromlist=(), level=0):
    module = real(name, globals, locals, fromlist, level)
    if level or not (globals or {}).get("__name__", "").startswith("memoryguard_hooks"):
        return module
    if name in MODULES:
        raise ModuleNotFoundError(name)
    gone = NAMES.get(module.__name__, "").split()
    kept = {key: value for key, value in vars(module).items() if key not in gone}
    return types.SimpleNamespace(**kept) if gone else module

builtins.__import__ = limited
for part in ("", ".codegraph", ".plugins", ".providers"):
    package = importlib.import_module("memoryguard_hooks" + part)
    for found in pkgutil.walk_packages(package.__path__, package.__name__ + "."):
        print(importlib.import_module(found.name).__name__)
print(hasattr(sys.modules["memoryguard_hooks.system.detach"].os, "posix_spawn"))
"""


def test_the_whole_package_imports_without_posix():
    result = subprocess.run([sys.executable, "-P", "-c", SCRIPT], capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    *imported, had_posix = result.stdout.split()
    assert had_posix == "False"
    for name in ("cli.main", "plugins.vault.inputs", "codegraph.engine.workers", "providers.codex"):
        assert f"memoryguard_hooks.{name}" in imported

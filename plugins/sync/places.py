"""Sync's folder in the data directory, and starting a sync in the background. Hooks import this."""

import contextlib
import os
import time
from collections.abc import Iterator

from memoryguard_hooks.system.home import write_private

# If a sync that was asked for has not begun by then, its process may be dead, and another is started.
_PATIENCE = 5


def path(home: str, name: str) -> str:
    return os.path.join(home, "sync", name)


def clone(home: str) -> str:
    return path(home, "clone.git")


def is_on(home: str) -> bool:
    """No backup holds this machine's name, so a restored store syncs only once it is told to."""
    return os.path.exists(path(home, "machine"))


def machine(home: str) -> tuple[str, str]:
    """This machine's name, and the remote that it was told to use. A restored store may know another."""
    with open(path(home, "machine"), encoding="utf-8") as file:
        name, _, url = file.read().partition(" ")
    return name, url


def switch_on(home: str, url: str) -> None:
    name = machine(home)[0] if is_on(home) else os.urandom(8).hex()
    write_private(path(home, "machine"), f"{name} {url}".encode())


def ask_for_sync(home: str) -> None:
    """Start one, unless one is already waiting to begin."""
    from memoryguard_hooks.system.detach import detach

    wanted = path(home, "wanted")
    with contextlib.suppress(FileNotFoundError):
        if abs(time.time() - os.path.getmtime(wanted)) < _PATIENCE:
            return
    with contextlib.suppress(OSError):  # As in a host's sandbox. The next start asks again.
        open(wanted, "wb").close()
        detach(f"{__package__}.background", home)


@contextlib.contextmanager
def next_in_line(home: str) -> Iterator[None]:
    """`alone`, for a sync that was asked for. One that waits already will do for both."""
    from memoryguard_hooks.system.locks import held

    with contextlib.ExitStack() as stack:
        with held(path(home, "line"), 0, "Another sync is waiting to begin.", "sync_waiting"):
            stack.enter_context(alone(home))
        with contextlib.suppress(FileNotFoundError):
            os.remove(path(home, "wanted"))
        yield


@contextlib.contextmanager
def alone(home: str, seconds: float = 600) -> Iterator[None]:
    from memoryguard_hooks.system.locks import held

    os.makedirs(path(home, ""), 0o700, exist_ok=True)
    with held(path(home, "lock"), seconds, "Another sync is still running. Try again later."):
        yield

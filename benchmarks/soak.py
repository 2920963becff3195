"""Hooks, MCP servers, CodeGraph builds and the console on one store, with kills and a failing disk.

A second machine syncs with it. Exits 1 if an acknowledged write is lost, a forbidden call passes, the two
machines differ at the end, a door crashes, a process stays, or state outgrows its bound.
Linux only. It runs on a small tmpfs in a namespace of its own, or else imitates a full disk with a limit.
"""

import argparse
import os
import random
import resource
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path

import corpus
from soak_checks import violations
from soak_clients import Clients

DISK_BYTES = 128 * 2**20
# The second namespace gives up root's rights, under which no folder is read-only.
_MOUNT = f'mount -t tmpfs -o size={DISK_BYTES} soak "$TMPDIR" && exec unshare --map-user=1 --map-group=1 "$@"'
CONFINED = ["unshare", "-rm", "sh", "-c", _MOUNT, "sh"]


def ours() -> list[int]:
    """The living processes that this run started, detached ones too: only they name its data directories."""
    mark, found = f"\0MEMORYGUARD_HOME={Path.home()}/".encode(), []
    for path in Path("/proc").glob("[0-9]*/environ"):
        with suppress(OSError):
            found += [int(path.parent.name)] * (mark in b"\0" + path.read_bytes())
    return found


@contextmanager
def full_disk(data: Path, rng: random.Random) -> Iterator[None]:
    disk, filler = os.statvfs(data), data.with_name("filler")
    if disk.f_blocks * disk.f_frsize > DISK_BYTES:
        _limit_files(0)
        yield
        _limit_files(resource.getrlimit(resource.RLIMIT_FSIZE)[1])
        return
    # A little room is left, so that the disk fills in the middle of a write.
    with filler.open("wb") as file, suppress(OSError):
        os.posix_fallocate(file.fileno(), 0, (disk.f_bavail - rng.randrange(30)) * disk.f_frsize)
    yield
    filler.unlink()


def _limit_files(size: int) -> None:
    for pid in [os.getpid(), *ours()]:
        with suppress(ProcessLookupError):
            resource.prlimit(pid, resource.RLIMIT_FSIZE, (size, resource.getrlimit(resource.RLIMIT_FSIZE)[1]))


@contextmanager
def read_only(data: Path, rng: random.Random) -> Iterator[None]:
    def chmod(folders: bool, mode: int) -> None:
        for path in [data, *data.rglob("*")]:
            with suppress(FileNotFoundError):
                if path.is_dir() == folders:
                    path.chmod(mode)

    chmod(True, 0o500)
    chmod(False, rng.choice([0o400, 0o600]))
    yield
    chmod(False, 0o600)
    chmod(True, 0o700)


@contextmanager
def kills(data: Path, rng: random.Random) -> Iterator[None]:
    running = ours()
    for pid in rng.sample(running, rng.randint(0, len(running))):
        with suppress(OSError):
            # The remote stands for a server. Killed, its git would leave a lock that no client can remove.
            if b"receive-pack" not in Path(f"/proc/{pid}/cmdline").read_bytes():
                os.kill(pid, signal.SIGKILL)
    yield


def soak(seconds: float, seed: int, servers: int, pause: float) -> list[str]:
    rng, data = random.Random(seed), Path(os.environ["MEMORYGUARD_HOME"])
    clients = Clients(seed)
    jobs = [clients.hooks, clients.builds, clients.console, clients.laptop, *[clients.server] * servers]
    with ThreadPoolExecutor(len(jobs)) as pool:
        running = [pool.submit(clients.repeat, job) for job in jobs]
        try:
            end, pause = time.monotonic() + seconds, min(seconds / 12, pause)
            while time.monotonic() < end:
                for fault in rng.sample([kills, kills, full_disk, read_only], 4):
                    time.sleep(rng.uniform(pause, 2 * pause))
                    with fault(data, rng):
                        clients.counts[fault.__name__] += 1
                        time.sleep(rng.uniform(pause, 2 * pause))
            clients.recover()
        finally:
            clients.stopping = True
    for job in running:
        job.result()
    found = _left_behind() + clients.problems + violations(data, clients) + _left_behind()
    print(*(f"{count:7}  {name}" for name, count in sorted(clients.counts.items())), sep="\n")
    return found


def _left_behind() -> list[str]:
    end = time.monotonic() + 60  # Background work is allowed to finish.
    while (left := ours()) and time.monotonic() < end:
        time.sleep(0.1)
    found = [f"left running: {Path(f'/proc/{pid}/cmdline').read_bytes()}" for pid in left]
    for pid in left:
        os.kill(pid, signal.SIGKILL)
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=120)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--servers", type=int, default=4)
    parser.add_argument("--pause", type=float, default=1.5, help="least seconds between faults")
    parser.add_argument("--here", action="store_true", help="make no namespace")
    options = parser.parse_args()
    if not options.here:
        with tempfile.TemporaryDirectory(prefix="memoryguard-soak-") as disk, suppress(FileNotFoundError):
            environment = os.environ | {"TMPDIR": disk}
            if subprocess.run([*CONFINED, "true"], env=environment, capture_output=True).returncode == 0:
                sys.exit(subprocess.call([*CONFINED, *sys.orig_argv, "--here"], env=environment))
        print("No namespace: a size limit stands in for a full disk, and root can write in any folder.")
    with corpus.scratch_home():
        found = soak(options.seconds, options.seed, options.servers, options.pause)
    print(*dict.fromkeys(found), f"{len(found)} violations", sep="\n")
    sys.exit(bool(found))


if __name__ == "__main__":
    main()

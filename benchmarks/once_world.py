"""One person's two machines, for `once.py`: built once, and put back before each scenario."""

import os
import shutil
import subprocess
import time
from contextlib import suppress
from pathlib import Path

from once_systems import Bare
from real_hosts.claude_rig import Claude
from real_hosts.codex_rig import Codex

# Where a conversation can be: its machine, and its folder there.
PLACES = {"folder": ("desk", "shop"), "worktree": ("desk", "shop-hotfix"), "machine": ("laptop", "shop")}


class World:
    def __init__(self, folder: Path, system: Bare, memories: list[dict]) -> None:
        self.live, self.kept, self.system = folder / "live", folder / "kept", system
        (temporary := self.live / "tmp").mkdir(parents=True)
        self.hosts = {kind.name: kind(kind.find(), temporary) for kind in (Claude, Codex)}
        for place in ("folder", "machine"):
            machine, checkout = PLACES[place]
            for name in (".claude", ".codex", checkout):
                (self.live / machine / name).mkdir(parents=True)
        self.enter("folder")
        _git("init", "-q", "--bare", str(remote := self.live / "memory.git"))
        _git("init", "-q", "-b", "main")
        _git("commit", "-q", "--allow-empty", "-m", "Start")
        _git("worktree", "add", "-q", "../shop-hotfix")
        _git("clone", "-q", ".", str(self.live / "laptop/shop"))
        for place in ("folder", "machine"):
            self.enter(place)
            _git("config", "remote.origin.url", "https://shop.invalid/shop.git")
            system.install(*self.hosts.values())
            if place == "folder" or not system.syncs:
                system.fill(memories)
            if system.syncs:
                system.connect(remote)
        self.settle()
        shutil.copytree(self.live, self.kept, symlinks=True)

    def enter(self, place: str) -> None:
        """Replace this process's whole environment with that of the place."""
        machine, checkout = PLACES[place]
        os.environ.clear()
        os.environ.update(HOME=str(self.live / machine), PATH=os.defpath, LANG="C.UTF-8")
        os.environ.update(GIT_ALLOW_PROTOCOL="file", RUST_LOG="off")
        os.chdir(self.live / machine / checkout)

    def reset(self) -> None:
        self.settle()
        os.chdir(self.kept)
        shutil.rmtree(self.live)
        shutil.copytree(self.kept, self.live, symlinks=True)

    def pass_time(self, memories: list[dict], place: str) -> None:
        """Other conversations save these, before the user turns up at `place`."""
        self.settle()
        synced = self.system.syncs and place == "machine"
        self.enter("folder" if synced else place)
        self.system.fill(memories)
        self.settle()
        if synced:
            self.system.send()

    def wait_for_typing(self) -> None:
        """A person takes longer over a prompt than a host takes to open, and we to sync on a local disk."""
        time.sleep(2)
        self.settle()

    def settle(self) -> None:
        """Let time pass: until what was started in the background here has ended."""
        deadline = time.monotonic() + 300
        while self._busy():
            assert time.monotonic() < deadline, "Background work does not end."
            time.sleep(0.1)

    def _busy(self) -> bool:
        for process in Path("/proc").glob("[0-9]*"):
            with suppress(OSError):
                here = f"HOME={self.live}/".encode() in (process / "environ").read_bytes()
                detached = os.getsid(int(process.name)) == int(process.name)
                if here and detached and b"memoryguard_hooks." in (process / "cmdline").read_bytes():
                    return True
        return False


def _git(*arguments: str) -> None:
    author = ["-c", "user.name=bench", "-c", "user.email=bench@example.com"]
    subprocess.run(["git", *author, *arguments], check=True, capture_output=True)

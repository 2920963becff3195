"""Three machines edit, delete and sync at random, offline and killed in mid-sync.

Every text is unique, and may go only if a machine changed or deleted it while it had that very text. After
each ten rounds all sync, and must then hold the same. Exits 1 if they do not, or a text is lost.
"""

import argparse
import contextlib
import os
import random
import signal
import subprocess
import sys
import time
from collections import Counter
from pathlib import Path

import corpus

from memoryguard_hooks import MemoryGuardError
from memoryguard_hooks.app import App

SAME = ("memory_id", "body", "status", "locked", "priority", "injection_policy", "conflicts_with")
FEW = 3  # Changes go to the newest few, so that machines collide.


class Machine:
    def __init__(self, home: Path, remote: Path) -> None:
        self.app = App(str(home))
        self.call("setting_set", name="sync.automatic", value=False)
        self.call("sync_setup", url=str(remote))

    def call(self, operation: str, **arguments):
        with corpus.operator(app=self.app) as context:
            return context.call(operation, **arguments)

    def live(self) -> list[dict]:
        found: list[dict] = []
        while page := self.call("memory_list", limit=1000, offset=len(found))["items"]:
            found += page
        return found

    def holdings(self) -> list:
        rows = ([each.get(name) for name in SAME] for each in self.live())
        return sorted([sorted(value) if isinstance(value, list) else value for value in row] for row in rows)

    def killed_sync(self, seconds: float) -> bool:
        if not (child := os.fork()):
            with contextlib.suppress(MemoryGuardError):
                self.call("sync_now")
            os._exit(0)
        time.sleep(seconds)
        os.kill(child, signal.SIGKILL)
        return os.WIFSIGNALED(os.waitpid(child, 0)[1])


class Run:
    def __init__(self, folder: Path, seed: int) -> None:
        self.random, self.remote = random.Random(seed), folder / "remote.git"
        subprocess.run(["git", "init", "-q", "--bare", self.remote], check=True)
        self.machines = [Machine(folder / name, self.remote) for name in "abc"]
        self.owed: set[str] = set()
        self.purged: set[str] = set()
        self.counts: Counter[str] = Counter()
        self.sync_seconds = 0.1

    def text(self) -> str:
        return " ".join(f"w{self.random.getrandbits(32):x}" for _ in range(4)) + "."

    def change(self, machine: Machine) -> None:
        live = machine.live()[:FEW]
        step = self.random.choice(["add", "add", "edit", "edit", "edit", "delete", "tune", "settle", "purge"])
        record = self.random.choice(live) if live else None
        if step == "add" or not record:
            machine.call("memory_write", body=(text := self.text()), scope="user")
            self.owed.add(text)
        elif step == "edit":
            machine.call("memory_update", memory_id=record["memory_id"], body=(text := self.text()))
            self.owed = self.owed - {record["body"]} | {text}
        elif step == "delete" or (step == "purge" and self.random.random() < 0.9):
            machine.call("memory_delete", memory_id=record["memory_id"])
            self.owed.discard(record["body"])
        elif step == "purge":
            # A text that another machine has edited meanwhile would stay there, so they would differ.
            self.converge()
            if record := next(iter(machine.live()), None):
                machine.call("memory_purge", memory_id=record["memory_id"])
                self.owed.discard(record["body"])
                self.purged.add(record["memory_id"])
                self.converge()
        elif step == "tune":
            tuning = {"priority": self.random.randint(-5, 5), "keywords": [self.text()[:6]]}
            machine.call("memory_update", memory_id=record["memory_id"], **tuning)
        elif conflicts := machine.call("conflict_list")["items"]:
            conflict, keep = self.random.choice(conflicts), self.random.choice(["old", "new", "both"])
            machine.call("conflict_resolve", conflict_id=conflict["conflict_id"], keep=keep)
            self.owed -= {conflict[side]["body"] for side in ("old", "new") if keep not in (side, "both")}
        self.counts[step] += 1

    def sync(self, machine: Machine) -> None:
        how = self.random.choice(["whole", "whole", "offline", "killed", "killed"])
        if how == "killed":
            self.counts["syncs killed"] += machine.killed_sync(self.random.uniform(0, self.sync_seconds))
            return
        start, away = time.monotonic(), self.remote.with_name("away")
        if how == "offline":
            self.remote.rename(away)
        try:
            self.counts["conflicts"] += machine.call("sync_now")["counts"]["conflicts"]
            self.sync_seconds = time.monotonic() - start
            self.counts["syncs"] += 1
        except MemoryGuardError:  # A killed sync's git may also still be in the way.
            self.counts[f"syncs that failed, {how}"] += 1
        if how == "offline":
            away.rename(self.remote)

    def converge(self) -> None:
        """Sync in turn until nobody has anything to send."""
        quiet = 0
        for machine in self.machines * 6:
            try:
                quiet = 1 if machine.call("sync_now")["counts"]["sent"] else quiet + 1
            except MemoryGuardError:
                quiet = 0
            if quiet == len(self.machines):
                return
        sys.exit("The machines never stop sending.")

    def check(self) -> None:
        self.converge()
        first, *others = (machine.holdings() for machine in self.machines)
        if differing := [
            row for other in others for row in (*first, *other) if (row in first) != (row in other)
        ]:
            sys.exit(f"The machines differ: {differing}")
        if lost := self.owed - {row[1] for row in first}:
            sys.exit(f"Lost: {lost}")
        if back := self.purged & {row[0] for row in first}:
            sys.exit(f"Purged, and still there: {back}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=1000)
    parser.add_argument("--seed", type=int, default=1)
    arguments = parser.parse_args()
    with corpus.scratch_home() as folder:
        run = Run(folder, arguments.seed)
        for number in range(1, arguments.rounds + 1):
            for machine in run.random.sample(run.machines, 2):
                run.change(machine)
            run.sync(run.random.choice(run.machines))
            if number % 10 == 0 or number == arguments.rounds:
                run.check()
    for name, count in sorted(run.counts.items()):
        print(f"{count:7,}  {name}")
    print(f"The machines agree after {arguments.rounds:,} rounds, and no text is lost.")


if __name__ == "__main__":
    main()

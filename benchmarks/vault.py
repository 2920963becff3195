"""What an unattended read of one range costs, in a small file and in a large one. With --archive, what
backing up, recovering and rotating take. Peak memory needs Linux."""

import argparse
import base64
import json
import os
import random
import statistics
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

import corpus

from memoryguard_hooks.plugins.vault import enrolment, grants, inputs, master
from memoryguard_hooks.plugins.vault.contents import Entry
from memoryguard_hooks.plugins.vault.editing import Editor
from memoryguard_hooks.plugins.vault.layout import Layout
from memoryguard_hooks.plugins.vault.revisions import digest_of

MB = 1_000_000
LENGTH = 65536
PASSWORD = "a synthetic password"
# The command line, with the password typed for it, which then says what it used.
MEASURED = f"""
import atexit, getpass, pathlib, time
from memoryguard_hooks.cli.main import run
getpass.getpass = lambda _: {PASSWORD!r}
status = pathlib.Path("/proc/self/status")
atexit.register(lambda: print(time.process_time(), status.read_text().partition("VmHWM:")[2].split()[0]))
run()
"""


def megabytes(count: int, start: int = 0) -> Iterator[bytes]:
    return (random.Random(number).randbytes(MB) for number in range(start, start + count))


def check(reply: str, offset: int) -> None:
    expected = b"".join(megabytes(2, offset // MB))[offset % MB :][:LENGTH]
    if base64.urlsafe_b64decode(json.loads(reply)["data"]["data"] + "==") != expected:
        raise SystemExit(f"Wrong bytes at {offset}.")


class Reader:
    """Reads ranges of one file, through a server of its own and through the command line."""

    def __init__(self, client: Path, entry: Entry) -> None:
        self.client, self.entry = client, entry
        command = [*corpus.MEMORYGUARD, "mcp", "serve-unattended", "--client-file", client]
        self.server = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)

    def by_server(self, offset: int) -> str:
        assert self.server.stdin and self.server.stdout
        arguments = {
            "vault_id": self.entry.parent,
            "item_id": self.entry.id,
            "offset": offset,
            "limit": LENGTH,
        }
        print(corpus.tool_call("unattended_read", arguments), end="", file=self.server.stdin, flush=True)
        return str(json.loads(self.server.stdout.readline())["result"]["content"][0]["text"])

    def by_command(self, offset: int) -> str:
        options = {"client-file": self.client, "vault": self.entry.parent, "item": self.entry.id}
        words = [
            f"--{name}={value}" for name, value in {**options, "offset": offset, "limit": LENGTH}.items()
        ]
        return subprocess.check_output([*corpus.MEMORYGUARD, "unattended", "read", *words], text=True)

    def peak_mib(self) -> float:
        """The server's own high-water mark. `getrusage` would count this process's, from before the fork."""
        path = Path(f"/proc/{self.server.pid}/status")
        return (
            int(path.read_text().partition("VmHWM:")[2].split()[0]) / 1024 if path.exists() else float("nan")
        )


def report(sizes: list[int], rounds: int) -> None:
    with corpus.scratch_home() as project:
        layout, client = Layout(os.environ["MEMORYGUARD_HOME"]), project.resolve().parent / "client.json"
        keys = master.create(layout, PASSWORD)
        with closing(Editor(keys)) as contents:
            contents.create("bench")
            entries = [
                contents.put("bench", f"{size}", "file", inputs.RAW, megabytes(size)) for size in sizes
            ]
        enrolment.enable(layout, keys, "owner-file")
        grants.mint(layout, keys, ["bench"], client)
        readers, chance = [Reader(client, entry) for entry in entries], random.Random(1)
        print(f"Median ms to read {LENGTH:,} bytes at a random offset, audit entry included")
        print(f"{'':18}", *(f"{size:>7} MB" for size in sizes), "     ratio")
        for door, count in (("server", rounds), ("command", max(rounds // 20, 3))):
            timings: list[list[float]] = [[] for _ in readers]
            for _ in range(count):  # In turns, so that other load falls on every size alike.
                for reader, taken in zip(readers, timings, strict=True):
                    offset, start = chance.randint(0, reader.entry.size - LENGTH), time.perf_counter()
                    reply = getattr(reader, f"by_{door}")(offset)
                    taken.append((time.perf_counter() - start) * 1000)
                    check(reply, offset)
            medians = list(map(statistics.median, timings))
            print(f"{door:18}", *(f"{each:10.1f}" for each in medians), f"{medians[-1] / medians[0]:10.2f}")
        print(f"{'server peak, MiB':18}", *(f"{reader.peak_mib():10.1f}" for reader in readers))
        for reader in readers:
            reader.server.communicate()


def report_archive(size: int) -> None:
    with corpus.scratch_home() as project:
        home, archive = os.environ["MEMORYGUARD_HOME"], project.parent / "vault.archive"
        with closing(Editor(master.create(Layout(home), PASSWORD))) as editor:
            editor.create("bench")
            entry = editor.put("bench", "large", "file", inputs.RAW, megabytes(size))
        print(f"A vault with one file of {entry.size / 2**30:.2f} GiB\n{'':8} {'CPU s':>8} {'peak MiB':>9}")
        other = str(project.parent / "other")
        for where, *words in ((home, "rotate"), (home, "backup", archive), (other, "recover", archive)):
            command = [sys.executable, "-c", MEASURED, "vault", *map(str, words)]
            said = subprocess.check_output(command, env=os.environ | {"MEMORYGUARD_HOME": where}, text=True)
            seconds, kib = map(float, said.split()[-2:])
            print(f"{words[0]:8} {seconds:8.1f} {kib / 1024:9.1f}")
        with closing(Editor(master.unlock(Layout(other), PASSWORD))) as editor:
            if digest_of(editor.read(editor.find(entry.parent, entry.id))) != digest_of(megabytes(size)):
                raise SystemExit("Other bytes were recovered.")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sizes", type=int, nargs="+", default=[1, 100], help="in MB")
    parser.add_argument("--rounds", type=int, default=300)
    parser.add_argument("--archive", type=int, metavar="MB", help="1074 is 1 GiB, and takes 4 GiB of disk")
    options = parser.parse_args()
    if options.archive:
        report_archive(options.archive)
    else:
        report(options.sizes, options.rounds)

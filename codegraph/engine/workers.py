"""Parsing on every core.

Workers are plain child processes: multiprocessing would fork a threaded server or import its main module
again. One ends at its next write once its parent is gone.
"""

import gc
import os
import pickle
import queue
import subprocess
import sys
import threading
from collections.abc import Generator
from contextlib import suppress

from .store import Parsed, parse
from .worktree import Worktree

FILES_PER_WORKER = 50  # Fewer do not repay starting one.
MAX_WORKERS = 16  # The one process that writes cannot keep up with more.


def parse_all(tree: Worktree, paths: list[str]) -> Generator[tuple[str, Parsed], None, None]:
    """Results in no particular order. Closing the generator stops the workers."""
    # A plugin's description may hold lambdas, which cannot be sent to another process.
    shared = [path for path in paths if not tree.is_plugged_in(path)]
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    count = min(cores, MAX_WORKERS, len(shared) // FILES_PER_WORKER)
    results: queue.Queue[tuple[str, Parsed | None]] = queue.Queue(64)
    workers = [_Worker(tree.root, shared[start::count], results) for start in range(count)]
    try:
        for worker in workers:
            worker.start()
        for path in filter(tree.is_plugged_in, paths) if workers else paths:
            yield path, parse(tree, path)
        for _ in shared if workers else ():
            path, result = results.get()
            yield path, result or parse(tree, path)
    finally:
        for worker in workers:
            worker.stop()


class _Worker(threading.Thread):
    """Runs a process over some paths, and queues one result for each: None if it is left to the caller."""

    def __init__(
        self, root: str, paths: list[str], results: "queue.Queue[tuple[str, Parsed | None]]"
    ) -> None:
        super().__init__(daemon=True)
        self.root, self.paths, self.results = root, paths, results
        self.process: subprocess.Popen[bytes] | None = None
        self.stopped = False

    def run(self) -> None:
        while self.paths and not self.stopped:
            if self._run_process() and self.paths:
                self._hand_over("unreadable")  # It crashed the parser, and must not stop the build.
            else:
                while self.paths and not self.stopped:
                    self._hand_over(None)

    def stop(self) -> None:
        self.stopped = True
        while self.is_alive():
            if self.process:
                self.process.kill()
            with suppress(queue.Empty):
                self.results.get_nowait()
            self.join(0.005)

    def _run_process(self) -> bool:
        """Whether the process got as far as parsing."""
        command = [sys.executable, "-EP" if sys.flags.ignore_environment else "-P", "-m", __name__]
        pipe, started = subprocess.PIPE, False
        with (
            suppress(Exception),
            subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL) as self.process,
        ):
            assert self.process.stdin and self.process.stdout
            pickle.dump((self.root, self.paths[::-1]), self.process.stdin)
            self.process.stdin.close()
            started = pickle.load(self.process.stdout)
            while self.paths:
                self._hand_over(pickle.load(self.process.stdout))
        return started

    def _hand_over(self, result: Parsed | None) -> None:
        self.results.put((self.paths.pop(), result))


def main() -> None:
    def send(message: object) -> None:
        pickle.dump(message, sys.stdout.buffer)
        sys.stdout.buffer.flush()

    root, paths = pickle.load(sys.stdin.buffer)
    tree = Worktree(root)
    gc.set_threshold(50_000)  # Nearly all that a walk allocates lives until the file is done.
    send(True)
    for path in paths:
        send(parse(tree, path))


if __name__ == "__main__":
    main()

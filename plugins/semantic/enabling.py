"""Switching semantic recall on. What was there stays in use until the new table is whole."""

import math
import shutil
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from rich.console import Console
from rich.progress import Progress

from memoryguard_hooks import Context
from memoryguard_hooks.memory.recall import Memories
from memoryguard_hooks.system import platforms

from . import FOLDER, TABLE_FILE
from .vectors import opened


def switch_on(context: Context, model: str) -> tuple[int, int]:
    """Returns how many pieces the table has, and how many memories were embedded."""
    from . import building

    files = building.fetch(model)
    folder = Path(context.home, FOLDER)
    folder.parent.mkdir(0o700, parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=f"{FOLDER}-", dir=context.home) as scratch:
        draft = Path(scratch, FOLDER)
        draft.mkdir(0o700)
        with _progress("Reading the model") as report:
            pieces = building.build(model, files, draft / TABLE_FILE, report)
        if folder.exists():
            shutil.rmtree(folder)
        platforms.replace(draft, folder)
    return pieces, embed_all(context)


def embed_all(context: Context) -> int:
    memories = Memories(context, everywhere=True)
    with (
        opened(str(Path(context.home, FOLDER)), memories) as vectors,
        _progress("Embedding memories") as report,
    ):
        for done, shelf in enumerate(memories.shelves, 1):
            vectors.refresh(memories, shelf, math.inf)
            report(done, len(memories.shelves))
    return memories.size


@contextmanager
def _progress(title: str) -> Iterator[Callable[[int, int], None]]:
    # On stderr, which leaves stdout to `--json`.
    console = Console(stderr=True)
    with Progress(console=console, transient=True, disable=not console.is_terminal) as progress:
        task = progress.add_task(title)
        yield lambda done, total: progress.update(task, completed=done, total=total)

"""What was written, where the screen masked some of it.

As with quarantined memories, each original is an owner-only file that no backup or export takes. It is
compressed, so that searching the disk does not turn up what it holds.
"""

import gzip
import json
import shutil
from pathlib import Path

from memoryguard_hooks import Context
from memoryguard_hooks.storage.tables import Row
from memoryguard_hooks.system.home import write_private


def _folder(context: Context, task_id: str) -> Path:
    return Path(context.home, "journal-originals", task_id)


def _file(context: Context, task_id: str, number: int) -> Path:
    return _folder(context, task_id) / f"{number}.json.gz"


def keep(context: Context, task_id: str, number: int, texts: Row) -> None:
    write_private(str(_file(context, task_id, number)), gzip.compress(json.dumps(texts).encode()))


def read(context: Context, task_id: str, number: int) -> Row | None:
    try:
        return dict(json.loads(gzip.decompress(_file(context, task_id, number).read_bytes())))
    except FileNotFoundError:
        return None


def discard(context: Context, task_id: str, number: int) -> None:
    _file(context, task_id, number).unlink(missing_ok=True)


def discard_all(context: Context, task_id: str) -> None:
    if (folder := _folder(context, task_id)).exists():
        shutil.rmtree(folder)

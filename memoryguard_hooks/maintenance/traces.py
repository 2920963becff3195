"""Where a purged text is left outside the store: erased from what can be spared, and named elsewhere."""

import contextlib
import json
import os
import sys
from collections.abc import Iterable
from pathlib import Path

from ..memory.context import Context
from ..system.errors import LOG_FILE, MemoryGuardError
from ..system.home import write_private
from .care import drafts

# A shorter text would be found in files that have nothing to do with it.
_SHORTEST = 8
# A long text may be quoted in part, or lie across two pages of a database.
_PIECE = 64
_BLOCK = 2**24


def pieces(texts: Iterable[str]) -> set[str]:
    """What to look for: the start, middle and end of each text, as they are and as JSON spells them."""
    found = set()
    for text in (each.strip().rstrip(".。") for each in texts):
        spare = max(0, len(text) - _PIECE)
        if len(text.encode()) >= _SHORTEST:
            found |= {text[at : at + _PIECE] for at in (0, spare // 2, spare)}
    return found | {json.dumps(each, ensure_ascii=plain)[1:-1] for each in found for plain in (True, False)}


def erase(context: Context, memory_ids: set[str], sought: set[str]) -> list[str]:
    """Clean drafts, session state, tasks' results and the log. Returns the files that still hold a piece."""

    def quotes(text: str) -> bool:
        return any(piece in text for piece in sought)

    home = Path(context.home)
    # What was given to a conversation is noted by id, with the trigger that brought it.
    context.runtime.erase(
        lambda _, value: quotes(text := json.dumps(value)) or any(map(text.count, memory_ids))
    )
    # What fails here is found below.
    with contextlib.suppress(MemoryGuardError, OSError):
        if (home / "tasks" / "tasks.db").exists():
            context.tasks.erase(quotes)
    unfinished, left = drafts(context.home), []
    # A copy of a database can hold the text in an index, where no search finds it.
    copies = [path for path in unfinished if ".db" in path.name]
    for path in sorted({*copies, *_holding(home, sought)}):
        try:
            if path in unfinished:
                path.unlink(missing_ok=True)
            elif path.parent == home and path.name.startswith(LOG_FILE):
                lines = path.read_text("utf-8", "replace").splitlines(keepends=True)
                write_private(str(path), "".join(line for line in lines if not quotes(line)).encode())
            else:
                left.append(str(path))
        except OSError:
            left.append(str(path))
    return left


def _holding(home: Path, sought: set[str]) -> list[Path]:
    """In another process: closing a file here would give up this one's SQLite locks on it."""
    import subprocess

    command = [sys.executable, "-E", "-P", "-m", __name__, str(home)]
    flags, asked = getattr(subprocess, "CREATE_NO_WINDOW", 0), json.dumps([*sought]).encode()
    try:
        answer = subprocess.run(command, input=asked, capture_output=True, check=True, creationflags=flags)
    except (OSError, subprocess.CalledProcessError):
        return [home]
    return [Path(path) for path in json.loads(answer.stdout)]


def _holds(path: str, sought: list[bytes]) -> bool:
    overlap, tail = max(map(len, sought), default=0), b""
    try:
        with open(path, "rb") as file:
            while sought and (more := file.read(_BLOCK)):
                block = tail + more
                if any(piece in block for piece in sought):
                    return True
                tail = block[-overlap:]
    except OSError as error:  # One that cannot be read may hold anything.
        return not isinstance(error, FileNotFoundError)
    return False


def _main(home: str) -> None:
    sought = [piece.encode() for piece in json.load(sys.stdin)]
    paths = (os.path.join(folder, name) for folder, _, names in os.walk(home) for name in names)
    # Locks and SQLite's -shm files hold no text, and Windows lets nobody read them.
    readable = (path for path in paths if os.path.isfile(path) and not path.endswith((".lock", "-shm")))
    print(json.dumps([path for path in readable if _holds(path, sought)]))


if __name__ == "__main__":
    _main(sys.argv[1])

"""What hooks ask each time: whether the folder has changed since it was last followed, without reading it."""

import contextlib
import os
import zlib

from memoryguard_hooks import Context
from memoryguard_hooks.memory import team
from memoryguard_hooks.storage.database import Database
from memoryguard_hooks.system import git_files, home
from memoryguard_hooks.system.errors import tolerated

FOLDER = team.FOLDER
MAX_FILES = 5_000
# The first that a repository has counts.
DEFAULT_BRANCHES = (
    *(f"refs/remotes/origin/{name}" for name in ("HEAD", "main", "master")),
    *(f"refs/heads/{name}" for name in ("main", "master")),
)
# An agent waits for this work. What is left over is done at the next event.
_SECONDS = 2.0


def folder(root: str) -> str:
    return os.path.join(root, *FOLDER.split("/"))


def is_linked(root: str) -> bool:
    """Whether the way to the folder leads through a link, which could end anywhere."""
    return os.path.normcase(os.path.realpath(folder(root))) != os.path.normcase(folder(root))


def is_ours(name: str) -> bool:
    return name[0] != "." and name.lower() != "readme.md" and name.lower().endswith(".md")


def listing(root: str) -> dict[str, str]:
    """The names that could be ours, each with a stamp. Other programs keep other files here."""
    found: dict[str, str] = {}
    if not os.path.isdir(folder(root)) or is_linked(root):
        return found
    with contextlib.suppress(OSError), os.scandir(folder(root)) as entries:
        for entry in entries:
            if is_ours(entry.name) or (entry.name[0] != "." and entry.is_dir()):
                with contextlib.suppress(FileNotFoundError):  # Git is at work.
                    found[entry.name] = home.stamp(entry.stat(follow_symlinks=False))
    return found


def answer(context: Context) -> str | None:
    """What the user has said of this project's folder: "yes", "no", or nothing yet."""
    return _answer(context.db, answered_for(context))


def _answer(db: Database, project: str | None) -> str | None:
    said = "SELECT json_extract(state, '$.answer') FROM places WHERE place = ?"
    return db.value(said, (f"{team.ANSWERS}{project}",)) or None


def answered_for(context: Context) -> str | None:
    """The project whose answer holds here: this one or, until it has any, one that was linked into it."""
    if not context.project or _answer(context.db, context.project):
        return context.project
    from memoryguard_hooks.memory.linked import Projects

    linked = Projects(context).ids(context.project)[1:]
    return next((each for each in linked if _answer(context.db, each)), context.project)


def agreed(context: Context) -> str:
    """Changes with each yes."""
    place = f"{team.ANSWERS}{answered_for(context)}"
    consent = context.db.value("SELECT state FROM places WHERE place = ?", (place,))
    return f"{context.project} {zlib.crc32(ascii(consent).encode())}"


def stamp(agreed: str, root: str, files: dict[str, str]) -> str:
    """Changes with the files and the branches, and is empty if a file is too fresh to tell."""
    digest = zlib.crc32(ascii((sorted(files.items()), _branches(root))).encode())
    return f"{agreed} {digest}" if all(files.values()) else ""


def _branches(root: str) -> list[object]:
    """Changes when another branch is checked out, or the default one moves."""
    if not (found := git_files.directories(root)):
        return []
    own, common = found
    tips = (git_files.read(common, name) for name in DEFAULT_BRANCHES)
    tip = next(filter(None, tips), "")
    if tip.startswith("ref: refs/"):
        tip = git_files.read(common, tip.removeprefix("ref: "))
    packed = os.path.join(common, "packed-refs")
    return [git_files.read(own, "HEAD"), tip, os.path.exists(packed) and os.path.getmtime(packed)]


def own_mark(db: Database, digests: str) -> str:
    """Changes with the user's own memories that have one of these texts, given as a JSON list of digests."""
    mark = """SELECT count(*) || ' ' || total(seq * revision) FROM memories
        WHERE digest IN (SELECT value FROM json_each(?)) AND agent_instance_id != ?"""
    return str(db.value(mark, (digests, team.TEAM)))


def is_followed(context: Context, root: str) -> bool:
    known = context.db.run(
        """SELECT json_extract(state, '$.stamp'), json_extract(state, '$.digests'),
            json_extract(state, '$.own_mark') FROM places WHERE place = ?""",
        (team.place(root),),
    )
    if not known:
        return answer(context) != "yes"
    then, digests, mark = known[0]
    now = stamp(agreed(context), root, listing(root))
    return bool(then and then == now and mark == own_mark(context.db, digests))


def keep_up(context: Context) -> None:
    # Whoever reads the store next reports its trouble.
    with tolerated("busy", "store_unwritable", "store_missing", "store_corrupt"):
        if context.checkout and not is_followed(context, root := context.checkout.root):
            from .following import follow

            with context.db.waiting_at_most(0.5):
                follow(context, root, seconds=_SECONDS)


def remind(context: Context, root: str) -> None:
    """Tell the user what waits. A model may be the one to pass it on, so it quotes nothing of the folder."""
    if not (files := listing(root)) or answer(context) == "no":
        return
    from memoryguard_hooks.lifecycle import telling

    if answer(context):
        state = "SELECT json_extract(state, '$.reminder') FROM places WHERE place = ?"
        telling.warn(context, context.db.value(state, (team.place(root),)) or "")
        return
    if count := unknown(context, files):
        telling.warn(
            context,
            f"MemoryGuard: {os.path.basename(root)} shares memories in {FOLDER} ({count:,}). Agents get none "
            "until you run `memoryguard share accept`, which shows them. Or decline: `memoryguard share off`",
        )


def unknown(context: Context, files: dict[str, str]) -> int:
    """How many of the files the user has not shared themselves."""
    own = "SELECT 1 FROM memories WHERE memory_id = ?"
    return sum(not (name.isascii() and context.db.value(own, (name[:-3],))) for name in files)

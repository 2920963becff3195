"""Moving the data directory out of AppData, where Windows gives each packaged app its own new files.

Every step is one rename, so a kill at any moment leaves each file whole, in one place or the other.
"""

import os
from contextlib import closing
from pathlib import Path

from ..storage.database import STORE_FILE, Database
from ..storage.runtime import RUNTIME_FILE
from ..system import platforms
from ..system.errors import MemoryGuardError
from ..system.home import app_data_folders, size, usual_directory

_OF_A_MOMENT = ("-wal", "-shm", "-journal", ".lock", ".tmp")


def out_of_app_data(home: str) -> str:
    """Move `home` if it is there. Returns what to tell the user."""
    folders, target = app_data_folders(), usual_directory()
    if home not in folders:
        return ""
    try:
        for folder in folders:
            if folder != home and not os.path.exists(os.path.join(folder, STORE_FILE)):
                _gather(Path(folder), Path(home))
        os.makedirs(os.path.dirname(target), exist_ok=True)
        platforms.replace(home, target)
    except (OSError, MemoryGuardError) as error:
        return (
            f"Your memories could not be moved to {target}, and stay in use in {home} ({error}). Close your "
            "agents and run this again, or move that folder there yourself."
        )
    # A file in its place, so that a server which is still running cannot start an empty store there.
    Path(home).write_text(f"MemoryGuard's data directory is now {target}\n", encoding="utf-8")
    return f"Moved your memories from {home} to {target}, which all apps share. Restart any open session."


def left_behind(home: str) -> list[str]:
    """What to say of each folder in AppData that has data which `home` may lack."""
    if home != usual_directory():
        return [f"{home} is not the same for all apps. Run `memoryguard setup`."] * (
            home in app_data_folders()
        )
    return [
        f"{folder} has data that is not in use. To take it in, run `memoryguard backup FILE` with "
        "MEMORYGUARD_HOME set to a copy of that folder, then `memoryguard restore FILE` without. "
        "Then delete the folder."
        for folder in app_data_folders()
        if any(size(str(file)) for file in Path(folder).glob("*.db*") if RUNTIME_FILE not in file.name)
    ]


def _gather(private: Path, home: Path) -> None:
    """Take in the files that one app added to the shared store, unless that has one of the same name."""
    for file in [each for each in private.rglob("*") if each.is_file()]:
        target = home / file.relative_to(private)
        if target.exists() or file.name.endswith(_OF_A_MOMENT):
            continue
        if file.suffix == ".db" and size(f"{file}-wal"):
            with closing(Database(str(file), None)) as db:
                if not db.empty_log():
                    raise MemoryGuardError("busy", f"{file} is open")
        target.parent.mkdir(parents=True, exist_ok=True)
        platforms.replace(file, target)

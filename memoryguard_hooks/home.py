"""The data directory."""

import _thread
import os


def data_directory() -> str:
    if chosen := os.environ.get("MEMORYGUARD_HOME"):
        return os.path.abspath(os.path.expanduser(chosen))
    from platformdirs import user_data_dir

    return user_data_dir("memoryguard-hooks", appauthor=False)


def write_private(path: str, data: bytes) -> None:
    """Replace `path` whole with an owner-only file."""
    os.makedirs(os.path.dirname(path), 0o700, exist_ok=True)
    draft = f"{path}.{_thread.get_native_id()}.tmp"  # The console writes from several threads.
    try:
        with open(draft, "wb", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        os.replace(draft, path)
    finally:
        if os.path.exists(draft):
            os.remove(draft)

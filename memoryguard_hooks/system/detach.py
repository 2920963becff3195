"""Starting work that outlives a hook."""

import _thread
import contextlib
import os
import sys


def detach(module: str, *arguments: str) -> None:
    """Run a module in a session of its own. It gets none of our streams, since a host waits on those."""
    command = [sys.executable, "-E", "-P", "-m", module, *arguments]
    # Importing subprocess would add a fifth to a hook's time, but some builds of Python lack `setsid` here.
    if sys.platform != "win32":
        with contextlib.suppress(NotImplementedError):
            streams = [(os.POSIX_SPAWN_OPEN, stream, os.devnull, os.O_RDWR, 0) for stream in (0, 1, 2)]
            pid = os.posix_spawn(command[0], command, os.environ, file_actions=streams, setsid=True)
            _thread.start_new_thread(os.waitpid, (pid, 0))  # A long-lived server must not collect zombies.
            return
    import subprocess

    null, flags = subprocess.DEVNULL, getattr(subprocess, "CREATE_NO_WINDOW", 0)
    subprocess.Popen(
        command, stdin=null, stdout=null, stderr=null, start_new_session=True, creationflags=flags
    )

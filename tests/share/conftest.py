import itertools
import os

import pytest

from memoryguard_hooks.plugins.share.watching import FOLDER


@pytest.fixture
def put(project):
    """Write a file of the folder, as a pull would: `put("port", "The port is 80.", kind="fact")`."""

    times = itertools.count(1_700_000_000)  # Long past, and each its own: git goes by whole seconds.

    def write(name, body, root=project, **fields):
        path = root / FOLDER / f"{name}.md"
        path.parent.mkdir(parents=True, exist_ok=True)
        head = "".join(f"{field}: {value}\n" for field, value in fields.items())
        path.write_text(f"---\nmemoryguard: 1\n{head}---\n\n{body}\n")
        os.utime(path, (next(times),) * 2)
        return path

    return write

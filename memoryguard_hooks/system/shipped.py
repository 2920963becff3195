"""The text that ships in `templates/`."""

import os
from importlib import import_module


def template(name: str) -> str:
    # importlib.resources would add half again to a hook's time.
    folder = import_module("memoryguard_hooks.templates").__path__[0]
    with open(os.path.join(folder, name), encoding="utf-8") as file:
        return file.read()

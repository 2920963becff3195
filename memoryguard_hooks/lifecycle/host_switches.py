"""Whether a call sets a host's own switch against us, such as the one that turns all hooks off."""

import contextlib
import os
import re

from ..hosts.provider import Provider
from ..matching.edits import Change
from ..memory.context import Context
from ..system.errors import log_error
from ..text.shell import Command
from .places import within


def turns_us_off(context: Context, write: Change, commands: list[Command]) -> bool:
    folders = {context.workspace, context.checkout.root if context.checkout else ""}
    for provider in context.plugins.providers().values():
        try:
            paths = [path for folder in folders for path in provider.switch_files(folder)]
        except Exception as error:  # noqa: BLE001 - another host's trouble must not stop this one's work
            log_error(context.home, f"provider {provider.name}", error)
            continue
        if within([write.path], paths, context):
            return any(_off(provider, new) > _off(provider, old) for old, new in _texts(write, commands))
    return False


def _off(provider: Provider, text: str) -> int:
    off, on = (
        len(re.findall(each, text)) if each else 0 for each in (provider.off_switch, provider.on_switch)
    )
    return off - on


def _texts(write: Change, commands: list[Command]) -> list[tuple[str, str]]:
    """The file before and after, or as much of that as the call shows."""
    before = ""
    if os.path.isfile(write.path):  # Opening a pipe would wait.
        with contextlib.suppress(OSError), open(write.path, encoding="utf-8", errors="replace") as file:
            before = file.read(2**22)
    if write.text is not None or write.removes:
        return [(before, write.text or "")]
    if write.edits:
        return [
            (before, before.replace(old, new)) if old and before.count(old) == 1 else (old, new)
            for old, new in write.edits
        ]
    return [("", text) for command in commands for text in (*command.words, command.stdin or "")]

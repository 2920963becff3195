"""What becomes of a prompt that asks for something to be kept."""

import re

from ..hosts.events import Watcher
from ..hosts.provider import Provider
from ..memory.context import Context
from . import requests, telling

REMINDER = (
    "[MemoryGuard] This prompt seems to ask for something lasting. If so, save it as one self-contained "
    'statement with memoryguard_memory_write (scope "user" for a personal preference).'
)
# These wait for a person. They quote nothing, so many runs make one notice, and a purge need not reach it.
_SCRIPT_SAVED = (
    'MemoryGuard saved a script\'s prompt as your memory, because it opened with "remember". '
    "`memoryguard log` shows it, with the id for `memoryguard undo`."
)
_SCRIPT_NOT_SAVED = (
    'MemoryGuard did not save a script\'s prompt that opened with "Remember" and went on to other things. '
    "To have all of one saved, open it with `remember:` in lower case."
)


def capture(
    context: Context, provider: Provider, typed: str, whole: str, watcher: Watcher, news: dict[str, object]
) -> tuple[str, str]:
    """Save or note what `typed`, a part of the prompt `whole`, asks to have kept.

    Returns words for the model and for the user. A script's model gets no reminder: acting on one would
    change its result.
    """
    scripted = watcher == "nobody"
    if not (text := requests.explicit(typed)):
        if flaw := requests.flaw(typed):
            notice = f'MemoryGuard did not save what followed "remember:", because {flaw}.'
            telling.warn(context, notice * scripted)
            return "" if scripted else f"{REMINDER} It is NOT saved yet.", notice
        return "", ""
    if scripted and requests.sets_a_task(typed):
        telling.warn(context, _SCRIPT_NOT_SAVED)
        return "", _SCRIPT_NOT_SAVED
    from ..memory import uncued
    from .capture import save
    from .statements import leads_on

    block = _block_after(typed, whole, provider)
    quoted = bool(block) and leads_on(text)
    saved = save(context, text + block * quoted)
    notice = saved.for_user
    if saved.record:
        news[saved.record["memory_id"]] = saved.record["revision"]
        telling.warn(context, _SCRIPT_SAVED * scripted, again=True)
        if block and not quoted:
            notice += "\nA tagged block was left out as the host's. If it is yours, put it in a code fence."
    ask = saved.record and not (scripted or saved.record["keywords"])
    return f"[MemoryGuard] {saved.for_model}" + f" It has no keywords yet. {uncued.HOW}" * bool(ask), notice


def _block_after(typed: str, whole: str, provider: Provider) -> str:
    """The first block that was taken off the end as the host's, though the person may be quoting one."""
    rest = whole.partition(typed)[2]
    match = "<" in rest and re.match(r"(?s)\s*<([\w-]+)[\s>].*?</\1>", rest)
    return match[0] if match and match[1] in provider.added_tags else ""

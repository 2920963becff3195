"""Reading and changing settings."""

from typing import Any

from ..memory.context import Context
from ..storage.tables import Row
from ..system.errors import MemoryGuardError
from ..system.settings import CORE_SETTINGS, Setting
from .catalog import operation


def known_settings(context: Context) -> list[Setting]:
    if context.settings.error and context.settings.unreadable:
        raise context.settings.error
    return [*CORE_SETTINGS, *context.plugins.collect("memoryguard_settings", Setting)]


def _named(context: Context, name: str) -> Setting:
    settings = {setting.name: setting for setting in known_settings(context)}
    if name not in settings:
        raise MemoryGuardError(
            "invalid_argument", f"There is no such setting. Use one of: {', '.join(settings)}."
        )
    return settings[name]


@operation("settings", operator=True)
def setting_get(context: Context, *, name: str) -> Row:
    """Give a setting's value, default, meaning and choices. The hook mode is hooks.mode."""
    setting = _named(context, name)
    return {**setting._asdict(), "value": context.settings[setting]}


@operation("settings", changes=True, operator=True)
def setting_set(context: Context, *, name: str, value: Any) -> Row:
    """Change a setting."""
    context.configure(_named(context, name), value)
    return {"name": name, "value": value}

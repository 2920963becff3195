"""A host's state, from evidence: its files read again, its settings, and its last real event."""

import os
import time
from pathlib import Path

from ..hosts.launcher import LAUNCHERS, layout_path
from ..hosts.marketplace import PluginSetup, serving
from ..hosts.provider import Provider
from ..hosts.setup import Setup
from ..hosts.wants import ConfigFile, Hooks
from ..memory import bindings
from ..memory.context import Context
from ..storage import tables
from ..storage.tables import Row
from ..system.errors import MemoryGuardError, explained
from ..system.settings import MODE
from . import clashes, editing, rewriting, two_systems, versions

_OLDER = "An earlier release set it up, {}. Run `memoryguard setup`."
_NO_CHECKS = {
    "absent": "it is not installed",
    "not_installed": "it is not set up",
    "paused": "it is paused",
    "unsupported": "it has no hooks",
}


def state_folder(home: str) -> str:
    """Where the backups of hosts' files are kept, with a note of what we wrote."""
    return os.path.join(home, "installs")


def is_installed(setup: Setup, files: list[ConfigFile]) -> bool:
    # A rules file can be a link to another host's, so our block in it proves nothing where there is more.
    # Nor does the launcher, which every profile shares, or the profile, which outlives a plugin.
    own = [file for file in files if os.path.dirname(file.path) != setup.profiles.folder]
    telling = [file for file in own if file.format != "markdown"] or own
    return any(map(editing.installed, clashes.ours_only(setup, telling)))


def status(context: Context, provider: Provider) -> Row:
    last_event, native_step = None, ""
    try:
        setup = serving(Setup(provider, context.home, context.workspace))
        last_event = setup.last_event()
        state, action, healthy = _state(context, setup)
        if state not in ("absent", "not_installed", "paused"):
            native_step = provider.native_step(setup)
    except Exception as error:  # noqa: BLE001 - one provider's trouble must not hide the others
        state, healthy = "broken", False
        action = str(explained(error, context.home, f"provider {provider.name}"))
    return {
        "provider": provider.name,
        "title": provider.title,
        "state": state,
        "action": action or None,
        "native_step": native_step or None,
        "healthy": healthy,
        "fallback": not provider.fails_closed,
        **_checks(context, provider, state),
        "limits": list(provider.limits),
        "last_event": last_event and time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(last_event)),
    }


def _checks(context: Context, provider: Provider, state: str) -> Row:
    """Whether rules' checks can stop calls in the host, and a sentence on how, or why not."""
    if state not in ("operational", "observed", "redirected"):
        return {"checks_work": False, "checks": f"No: {_NO_CHECKS.get(state, 'take its next step')}."}
    if context.settings[MODE] == "observe":
        return {"checks_work": False, "checks": "No: in observe mode they are only recorded."}
    asking = "it asks you" if provider.asks_user else "the agent is told to ask you"
    unless = "" if provider.fails_closed and state != "observed" else ", unless our hook crashes or hangs"
    return {"checks_work": True, "checks": f"Yes{unless}. For a `confirm`, {asking}."}


def _state(context: Context, setup: Setup) -> tuple[str, str, bool]:
    provider, files = setup.provider, setup.everything()
    repair = f"Run `memoryguard provider repair {provider.name}`."
    if isinstance(setup, PluginSetup) and not os.path.exists(setup.profiles.path):
        connect = f"memoryguard provider connect {provider.name}"
        return "not_installed", f"Its plugin has not connected. Start a session, or run `{connect}`.", True
    if not is_installed(setup, files):
        return ("not_installed", repair, True) if provider.present() else ("absent", "", True)
    if context.settings.error:
        raise context.settings.error
    if not os.path.exists(setup.profiles.path) and names_launcher(setup):
        return "not_installed", f"Our entries are in its files, but it is not set up here. {repair}", True
    files = two_systems.shared(setup, clashes.claimed(setup, files))
    # A plugin's own files are the host's to update, and can be of another release.
    by_plugin = isinstance(setup, PluginSetup)
    drifted = editing.plan(setup.launcher_files() if by_plugin else files, state_folder(context.home))
    if drifted and (by_plugin or not _only_older(setup)):
        if not (by_plugin or names_launcher(setup) or os.path.exists(layout_path(context.home, provider))):
            raise MemoryGuardError(
                "drift", _OLDER.format("and its entries start another install or were changed")
            )
        paths = ", ".join(change.path for change in drifted)
        raise MemoryGuardError("drift", f"Our part of {paths} is missing or out of date. {repair}")
    if context.settings[MODE] == "paused":
        return "paused", "Run `memoryguard hooks mode enforce` to resume.", True
    if bindings.cut_off(context.db, provider.name):
        return "paused", f"It is unbound. Run `memoryguard groups bind {provider.name}`.", True
    if not tables.load(context.db, "bindings", provider.name):
        raise MemoryGuardError("agent_not_bound", f"It is not bound to a memory group. {repair}")
    version = versions.version(provider)
    if version and version < provider.oldest_version:
        old, needed = (versions.named(provider, each) for each in (version, provider.oldest_version))
        return "needs_action", f"{old} is too old for our hooks. Upgrade to {needed} or later.", False
    if step := provider.switched_off(setup) or clashes.shadowed(setup) or two_systems.path_step(files):
        return "needs_action", step, False
    if step := provider.consent_step(setup):
        return "needs_action", step, True
    if not any(isinstance(want, Hooks) for file in files for want in file.wants):
        return (
            "unsupported",
            f"None. {provider.title} has no hooks: it gets the MCP tools and redirect rules.",
            True,
        )
    renew = _OLDER.format("so it gets no notes at reads and errors") if drifted else ""
    if not setup.last_event():
        return "redirected", renew or f"Start a new {provider.title} session.", True
    if context.settings[MODE] == "observe":
        return "observed", "Nothing is denied. Run `memoryguard hooks mode enforce` to guard again.", True
    if version and version <= provider.fails_open_until:
        old = versions.named(provider, version)
        return "observed", f"{old} lets a call run if our hook crashes or hangs. Upgrade it.", True
    return "operational" if provider.fails_closed else "observed", renew, True


def names_launcher(setup: Setup) -> bool:
    """Whether the host's files hold entries that look for the launcher, as 0.1.0's do not."""
    paths = [Path(file.path) for file in setup.files() if file.format not in ("text", "markdown")]
    return any(path.is_file() and LAUNCHERS.encode() in path.read_bytes() for path in paths)


def _only_older(setup: Setup) -> bool:
    """Whether an earlier release set the host up, and only wording and newer handlers differ."""
    setup = setup.as_pinned()
    files = setup.everything()
    if not setup.old_launchers_work():
        return False
    drifted = editing.plan(files, state_folder(setup.home))
    events = getattr(setup.provider, "events", {})
    spare = {events.get(kind) for kind in ("after", "failed", "compact")}
    newer_tools = getattr(setup.provider, "memory_tools", ())

    def essence(file: ConfigFile, text: bytes | None) -> object:
        if file.format not in ("json", "jsonc"):
            return editing.installed(file) if file.format == "markdown" else text
        data = rewriting.parse(file, (text or b"").decode())
        kept = {
            name: [group for group in groups if group.get("matcher") not in newer_tools]
            for name, groups in data.get("hooks", {}).items()
            if name not in spare
        }
        return data | {"hooks": kept}

    changed = ((file, change) for file in files for change in drifted if change.path == file.path)
    return all(
        essence(file, each.before) == essence(file, each.after) and each.before for file, each in changed
    )

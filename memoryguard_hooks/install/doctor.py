"""Health checks. No finding quotes a memory, so the result is safe to paste into a bug report."""

import os
import platform
import time
from collections.abc import Callable
from functools import partial

from .. import __version__
from ..context import Context
from ..errors import LOG_FILE, MemoryGuardError, explained, log_error, recent_errors
from ..governance.findings import Finding
from ..memory import rules
from ..provider import Provider
from ..settings import CORE_SETTINGS, MODE, Setting
from ..storage import checks, files, recovery
from ..storage.tables import Row
from . import probes
from .setup import Setup
from .status import status

_NOT_SET_UP = ("absent", "not_installed")


def examine(context: Context) -> Row:
    started = time.time()
    findings = [
        _check(context, "settings", partial(_settings, context)),
        store := _check(context, "store", partial(_store, context)),
        *_other_files(context),
    ]
    hosts = []
    for provider in context.plugins.providers().values():
        hosts.append(host := status(context, provider))
        level = "error" if not host["healthy"] else "warning" if host["state"] == "needs_action" else "ok"
        findings.append(_finding(provider.name, level, f"{host['state']}. {host['action'] or ''}".strip()))
        # With a broken store, every probe would only say so again.
        if host["state"] not in _NOT_SET_UP and (host["state"], store["level"]) != ("broken", "error"):
            findings += _probed(context, provider, host["state"])
    if all(host["state"] in _NOT_SET_UP for host in hosts):
        findings.append(
            _finding("hosts", "warning", "None is set up. Run `memoryguard provider repair all`.")
        )
    findings += _unknown_settings(context) + _plugins(context)
    findings += _logged(context, started)
    findings.append(_finding("version", "ok", _version(context)))
    healthy = all(finding["level"] != "error" for finding in findings)
    return {"healthy": healthy, "data_directory": context.home, "findings": findings, "providers": hosts}


def _version(context: Context) -> str:
    python = f"Python {platform.python_version()} on {platform.system()}"
    return f"MemoryGuard {__version__}, {python}. The data directory is {context.home}."


def _probed(context: Context, provider: Provider, state: str) -> list[Row]:
    try:
        setup = Setup(provider, context.home, context.workspace)
    except Exception as error:  # noqa: BLE001 - its status has said so, and the other hosts go on
        log_error(context.home, f"provider {provider.name}", error)
        return []
    hooks = _check(context, f"{provider.name} hooks", partial(_hooks, setup))
    return [hooks] if state == "paused" else [hooks, check_server(context, setup)]


def check_server(context: Context, setup: Setup) -> Row:
    name = f"{setup.provider.name} MCP"
    return _check(context, name, lambda: f"The handshake works; {probes.try_server(setup)} tools are listed.")


def _finding(check: str, level: str, message: str) -> Row:
    return {"check": check, "level": level, "message": message}


def _check(context: Context, name: str, run: Callable[[], str]) -> Row:
    try:
        return _finding(name, "ok", run())
    except Exception as error:  # noqa: BLE001 - a failed check is a finding
        return _finding(name, "error", str(explained(error, context.home, f"the check of {name}")))


def _settings(context: Context) -> str:
    if context.settings.error:
        raise context.settings.error
    return f"Hook mode is {context.settings[MODE]}."


def _unknown_settings(context: Context) -> list[Row]:
    known = [*CORE_SETTINGS, *context.plugins.collect("memoryguard_settings", Setting)]
    return [
        _finding(
            "settings",
            "warning",
            f"Nothing uses {name} in {context.settings.path}. See `memoryguard config get`.",
        )
        for name in sorted(context.settings.names() - {setting.name for setting in known})
    ]


def _store(context: Context) -> str:
    try:
        db = context.db
        checks.verify_store(db)
    except MemoryGuardError as error:
        if error.code != "store_corrupt":
            raise
        backup = recovery.latest_backup(context.home)
        cause = str(error).partition(recovery.COMMAND)[0]
        remedy = recovery.offer(backup) if backup else recovery.NO_BACKUP
        raise MemoryGuardError(error.code, cause + remedy) from error
    records = db.value("SELECT count(*) FROM memories")
    # Only a purge removes records, and it reaches the backups too. So this file took a lost one's place.
    if not records and (backup := recovery.latest_backup(context.home)) and backup["records"]:
        raise MemoryGuardError("store_missing", f"{db.path} has lost its records. {recovery.offer(backup)}")
    with db.transaction(keep=False):
        db.run("UPDATE bindings SET provider = provider")
    rules.checked_pack(db, context.viewer)
    return f"{db.path} is sound, with {records:,} records."


def _other_files(context: Context) -> list[Row]:
    """A glance at their headers: reading them whole is for `storage audit`."""
    others = (files.describe(context, f) for f in files.declared(context) if f.path != context.store_path)
    return [
        _finding(facts["name"], "warning", f"It is {facts['state']}. See `memoryguard storage audit`.")
        for facts in others
        if facts["state"] not in ("ok", "outdated", "busy")
    ]


def _hooks(setup: Setup) -> str:
    return f"{probes.try_hooks(setup)} installed commands ran."


def _plugins(context: Context) -> list[Row]:
    """Call the hooks that no probe reaches. `_logged` then names whichever plugins failed."""
    import click

    plugins = context.plugins
    plugins.collect("memoryguard_commands", click.Command)
    plugins.collect("memoryguard_screen", Finding, text="doctor")
    enabled = (plugin for name, plugin in plugins.known.items() if name not in plugins.disabled)
    if plugins.failures or any("memoryguard_screen" in plugin["hooks"] for plugin in enabled):
        return []
    return [_finding("screening", "warning", "No plugin screens writes. See `memoryguard plugins list`.")]


def _logged(context: Context, started: float) -> list[Row]:
    """Plugins that failed just now, here or in a probe, and whatever else the last day left in the log."""
    failed = {f"plugin {name}": str(error) for name, error in context.plugins.failures.items()}
    latest = {entry["where"]: entry for entry in recent_errors(context.home, 86_400)}
    for where, entry in latest.items():
        if where.startswith("plugin ") and entry["time"] >= started:
            failed.setdefault(where, entry["error"])
    places: dict[str, list[str]] = {}
    for where, entry in latest.items():
        if where not in failed:
            places.setdefault(entry["error"], []).append(where)
    log = os.path.join(context.home, LOG_FILE)
    return [_finding(where, "error", text) for where, text in failed.items()] + [
        _finding("log", "warning", f"In the last day, {', '.join(wheres)}: {error} ({log})")
        for error, wheres in places.items()
    ]

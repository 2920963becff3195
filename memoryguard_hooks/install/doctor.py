"""Health checks. No finding quotes a memory, so the result is safe to paste into a bug report."""

import os
import platform
import sqlite3
import time
from collections.abc import Callable
from functools import partial

import click

from ..extension.findings import Finding
from ..hosts.marketplace import serving
from ..hosts.provider import Provider
from ..hosts.setup import Setup
from ..maintenance import checks, files, holdings, mix_ups, moving, recovery
from ..memory import rules
from ..memory.context import Context
from ..storage import backups
from ..storage.database import WAYS_ON
from ..storage.tables import Row
from ..system.errors import LOG_FILE, MemoryGuardError, explained, log_error, recent_errors
from ..system.home import sandboxed, unwritable
from ..system.platforms import on_network
from ..system.settings import CORE_SETTINGS, Setting
from ..system.version import __version__
from . import probes
from .status import status

_NOT_SET_UP = ("absent", "not_installed")


def examine(context: Context) -> Row:
    started = time.time()
    findings = [
        _check(context, "settings", partial(_settings, context)),
        store := _check(context, "store", partial(_store, context)),
        *(_store_beside_its_backups(context) if store["level"] == "ok" else []),
        *(_projects(context) if store["level"] == "ok" else []),
        *_other_files(context),
        *(_finding("data directory", "warning", text) for text in moving.left_behind(context.home)),
    ]
    if confined := sandboxed(context.home):
        cause = unwritable(context.store_path, "")
        findings.append(
            _finding("sandbox", "warning", f"{cause} Hooks and servers were not tried from here.")
        )
    hosts = []
    for provider in context.plugins.providers().values():
        hosts.append(host := status(context, provider))
        level = "error" if not host["healthy"] else "warning" if host["state"] == "needs_action" else "ok"
        findings.append(_finding(provider.name, level, f"{host['state']}. {host['action'] or ''}".strip()))
        # With a broken store, every probe would only say so again.
        pointless = confined or (host["state"], store["level"]) == ("broken", "error")
        if host["state"] not in _NOT_SET_UP and not pointless:
            findings += _probed(context, provider, host["state"])
    if all(host["state"] in _NOT_SET_UP for host in hosts):
        findings.append(_finding("hosts", "warning", "None is set up. Run `memoryguard setup`."))
    findings += _plugins_settings(context) + _plugins(context)
    findings += _logged(context, started)
    findings.append(_finding("version", "ok", _version(context)))
    healthy = all(finding["level"] != "error" for finding in findings)
    return {"healthy": healthy, "data_directory": context.home, "findings": findings, "providers": hosts}


def _version(context: Context) -> str:
    python = f"Python {platform.python_version()} on {platform.system()}"
    network = ", on a network file system, so WAL is off" * on_network(context.home)
    return (
        f"MemoryGuard {__version__}, {python}, SQLite {sqlite3.sqlite_version}. "
        f"The data directory is {context.home}{network}."
    )


def _probed(context: Context, provider: Provider, state: str) -> list[Row]:
    try:
        setup = serving(Setup(provider, context.home, context.workspace))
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
    return context.settings.mode_in_words()


def _plugins_settings(context: Context) -> list[Row]:
    known = [*CORE_SETTINGS, *context.plugins.collect("memoryguard_settings", Setting)]
    checked = (_check(context, "settings", partial(context.settings.__getitem__, each)) for each in known)
    return [finding for finding in checked if finding["level"] == "error"] + [
        _finding(
            "settings",
            "warning",
            f"Nothing uses {name} in {context.settings.path}. See `memoryguard config get`.",
        )
        for name in sorted(context.settings.names() - {setting.name for setting in known})
        if not context.plugins.disabled  # It may be the setting of a plugin that is only switched off.
    ]


def _store(context: Context) -> str:
    try:
        db = context.db
        checks.verify_store(db)
    except MemoryGuardError as error:
        if WAYS_ON not in str(error):
            raise
        advised = str(error).replace(WAYS_ON, recovery.advice(context.home))
        raise MemoryGuardError(error.code, advised) from error
    rules.checked_pack(db, context.viewer)
    verdict = f"{db.path} is sound, with {db.value('SELECT count(*) FROM memories'):,} records."
    if not sandboxed(context.home):
        with db.transaction():  # It changes nothing, but only a commit finds a full disk.
            db.run(f"PRAGMA user_version = {db.value('PRAGMA user_version')}")
    return verdict


def _store_beside_its_backups(context: Context) -> list[Row]:
    try:
        store = holdings.Holding.of(context.db)
        better = holdings.beyond(context.home, store)
    except MemoryGuardError as error:
        return [_finding("backups", "warning", str(error))]
    lost = "" if store.memories else f"{store.path} has lost its records. "
    # A store that the user started anew lacks them on purpose.
    return [
        _finding("backups", "warning", holdings.offer(backup))
        if backup.named(backups.KEPT)
        else _finding("backups", "error", lost + holdings.offer(backup))
        for backup in better[:1]
    ]


def _projects(context: Context) -> list[Row]:
    return [_finding("projects", "warning", text) for text in mix_ups.found(context.db)]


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
    plugins = context.plugins
    plugins.collect("memoryguard_commands", click.Command)
    plugins.collect("memoryguard_screen", Finding, text="doctor")
    if plugins.failures or plugins.implementing("memoryguard_screen"):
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

"""Health checks. No finding quotes a memory, so the result is safe to paste into a bug report."""

import os
import time
from collections.abc import Callable
from functools import partial

from ..context import Context
from ..errors import LOG_FILE, explained, recent_errors
from ..memory import rules
from ..settings import MODE
from ..storage.tables import Row
from . import probes
from .setup import Setup
from .status import status

_NOT_SET_UP = ("absent", "not_installed")


def examine(context: Context) -> Row:
    started = time.time()
    findings = [
        _check(context, "settings", partial(_settings, context)),
        _check(context, "store", partial(_store, context)),
    ]
    hosts = []
    for provider in context.plugins.providers().values():
        hosts.append(host := status(context, provider))
        level = "error" if not host["healthy"] else "warning" if host["state"] == "needs_action" else "ok"
        findings.append(_finding(provider.name, level, f"{host['state']}. {host['action'] or ''}".strip()))
        if host["state"] not in _NOT_SET_UP:
            setup = Setup(provider, context.home, context.workspace)
            findings.append(_check(context, f"{provider.name} hooks", partial(_hooks, setup)))
            if host["state"] != "paused":
                findings.append(check_server(context, setup))
    if all(host["state"] in _NOT_SET_UP for host in hosts):
        findings.append(
            _finding("hosts", "warning", "None is set up. Run `memoryguard provider repair all`.")
        )
    findings += _screening(context)
    findings += _logged(context, started)
    healthy = all(finding["level"] != "error" for finding in findings)
    return {"healthy": healthy, "data_directory": context.home, "findings": findings, "providers": hosts}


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


def _store(context: Context) -> str:
    db = context.db
    db.verify()
    with db.transaction(keep=False):
        db.run("UPDATE bindings SET provider = provider")
    rules.checked_pack(db, context.viewer)
    return f"{db.path} is sound, with {db.value('SELECT count(*) FROM memories'):,} records."


def _hooks(setup: Setup) -> str:
    return f"{probes.try_hooks(setup)} installed commands ran."


def _screening(context: Context) -> list[Row]:
    plugins = context.plugins
    if plugins.call("memoryguard_screen", text="doctor") or plugins.failures:
        return []
    return [_finding("screening", "warning", "No plugin screens writes. See `memoryguard plugins list`.")]


def _logged(context: Context, started: float) -> list[Row]:
    """Plugins that failed just now, here or in a probe, and whatever else the last day left in the log."""
    failed = {f"plugin {name}": str(error) for name, error in context.plugins.failures.items()}
    latest = {entry["where"]: entry for entry in recent_errors(context.home, 86_400)}
    for where, entry in latest.items():
        if where.startswith("plugin ") and entry["time"] >= started:
            failed.setdefault(where, entry["error"])
    log = os.path.join(context.home, LOG_FILE)
    return [_finding(where, "error", text) for where, text in failed.items()] + [
        _finding("log", "warning", f"In the last day, {where}: {entry['error']} ({log})")
        for where, entry in latest.items()
        if where not in failed
    ]

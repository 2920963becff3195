"""Installing into hosts, and checking on them. The installer loads on use, so the server starts fast."""

import contextlib
import os

from ..catalog import operation
from ..context import Context
from ..errors import MemoryGuardError, explained
from ..provider import Provider
from ..storage.tables import Row


@operation("bindings", operator=True)
def provider_list(context: Context, *, providers: tuple[str, ...] = ("all",)) -> list[Row]:
    """Give each host's state, and the next step where there is one."""
    from ..install.status import status

    return [status(context, provider) for provider in _chosen(context, providers)]


@operation("bindings", changes=True, operator=True)
def provider_install(
    context: Context, *, providers: tuple[str, ...] = ("all",), dry_run: bool = False
) -> list[Row]:
    """Set hosts up, or mend them. "all" passes over hosts that are not on this machine."""
    return [
        _edit(
            context,
            provider,
            dry_run,
            remove=False,
            skip=provider.name not in providers and not provider.present(),
        )
        for provider in _chosen(context, providers)
    ]


@operation("bindings", changes=True, operator=True)
def provider_remove(context: Context, *, providers: tuple[str, ...], dry_run: bool = False) -> list[Row]:
    """Take MemoryGuard out of hosts' files. Memories are kept."""
    return [_edit(context, provider, dry_run, remove=True) for provider in _chosen(context, providers)]


@operation("bindings", operator=True)
def mcp_status(context: Context, *, providers: tuple[str, ...] = ("all",)) -> list[Row]:
    """Shake hands with each installed MCP entry."""
    from ..install import doctor
    from ..install.setup import Setup
    from ..install.status import status

    return [
        {
            "provider": provider.name,
            **doctor.check_server(context, Setup(provider, context.home, context.workspace)),
        }
        for provider in _chosen(context, providers)
        if status(context, provider)["state"] not in ("absent", "not_installed")
    ]


@operation("runtime", words="doctor health 诊断 检查 健康")
def diagnostics_snapshot(context: Context) -> Row:
    """Check the store, the plugins and each host's installation. No memory text is included."""
    from ..install.doctor import examine

    return examine(context)


def _chosen(context: Context, names: tuple[str, ...]) -> list[Provider]:
    known = context.plugins.providers()
    if unknown := [name for name in names if name not in ("all", *known)]:
        raise MemoryGuardError(
            "invalid_argument",
            f"There is no provider {unknown[0]!r}. Use all, or one of: {', '.join(known)}.",
        )
    return [provider for name, provider in known.items() if "all" in names or name in names]


def _edit(context: Context, provider: Provider, dry_run: bool, *, remove: bool, skip: bool = False) -> Row:
    from ..install import editing
    from ..install.setup import Setup
    from ..install.status import state_folder, status
    from ..lifecycle.handlers import arrival_path

    try:
        files = [] if skip else Setup(provider, context.home, context.workspace).files()
        changes = editing.plan(files, state_folder(context.home), remove=remove)
        if not (dry_run or skip):
            if not remove:
                context.call("binding_create", agent_instance_id=provider.name, provider=provider.name)
            if changes:
                os.makedirs(context.home, 0o700, exist_ok=True)
                changes = editing.apply(files, state_folder(context.home), remove=remove)
                # Earlier events say nothing about what is installed now.
                with contextlib.suppress(FileNotFoundError):
                    os.remove(arrival_path(context.home, provider.name))
    except Exception as error:  # noqa: BLE001 - the other providers go on
        failure = explained(error, context.home, f"provider {provider.name}")
        outcome = {"state": "broken", "action": str(failure), "healthy": False, "code": failure.code}
        return {"provider": provider.name, "title": provider.title, **outcome, "changes": []}
    listed = [
        {"path": c.path, "notes": list(c.notes), **({"diff": c.diff()} if dry_run else {})} for c in changes
    ]
    return {**status(context, provider), "changes": listed}

"""Installing into hosts, and checking on them. The installer loads on use, so the server starts fast."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from ..hosts.provider import Provider
from ..memory.context import Context
from ..storage.tables import Row
from ..system.errors import MemoryGuardError, explained
from .catalog import operation

if TYPE_CHECKING:
    from ..install.installer import Outcome


@operation("bindings", operator=True)
def provider_list(context: Context, *, providers: tuple[str, ...] = ("all",)) -> list[Row]:
    """Give each host's state, and the next step where there is one."""
    from ..install.status import status

    return [status(context, provider) for provider in _chosen(context, providers)]


@operation("bindings", changes=True, operator=True)
def provider_install(
    context: Context, *, providers: tuple[str, ...] = ("all",), dry_run: bool = False, take_over: bool = False
) -> list[Row]:
    """Set hosts up, or mend them. "all" passes over hosts that are not on this machine."""
    from ..install.installer import Outcome, repair

    def edit(provider: Provider) -> Outcome:
        wanted = provider.name in providers or provider.present()
        options = {"dry_run": dry_run, "take_over": take_over, "replace": take_over}
        return repair(context, provider, **options) if wanted else ([], [])

    return [_report(context, provider, edit, dry_run) for provider in _chosen(context, providers)]


@operation("bindings", changes=True, operator=True)
def provider_remove(context: Context, *, providers: tuple[str, ...], dry_run: bool = False) -> list[Row]:
    """Take MemoryGuard out of hosts' files, and give back native memory that was taken over, up to date."""
    from ..install.installer import remove

    edit = partial(remove, context, dry_run=dry_run)
    return [_report(context, provider, edit, dry_run) for provider in _chosen(context, providers)]


@operation("bindings", operator=True)
def mcp_status(context: Context, *, providers: tuple[str, ...] = ("all",)) -> list[Row]:
    """Shake hands with each installed MCP entry."""
    from ..hosts.marketplace import serving
    from ..hosts.setup import Setup
    from ..install import doctor
    from ..install.status import status

    return [
        {
            "provider": provider.name,
            **doctor.check_server(context, serving(Setup(provider, context.home, context.workspace))),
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
    for name in context.plugins.failures.keys() & set(names):
        raise context.plugins.failures[name]
    for name in context.plugins.known.keys() & set(context.plugins.disabled):
        if {name, *context.plugins.known[name]["providers"]} & set(names) - set(known):
            raise MemoryGuardError(
                "invalid_argument",
                f"Plugin {name} is switched off. Run `memoryguard plugins enable {name}` first.",
            )
    if unknown := [name for name in names if name not in ("all", *known)]:
        raise MemoryGuardError(
            "invalid_argument",
            f"There is no provider {unknown[0]!r}. Use all, or one of: {', '.join(known)}.",
        )
    return [provider for name, provider in known.items() if "all" in names or name in names]


def _report(
    context: Context, provider: Provider, edit: "Callable[[Provider], Outcome]", dry_run: bool
) -> Row:
    from ..install.status import status

    try:
        changes, notes = edit(provider)
    except Exception as error:  # noqa: BLE001 - the other providers go on
        failure = explained(error, context.home, f"provider {provider.name}")
        outcome = {"state": "broken", "action": str(failure), "healthy": False, "code": failure.code}
        return {"provider": provider.name, "title": provider.title, **outcome, "changes": [], "notes": []}
    listed = [{"path": change.path} | ({"diff": change.diff()} if dry_run else {}) for change in changes]
    notes += [f"{change.path}: {note}" for change in changes for note in change.notes]
    return {**status(context, provider), "changes": listed, "notes": notes}

"""Refusals that several modules give."""

from memoryguard_hooks import MemoryGuardError


def not_initialized(home: str) -> MemoryGuardError:
    return MemoryGuardError(
        "vault_not_initialized",
        f"There is no vault in {home}. Run `memoryguard vault init`, or set MEMORYGUARD_HOME to the data "
        "directory that holds yours.",
    )


def not_a_member() -> MemoryGuardError:
    return MemoryGuardError(
        "not_a_member",
        "This device is no longer a member of the vault: it was revoked, or its keys were replaced from a "
        "copy. The user can run `memoryguard vault device request` here, and approve it on a member, or give "
        "the recovery code to `memoryguard vault recover`.",
    )


def damaged(what: object, remedy: str = "Restore it from a copy of the vault's folder.") -> MemoryGuardError:
    return MemoryGuardError(
        "vault_damaged", f"{what} is missing, damaged or was changed, so nothing was read. {remedy}"
    )

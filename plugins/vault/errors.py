"""Refusals that several modules give."""

from memoryguard_hooks import MemoryGuardError


def not_initialized(home: str) -> MemoryGuardError:
    return MemoryGuardError(
        "vault_not_initialized",
        f"There is no vault in {home}. Run `memoryguard vault init`, or set MEMORYGUARD_HOME to the data "
        "directory that holds yours.",
    )


def damaged(what: object, remedy: str = "Restore it from a copy of the vault's folder.") -> MemoryGuardError:
    return MemoryGuardError(
        "vault_damaged", f"{what} is missing, damaged or was changed, so nothing was read. {remedy}"
    )

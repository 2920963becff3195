"""Refusals that several modules give."""

from memoryguard_hooks import MemoryGuardError


def extra_missing(package: str) -> MemoryGuardError:
    return MemoryGuardError(
        "extra_missing",
        f"The vault needs {package}. Install it beside MemoryGuard with "
        "`pip install 'memoryguard-hooks[vault]'`, and try again.",
    )


def damaged(what: object, remedy: str = "Restore it from a copy of the vault's folder.") -> MemoryGuardError:
    return MemoryGuardError(
        "vault_damaged", f"{what} is missing, damaged or was changed, so nothing was read. {remedy}"
    )

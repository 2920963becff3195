"""Flags credentials, card and id numbers, and instruction-override payloads for quarantine."""

from memoryguard_hooks import Finding, hookimpl


@hookimpl
def memoryguard_screen(text: str) -> list[Finding]:
    # Most hook processes load the plugin and write nothing.
    from .scan import scan

    return scan(text)

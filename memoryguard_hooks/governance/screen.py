"""Screening: plugins find what must not be stored, and this masks it wherever it sits."""

import re
import zlib

from ..extension.findings import Finding
from ..extension.manager import Plugins
from ..system.hints import Any


class SecretsOnly(str):
    """Text in which only secrets are wanted, so a screening plugin may skip its other detectors."""


def screen(plugins: Plugins, value: Any, key: str = "") -> tuple[Any, list[Finding]]:
    """A JSON value with every finding masked, and the findings."""
    if isinstance(value, dict):
        names, in_names = screen(plugins, list(value))
        items = [screen(plugins, item, name) for name, item in zip(names, value.values(), strict=True)]
        clean = {name: item for name, (item, _) in zip(names, items, strict=True)}
        return clean, in_names + [finding for _, found in items for finding in found]
    if isinstance(value, list):
        items = [screen(plugins, item, key) for item in value]
        return [item for item, _ in items], [finding for _, found in items for finding in found]
    if value is None or isinstance(value, bool) or not (key or isinstance(value, str)):
        return value, []
    # A value is often a secret only because of its key.
    lead = f"{key}: " if key else ""
    text = f"{lead}{value}"
    findings = plugins.collect("memoryguard_screen", Finding, strict=True, text=text)
    return (mask(text, findings, len(lead)) if findings else value), findings


def masked(plugins: Plugins, text: str) -> str:
    return str(screen(plugins, text)[0])


def without_secrets(plugins: Plugins, text: str) -> str:
    """Mask secrets alone, for bulk text that is screened in full only when an agent reads it."""
    return mask(text, secrets_in(plugins, text), 0)


def secrets_in(plugins: Plugins, text: str) -> list[Finding]:
    found = plugins.collect("memoryguard_screen", Finding, strict=True, text=SecretsOnly(text))
    return [finding for finding in found if finding.category == "secret"]


def masked_name(plugins: Plugins, name: str) -> str:
    """A name without its secrets. It keeps its extension, and a short checksum tells it from others."""
    stem = re.sub(r"\.[A-Za-z]{1,8}$", "", name)
    # Many names look random. Said to be a place, one needs the shape of a secret, or a word for one.
    lead = "in "
    if not (findings := secrets_in(plugins, lead + stem)):
        return name
    checksum = zlib.crc32(stem.encode(errors="replace")) & 0xFFFF
    clean = re.sub(
        r"\[masked: [^]]{1,99}]", rf"\g<0>~{checksum:04x}", mask(lead + stem, findings, len(lead)), count=1
    )
    return clean + name[len(stem) :]


def mask(text: str, findings: list[Finding], position: int) -> str:
    parts: list[str] = []
    for finding in sorted(findings, key=lambda finding: (finding.start, -finding.end)):
        if finding.start >= position or not parts:
            parts += [text[position : finding.start], f"[masked: {finding.label}]"]
        position = max(position, finding.end)
    return "".join(parts) + text[position:]

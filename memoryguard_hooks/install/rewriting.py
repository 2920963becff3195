"""Work out a file's text with and without our parts. Nothing here touches the disk; None is no file."""

import functools
from collections.abc import Callable
from typing import Any

from . import markdown_text
from .documents import Document, KeyPath, dotted, value_at
from .json_text import JsoncDocument, JsonDocument
from .merging import Merger
from .receipts import Receipt, digest
from .toml_text import TomlDocument
from .wants import Block, ConfigFile, Content

_BOM = "\ufeff"
_DOCUMENTS: dict[str, Callable[[str], Document]] = {
    "json": JsonDocument,
    "jsonc": JsoncDocument,
    "toml": TomlDocument,
}

Rewritten = tuple[str | None, list[str]]
"""The new text, and notes for the user."""


def parse(file: ConfigFile, text: str | None) -> dict[str, Any]:
    return _DOCUMENTS[file.format]((text or "").removeprefix(_BOM)).data


def with_ours(file: ConfigFile, text: str | None, receipt: Receipt | None) -> Rewritten:
    return _rewrite(file, text, receipt, remove=False)


def without_ours(file: ConfigFile, text: str | None, receipt: Receipt | None) -> Rewritten:
    if text is None:
        return None, []
    stripped, notes = _rewrite(file, text, receipt, remove=True)
    if receipt and receipt.written == digest(text) and set(receipt.parts) <= set(parts(file)):
        return receipt.original, notes
    we_made_it = receipt and receipt.original is None
    if we_made_it and stripped != text and (stripped or "").removeprefix(_BOM).strip() in ("", "{}"):
        return None, notes
    return stripped, notes


def parts(file: ConfigFile) -> list[str]:
    """Name the places that the wants write to, so that removing some of them leaves the others."""
    return sorted({dotted(want.path) for want in file.wants if not isinstance(want, Block | Content)})


def _rewrite(file: ConfigFile, text: str | None, receipt: Receipt | None, *, remove: bool) -> Rewritten:
    body = (text or "").removeprefix(_BOM)
    notes: list[str] = []
    match file.format, file.wants:
        case "text", [Content() as content]:
            return None if remove else content.text, notes
        case "markdown", [Block(block)]:
            new = markdown_text.without_block(body) if remove else markdown_text.with_block(body, block)
        case "text" | "markdown", _:
            raise TypeError(f'{file.path}: "text" takes one Content, and "markdown" one Block')
        case _:
            new, notes = _merge(file, body, receipt, remove=remove)
    if new == body:
        return text, notes
    return (_BOM if text and text.startswith(_BOM) else "") + new, notes


def _merge(file: ConfigFile, text: str, receipt: Receipt | None, *, remove: bool) -> tuple[str, list[str]]:
    @functools.cache
    def original() -> dict[str, Any]:
        return parse(file, receipt.original if receipt else None)

    def theirs(path: KeyPath) -> bool:
        return value_at(original(), path) is not None

    document = _DOCUMENTS[file.format](text)
    merger = Merger(document, theirs)
    for want in file.wants:
        if remove:
            merger.remove(want)
        else:
            merger.add(want)
    if document.text != text:
        document.verify()
    return document.text, merger.notes

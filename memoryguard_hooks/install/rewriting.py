"""Work out a file's text with and without our parts. Nothing here touches the disk; None is no file."""

import functools
from collections.abc import Callable
from typing import Any

from ..hosts.wants import Block, ConfigFile, Content, Default, Entry, Hooks, Item, Member, Override, Want
from . import markdown_text
from .documents import Document, dotted, has, holds
from .footprints import Footprint, digest
from .json_text import JsoncDocument, JsonDocument
from .merging import Merger
from .toml_text import TomlDocument


def _yaml_document(text: str) -> Document:
    # Few hosts use YAML, and its library is slow to import.
    from .yaml_text import YamlDocument

    return YamlDocument(text)


_BOM = "\ufeff"
_DOCUMENTS: dict[str, Callable[[str], Document]] = {
    "json": JsonDocument,
    "jsonc": JsoncDocument,
    "toml": TomlDocument,
    "yaml": _yaml_document,
}

Rewritten = tuple[str | None, list[str]]
"""The new text, and notes for the user."""


def parse(file: ConfigFile, text: str | None) -> dict[str, Any]:
    return _DOCUMENTS[file.format]((text or "").removeprefix(_BOM)).data


def with_ours(file: ConfigFile, text: str | None, footprint: Footprint | None) -> Rewritten:
    return _rewrite(file, text, footprint, remove=False)


def without_ours(file: ConfigFile, text: str | None, footprint: Footprint | None) -> Rewritten:
    stripped, notes = _stripped(file, text, footprint)
    if footprint and _untouched(file, text, footprint):
        return _original(file, footprint), notes
    return stripped, notes


def footprint_for(file: ConfigFile, before: str | None, after: str, last: Footprint | None) -> Footprint:
    """Record how to undo a repair, along with the repairs before it."""
    if last is None:
        # This repair may claim another package's hooks, so `_original` lets the removal say which are ours.
        wants = tuple(want for want in file.wants if not isinstance(want, Hooks))
        original, _ = _stripped(file._replace(wants=wants), before, None)
    elif _untouched(file, before, last):
        original = last.original
    else:
        original, _ = _stripped(file, before, last)

    data = functools.cache(lambda: parse(file, before))
    defaults, overrides = (
        [(path, value) for path, value in settings if holds(data(), tuple(path), value)]
        for settings in ((last.defaults, last.overrides) if last else ((), ()))
    )
    for want in file.wants:
        if isinstance(want, Default) and not has(data(), want.path):
            defaults.append(want)
        elif isinstance(want, Override) and not holds(data(), want.path, want.value):
            overrides.append(want)
    return Footprint(original, digest(after), _parts(file), last.folders if last else [], defaults, overrides)


def _untouched(file: ConfigFile, text: str | None, footprint: Footprint) -> bool:
    """Tell whether the text is as we left it, and the wants cover all that we wrote."""
    return (
        text is not None and footprint.written == digest(text) and set(footprint.parts) <= set(_parts(file))
    )


def _parts(file: ConfigFile) -> list[str]:
    """Name the places that the wants write to, so that removing some of them leaves the others."""
    paths = [want.path for want in file.wants if isinstance(want, Entry | Member | Hooks)]
    paths += [(*want.path, want.value[want.key]) for want in file.wants if isinstance(want, Item)]
    return sorted(set(map(dotted, paths)))


def _original(file: ConfigFile, footprint: Footprint) -> str | None:
    """Return the file from before us, less any hooks of ours that were in it already."""
    hooks = tuple(want for want in file.wants if isinstance(want, Hooks))
    return _stripped(file._replace(wants=hooks), footprint.original, None)[0] if hooks else footprint.original


def _stripped(file: ConfigFile, text: str | None, footprint: Footprint | None) -> Rewritten:
    if text is None:
        return None, []
    # Only the footprint knows whether a setting's value is our doing.
    wants: list[Want] = [want for want in file.wants if not isinstance(want, Default | Override)]
    wants += [Override(tuple(path), value) for path, value in (footprint.overrides if footprint else ())]
    stripped, notes = _rewrite(file._replace(wants=tuple(wants)), text, footprint, remove=True)
    if footprint and footprint.defaults:
        defaults = tuple(Default(tuple(path), value) for path, value in footprint.defaults)
        bare, _ = _rewrite(file._replace(wants=defaults), stripped, None, remove=True)
        stripped = bare if _blank(bare) else stripped
    we_made_it = footprint and footprint.original is None
    return None if we_made_it and stripped != text and _blank(stripped) else stripped, notes


def _blank(text: str | None) -> bool:
    return (text or "").removeprefix(_BOM).strip() in ("", "{}")


def _rewrite(file: ConfigFile, text: str | None, footprint: Footprint | None, *, remove: bool) -> Rewritten:
    body = (text or "").removeprefix(_BOM)
    notes: list[str] = []
    match file.format, file.wants:
        case "text", [Content() as content]:
            return None if remove else content.text, notes
        case "markdown", [Block(block, front_matter)] if not remove:
            new = markdown_text.with_block(body or front_matter, block)
        case "markdown", [Block()]:
            new = markdown_text.without_block(body)
        case "text" | "markdown", _:
            raise TypeError(f'{file.path}: "text" takes one Content, and "markdown" one Block')
        case _:
            new, notes = _merge(file, body, footprint, remove=remove)
    if new == body:
        return text, notes
    return (_BOM if text and text.startswith(_BOM) else "") + new, notes


def _merge(
    file: ConfigFile, text: str, footprint: Footprint | None, *, remove: bool
) -> tuple[str, list[str]]:
    @functools.cache
    def original() -> dict[str, Any]:
        return parse(file, _original(file, footprint) if footprint else None)

    document = _DOCUMENTS[file.format](text)
    merger = Merger(document, original)
    for want in file.wants:
        if remove:
            merger.remove(want)
        else:
            merger.add(want)
    if document.text != text:
        document.verify()
    return document.text, merger.notes

"""The file that a JavaScript or TypeScript import means: by path, `tsconfig` alias or workspace package."""

import json
import posixpath
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

from memoryguard_hooks.text import jsonc

from ..engine.language import Project
from ._shared import beside

_ENDINGS = (".ts", ".tsx", ".js", ".jsx", ".mts", ".mjs", ".cts", ".cjs", ".d.ts", ".vue", ".svelte")
_BUILT = ("dist", "build", "lib", "out")  # Where a package's entry points are compiled to, from `src`.


def locate(module: str, path: str, project: Project) -> str | None:
    for stem in _stems(module, path, project):
        # TypeScript imports "./cart.js" to mean cart.ts.
        bare, suffix = posixpath.splitext(stem)
        files = [stem, *(bare + ending for ending in _ENDINGS)] if suffix in _ENDINGS else []
        files += [stem + index + ending for index in ("", "/index") for ending in _ENDINGS]
        if found := next(filter(project.has, map(posixpath.normpath, files)), None):
            return found
    return None


def _stems(module: str, path: str, project: Project) -> Iterator[str]:
    if module.startswith("."):
        yield beside(path, module)
    else:
        yield from _aliases(module, posixpath.dirname(path), project)
        yield from _workspace(module, project)


@lru_cache(maxsize=256)
def _settings(text: str | None) -> dict[str, Any]:
    """Read JSON that may have comments and trailing commas."""
    try:
        settings = json.loads(jsonc.blanked(text or "{}")[1])
    except (ValueError, RecursionError):
        return {}
    return settings if isinstance(settings, dict) else {}


def _listed(value: object) -> list[Any]:
    return value if isinstance(value, list) else [value] if value else []


def _chain(path: str, project: Project, seen: set[str]) -> Iterator[tuple[str, dict[str, Any]]]:
    """A configuration's compiler options, then those that it extends or refers to, the strongest first."""
    if path in seen or not (settings := _settings(project.manifest(path))):
        return
    seen.add(path)
    if isinstance(options := settings.get("compilerOptions"), dict):
        yield path, options
    others = [str(each) for each in reversed(_listed(settings.get("extends")))]
    # A reference to a folder is another project, whose aliases are its own.
    references = (each.get("path") for each in _listed(settings.get("references")) if isinstance(each, dict))
    others += [f"./{each}" for each in references if "/" not in str(each).removeprefix("./")]
    for other in others:
        for stem in [beside(path, other)] if other.startswith(".") else _workspace(other, project):
            yield from _chain(stem if stem.endswith(".json") else f"{stem}.json", project, seen)


def _aliases(module: str, folder: str, project: Project) -> list[str]:
    """Where `paths` and `baseUrl` in the nearest configuration that has them send a module."""
    while True:
        for name in ("tsconfig.json", "jsconfig.json"):
            chain = list(_chain(posixpath.join(folder, name), project, set()))
            # Each option is relative to the file that gives it.
            bases = [beside(path, str(options["baseUrl"])) for path, options in chain if "baseUrl" in options]
            stems = [posixpath.join(base, module) for base in bases[:1]]
            for path, options in chain:
                if "paths" in options:
                    base = bases[0] if bases else posixpath.dirname(path)
                    return [posixpath.join(base, each) for each in _mapped(module, options["paths"])] + stems
            if stems:
                return stems
        if not folder:
            return []
        folder = posixpath.dirname(folder)


def _mapped(module: str, table: object) -> Iterator[str]:
    """The targets of the patterns that fit, the longest prefix first."""
    if isinstance(table, dict):
        for pattern in sorted(table, key=lambda pattern: ("*" in pattern, -pattern.find("*"))):
            prefix, star, suffix = pattern.partition("*")
            if (module.startswith(prefix) and module.endswith(suffix)) if star else module == prefix:
                middle = module[len(prefix) :].removesuffix(suffix)
                yield from (target.replace("*", middle) for target in _strings(table[pattern]))


def _strings(value: object) -> list[str]:
    """All the targets in a list, or under any conditions of `exports`."""
    if isinstance(value, dict | list):
        parts = value.values() if isinstance(value, dict) else value
        return [each for part in parts for each in _strings(part)]
    return [value] if isinstance(value, str) else []


def _workspace(module: str, project: Project) -> Iterator[str]:
    """The entry points of a package in this repository, with sources before what is built from them."""
    parts = module.split("/")
    size = 2 if module.startswith("@") else 1
    name, inner = "/".join(parts[:size]), "/".join(parts[size:])
    for path in project.files(f"npm:{name}"):
        settings = _settings(project.manifest(path))
        exports = settings.get("exports")
        if not (isinstance(exports, dict) and any(key.startswith(".") for key in exports)):
            exports = {".": exports}
        entries = list(_mapped(f"./{inner}" if inner else ".", exports))
        if inner:
            entries += [inner, f"src/{inner}"]
        else:
            entries += [
                *_strings([settings.get(key) for key in ("source", "module", "main")]),
                "src/index",
                "index",
            ]
        entries = list(map(posixpath.normpath, entries))
        if any(entry.partition("/")[0] in _BUILT for entry in entries):
            # Then a script at the top, such as `index.js`, only loads what is built.
            parted = (entry.partition("/") for entry in entries)
            entries[:0] = [f"src/{rest}" for first, _, rest in parted if first in (*_BUILT, "src")]
        yield from (beside(path, entry) for entry in entries)

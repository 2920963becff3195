"""One small description a language."""

import json
from functools import cache
from importlib import import_module

from ..engine.language import Language

# The suffixes of each description, by its module and its name there.
_SUFFIXES = {
    "python.PYTHON": ".py .pyi",
    "javascript.JAVASCRIPT": ".js .jsx .mjs .cjs",
    "javascript.TYPESCRIPT": ".ts .mts .cts",
    "javascript.TSX": ".tsx",
    "javascript.VUE": ".vue",
    "javascript.SVELTE": ".svelte",
    "go.GO": ".go",
    "rust.RUST": ".rs",
    "java.JAVA": ".java",
    "c.C": ".c",
    "c.CPP": ".h .cc .cpp .cxx .hh .hpp .hxx",
    "csharp.CSHARP": ".cs",
    "ruby.RUBY": ".rb .rake",
    "php.PHP": ".php",
    "kotlin.KOTLIN": ".kt .kts",
    "swift.SWIFT": ".swift",
    "bash.BASH": ".sh .bash",
}
BUILT_IN = {suffix: name for name, suffixes in _SUFFIXES.items() for suffix in suffixes.split()}

_MANIFESTS = frozenset({"go.mod", "Cargo.toml", "package.json", "base.json"})


def is_manifest(name: str) -> bool:
    """Such a file holds no code but says where imports lead. `Project.manifest` gives its text."""
    return name in _MANIFESTS or (name.startswith(("tsconfig", "jsconfig")) and name.endswith(".json"))


def package_of(path: str, manifest: bytes) -> str:
    """The package that a `package.json` joins, by which it is found whatever its folder is called."""
    try:
        return f"npm:{json.loads(manifest)['name']}" if path.endswith("package.json") else ""
    except (ValueError, LookupError, TypeError, RecursionError):
        return ""


@cache
def built_in(suffix: str) -> Language:
    """Imports a description only when it is asked for: a hook needs just one."""
    module, name = BUILT_IN[suffix].split(".")
    language: Language = getattr(import_module(f".{module}", __name__), name)
    return language

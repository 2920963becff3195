"""One small description a language."""

from functools import cache
from importlib import import_module

from ..engine.language import Language

# The suffixes of each description, by its module and its name there.
_SUFFIXES = {
    "python.PYTHON": ".py .pyi",
    "javascript.JAVASCRIPT": ".js .jsx .mjs .cjs",
    "javascript.TYPESCRIPT": ".ts .mts .cts",
    "javascript.TSX": ".tsx",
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

# Files that hold no code but say where imports lead. `Project.manifest` gives their text.
MANIFESTS = frozenset({"go.mod", "Cargo.toml", "package.json", "tsconfig.json", "jsconfig.json"})


@cache
def built_in(suffix: str) -> Language:
    """Imports a description only when it is asked for: a hook needs just one."""
    module, name = BUILT_IN[suffix].split(".")
    language: Language = getattr(import_module(f".{module}", __name__), name)
    return language

"""One small description a language."""

from collections.abc import Iterator, Mapping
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

# Files that hold no code but say where imports lead. `Project.manifest` gives their text.
MANIFESTS = frozenset({"go.mod", "Cargo.toml", "package.json", "tsconfig.json", "jsconfig.json"})


class _BuiltIn(Mapping[str, Language]):
    """Imports a description only when it is asked for: a hook needs just one."""

    def __init__(self) -> None:
        self._names = {suffix: name for name, suffixes in _SUFFIXES.items() for suffix in suffixes.split()}

    def __getitem__(self, suffix: str) -> Language:
        module, name = self._names[suffix].split(".")
        language: Language = getattr(import_module(f".{module}", __name__), name)
        return language

    def __contains__(self, suffix: object) -> bool:
        return suffix in self._names

    def __iter__(self) -> Iterator[str]:
        return iter(self._names)

    def __len__(self) -> int:
        return len(self._names)


BUILT_IN: Mapping[str, Language] = _BuiltIn()

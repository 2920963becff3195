"""Reading the files that a phrase names, as globs."""

import re

from .grammar import (
    DETERMINER,
    JOINER,
    NARROWS,
    Check,
    each,
    every,
    excepting,
    has,
    is_function_word,
    items,
    whole,
    without,
)
from .quoting import is_quoted, literal
from .spotting import is_stem

PROSE = ["*.md", "*.mdx", "*.rst", "*.txt"]
TESTS = ["test/", "tests/", "__tests__/", "test_*", "*_test.*", "*.test.*", "*.spec.*", "*_spec.rb"]
# Files that people name by their kind.
_KINDS = {
    "python": ["*.py"],
    "typescript|ts": ["*.ts", "*.tsx"],
    "javascript|js": ["*.js", "*.jsx", "*.mjs", "*.cjs"],
    "rust": ["*.rs"],
    "ruby": ["*.rb"],
    "kotlin": ["*.kt"],
    "c": ["*.c", "*.h"],
    r"c\+\+|cpp": ["*.cpp", "*.cc", "*.hpp", "*.h"],
    "elixir": ["*.ex", "*.exs"],
    "c#": ["*.cs"],
    "markdown": ["*.md"],
    "shell|bash": ["*.sh"],
    "ya?ml": ["*.yml", "*.yaml"],
    "terraform": ["*.tf"],
    **{
        name: [f"*.{name}"]
        for name in ("go", "java", "php", "swift", "dart", "scala", "lua", "tsx", "jsx", "vue")
    },
    **{name: [f"*.{name}"] for name in ("css", "scss", "html", "sql", "json")},
    "vue components?": ["*.vue"],
    "react components?": ["*.jsx", "*.tsx"],
    "stylesheets?": ["*.css", "*.scss"],
    "tests?|test suite": TESTS,
    "dockerfiles?": ["Dockerfile", "Dockerfile.*"],
    "lock ?(?:files?)?": ["*.lock", "package-lock.json", "pnpm-lock.yaml", "bun.lockb", "go.sum"],
    "(?:ci|github(?: actions)?) workflows?": [".github/workflows/"],
    "(?:database |db )?migrations?": ["migrations/", "**/db/migrate/"],
}
_EXTENSIONS = (
    "py|pyi|js|jsx|mjs|cjs|ts|tsx|rs|go|rb|java|kt|cs|c|h|cpp|php|swift|css|scss|html|vue|sql|json|ya?ml|toml"
    "|md|sh|tf|tfstate|tfvars|lock|snap|proto|csv|xml|svg|png|pem|key|ipynb|txt|ini|cfg|graphql|plist|pbxproj"
    "|cc|hpp|dart|exs?|scala|lua|svelte|mdx|rst|jsonl|tsv|parquet|sqlite|pdf|jpe?g|nix|hcl|bzl|csproj|sln"
    "|po|pot|arb|wasm|xcconfig|xcodeproj|storyboard|gemspec|podspec|crt|xlsx|docx|sol|zig|less|sass|j2|rake"
)
FILE_NAME = (
    rf".*\.(?:{_EXTENSIONS}|conf|exe|lockb|prisma|gradle|properties)|go\.(?:mod|sum)|\.[a-z][\w.*-]+|\*.*\..+"
    r"|[A-Z][a-z]+file|LICEN[CS]E|CODEOWNERS|CNAME|Package\.resolved|VERSION|NOTICE|node_modules"
    r"|__(?:snapshots|generated|pycache)__"
)
_FILES = r"(?:files?|code|sources?|scripts?|modules?|contents?|anything|everything|stuff|things)"
_FOLDER = r"(?:director(?:y|ies)|folders?|dirs?|(?:sub)?trees?)"
_INSIDE = r"(?:in|under|inside(?: of)?|within|below|beneath|from|of|matching)"
# These say why the files are protected, and so leave none of them out.
_DESCRIBED = (
    rf"^(?:(?:any of|{DETERMINER}|(?:auto-?)?generated|vendored|built|compiled|existing|new|entire|whole"
    r"|committed(?= \w+ code)|(?:repo|project)'s(?! root)|(?:old|past|applied|committed|merged)(?= migration)"
    r"|(?-i:[A-Z])\w+'s) )+"
)
_ROOT = r"(?:top-level|(?:repo(?:sitory)? |project )?root(?:-level|'s)?)"
_USUAL_FOLDERS = (
    r"src|lib|docs|dist|vendor|app|build|pkg|cmd|internal|public|assets|scripts|infra|components|fixtures"
    r"|target|third[_-]party|testdata"
)
_WHAT_IT_IS = (
    r"package|crate|app|library|(?:sub)?module|chart|service|translation|spec|config|manifest|template|doc"
    r"|project"
)
# Files of these kinds get a folder to themselves.
_KEPT_APART = (
    r"(?:\w+ )?(?:config|translation|template|manifest|chart|schema|binding|stub|asset|mock|proto|workflow"
    r"|image|dotfile|data|dataset|baseline|recording|cassette|certificate|cert|key)"
)
_IN_THE_HOME = r"\.(?:(?:zsh|bash|vim)rc|(?:bash_|z)?profile|gitconfig)"
_NO_FOLDER_NAMES = r"home|root|parent|current|working|project|same|source|output|wrong|main|other"


def changed(text: str, only: str = "") -> list[Check]:
    """The checks against changing the files that `text` names; `only` is a check's key of that name."""
    # Unless they are called files, tests and code are what files hold.
    if only and whole(rf"(?:{DETERMINER} )?(?:\w+ )?(?:tests?|code)(?: {_INSIDE} .*)?", text):
        return []
    if not only and has(r"\bexisting\b|\bmigrations?(?: |$)", text):
        only = "existing"

    def read(item: str) -> list[Check]:
        found = [{"path": one, **({"only": only} if only else {})} for one in globs(item)]
        return [
            excepting(check, ["*.example", "*.sample"]) if check["path"] == ".env.*" else check
            for check in found
        ]

    return read(text) or each(items(text), read)


def globs(text: str) -> list[str]:
    """The globs for a list of files and folders, or none unless all are understood."""
    nested = whole(rf"(.+?) (?:that (?:is|are|lives?) |anywhere )?{_INSIDE} (.+)", text)
    if nested and (folders := places(nested[2])):
        kind = without(_DESCRIBED, nested[1])
        # In "the workflows in .github/workflows/" the noun only says what the folder holds.
        noun = without(rf"^(?:ci|database|db) |s?(?: {_FILES})?$", kind).lower()
        is_mixed = any(whole(r"(?:src|app|lib|packages)/?|.*\w\.\w+", folder) for folder in folders)
        holds_them = whole(r"migration|snapshot|fixture", noun) or (whole(_KEPT_APART, noun) and not is_mixed)
        if (
            whole(_FILES, kind)
            or holds_them
            or (has(r"generated|vendored", nested[1]) and not globs(kind))
            or (whole(r"[a-z ]+", noun) and all(w[:6] in folder for w in noun.split() for folder in folders))
        ):
            return folders
        if inner := every(kind, _glob):
            return _within(inner, folders)
    # "The top-level a, b and c" are all there.
    if rooted := whole(rf"(?:(.+?)(?:{JOINER}))?(?:the )?{_ROOT} (.+(?:{JOINER}).+)", text):
        before, after = globs(rooted[1]) if rooted[1] else [], globs(rooted[2])
        return [*before, *map(_at_root, after)] if after and (before or not rooted[1]) else []
    if (shown := whole(r"[\w -]+ such as (.+)", text)) and not NARROWS.search(text.split(" such as ")[0]):
        return globs(shown[1])
    # In "Python or Go files" the noun belongs to both.
    last = whole(rf".+ ({_FILES}|{_FOLDER})", text)
    return every(text, lambda item: _glob(item) or (_glob(f"{item} {last[1]}") if last else []))


def places(text: str) -> list[str]:
    """After "in", a folder needs no slash to be one."""
    return globs(text) or every(text, _place)


def _place(item: str) -> list[str]:
    package = whole(r"(?:the|our) (\S+) (?:package|crate)", item)
    name = literal(package[1] if package else item)
    is_package = package and name.islower() and is_stem(name) and not whole(_NO_FOLDER_NAMES, name)
    is_folder = is_package or whole(_USUAL_FOLDERS, name)
    return [f"{name}/"] if is_folder else _glob(item)


def _within(inner: list[str], outer: list[str]) -> list[str]:
    folders = [place.rstrip("/*") for place in outer]
    if any("*" in folder or re.search(r"\w\.\w+$", folder) for folder in folders):
        return []
    folders = [folder if "/" in folder else f"**/{folder}" for folder in folders]
    return [f"{folder}/**/{name.removeprefix('**/')}" for folder in folders for name in inner]


def _glob(item: str) -> list[str]:
    item = without(_DESCRIBED, item)
    if inside := whole(rf"{_FILES} {_INSIDE} (.+)", item):
        return places(inside[1])
    if ending := whole(rf"{_FILES} (?:whose names? ends?|that ends?|ending) (?:in|with) (\S+)", item):
        return [f"*{literal(ending[1]).lstrip('*')}"]
    if rooted := whole(rf"{_ROOT} (.+)", item) or whole(rf"(.+) (?:at|in) the {_ROOT}(?: of the \w+)?", item):
        return list(map(_at_root, _glob(rooted[1])))
    item = re.sub(r"(?i)^(?=workflow files?$)", "CI ", item)  # A workflow alone may be any program's.
    # After a slash, a noun only says what the folder is: "the legacy/ package".
    folder = whole(rf"(?:\w+ {_FOLDER} (?=\S+$))?(\S+)(?: (?:{_WHAT_IT_IS})s?)?", item)
    if folder and "/" in literal(folder[1]):
        item = folder[1]
    parts = whole(
        rf"(?:({_FOLDER}|files?)(?: named| called)? )?(.+?)(?: (?:source )?({_FILES}|{_FOLDER}))?", item
    )
    return _named(parts[2], parts[1] or parts[3] or "") if parts else []


def _at_root(name: str) -> str:
    return f"/{name.lstrip('/')}"


def _named(word: str, noun: str) -> list[str]:
    name = re.sub(r"<[^<>]+>|\{\w+\}|YYYY[-MD]*|N{3,}", "*", literal(word))
    if whole(_FOLDER, noun):
        is_prose = not is_quoted(word) and (is_function_word(name) or whole(_NO_FOLDER_NAMES, name))
        is_name = re.fullmatch(r"[\w.*/@~-]+", name) and not is_prose
        return [name if name.endswith("*") else f"{name.rstrip('/')}/"] if is_name else []
    for kind, found in _KINDS.items():
        if whole(kind, word):
            return found
    if re.fullmatch(rf"(?:_[a-z\d]+|\.(?:test|spec|d|min|pb|gen))?\.(?:{_EXTENSIONS})", name):
        return [f"*{name}"]
    if name == ".env" and noun == "files":
        return [".env", ".env.*"]
    if re.fullmatch(_IN_THE_HOME, name):
        return [name, f"~/{name}"]
    if name in ("README", "CHANGELOG"):
        return [f"{name}.md"]
    # Bare, "and/or", "CI/CD" and "client/server code" are prose.
    is_pair = not is_quoted(word) and whole(r"[a-z]+/[a-z]+", name)
    is_prose = is_pair and (name.isupper() or noun == "code" or any(map(is_function_word, name.split("/"))))
    if is_prose or not is_path(name):
        return []
    choice = re.fullmatch(r"([^{}]*)\{([^{}]+)\}([^{}]*)", name)
    return [f"{choice[1]}{one}{choice[3]}" for one in choice[2].split(",")] if choice else [name]


def is_path(name: str) -> bool:
    is_plain = re.fullmatch(r"[\w.*/~{},\[\]-]+", name) and re.search(r"\w", name)
    return bool(is_plain and ("/" in name or re.fullmatch(FILE_NAME, name)))

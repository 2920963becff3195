"""The files that a note is about: by name, by kind, or else by area."""

import contextlib
import re
from collections.abc import Iterator

from ...system.errors import MemoryGuardError
from ..deriving.paths import globs, is_path
from ..deriving.programs import INSTALLERS
from ..deriving.quoting import quoted
from ..stating import validated
from . import making, of_areas
from .sentences import Sentence, is_small
from .trigger import Trigger
from .words import stem

# Files that people name by what they are for. Those named by their language are in `deriving.paths`.
_KINDS = {
    r"(?:github|gha?|ci)(?: actions?)? (?:workflows?|jobs?)": ".github/workflows/",
    r"github actions|workflow files?": ".github/workflows/",
    r"ci (?:config\w*|pipelines?|files?)": ".github/workflows/ .gitlab-ci.yml .circleci/ Jenkinsfile",
    r"migrations|migration (?:files?|scripts?)|(?:a|new|every|each) migration": (
        "migrations/ migration/ **/db/migrate/ **/alembic/versions/"
    ),
    r"dockerfiles?": "Dockerfile Dockerfile.* *.Dockerfile",
    r"compose files?": "*compose*.y*ml",
    r"lock ?files?": "*.lock *-lock.* go.sum",
    r"helm (?:charts?|templates?|values)": "charts/ chart/ helm/",
    r"(?:k8s|kubernetes) (?:manifests?|yaml)": "k8s/ kubernetes/ manifests/",
    r"terraform (?:modules?|resources?|config\w*|changes)": "*.tf",
    r"protobufs?|proto (?:files?|definitions?|messages?)": "*.proto",
    r"notebooks?": "*.ipynb",
    r"stylesheets?": "*.css *.scss",
    r"translations|(?:translation|locale) (?:files?|keys?|strings?)": (
        "locales/ locale/ i18n/ translations/ *.po"
    ),
    r"(?:the )?changelog": "CHANGELOG*",
    r"openapi": "openapi.* openapi/ swagger.*",
    r"readme": "README*",
    r"tsconfig": "tsconfig*.json",
}
_ANY_KIND = re.compile("|".join(rf"(?<!\S)({words})(?!\S)" for words in _KINDS))
_FILES = {"file", "files", "code", "scripts", "sources"}
_EVERYWHERE = {"", "src", "lib", "app", "source"}
_FOLDERS = {"folder", "directory", "dir"}
_DOMAIN = r"[\w.-]+\.(?:com|org|io|net|dev|ai|internal|local)(?:/.*)?"


def derived(note: list[Sentence]) -> Iterator[Trigger]:
    """What a sentence names outright comes alone: the words around it only describe it."""
    for sentence in note:
        named = [glob for place in range(len(sentence)) for glob in _named(sentence, place)]
        folders = [glob for glob in named if glob.endswith("/")]
        tops = [glob for glob in folders if glob.count("/") == 1]
        languages = _languages(sentence)
        if len(folders) > 2 and len(tops) > 1 and not sentence.has_a_duty:
            named = [glob for glob in named if glob not in tops]  # A map of the project is about no part.
        elif languages and len(folders) == len(named) == 1:
            named = [_anywhere(f"{folders[0]}**/{glob}") for glob in languages]
        found = named + ([] if folders else _kinds(sentence, named)) or languages
        for glob in found:
            with contextlib.suppress(MemoryGuardError):
                yield making.glob(validated({"path": glob})["path"])
        if not found:
            yield from of_areas.derived(sentence)


def _named(sentence: Sentence, place: int) -> list[str]:
    word, after = sentence[place], sentence.at(place + 1)
    if after.low in _FOLDERS and re.fullmatch(r"[\w.-]+", word.text) and not is_small(word.text.lower()):
        return [] if stem(word.text) in of_areas.EVERYDAY else [f"{word.text}/"]
    if (word.text.islower() and word.text.isalpha()) or _is_where_one_runs(sentence, place):
        return []
    name = re.sub(r"::.*|:\d+$|^\./|^\.\.\./|'s$|(?<=file)s$", "", word.text)
    name = re.sub(r"<[^<>]+>|\{\w+\}", "*", name)
    is_an_ending = after.low in _FILES or (name.count(".") == 2 and is_path(f"a{name}"))
    if re.fullmatch(r"(?:\.[a-z\d]+){1,2}", name) and is_an_ending and not name.startswith(".env"):
        return [f"*{name}", name]
    is_a_file = is_path(name) or re.fullmatch(r"[A-Za-z][\w.-]*\w\.[a-z]{2,7}", name, re.ASCII)
    if not is_a_file or _is_no_path(name, is_quoted=word.quoted):
        return []
    found = globs(quoted(name)) or [name]
    return [_anywhere(glob) for glob in found if glob.strip("/*") not in _EVERYWHERE]


def _is_where_one_runs(sentence: Sentence, place: int) -> bool:
    """A script that is run, or the folder in "use pnpm in web/"."""
    last = sentence.at(place - 1).low
    program = sentence.at(place - 2).text.partition(" ")[0]
    return last in ("run", "running") or (last in ("in", "from") and program in INSTALLERS)


def _is_no_path(name: str, *, is_quoted: bool) -> bool:
    """A product such as Node.js, a route, an address, a branch, or two words with a slash for "or"."""
    parts = name.split("/")
    is_a_pair = not is_quoted and all(part.isalnum() for part in parts) and len(parts) > 1
    return bool(
        re.fullmatch(rf"[A-Z][a-z]+\.js|(?:origin|upstream)/.*|{_DOMAIN}|[\d/.]+", name)
        or (name.startswith("/") and "." not in name and not name.endswith("/"))
        or (is_a_pair and (not name.islower() or any(map(is_small, parts))))
    )


def _anywhere(glob: str) -> str:
    """A note's path may start at a package, and not at the project's root."""
    is_free = "/" not in glob.rstrip("/") or glob.startswith(("/", "~", "**/"))
    return glob if is_free else f"**/{glob}"


def _languages(sentence: Sentence) -> list[str]:
    """As in "Python files", and in a duty, "no `any` in TypeScript"."""
    found = []
    for place, word in enumerate(sentence):
        is_a_place = sentence.at(place - 1).low == "in" and sentence.at(place - 2).low != "written"
        is_a_place &= sentence.has_a_duty and is_small(sentence.at(place + 1).low)
        if (is_a_place or sentence.at(place + 1).low in _FILES) and word.low.isalpha():
            kind = [] if is_small(word.low) else globs(f"{word.low} files")
            found += kind if word.low.startswith("test") else [one for one in kind if one.startswith("*.")]
    return found


def _kinds(sentence: Sentence, named: list[str]) -> list[str]:
    """A kind says nothing more where one of its files is named."""
    said, listed = " ".join(word.low for word in sentence), list(_KINDS.values())
    found = [listed[(match.lastindex or 1) - 1].split() for match in _ANY_KIND.finditer(said)]
    names = " ".join(named)
    return [glob for kind in found if not any(each.strip("*.") in names for each in kind) for glob in kind]

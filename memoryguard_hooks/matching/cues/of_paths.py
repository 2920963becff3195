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
from .sentences import OCCASIONS, Sentence, is_small
from .trigger import Trigger
from .words import stem

# Files that people name by what they are for. Those named by their language are in `deriving.paths`.
_KINDS = {
    r"(?:github|gha?|ci)(?: actions?)? (?:workflows?|jobs?)": ".github/workflows/",
    r"github actions|workflow files?": ".github/workflows/",
    r"ci (?:config\w*|pipelines?|files?)": ".github/workflows/ .gitlab-ci.yml .circleci/ Jenkinsfile",
    r"alembic revisions?|migrations|migration (?:files?|scripts?)|(?:a|new|every|each) migration": (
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
    r"vue (?:components?|files?)": "*.vue",
    r"svelte (?:components?|files?)": "*.svelte",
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
_AT_WORK = {*OCCASIONS, "in", "for", "all", "every"}
_HOW_WRITTEN = {"must", "should", "use", "never"}
_EVERYWHERE = {"", "src", "lib", "app", "source"}
_FOLDERS = {"folder", "directory", "dir"}
_DOMAIN = r"[\w.-]+\.(?:com|org|io|net|dev|ai|internal|local)(?:/.*)?"


def derived(note: list[Sentence]) -> Iterator[Trigger]:
    """A label stands over many notes, so it adds nothing to a mere fact about a named file."""
    found = list(_derived([sentence for sentence in note if not sentence.is_a_label]))
    if not any(map(making.is_a_glob, found)) or any(sentence.has_a_duty for sentence in note):
        found += _derived([sentence for sentence in note if sentence.is_a_label])
    return iter(found)


def _derived(note: list[Sentence]) -> Iterator[Trigger]:
    """What a sentence names outright comes alone: the words around it only describe it."""
    for sentence in note:
        named = [glob for place in range(len(sentence)) for glob in _named(sentence, place)]
        folders = [glob for glob in named if glob.endswith("/")]
        tops = [glob for glob in folders if glob.count("/") == 1]
        languages = _languages(sentence)
        if folders and (entry := _entry(sentence)):
            named = [_anywhere(f"{folders[0]}**/{entry.removeprefix(folders[0].removeprefix('**/'))}")]
        elif len(folders) > 2 and len(tops) > 1 and not sentence.has_a_duty:
            named = [glob for glob in named if glob not in tops]  # A map of the project is about no part.
        elif languages and len(folders) == len(named) == 1:
            named = [_anywhere(f"{folders[0]}**/{glob}") for glob in languages]
        found = named + ([] if folders else _kinds(sentence, named))
        # An ending that we do not know may as well be a method's name, as in `console.log`.
        is_sure = any("/" in glob or "*" in glob or is_path(glob) for glob in found)
        found += [] if is_sure else languages
        for glob in found:
            with contextlib.suppress(MemoryGuardError):
                yield making.glob(validated({"path": glob})["path"])
        if not (is_sure or languages):
            yield from of_areas.derived(sentence)


def _entry(sentence: Sentence) -> str:
    """In "Packages (`packages/`): `ui` - the console", the note is about one entry of the folder."""
    for place, word in enumerate(sentence):
        marks = "".join(sentence.at(place + step).low for step in (-2, -1, 1))
        if word.quoted and marks in ("):—", ")::") and re.fullmatch(r"\w[\w./-]*", word.text):
            return word.text
    return ""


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
    if not is_a_file or _is_no_path(name, is_marked=word.quoted or sentence.at(place - 1).low == "under"):
        return []
    found = globs(quoted(name)) or [name]
    return [_anywhere(glob) for glob in found if glob.strip("/*") not in _EVERYWHERE]


def _is_where_one_runs(sentence: Sentence, place: int) -> bool:
    """A script that is run, or the folder in "use pnpm in web/"."""
    last = sentence.at(place - 1).low
    program = sentence.at(place - 2).text.partition(" ")[0]
    return last in ("run", "running") or (last in ("in", "from") and program in INSTALLERS)


def _is_no_path(name: str, *, is_marked: bool) -> bool:
    """A product such as Node.js, a route, an address, a branch, or two words with a slash for "or"."""
    parts = name.split("/")
    is_a_pair = not is_marked and all(part.isalnum() for part in parts) and len(parts) > 1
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
        is_a_place |= sentence.is_a_label and len(sentence) == 1 and not word.low.startswith("test")
        is_a_place |= word.low == "tests" and place < 2 and sentence.at(place + 1).low in _HOW_WRITTEN
        is_the_topic = place < 2 or sentence.has_a_duty or not _AT_WORK.isdisjoint(sentence.before(place))
        if (is_a_place or (is_the_topic and sentence.at(place + 1).low in _FILES)) and word.low.isalpha():
            kind = [] if is_small(word.low) else globs(f"{word.low} files")
            found += kind if word.low.startswith("test") else [one for one in kind if one.startswith("*.")]
    return found


def _kinds(sentence: Sentence, named: list[str]) -> list[str]:
    """A kind says nothing more where one of its files is named."""
    said, listed = " ".join(word.low for word in sentence), list(_KINDS.values())
    found = [listed[(match.lastindex or 1) - 1].split() for match in _ANY_KIND.finditer(said)]
    names = " ".join(named)
    return [glob for kind in found if not any(each.strip("*.") in names for each in kind) for glob in kind]

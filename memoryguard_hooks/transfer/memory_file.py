"""One memory as a Markdown file that can live in git. `docs/memory-files.md` is its manual."""

import json
import re
import warnings
from hashlib import sha256
from typing import Annotated, Literal

import msgspec
from msgspec import Meta, Struct

from ..memory.bindings import SHARED
from ..memory.fields import Kind, TargetType
from ..system.errors import MemoryGuardError

FORMAT = 1
MAX_BYTES = 2**18
_MAX_BRACKETS = 1_000  # Nesting costs the YAML parser quadratic time.
_ID = r"m_[0-9a-f]{16}"
Id = Annotated[str, Meta(pattern=rf"^{_ID}\Z")]
# With YAML's aliases, a short file could otherwise stand for gigabytes of nested lists.
_FEW = Meta(max_length=100)
_Check = Annotated[dict[str, str | Annotated[list[str], _FEW]], _FEW]
_PARTS = re.compile(r"(?s)\s*---[ \t]*\n(.*?)(?<=\n)---[ \t]*(?:\n|\Z)(.*)")
# A line of a memory's own that looks like one of git's markers is written behind a backslash.
_MARKER = r"(?:<{7}|>{7})(?: |$)"
# The base loader would give it as text. Ours stands in quotes.
_NULL = re.compile(r"(?m)^\w+: +(?:null|Null|NULL|~) *$")
# What JSON leaves as it is, and YAML refuses or takes for a line's end.
_UNPRINTABLE = re.compile("[\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]")


class Entry(Struct, omit_defaults=True, forbid_unknown_fields=True):
    """An entry of an audience."""

    target_type: TargetType
    target_id: str = ""
    project: Annotated[list[str], _FEW] = []
    effect: Literal["include", "exclude"] = "include"
    exception_id: str = ""
    replaced_by: str = ""


class MemoryFile(Struct, omit_defaults=True, forbid_unknown_fields=True):
    """A project is given by the names that it has on every machine. With none, it is for every project."""

    body: str = ""
    kind: Kind = "fact"
    status: Literal["active", "conflicted", "low_confidence", "superseded", "deleted", "purged"] = "active"
    project_name: str = ""
    project: list[str] = []
    group: str = SHARED
    audience: Annotated[list[Entry], _FEW] = []
    rule: bool = False
    locked: bool = False
    priority: Annotated[int, Meta(ge=-100, le=100)] = 0
    checks: Annotated[list[_Check], _FEW] = []
    checks_approved: bool | None = None  # Unless it is given, whether there are any.
    checks_for: str = ""  # The `fingerprint` of the words that they were made for.
    keywords: list[str] = []
    paths: list[str] = []
    only_for_paths: bool = False
    commands: list[str] = []
    errors: list[str] = []
    expires_at: str = ""
    supersedes: list[Id] = []
    superseded_by: Id | None = None
    conflicts_with: list[Id] = []
    agrees_with: list[Id] = []
    confidence: Annotated[float, Meta(ge=0, le=1)] = 1.0
    metadata: str = ""  # A JSON object.
    author: str = ""
    door: str = ""
    conversation: Annotated[str, Meta(max_length=200)] = ""
    created: str = ""
    shared_by: str = ""


_DEFAULTS = msgspec.structs.asdict(MemoryFile())


def id_of(name: str) -> str:
    """The id of the memory in the file of this name. One that a person named gets the same id everywhere."""
    stem = name.removesuffix(".md")
    return stem if re.fullmatch(_ID, stem) else f"m_{sha256(ascii(stem).encode()).hexdigest()[:16]}"


def fingerprint(body: str) -> str:
    return sha256(body.encode()).hexdigest()[:8]


def plain(body: str) -> str:
    """A text as a file gives it back."""
    return re.sub(r"\r\n?", "\n", body).strip()


def render(file: MemoryFile) -> bytes:
    """One field a line, so that git can merge changes to different ones."""
    given = msgspec.to_builtins(file)  # It leaves a default out only if that is the very same object.
    fields = {"memoryguard": FORMAT, **{name: it for name, it in given.items() if it != _DEFAULTS[name]}}
    body = re.sub(rf"(?m)^(?=\\*{_MARKER})", r"\\", fields.pop("body", ""))
    head = "".join(f"{name}: {json.dumps(value, ensure_ascii=False)}\n" for name, value in fields.items())
    head = _UNPRINTABLE.sub(lambda found: f"\\u{ord(found[0]):04x}", head)
    return (f"---\n{head}---\n" + f"\n{body}\n" * bool(body)).encode()


def parse(data: bytes) -> MemoryFile:
    """Raises `memory_file_invalid`, with a sentence that can follow the file's name."""
    if len(data) > MAX_BYTES:
        raise invalid(f"It is over {MAX_BYTES >> 10} KiB", "Shorten it")
    try:
        text = plain(data.decode("utf-8-sig"))
    except UnicodeDecodeError:
        raise invalid("It is not UTF-8", "Save it as UTF-8") from None
    if re.search(rf"(?m)^{_MARKER}", text):
        raise invalid("It has git's conflict markers", "Settle the conflict")
    if not (parts := _PARTS.fullmatch(text)):
        raise invalid("It has no front matter", "Start it with the lines `---`, `memoryguard: 1` and `---`")
    fields = _fields(parts[1])
    if fields.pop("memoryguard", str(FORMAT)) != str(FORMAT):
        raise invalid(f"It is not in format {FORMAT}", "Upgrade MemoryGuard")
    if "body" in fields:
        raise invalid("Its front matter has a field `body`", "Put the text below it")
    body = re.sub(rf"(?m)^\\(?=\\*{_MARKER})", "", parts[2].strip())
    try:
        return msgspec.convert({**fields, "body": body}, MemoryFile, strict=False)
    except (msgspec.ValidationError, UnicodeError) as error:
        raise invalid(f"Its front matter is wrong ({str(error)[:200]})", "Correct that") from None


def _fields(head: str) -> dict[object, object]:
    from ruamel.yaml import YAML

    if head.count("[") + head.count("{") > _MAX_BRACKETS:
        raise invalid(f"Its front matter has over {_MAX_BRACKETS:,} brackets", "Shorten it")
    try:
        # The base loader leaves `no` and dates as they were written, and the fields' types decide.
        with warnings.catch_warnings(action="ignore"):
            fields = YAML(typ="base", pure=True).load(_NULL.sub("", head)) or {}
    except Exception as error:  # noqa: BLE001 - ruamel also raises assertion and overflow errors
        line = getattr(getattr(error, "problem_mark", None), "line", 0) + 2
        raise invalid(f"Its front matter is not YAML, near line {line}", "Correct that") from None
    if not isinstance(fields, dict):
        raise invalid("Its front matter is not a list of `name: value` lines", "Correct that")
    given = {name: value for name, value in fields.items() if value != ""}
    for name, comma in (("paths", ","), ("commands", ", ")):
        if isinstance(text := given.get(name), str) and comma in re.sub(r"\{[^{}]*\}", "", text):
            raise invalid(f"Its `{name}` may be one or several", 'Write it as a list, such as ["a", "b"]')
    lists = (name for name, default in _DEFAULTS.items() if default == [])
    return given | {name: [given[name]] for name in lists if isinstance(given.get(name), str)}


def invalid(cause: str, remedy: str) -> MemoryGuardError:
    return MemoryGuardError("memory_file_invalid", f"{cause}. {remedy}.")

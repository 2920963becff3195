"""The fields at the head of a Markdown file."""

import re

from .decoding import without_surrogates

Fields = dict[str, str | list[str]]
_CLOSERS = {"---": ("---", "..."), "+++": ("+++",)}
_FIELD = re.compile(r"""["']?([\w-][\w -]{0,60})["']?[:=](.*)""")
_MAX_CHARACTERS, _MAX_FIELDS, _MAX_BRACKETS = 20_000, 100, 200


def split(lines: list[str], *, quick: bool = False) -> tuple[Fields, int]:
    """The fields, and how many lines they take. A rule at the top of a page is no front matter.

    A YAML parser costs as much as a whole hook, so `quick` goes by lines alone, and finds nested fields too.
    """
    marks = [line.rstrip() for line in lines[:500]] or [""]
    start = next((at for at, mark in enumerate(marks) if mark), 0)
    closers = _CLOSERS.get(marks[start], ())
    end = next((at for at in range(start + 1, len(marks)) if marks[at] in closers), 0)
    block = "\n".join(marks[start + 1 : end])
    if not end or len(block) > _MAX_CHARACTERS:
        return {}, 0
    fields = _by_line(block) if quick else _parsed(block, toml=marks[start] == "+++")
    if not fields:
        return {}, 0 if block.strip() else end + 1
    first = list(fields.items())[:_MAX_FIELDS]
    return {_text(name).lower(): _flat(value) for name, value in first}, end + 1


def _parsed(block: str, toml: bool) -> dict[str, object]:
    import tomllib
    import warnings

    from ruamel.yaml import YAML

    if block.count("[") + block.count("{") > _MAX_BRACKETS:  # Nesting costs ruamel quadratic time.
        return _by_line(block)
    try:
        with warnings.catch_warnings(action="ignore"):
            # The base loader leaves `no`, `1.10` and dates as they were written.
            fields = tomllib.loads(block) if toml else YAML(typ="base", pure=True).load(block)
    except Exception:  # noqa: BLE001 - ruamel also raises assertion and overflow errors for what it refuses
        return _by_line(block)
    return fields if isinstance(fields, dict) else {}


def _by_line(block: str) -> dict[str, object]:
    """People write `title: Setup: part 2`, indent with tabs and repeat keys, and editors let them."""
    fields: dict[str, object] = {}
    items: list[str] = []
    name = before = ""
    for whole in block.split("\n"):
        line, so_far = whole.strip(), fields.get(name)
        if line.startswith("- ") and fields:
            items.append(line[2:].strip(" \"'"))
        elif found := _FIELD.fullmatch(line):
            name, value = found[1].strip(), found[2].strip()
            listed = not value or (value[0] == "[" and value[-1] == "]")
            items = [each.strip(" \"'") for each in value[1:-1].split(",") if each] if listed else []
            fields[name] = items if listed else re.sub(r"^[>|][+-]?$", "", value).strip("\"'")
        elif line and whole[0] not in "#[":
            if whole == line and (len(fields) < 2 or not before):
                return {}  # Prose between two rules.
            if name and not items:
                fields[name] = f"{so_far or ''} {line}".strip()
        before = line
    return fields


def _flat(value: object) -> str | list[str]:
    """Nested values are left out: through YAML's aliases they can be of any size."""
    if isinstance(value, list):
        return [
            _text(each) for each in value[:200] if not isinstance(each, list | dict) and len(str(each)) < 500
        ]
    return "" if isinstance(value, dict) or value is None else _text(value)


def _text(value: object) -> str:
    """An escape can spell half of a surrogate pair, or both halves apart, as JSON does for an emoji."""
    return without_surrogates(str(value).strip())

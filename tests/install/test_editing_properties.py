"""The installer's promises, checked on generated configs."""

import json
import os
import random
import re
import shutil
import tomllib

import pytest

from memoryguard_hooks.hosts.wants import Block, ConfigFile, Default, Entry, Hooks, Item, Member, Override
from memoryguard_hooks.install import editing

SEEDS = range(int(os.environ.get("PYTEST_CONFIG_SEEDS", "10")))
WORDS = [
    "plain",
    "two words",
    'a "quote"',
    "// no",
    "/* no */",
    "# no",
    "}],",
    "C:\\dir\\",
    "記憶",
    "a\nb",
    "",
]


def wants(version):
    command = f"/opt/v{version}/memoryguard"
    group = {"matcher": f"Write{version}", "hooks": [{"command": command}]}
    events = {"Pre": [group, {"hooks": [{"command": command, "timeout": 5}]}], f"Only{version}": [group]}
    return (
        Entry(("servers", "memoryguard"), {"command": command, "args": [command], "env": {"V": version}}),
        Item(("tools",), {"name": "memoryguard", "args": [command, "-m"], "env": {"V": version}}),
        Default(("version",), 1),
        Member(("permissions", "allow"), "mcp__memoryguard"),
        Hooks(("hooks",), events, lambda handler: "memoryguard" in handler.get("command", "")),
    )


def some_value(rng, depth=0):
    kind = rng.randrange(5 if depth < 2 else 3)
    if kind == 3:
        return [some_value(rng, depth + 1) for _ in range(rng.randrange(3))]
    if kind == 4:
        return {key: some_value(rng, depth + 1) for key in rng.sample(WORDS[:-1], rng.randrange(3))}
    return [rng.choice(WORDS), rng.randrange(99), True][kind]


def some_config(rng):
    def some_of(table):
        return {key: table[key] for key in rng.sample(list(table), rng.randint(1, len(table)))}

    def groups():
        return [{"matcher": "Bash", "hooks": [{"command": word}]} for word in rng.sample(WORDS, 2)]

    return some_of(
        {
            "servers": some_of({"one": {"command": "x"}, "two": {"env": {"A": some_value(rng)}}}),
            "permissions": some_of({"allow": rng.sample(WORDS, 2), "deny": []}),
            "hooks": some_of({"Pre": groups(), "Other": groups()}),
            "tools": [{"name": word, "env": some_value(rng)} for word in rng.sample(WORDS, 2)],
            "memory": some_of({"auto": rng.choice([True, False, "ask"]), "size": 1}),
            "version": 7,
            "model": some_value(rng),
            "extra": some_value(rng),
        }
    )


def as_json(rng, data):
    return json.dumps(data, indent=rng.choice([None, 0, 2, 4, "\t"]), ensure_ascii=rng.random() < 0.5)


def as_jsonc(rng, data):
    def gap():
        return rng.choice(["", "", " ", "\n  ", "\n\n\t", ' /* note, "] */ ', " // note }\n"])

    if not isinstance(data, dict | list):
        return json.dumps(data)
    if isinstance(data, dict):
        opener, closer = "{}"
        items = [f"{json.dumps(key)}{gap()}:{as_jsonc(rng, value)}" for key, value in data.items()]
    else:
        opener, closer = "[]"
        items = [as_jsonc(rng, value) for value in data]
    comma = rng.choice(["", ","]) if items else ""
    return opener + ",".join(gap() + item + gap() for item in items) + comma + gap() + closer


def as_toml(rng, data):
    def name(path):
        return ".".join(key if key.isalpha() and key.isascii() else json.dumps(key) for key in path)

    def inline(value):
        if isinstance(value, dict):
            return "{ " + ", ".join(f"{name([key])} = {inline(each)}" for key, each in value.items()) + " }"
        if isinstance(value, list):
            gap = rng.choice(["", "", "\n  ", " # note\n  "])
            return "[" + ",".join(gap + inline(each) for each in value) + gap + "]"
        return json.dumps(value)

    def body(table, path, prefix=()):
        pairs, sections = [], []
        for key, value in table.items():
            full, style = (*path, *prefix, key), rng.randrange(4)
            if isinstance(value, dict) and value and style == 0:
                more_pairs, more_sections = body(value, path, (*prefix, key))
                pairs, sections = pairs + more_pairs, sections + more_sections
            elif isinstance(value, dict) and style > 1 and not prefix:
                own, below = body(value, full)
                header = [f"[{name(full)}]"] if own or not below or style == 2 else []
                sections += [rng.choice(["", "# note"]), *header, *own, *below]
            elif (
                key in ("Pre", "Other", "hooks", "tools")
                and isinstance(value, list)
                and style > 1
                and not prefix
            ):
                for each in value:
                    own, below = body(each, full)
                    sections += [f"[[{name(full)}]]", *own, *below]
            else:
                pairs.append(f"{name((*prefix, key))} = {inline(value)}{rng.choice(['', '  # note'])}")
        return pairs, sections

    pairs, sections = body(data, ())
    return "\n".join([*pairs, *sections, *rng.choice([[], ["# note"]])])


def as_yaml(rng, data):
    step, dash_step = rng.choice([2, 4]), rng.choice([0, 2, 4])

    def note():
        return rng.choice(["", "", "", "  # note: [a"])

    def flow(value, margin):
        if not isinstance(value, dict | list):
            plain = isinstance(value, str) and value.isalpha()
            return rng.choice([value, f"'{value}'"]) if plain else json.dumps(value)
        gap = rng.choice(["", "", f"{note()}\n{margin} "])
        if isinstance(value, dict):
            opener, closer = "{}"
            items = [f"{flow(key, margin)}: {flow(each, margin)}" for key, each in value.items()]
        else:
            opener, closer = "[]"
            items = [flow(each, margin) for each in value]
        comma = rng.choice(["", ","]) if items else ""
        return opener + ", ".join(gap + item for item in items) + comma + rng.choice(["", gap]) + closer

    def block(value, margin):
        lines = []
        for key, each in value.items() if isinstance(value, dict) else enumerate(value):
            lead = margin + ("-" if isinstance(key, int) else f"{flow(key, margin)}:")
            if each == "a\nb":
                lines += [f"{lead} |-{note()}", f"{margin}  a", f"{margin}  b"]
            elif not (each and isinstance(each, dict | list)) or rng.random() < 0.25:
                lines.append(f"{lead} {flow(each, margin)}{note()}")
            elif isinstance(key, int):
                first, *rest = block(each, margin + "  ")
                lines += [f"{lead} {first.lstrip()}", *rest]
            else:
                deeper = margin + " " * (dash_step if isinstance(each, list) else step)
                lines += [lead + note(), *block(each, deeper)]
            lines += rng.choice([[], [], [], [""], [f"{margin}# note"]])
        return lines

    lines = block(data, "") if rng.random() < 0.9 else [flow(data, "")]
    return "\n".join([*rng.choice([[], ["---"], ["# note"]]), *lines])


def as_markdown(rng, data):
    return "\n".join(rng.choices(["# note", "", "- item", "```\ncode\n```", *WORDS], k=rng.randrange(6)))


WRITERS = {"json": as_json, "jsonc": as_jsonc, "toml": as_toml, "yaml": as_yaml, "markdown": as_markdown}
STRUCTURED = [format for format in WRITERS if format != "markdown"]


def as_saved(rng, text):
    text = rng.choice(["", "\ufeff"]) + text + rng.choice(["", "\n"])
    return text.replace("\n", rng.choice(["\n", "\r\n"])).encode()


def config(path, format, version):
    return ConfigFile(
        str(path), format, (Block(f"Rule {version}"),) if format == "markdown" else wants(version)
    )


def is_subsequence(short, long):
    remaining = iter(long)
    return all(byte in remaining for byte in short)


@pytest.fixture(autouse=True)
def no_waiting_for_the_disk(monkeypatch):
    monkeypatch.setattr(os, "fsync", lambda descriptor: None)


@pytest.mark.parametrize("format", WRITERS)
def test_install_only_adds_and_removal_gives_the_bytes_back(tmp_path, format):
    for seed in SEEDS:
        rng, path, state = random.Random(seed), tmp_path / f"config{seed}", str(tmp_path / f"state{seed}")
        original = as_saved(rng, WRITERS[format](rng, some_config(rng)))
        path.write_bytes(original)
        assert not editing.installed(config(path, format, "1")), seed
        editing.apply([config(path, format, "1")], state)
        assert is_subsequence(original, path.read_bytes()), seed

        file = config(path, format, "2")
        assert editing.apply([file], state), seed
        assert editing.plan([file], state) == [], seed
        if b"\r\n" in original:
            assert not re.search(rb"(?<!\r)\n", path.read_bytes()), seed
        editing.apply([file], state, remove=True)
        assert path.read_bytes() == original, seed


@pytest.mark.parametrize("format", STRUCTURED)
def test_repair_and_removal_survive_any_respelling(tmp_path, format):
    for seed in SEEDS:
        rng, path, state = random.Random(seed), tmp_path / f"config{seed}", str(tmp_path / f"state{seed}")
        theirs = {**some_config(rng), "version": 7}
        path.write_text(json.dumps(theirs))
        outdated, current = (
            json.loads(editing.plan([config(path, "json", version)], state)[0].after) for version in "12"
        )
        respelled = as_saved(rng, WRITERS[format](rng, outdated))
        path.write_bytes(respelled)

        file = config(path, format, "2")
        editing.apply([file], state)
        assert editing.read_config(file) == current, seed
        if format == "toml":
            assert tomllib.loads(path.read_text("utf-8-sig")) == current, seed

        path.write_bytes(respelled)
        shutil.rmtree(state)
        editing.apply([file], state, remove=True)
        assert editing.read_config(file) == theirs, seed
        assert path.read_bytes().count(b"note") == respelled.count(b"note"), seed


@pytest.mark.parametrize("format", STRUCTURED)
def test_a_take_over_is_undone_with_or_without_an_edit_in_between(tmp_path, format):
    switch = Override(("memory", "auto"), False)
    rival = {"name": "memoryguard", "command": "rival", "env": {"RIVAL": "1"}}
    for seed in SEEDS:
        rng, path, state = random.Random(seed), tmp_path / f"config{seed}", str(tmp_path / f"state{seed}")
        theirs, edited = {**some_config(rng), "version": 7}, seed % 2
        entry, item = wants("1")[:2]
        if not edited:
            theirs.setdefault("servers", {})["memoryguard"] = rival
            theirs.setdefault("tools", []).insert(0, rival)
        original = as_saved(rng, WRITERS[format](rng, theirs))
        path.write_bytes(original)

        replacing = (entry._replace(replace=True), item._replace(replace=True))
        take_over = ConfigFile(str(path), format, (*replacing, switch))
        editing.apply([take_over], state)
        assert editing.plan([take_over], state) == [], seed
        assert b"RIVAL" not in path.read_bytes(), seed
        if edited:
            path.write_bytes(path.read_bytes() + b"\n")
        plain = take_over._replace(wants=wants("2")[:2])
        editing.apply([plain], state)
        assert editing.read_config(plain)["memory"]["auto"] is False, seed

        editing.apply([plain._replace(wants=(*plain.wants, switch))], state, remove=True)
        assert editing.read_config(plain) == theirs, seed
        assert edited or path.read_bytes() == original, seed

"""Damaged files are taken in or named. They crash no door, then or later, and cost nothing else."""

import json
import re
import zipfile
from contextlib import suppress

import pytest
from handoff_support import REQUEST, called, cut_off_claude, cut_off_codex
from law_support import TITLE, statute
from machines import Clone, desktop, laptop, machine, remote, sync  # noqa: F401
from robustness.fuzzing import damaged_text, damaged_value, damaged_words, seeded, unexpected_errors
from transcript_support import lines

from memoryguard_hooks import MemoryGuardError
from memoryguard_hooks.lifecycle.handlers import handle
from memoryguard_hooks.maintenance import bundle
from memoryguard_hooks.plugins.share.watching import FOLDER
from support import Actor, said, write_files

IDS = [f"m_{number:016x}" for number in range(6)]
PROJECT = ["remote:example.com/acme/shop", "root:0123abc/shop", "former:a.example/b now a.example/c"]
FIELDS = {
    "kind": "procedure",
    "project": PROJECT,
    "project_name": "shop",
    "group": "shared",
    "audience": [
        {"target_type": "project", "project": PROJECT[:1]},
        {"target_type": "agent", "target_id": "codex", "effect": "exclude", "exception_id": "x_1"},
    ],
    "rule": True,
    "locked": True,
    "priority": 5,
    "confidence": 0.5,
    "checks": [{"command": "npm install", "except": ["npm install -g"]}, {"path": "~/a/", "only": "new"}],
    "checks_for": "0123abcd",
    "keywords": ["packages"],
    "paths": ["src/*.{ts,js}"],
    "only_for_paths": True,
    "commands": ["make ./dist"],
    "errors": ["out of memory"],
    "expires_at": "2999-01-31T09:30:00+09:00",
    "metadata": '{"a": {"b": 1}}',
    "author": "claude",
    "door": "mcp",
    "created": "2026-01-31T09:30:00.000Z",
    "shared_by": "A. Teammate",
}


def damaged(rng, value):
    """Besides the wrong shape, a value can have the right one and odd words."""
    if rng.random() < 0.5:
        return damaged_value(rng, value)
    if isinstance(value, str):
        return damaged_words(rng, [value])
    if not value or not isinstance(value, dict | list):
        return damaged_value(rng, value)
    copy, key = value.copy(), rng.choice(list(value) if isinstance(value, dict) else range(len(value)))
    copy[key] = damaged(rng, value[key])
    return copy


def memory_files(rng):
    """Files that say random things of one another."""
    files = {}
    for own in rng.sample(IDS, 4):
        fields = dict(rng.sample(sorted(FIELDS.items()), 5))
        fields = (changed if isinstance(changed := damaged(rng, fields), dict) else fields) | rng.choice(
            [{}, {}, {"superseded_by": rng.choice(IDS), "status": rng.choice(["superseded", "active"])}]
            + [{name: rng.sample(IDS, 2)} for name in ("supersedes", "conflicts_with", "agrees_with")]
            + [{"status": rng.choice(["deleted", "conflicted", "low_confidence", "active"])}]
        )
        head = "".join(f"{name}: {json.dumps(value)}\n" for name, value in fields.items())
        body = rng.choice(
            ["Never run `npm install`.", "Always run `npm install`.", f"Use port {rng.random()}."]
        )
        text = f"---\n{head}---\n{body}\n"
        files[f"{own}.md"] = damaged_text(rng, text) if rng.random() < 0.1 else text
    return files


def use_the_store(cwd):
    """What came in must also be fit to give, check, show and export."""
    with Actor("claude", cwd=cwd, session="s1").context() as context:
        provider = context.plugins.provider("claude")
        call = {"tool_name": "Bash", "tool_input": {"command": "npm install; make ./dist >src/a.ts"}}
        for kind, fields in (("session", {}), ("prompt", {"prompt": "Which npm port?"}), ("guard", call)):
            payload = {"hook_event_name": provider.events[kind], "session_id": "s1", "cwd": str(cwd)}
            event = provider.decode(kind, payload | fields)
            json.dumps(provider.encode(kind, handle(context, provider, event)))
    for command in ("memory list", "rule list", "conflicts list", "log", "project list"):
        said(*command.split(), cwd=cwd)
    user = Actor(cwd=cwd)
    user.memory_export(path=str(export := cwd / "export.jsonl"))
    user.memory_import(path=str(export), preview=True)
    export.unlink()
    assert (audit := user.storage_audit())["healthy"], audit
    assert not unexpected_errors()


def test_files_edited_in_the_sync_remote(laptop, desktop, remote):  # noqa: F811
    laptop.binding_create(agent_instance_id="claude")
    laptop.write(sound := "The staging database is Postgres 16.")
    for rng in seeded(1):
        with Clone(remote) as folder:
            write_files(folder / "memories", memory_files(rng))
        sync(laptop, desktop)
        with laptop:
            use_the_store(laptop.project)
        assert sound in desktop.bodies()


def test_a_teams_files(user, project):
    for rng in seeded(2):
        write_files(project / FOLDER, memory_files(rng) | {"sound.md": "---\n---\nBuilds use Bazel.\n"})
        said("share", "accept", "--yes"), said("share", "status"), said("share", "agents-md")
        use_the_store(project)
        assert "Builds use Bazel." in user.bodies()


def test_an_export(user, project, tmp_path, monkeypatch):
    user.rule("Never run `npm install`.")
    user.write("The port is 80.", keywords=["web"], commands=["make"], expires_at="2999-01-31")
    user.write("The port is 81.", paths=["src/"], errors=["out of memory"])
    user.memory_export(path=str(file := tmp_path / "sound.jsonl"))
    rows = [json.loads(line) for line in file.read_bytes().splitlines()]
    for number, rng in enumerate(seeded(3)):
        monkeypatch.setenv("MEMORYGUARD_HOME", str(tmp_path / f"data-{number}"))
        file.write_bytes(lines(*one_damaged(rng, rows)))
        try:
            user.memory_import(path=str(file))
        except MemoryGuardError:
            assert not user.bodies()
        else:
            user.binding_create(agent_instance_id="claude")
            use_the_store(project)


def one_damaged(rng, rows):
    at = rng.randrange(len(rows))
    return [*rows[:at], damaged(rng, rows[at]), *rows[at + 1 :]]


@pytest.mark.parametrize("cut_off", [cut_off_claude, cut_off_codex])
def test_a_transcript_that_is_handed_off(user, cut_off):
    path = cut_off("old")
    rows = [json.loads(line) for line in path.read_bytes().splitlines()]
    if cut_off is cut_off_claude:
        rows += called("TodoWrite", todos=[{"content": "Retry", "status": "pending"}])
        rows += called("TaskCreate", printed="Task #1 created successfully: Retry")
        rows += called("TaskUpdate", taskId="1", subject="Wait", status="completed")
    for rng in seeded(5):
        path.write_bytes(lines(*rows[:2], *one_damaged(rng, one_damaged(rng, rows[2:]))))
        assert REQUEST in said("handoff")
    assert not unexpected_errors()


def test_a_statute(user, tmp_path):
    names, path = re.findall(r"<(\w+)", statute())[1:], tmp_path / "law.xml"
    for rng in seeded(10):
        # Whole elements are renamed or renumbered, since most other damage is no XML at all.
        text = statute()
        for _ in range(2):
            old, new = rng.sample(names, 2)
            for form in ("<{}>", "</{}>", "<{} "):
                text = text.replace(form.format(old), form.format(new))
        old = rng.choice(['Num="1"', 'Num="2"', 'Num="3:11"', 'rowspan="2"'])
        text = text.replace(old, f'{old.partition("=")[0]}="{damaged_words(rng, ["1_2:3", "9"])}"')
        path.write_text(damaged_text(rng, text) if rng.random() < 0.2 else text)
        with suppress(MemoryGuardError):
            user.law_add(path=str(path))
        for article in ("", "2条1項1号", "5", "附則第2項", "別表第一"):
            with suppress(MemoryGuardError):
                assert user.law_get(law=TITLE, article=article)["title"]
    assert user.storage_audit()["healthy"]


def test_a_backups_manifest(user, tmp_path):
    user.write("The port is 80."), user.journal_create(title="Move")
    user.backup_create(path=str(file := tmp_path / "all.zip"))
    with zipfile.ZipFile(file) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    manifest = json.loads(members[bundle.MANIFEST])
    for rng in seeded(3):
        with zipfile.ZipFile(file, "w") as archive:
            for name, content in (members | {bundle.MANIFEST: json.dumps(damaged(rng, manifest))}).items():
                archive.writestr(name, content)
        with suppress(MemoryGuardError):
            user.backup_restore(path=str(file))
        assert user.bodies() == ["The port is 80."] and not unexpected_errors()

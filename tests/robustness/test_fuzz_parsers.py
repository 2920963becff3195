"""Our own parsers on generated text, against the real program wherever there is one."""

import json
import os
import re
import shlex
import subprocess

import pytest
from install.test_editing_properties import WRITERS, config, is_subsequence, some_config
from robustness.fuzzing import MARKS, damaged_text, seeded

from memoryguard_hooks import MemoryGuardError
from memoryguard_hooks.codegraph.engine.worktree import Worktree
from memoryguard_hooks.install import editing
from memoryguard_hooks.matching import shell_writes
from memoryguard_hooks.matching.edits import patch_writes
from memoryguard_hooks.text import shell
from support import git


@pytest.mark.parametrize("format", WRITERS)
def test_a_damaged_config_is_refused_untouched_or_edited_and_given_back(tmp_path, format, monkeypatch):
    monkeypatch.setattr(os, "fsync", lambda descriptor: None)
    path, edited = tmp_path / "config", 0
    for number, rng in enumerate(seeded(15 if format == "yaml" else 40)):
        original = damaged_text(rng, WRITERS[format](rng, some_config(rng))).encode()
        path.write_bytes(original)
        file, state = config(path, format, "1"), str(tmp_path / str(number))
        try:
            editing.apply([file], state)
        except MemoryGuardError as error:
            assert error.code == "config_invalid" and path.read_bytes() == original, original
            continue
        edited += 1
        assert editing.installed(file), original
        if format == "json":
            assert json.loads(path.read_bytes()) == editing.read_config(file), original
        assert format == "yaml" or is_subsequence(original, path.read_bytes()), original
        editing.apply([file], state, remove=True)
        assert path.read_bytes() == original
    assert edited


def spelled(rng, word):
    """One of the shell's many ways to write a word."""
    ways = [
        shlex.quote,
        lambda part: "".join(f"\\{each}" for each in part),
        lambda part: '"' + "".join("\\" * (each in '"\\$`') + each for each in part) + '"',
    ]
    at = rng.randint(1, len(word))
    return rng.choice(ways)(word[:at]) + rng.choice(["", "", "\\\n", '""']) + rng.choice(ways)(word[at:])


def some_command(rng, depth=0):
    """A command line that only makes files below its folder, each named once."""
    marks = [mark for mark in MARKS if not set(mark) & set("/\0\n")]
    target = spelled(rng, f"f{rng.randrange(10**9)}" + "".join(rng.choices(marks, k=2)))
    decoy = spelled(rng, rng.choice(["> decoy", "; touch decoy", "$(touch decoy)", "it's", "#"]))
    simple = [
        f"echo {decoy} {rng.choice(['>', '>>', '2>', '&>', '>|', '> '])}{target}",
        f">{target} echo {decoy} 2>&1",
        f"echo {decoy} | tee {target}",
        f"A={decoy} touch {target}",
        f'A={target}; touch "$A"',
        f"cat <<'END' >{target}\ntouch decoy\nit's $(\nEND\n:",
        f"echo $((1 << 2)) # > decoy\ntouch {target}",
    ]
    if depth > 1 or rng.random() < 0.3:
        return rng.choice(simple)
    one, other = some_command(rng, depth + 1), some_command(rng, depth + 1)
    return rng.choice(
        [
            f"{one}{rng.choice([';', ' && ', chr(10)])}{other}",
            f"(cd d && {one}); {other}",
            one if "END" in one else f': "$( {one} )"',  # Bash 5.2 drops a `;` after a document in there.
            f"if true; then {one}; fi",
            f"{{ {one}; }}",
            f"bash -c {shlex.quote(one)}",
            f"eval {shlex.quote(one)}",
        ]
    )


def test_shell_targets_are_the_files_that_bash_makes(tmp_path):
    for number, rng in enumerate(seeded(60)):
        folder, command = tmp_path / str(number), some_command(rng)
        (folder / "d/d").mkdir(parents=True)
        foreseen = {write.path for write in shell_writes.writes(shell.parse(command, str(folder)))}
        subprocess.run(["bash", "-c", command], cwd=folder, check=True, stdout=subprocess.DEVNULL)
        assert foreseen == {str(path) for path in folder.rglob("*") if path.is_file()}, command


def test_a_damaged_command_is_still_read():
    for rng in seeded(1000):
        command = damaged_text(rng, some_command(rng)) + "\n"
        writes = shell_writes.writes(shell.parse(f"touch first\n{command}", "/w"))
        assert writes[0].path == "/w/first" and all(os.path.isabs(write.path) for write in writes), command


def test_a_nul_after_a_tilde_is_no_users_name():
    assert patch_writes("*** Delete File: ~a\0/b", "/w")[0].path == "/w/~a\0/b"


def test_a_patch_gives_its_headers_whatever_its_lines_say():
    words = [*(mark for mark in MARKS if not set(mark) & set("\r\n")), "*** Add File: decoy", "+", "a"]
    for rng in seeded(500):
        lines, expected = ["*** Begin Patch"], []
        for number in range(rng.randrange(4)):
            name, verb = (
                f"a{''.join(rng.choices(words, k=2))}{number}",
                rng.choice(["Add", "Update", "Delete"]),
            )
            body = ["".join(rng.choices(words, k=rng.randrange(3))) for _ in range(rng.randrange(4))]
            lines += [f"*** {verb} File: {name}", *(f"+{line}" for line in body)]
            expected.append((f"/w/{name}", "\n".join(body) if verb == "Add" else None))
        patch = rng.choice(["\n", "\r\n"]).join([*lines, "*** End Patch"])
        assert [change[:2] for change in patch_writes(patch, "/w")] == expected, patch
        assert all(os.path.isabs(write.path) for write in patch_writes(damaged_text(rng, patch), "/w")), patch


def test_generated_ignore_patterns_agree_with_git(tmp_path):
    pieces = [
        *"ab/*?!#- ",
        "**",
        "/",
        ".py",
        "*",
        "[ab]",
        "[!a]",
        "[^b]",
        "[a-c]",
        "[c-a]",
        "[]a]",
        "[",
        "\\",
        "\\*",
    ]
    names = ["a.py", "b.py", "ab.py", "a b.py", "#a.py", "!a.py", "[.py", "*.py", "-.py"]
    files = [folder + name for folder in ("", "a/", "b/", "a/b/", "a/b/a/", "a /") for name in names]
    for path in map(tmp_path.joinpath, files):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch()
    git(tmp_path, "init", "-q")
    for rng in seeded(100):
        rules = "\n".join("".join(rng.choices(pieces, k=rng.randint(1, 4))) for _ in range(3))
        # Some versions of git misread `a**/b`, and nobody escapes a slash.
        rules = re.sub(r"(?<=[^/\n])\*\*+", "*", re.sub(r"\\+/", "/", rules))
        (tmp_path / ".gitignore").write_text(rules)
        listed = subprocess.check_output(
            ["git", "ls-files", "-oz", "--exclude-standard", "*.py"], cwd=tmp_path
        )
        tree = Worktree(str(tmp_path))
        tree._git = ""  # As where there is no git to ask.
        assert {path for path in files if tree.judge(path)[1] != "ignored"} == set(
            listed.decode().split("\0")[:-1]
        ), rules

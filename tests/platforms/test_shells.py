"""PowerShell, cmd.exe and Git Bash lines, as the guard and the checks read them."""

import base64
import os
import random
import subprocess
from pathlib import Path

import pytest

from imitation import PWSH, QUIET, claude_calls, hook_on, pretend
from memoryguard_hooks import Event, MemoryGuardError
from memoryguard_hooks.matching import calls
from memoryguard_hooks.matching.checks import breaks
from support import data, write_files

FILES = {"src/a.txt": "a", "src/b.txt": "b", "my notes/c.txt": "c", "top.txt": "t"}
# Each line, the paths that it changes, and with a minus those that it takes away.
POWERSHELL = {
    r"Remove-Item src\a.txt": "-src/a.txt",
    r"Remove-Item -Recurse -Force -LiteralPath '.\my notes' -ErrorAction SilentlyContinue": "-my notes",
    r"del src\a.txt, src\b.txt 2>$null": "-src/a.txt|-src/b.txt",
    r"ri -Pa:top.txt": "-top.txt",
    r"Remove-Item top.txt -WhatIf": "",
    r"Get-Item top.txt | Remove-Item": "-top.txt",
    r"if (Test-Path top.txt) { Remove-Item top.txt } else { 'none' }": "-top.txt",
    r"Remove-Item (Join-Path src a.txt)": "-src/a.txt",
    r'$file = "src\a.txt"; Remove-Item $file': "-src/a.txt",
    r"Set-Location src; Remove-Item a.txt": "-src/a.txt",
    r"Copy-Item -Destination new.txt -Path top.txt": "new.txt",
    r"Copy-Item top.txt src": "src/top.txt",
    r'Move-Item top.txt "my notes\d.txt" -Force': "-top.txt|my notes/d.txt",
    r"Rename-Item src\a.txt -NewName z.txt": "-src/a.txt|src/z.txt",
    r"Set-Content -Encoding utf8 -Value 'src\b.txt' -Path top.txt": "top.txt",
    r"Add-Content top.txt more": "top.txt",
    r"Clear-Content top.txt": "top.txt",
    r"'x' | Out-File -Encoding utf8 src\n.txt": "src/n.txt",
    r"'x' | Tee-Object -FilePath n.txt": "n.txt",
    r"'x' | Tee-Object -Variable kept": "",
    r"New-Item -ItemType File -Path src -Name n.txt": "src/n.txt",
    r'"x" *> src\n.txt': "src/n.txt",
    "Remove-Item `\n  top.txt <# not src #> # nor src": "-top.txt",
    r"Write-Output 'Remove-Item top.txt; it''s text'": "",
    r'Write-Output "a `"; Remove-Item top.txt"': "",
    r'Write-Output "C:\"; Remove-Item top.txt': "-top.txt",
    r"Invoke-Expression 'Remove-Item top.txt'": "-top.txt",
}
# Each writes exactly this text.
TEXTS = {
    r"Set-Content n.md 'Ids match \d+, in C:\logs.'": r"Ids match \d+, in C:\logs.",
    r"Set-Content n.md -Value C:\logs": r"C:\logs",
    r'Set-Content n.md "It costs `$5, ""or so"", \d`tper day"': 'It costs $5, "or so", \\d\tper day',
    "@'\nIt's $5 \"or\" `so`\n\\d+\n'@ | Set-Content n.md": 'It\'s $5 "or" `so`\n\\d+',
}
_ENCODED = base64.b64encode("del top.txt".encode("utf-16-le")).decode()
FROM_BASH = {
    r'cmd /c "del /q /f src\a.txt & rd /s/q src"': "-src/a.txt|-src",
    r'cmd.exe //c del "my notes\c.txt"': "-my notes/c.txt",
    r"cmd /d /c 'cd /d src && copy /y a.txt n.txt >nul'": "src/n.txt",
    r"cmd /c 'echo it^&s > src\n.txt'": "src/n.txt",
    r"cmd /c 'ren src\a.txt z.txt'": "-src/a.txt|src/z.txt",
    r"powershell -NoProfile -ExecutionPolicy Bypass -Command 'Remove-Item src\a.txt'": "-src/a.txt",
    r"pwsh -c Remove-Item top.txt": "-top.txt",
    f"powershell.exe -EncodedCommand {_ENCODED}": "-top.txt",
}


def read(line, *, powershell=True):
    return calls.read(Event("guard", {}, "s", os.getcwd(), command=line, powershell=powershell), "")


def changed(call):
    return "|".join("-" * each.removes + os.path.relpath(each.path) for each in call.writes)


@pytest.mark.parametrize(("line", "paths"), [*POWERSHELL.items(), *FROM_BASH.items()])
def test_what_a_line_changes(scratch_home, line, paths):
    write_files(scratch_home, FILES)
    assert changed(read(line, powershell=line in POWERSHELL)) == paths


@pytest.mark.parametrize(("line", "text"), TEXTS.items())
def test_text_stays_as_it_was_typed(line, text):
    assert [each.text for each in read(line).writes] == [text]


@pytest.mark.skipif(not PWSH, reason="It needs PowerShell.")
def test_powershell_itself_does_what_we_read(tmp_path):
    script = ""
    for number, line in enumerate([*POWERSHELL, *TEXTS]):
        write_files(tmp_path / str(number), FILES)
        script += f"Set-Location '{tmp_path / str(number)}'\n{line}\n"
    (tmp_path / "all.ps1").write_text(script)
    quiet = os.environ | QUIET
    subprocess.run([PWSH, "-NoProfile", tmp_path / "all.ps1"], check=True, capture_output=True, env=quiet)
    for number, (line, paths) in enumerate(POWERSHELL.items()):
        top = tmp_path / str(number)
        now = {str(each.relative_to(top)): each.read_text() for each in top.rglob("*") if each.is_file()}
        gone = {
            name if (top / name).parent.exists() else os.path.dirname(name) for name in FILES - now.keys()
        }
        really = {f"-{name}" for name in gone} | {name for name in now if now[name] != FILES.get(name)}
        assert really == set(filter(None, paths.split("|"))), line
    for number, text in enumerate(TEXTS.values(), len(POWERSHELL)):
        assert (tmp_path / str(number) / "n.md").read_text() == text + "\n"


@pytest.mark.parametrize(
    "line",
    [
        r'& "C:\Program Files\Git\cmd\git.exe" push --force',
        "$out = git push --force",
        "git add . && git push --force",
        "1..2 | ForEach-Object {git push --force}",
        "cmd /c git push --force",
        "git stash show stash@{0}; git push `\n --force",
    ],
)
def test_a_check_sees_the_program(line):
    assert breaks({"command": "git push --force"}, read(line))


def test_git_bash_keeps_backslashes_and_names_drives_its_own_way(monkeypatch):
    pretend(monkeypatch, "win32")
    Path("C:/Users").mkdir(parents=True)
    assert read(r"echo 'Ids match \d+' > n.md", powershell=False).writes[0].text == r"Ids match \d+"
    (sed,) = read("sed -i /c/d /c/Users/me/a.md > /c/Users/log", powershell=False).commands
    assert (sed.words[2:], sed.outputs) == (["/c/d", "C:/Users/me/a.md"], [("C:/Users/log", False)])
    assert read(r"del src\a.txt", powershell=None).writes[0].path.endswith("/src/a.txt")
    assert read("cat > 'n.md' <<'EOF'\nIt's (\\d)\nEOF", powershell=None).writes[0].text == "It's (\\d)"


def test_the_guard_reads_them_too(user, claude, monkeypatch):
    monkeypatch.setenv("MEMORYGUARD_HOME", str(data()))
    note = claude.native / "ids.md"
    for tool, line, said in [
        ("Bash", rf"echo 'Order ids match \d+ here.' > {note}", "shared store"),
        ("PowerShell", r"'x' | Tee-Object ~\.claude\projects\-shop\memory\MEMORY.md", "shared store"),
        ("PowerShell", r'del "$HOME\.local\share\memoryguard-hooks\memory.db"', "only the user"),
        ("PowerShell", "py -3 -m memoryguard_hooks hooks mode paused", "only the user"),
        ("PowerShell", r"& 'C:\my env\Scripts\memoryguard.exe' hooks mode paused", "only the user"),
    ]:
        assert said in hook_on("win32", data(), "claude", "guard", claude_calls(tool, command=line)).denial, (
            line
        )
    assert user.bodies()[0] == r"Order ids match \d+ here."


def test_any_line_is_read_or_refused():
    rng = random.Random(1)
    pieces = [
        *"'\"`$\\{}()|;&*~@<>#%^=,\n\0 “’",
        "@'\n",
        "$env:x",
        "cmd /c ",
        "pwsh -e ",
        "iex ",
        "copy ",
        "ren ",
    ]
    pieces += ["Set-Content ", "-Path ", "-Name", "del ", "a"]
    for _ in range(2_000):
        try:
            call = read("".join(rng.choices(pieces, k=rng.randrange(14))))
        except MemoryGuardError:
            continue
        assert all(os.path.isabs(each.path) for each in call.writes)

"""Code pages, path shapes, letter case and open files."""

import codecs
import fcntl
import json
import os
import subprocess
from pathlib import Path

import pytest

from imitation import claude_calls, hook_on, pretend
from memoryguard_hooks import Event
from memoryguard_hooks.hosts.events import FileWrite
from memoryguard_hooks.matching import calls, paths
from memoryguard_hooks.plugins.vault import private_files
from memoryguard_hooks.system import git_files, platforms, stray_output
from memoryguard_hooks.system.home import data_directory, write_private
from memoryguard_hooks.text.code_pages import restored
from support import MEMORYGUARD, cli, data

CP936 = "gb18030"  # Python's gbk lacks many pairs that Windows has.
CHINESE = "部署前先运行测试"
codecs.register_error("windows", lambda error: ("?", error.start + 2))  # An unknown pair of bytes.


@pytest.mark.parametrize("code_page", ["cp1252", "cp932"])
def test_piped_output_is_utf_8(user, code_page):
    user.write(CHINESE)
    for words in (["memory", "list"], ["memory", "list", "--json"]):
        env = os.environ | {"PYTHONIOENCODING": code_page}
        assert CHINESE in subprocess.check_output([MEMORYGUARD, *words], env=env).decode()


def misread(payload, code_page):
    """What comes out of Windows PowerShell when it pipes a UTF-8 file."""
    return (
        json.dumps(payload, ensure_ascii=False, separators=(",", ":")).encode().decode(code_page, "windows")
    )


@pytest.mark.parametrize(
    ("code_page", "text"),
    [(CP936, "测试 ok"), (CP936, "中文\n测试"), ("cp1252", "Café 中文"), ("cp1251", "тест")],
)
def test_misread_text_is_restored_and_sound_text_is_left(code_page, text):
    assert json.loads(restored(misread({"a": text}, code_page), code_page)) == {"a": text}
    for sound in (text, "目录", "Ça va?", "测试?"):
        assert json.loads(restored(json.dumps(sound, ensure_ascii=False), code_page)) == sound


def test_cursor_on_a_chinese_windows(user, project):
    cli("provider", "repair", "cursor")

    def send(kind, event, **fields):
        payload = {"hook_event_name": event, "conversation_id": "c", "workspace_roots": [str(project)]}
        sent = codecs.BOM_UTF8 + misread(payload | fields, CP936).encode() + b"\r\n"
        return hook_on("win32", data(), "cursor", kind, sent, CP936).output

    # An odd number of bytes takes the closing quote with it.
    for tool_input in ({"file_path": "a.md", "content": "中文件"}, {"content": "中", "file_path": "a.md"}):
        assert send("guard", "preToolUse", tool_name="Write", tool_input=tool_input)["permission"] == "allow"
    assert (
        "NOT saved" in send("prompt", "beforeSubmitPrompt", prompt="remember: 中文件")["additional_context"]
    )
    send("prompt", "beforeSubmitPrompt", prompt="remember: 测试使用中文")
    assert user.bodies() == ["测试使用中文"]


def test_a_projects_own_git_is_never_run(project, monkeypatch, tmp_path):
    pretend(monkeypatch, "win32")
    (project / "git.exe").touch()
    monkeypatch.setenv("PATH", f".::{tmp_path}")
    with pytest.raises(FileNotFoundError):
        platforms.program("git")
    (tmp_path / "git.exe").write_text(f"#!/bin/sh\n: > {tmp_path}/ran\nexit 1\n")
    (tmp_path / "git.exe").chmod(0o755)
    cli("remember", "Builds use Bazel.")
    assert (tmp_path / "ran").exists()


def test_an_ansi_byte_in_gits_config_is_read(project, monkeypatch):
    monkeypatch.setattr(os, "fsdecode", lambda raw: raw.decode("utf-8", "surrogatepass"))  # Windows's.
    (project / ".git" / "config").write_bytes(b"[user]\nname = Ren\xe9\n")
    assert git_files.read(str(project), ".git", "config") == "[user]\nname = Ren\udce9"


@pytest.mark.parametrize(
    ("platform", "uri", "path"),
    [
        ("win32", "file:///c%3A/Users/me", "C:/Users/me"),
        ("win32", "file:///C:/my%20code", "C:/my code"),
        ("win32", "file://server/share/shop", "//server/share/shop"),
        ("linux", "file://server/share/shop", ""),
        ("linux", "file://localhost/home/caf%C3%A9", "/home/café"),
        ("linux", "file:///a%00", ""),
        ("linux", "https://example.com/a", ""),
    ],
)
def test_a_roots_address(monkeypatch, platform, uri, path):
    pretend(monkeypatch, platform)
    assert platforms.path_of_uri(uri) == path


@pytest.mark.parametrize("folder", ["C:/code/shop", "./shop", r"C:\code\shop"])
def test_either_slash_makes_a_folder_on_windows(monkeypatch, folder):
    pretend(monkeypatch, "win32")
    assert platforms.has_separator(folder) and not platforms.has_separator("shop")


def test_a_scanner_is_waited_out(monkeypatch, tmp_path):
    pretend(monkeypatch, "win32")
    refusals, replace = [PermissionError()] * 3, os.replace

    def scanned(source, target):
        if refusals:
            raise refusals.pop()
        replace(source, target)

    monkeypatch.setattr(os, "replace", scanned)
    write_private(str(tmp_path / "file"), b"new")
    assert (tmp_path / "file").read_bytes() == b"new"


@pytest.mark.parametrize(("platform", "denied"), [("darwin", True), ("win32", True), ("linux", False)])
def test_the_guard_ignores_case_where_the_file_system_does(user, platform, denied):
    payload = claude_calls("Write", file_path=str(Path.home() / ".Claude/projects/x/MEMORY/a.md"), content="")
    assert bool(hook_on(platform, data(), "claude", "guard", payload).denial) == denied


def test_a_checks_path_ignores_case_and_composition_on_macos(monkeypatch, tmp_path):
    pretend(monkeypatch, "darwin")
    event = Event("guard", {}, "s", str(tmp_path), writes=(FileWrite("CAFE\u0301/PayForm.py"),))
    (target,) = calls.read(event, str(tmp_path / "..") + f"/{tmp_path.name.upper()}").targets
    assert paths.covered(target, "/Café/*.PY")
    assert target.inside_as_written == {"/CAFE\u0301/PayForm.py"}


def test_the_vaults_files_leave_the_drives_cache_on_macos(monkeypatch, tmp_path):
    pretend(monkeypatch, "darwin")
    asked = []
    monkeypatch.setattr(fcntl, "fcntl", lambda descriptor, what: asked.append(what))
    private_files.replace(tmp_path / "key", b"secret")
    assert asked == [51, 51]  # F_FULLFSYNC, for the file and for its folder.


def test_a_windows_consoles_handle_is_left_alone(monkeypatch):
    pretend(monkeypatch, "win32")
    monkeypatch.setattr(os, "isatty", lambda descriptor: True)
    before = os.fstat(1)
    with stray_output.dropped(raw=True):
        assert os.path.samestat(os.fstat(1), before)


def test_the_usual_data_directory(scratch_home, monkeypatch):
    pretend(monkeypatch, "darwin")
    library = scratch_home / "Library/Application Support/memoryguard-hooks"
    assert data_directory() == str(library)
    monkeypatch.setenv("XDG_DATA_HOME", "/xdg")
    assert data_directory() == "/xdg/memoryguard-hooks"
    library.mkdir(parents=True)  # Whether 0.1.0 read that variable there depended on a library's version.
    assert data_directory() == str(library)
    pretend(monkeypatch, "win32")
    assert data_directory() == str(scratch_home / ".local/share/memoryguard-hooks")

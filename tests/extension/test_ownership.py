"""A plugin that is switched off or deleted leaves no trace in the core or the console."""

import html
import re
import shutil
import site
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
from browser import Client, serving
from click.testing import CliRunner

from memoryguard_hooks.cli import main
from support import Actor

ROOT = Path(__file__).parents[2]
# What gives each plugin away.
TRACES = {
    "audit": r"(?<!storage )audit",
    "codegraph": r"code ?graph",
    "console": r"console|\bgui\b",
    "demo": r"\bdemo\b",
    "history": r"history|archiv",
    "knowledge": r"knowledge[^,]|library",
    "law": r"statute|\blaw\b",
    "portal": r"portal|journal|connections|relay",
    "semantic": r"semantic",
    "tickets": r"tickets",
    "usage": r"token usage|  usage |/usage",
    "vault": r"vault|unattended",
}
COMMANDS = (["--help"], ["watch"], ["source", "add"], ["invoke", "context_bootstrap", '{"task": "Build."}'])


def console_text(client):
    """The menu's pages, the tabs, and a conversation's decisions."""
    menu = client.get("overview").text.partition("<main")[0]
    names = re.findall(r'href="/[\w-]+/(\w+)\?', menu)
    answers = [*map(client.get, {*names, "risks/stale"}), client.get("overview/decisions", session="s1")]
    assert {answer.status for answer in answers} <= {200, 404}
    return html.unescape("".join(answer.text for answer in answers if answer.status == 200))


@pytest.mark.slow
def test_each_plugin_leaves_no_trace_once_it_is_switched_off(user, agent, project):
    agent.write("Builds use Bazel.")

    def seen_without(*off):
        user.setting_set(name="plugins.disabled", value=list(off))
        purge = ["memory", "purge", Actor().write("We ship on Fridays.")["memory_id"], "--yes"]
        results = [CliRunner().invoke(main.build(), words) for words in (*COMMANDS, purge)]
        assert [result.exit_code for result in results] == [0, 1, 0, 0, 0]
        pages = "" if "console" in off else console_text(client)
        user.source_remove(source=str(project))
        return "".join(f"{result.output}{result.exception}" for result in results) + pages

    with serving(project) as server:
        client = Client(server.address())
        everything = seen_without()
        for name, trace in TRACES.items():
            assert re.search(f"(?i){trace}", everything), name
            text = seen_without(name)
            assert re.findall(f"(?i).{{0,40}}(?:{trace}).{{0,40}}", text) == [], name


def installed_without(folder, gone):
    """Our package as a wheel would lay it out, less some plugins, beside links to its dependencies."""
    package, settings = folder / "memoryguard_hooks", tomllib.loads((ROOT / "pyproject.toml").read_text())
    for name, source in settings["tool"]["setuptools"]["package-dir"].items():
        if source not in gone:
            left_out = shutil.ignore_patterns(*gone) if source in ("plugins", "templates") else None
            shutil.copytree(ROOT / source, package.joinpath(*name.split(".")[1:]), ignore=left_out)
    (info := folder / "memoryguard_hooks-1.dist-info").mkdir()
    (info / "METADATA").write_text("Metadata-Version: 2.1\nName: memoryguard-hooks\nVersion: 1\n")
    points = settings["project"]["entry-points"]["memoryguard"]
    lines = [f"{name} = {module}" for name, module in points.items() if name not in gone]
    (info / "entry_points.txt").write_text("\n".join(["[memoryguard]", *lines]))
    for dependency in Path(site.getsitepackages()[0]).iterdir():
        if "memoryguard" not in dependency.name:
            (folder / dependency.name).symlink_to(dependency)
    return [sys.executable, "-S", "-P", "-m", "memoryguard_hooks"]


@pytest.mark.slow
@pytest.mark.parametrize(
    "gone", [["console"], sorted(TRACES.keys() - {"console"})], ids=["console", "the rest"]
)
def test_a_plugins_package_can_be_deleted(agent, tmp_path, monkeypatch, gone):
    memory_id = agent.write("Builds use Bazel.")["memory_id"]
    command = installed_without(tmp_path / "site", gone)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path / "site"))
    text = ""
    for words in (["plugins", "list"], *COMMANDS, ["memory", "purge", memory_id, "--yes"]):
        result = subprocess.run([*command, *words], capture_output=True, text=True)
        assert result.returncode == (words == ["watch"]), result.stdout + result.stderr
        text += result.stdout + result.stderr
    assert "failed" not in text
    if "console" not in gone:
        with subprocess.Popen([*command, "gui", ".", "--no-open"], stdout=subprocess.PIPE, text=True) as gui:
            try:
                text += console_text(Client(gui.stdout.readline().strip()))
            finally:
                gui.terminate()
        assert "Recent decisions" in text
    assert re.findall("(?i)" + "|".join(TRACES[name] for name in gone), text) == []

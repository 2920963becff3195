"""The reference says exactly what is offered, and links lead somewhere."""

import json
import re
import subprocess
import sys
from pathlib import Path

import click

from memoryguard_hooks import Setting, __version__
from memoryguard_hooks.cli.main import build
from memoryguard_hooks.system.settings import CORE_SETTINGS
from support import Actor

ROOT = Path(__file__).parent.parent


def table(heading):
    """The rows under a heading, each cell as the list of its names in backticks."""
    section = (
        (ROOT / "docs" / "reference.md").read_text().partition(f"## {heading}\n")[2].partition("\n## ")[0]
    )
    rows = [line.split("|")[1:-1] for line in section.splitlines() if line.startswith("|")][2:]
    return [[re.findall(r"`([^`]+)`", cell) for cell in row] for row in rows]


def test_commands():
    documented = {name: set(subcommands) for names, subcommands in table("Commands") for name in names}
    offered = build().commands.items()
    assert documented == {
        name: set(each.commands if isinstance(each, click.Group) else ()) for name, each in offered
    }


def test_tools_operations_and_settings():
    app = Actor().context().app
    plugins, operations = app.plugins, app.catalog.operations.values()
    listed = {each.name: list(each.schema["properties"]) for each in operations if each.listed}
    assert {name: arguments for (name,), arguments in table("MCP tools")} == listed
    for column, operator in ((1, False), (2, True)):
        others = {each.name for each in operations if not each.listed and each.operator == operator}
        assert {name for row in table("Other operations") for name in row[column]} == others
    settings = [*CORE_SETTINGS, *plugins.collect("memoryguard_settings", Setting)]
    assert {name for row in table("Settings") for name in row[0]} == {each.name for each in settings}


def test_links():
    for page in (*ROOT.glob("*.md"), *(ROOT / "docs").glob("*.md")):
        prose = re.sub(r"`[^`\n]*`", "", page.read_text())
        for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", prose):
            path = page.parent / target if target else page
            assert path.exists(), (page.name, target)
            headings = re.findall(r"^#+ (.*)", path.read_text().lower(), re.MULTILINE) if anchor else []
            assert not anchor or anchor in [each.replace(" ", "-") for each in headings], (page.name, anchor)


def test_the_registry_entry_names_this_version():
    command = [sys.executable, ROOT / "marketplace/registry.py", "com.example"]
    entry = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)
    assert entry["name"] == "com.example/memoryguard-hooks"
    assert {entry["version"], entry["packages"][0]["version"]} == {__version__}

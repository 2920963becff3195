"""The skeleton and the examples, installed by pip as a user would."""

import ast
import os

import pytest

import memoryguard_hooks
from environments import EXAMPLES
from support import Host, cli, refused, run

PACKAGES = ["memoryguard-continue", "memoryguard-gemini"]


def test_a_new_provider_installs_passes_its_tests_and_runs(environment, project, scratch_home):
    made = cli("provider", "new", "my-host")
    package = project / "memoryguard-my-host"
    assert made["path"] == str(package)
    assert sorted(made["files"]) == sorted(str(path) for path in package.rglob("*") if path.is_file())
    outcome = environment.succeed("pytest", cwd=environment.pip_install(package))
    assert "passed" in outcome
    assert "skipped" not in outcome

    (scratch_home / ".my-host").mkdir()
    assert {row["provider"]: row["state"] for row in environment.cli("provider", "list")}["my-host"] == (
        "not_installed"
    )
    assert [row["provider"] for row in environment.cli("provider", "repair", "all") if row["changes"]] == [
        "my-host"
    ]
    host = Host("my-host")
    host.hooks_file = host.folder / "settings.json"
    assert "saved" in host.prompt("remember: Builds use Bazel.").notice
    assert "native memory" in host.write(host.native / "note.md", "The logo is green.").denial
    assert {record["body"] for record in cli("memory", "list")} == {"Builds use Bazel.", "The logo is green."}


@pytest.mark.parametrize("name", ["My Host", "../up", "2nd", "a" * 33, "claude", "screening", "hooks", "all"])
def test_a_bad_or_taken_name_writes_nothing(scratch_home, name):
    assert refused("provider", "new", name)["code"] == "invalid_argument"
    assert os.listdir(scratch_home) == []


def test_an_existing_folder_is_not_overwritten(scratch_home):
    assert "pip install" in run("provider", "new", "acme").stdout
    readme = scratch_home / "memoryguard-acme" / "README.md"
    readme.write_text("Mine.")
    assert "already exists" in refused("provider", "new", "acme")["error"]
    assert readme.read_text() == "Mine."


@pytest.mark.parametrize("package", PACKAGES)
def test_an_example_passes_its_own_tests(environment, package):
    assert "passed" in environment.succeed("pytest", cwd=environment.pip_install(EXAMPLES / package))


@pytest.mark.parametrize("package", PACKAGES)
def test_an_example_is_short_and_uses_the_public_api_alone(package):
    (source,) = (path.read_text() for path in (EXAMPLES / package).glob("*.py"))
    assert len(source.splitlines()) < 120
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Import | ast.ImportFrom) and "memoryguard" in ast.unparse(node):
            assert node.module == "memoryguard_hooks"
            assert {alias.name for alias in node.names} <= set(memoryguard_hooks.__all__)
